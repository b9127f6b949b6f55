#include "lastcall/aws/sigv4.hpp"

#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>

#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws {
namespace {

using Bytes = std::vector<unsigned char>;

Bytes bytes(std::string_view text) { return {text.begin(), text.end()}; }

std::string hex(const Bytes& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

std::string sha256_hex(std::string_view text) {
  Bytes digest(SHA256_DIGEST_LENGTH);
  SHA256(bytes(text).data(), text.size(), digest.data());
  return hex(digest);
}

Bytes hmac(const Bytes& key, std::string_view text) {
  Bytes digest(SHA256_DIGEST_LENGTH);
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes(text).data(), text.size(), digest.data(), nullptr);
  return digest;
}

std::string header_names(const std::map<std::string, std::string>& headers) {
  std::vector<std::string> names;
  names.reserve(headers.size());
  for (const auto& [name, value] : headers) names.push_back(name);
  return io::join(names, ";");
}

}  // namespace

std::string form_encode(const Parameters& parameters) {
  std::vector<std::string> pairs;
  pairs.reserve(parameters.size());
  for (const auto& [name, value] : parameters)
    pairs.push_back(fmt::format("{}={}", io::url_encode(name), io::url_encode(value)));
  return io::join(pairs, "&");
}

Signer::Signer(Credentials credentials, std::string_view region, std::string_view service, WallTime time)
    : credentials_(std::move(credentials)),
      stamp_(io::format_time(time, "%Y%m%dT%H%M%SZ")),
      scope_(fmt::format("{}/{}/{}/aws4_request", stamp_.substr(0, 8), region, service)) {}

std::string Signer::credential() const { return fmt::format("{}/{}", credentials_.key_id, scope_); }

std::string Signer::signature(std::string_view method, Parameters query,
                              const std::map<std::string, std::string>& headers, std::string_view body) const {
  std::ranges::sort(query);
  std::string canonical = fmt::format("{}\n/\n{}\n", method, form_encode(query));
  for (const auto& [name, value] : headers) canonical += fmt::format("{}:{}\n", name, value);
  canonical += fmt::format("\n{}\n{}", header_names(headers), sha256_hex(body));

  Bytes key = bytes("AWS4" + credentials_.secret);
  for (const std::string& part : io::split(scope_, '/')) key = hmac(key, part);
  return hex(hmac(key, fmt::format("{}\n{}\n{}\n{}", algorithm, stamp_, scope_, sha256_hex(canonical))));
}

std::string Signer::authorization(const std::map<std::string, std::string>& headers, std::string_view body) const {
  return fmt::format("{} Credential={}, SignedHeaders={}, Signature={}", algorithm, credential(), header_names(headers),
                     signature("POST", {}, headers, body));
}

}  // namespace lastcall::aws

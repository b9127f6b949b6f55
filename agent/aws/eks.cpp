#include "lastcall/aws/eks.hpp"

#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "lastcall/aws/api.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws::eks {
namespace {

using Bytes = std::vector<unsigned char>;

Bytes bytes(std::string_view text) { return {text.begin(), text.end()}; }

std::string hex(const Bytes& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

Bytes sha256(const Bytes& data) {
  Bytes digest(SHA256_DIGEST_LENGTH);
  SHA256(data.data(), data.size(), digest.data());
  return digest;
}

Bytes hmac(const Bytes& key, const Bytes& data) {
  Bytes digest(SHA256_DIGEST_LENGTH);
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), data.data(), data.size(), digest.data(), nullptr);
  return digest;
}

}  // namespace

std::optional<TokenRequest> recognise(const io::Command& plugin) {
  TokenRequest request;
  for (const auto& [name, value] : plugin.environment) {
    if (name == "AWS_REGION" || (name == "AWS_DEFAULT_REGION" && request.region.empty())) {
      request.region = value;
    } else if (name != "AWS_DEFAULT_REGION" && !(name == "AWS_STS_REGIONAL_ENDPOINTS" && value == "regional")) {
      return std::nullopt;
    }
  }
  std::string words = plugin.program.filename();
  for (auto next = plugin.arguments.begin(); next != plugin.arguments.end(); ++next) {
    if (!next->starts_with('-')) {
      words += " " + *next;
      continue;
    }
    const std::size_t equals = next->find('=');
    const std::string option = next->substr(0, equals);
    if (equals == std::string::npos && ++next == plugin.arguments.end()) return std::nullopt;
    const std::string value = next->substr(equals + 1);
    if (option == "--cluster-name" || option == "--cluster-id" || option == "-i") {
      request.cluster = value;
    } else if (option == "--region") {
      request.region = value;
    } else if (option != "--output") {
      return std::nullopt;
    }
  }
  const bool known = words == "aws eks get-token" || words == "aws-iam-authenticator token";
  if (!known || !io::made_of(request.cluster, "-_.") || !(request.region.empty() || io::made_of(request.region, "-")))
    return std::nullopt;
  return request;
}

std::string token(const TokenRequest& request, const std::string& sts_endpoint, const Credentials& credentials,
                  WallTime now) {
  const std::string stamp = io::format_time(now, "%Y%m%dT%H%M%SZ");
  const std::string scope = fmt::format("{}/{}/sts/aws4_request", stamp.substr(0, 8), request.region);
  const std::string signed_headers = "host;x-k8s-aws-id";
  Parameters query{{"Action", "GetCallerIdentity"},
                   {"Version", std::string{service::sts.version}},
                   {"X-Amz-Algorithm", "AWS4-HMAC-SHA256"},
                   {"X-Amz-Credential", fmt::format("{}/{}", credentials.key_id, scope)},
                   {"X-Amz-Date", stamp},
                   {"X-Amz-Expires", "60"},
                   {"X-Amz-SignedHeaders", signed_headers}};
  if (!credentials.token.empty()) query.emplace_back("X-Amz-Security-Token", credentials.token);

  Parameters sorted = query;
  std::ranges::sort(sorted);
  const std::string canonical = fmt::format("GET\n/\n{}\nhost:{}\nx-k8s-aws-id:{}\n\n{}\n{}", form_encode(sorted),
                                            io::parse_url(sts_endpoint).value_or(io::Url{}).authority(),
                                            request.cluster, signed_headers, hex(sha256({})));
  Bytes key = bytes("AWS4" + credentials.secret);
  for (const std::string& part : io::split(scope, '/')) key = hmac(key, bytes(part));
  const std::string to_sign = fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", stamp, scope, hex(sha256(bytes(canonical))));
  query.emplace_back("X-Amz-Signature", hex(hmac(key, bytes(to_sign))));

  std::string encoded = io::base64_encode(fmt::format("{}/?{}", sts_endpoint, form_encode(query)));
  std::ranges::replace(encoded, '+', '-');
  std::ranges::replace(encoded, '/', '_');
  std::erase(encoded, '=');
  return "k8s-aws-v1." + encoded;
}

}  // namespace lastcall::aws::eks

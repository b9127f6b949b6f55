#include "lastcall/io/url.hpp"

#include <curl/curl.h>

#include <memory>
#include <utility>
// After <utility>, which this version of Asio forgets to include.
#include <boost/asio/ip/address.hpp>

#include "lastcall/io/text.hpp"

namespace lastcall::io {

std::optional<Url> parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url{curl_url(), curl_url_cleanup};
  if (text.find('\0') != std::string::npos || curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* found = nullptr;
    curl_url_get(url.get(), which, &found, 0);
    const std::unique_ptr<char, decltype(&curl_free)> owned{found, curl_free};
    return std::string{found ? found : ""};
  };
  Url parts{part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT)};
  if (parts.scheme != "http" && parts.scheme != "https") return std::nullopt;
  return parts;
}

std::optional<Address> parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto port = parse_integer(text.substr(colon + 1));
  std::string host = lower(text.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) host = "0.0.0.0";
  if (host == "localhost") host = "127.0.0.1";
  boost::system::error_code error;
  boost::asio::ip::make_address(host, error);
  if (error || !port || !std::in_range<std::uint16_t>(*port)) return std::nullopt;
  return Address{host, static_cast<std::uint16_t>(*port)};
}

bool same_ip(const std::string& one, const std::string& other) {
  boost::system::error_code bad_one;
  boost::system::error_code bad_other;
  const bool same = boost::asio::ip::make_address(one, bad_one) == boost::asio::ip::make_address(other, bad_other);
  return same && !bad_one && !bad_other;
}

std::string without_final_slash(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  return url;
}

}  // namespace lastcall::io

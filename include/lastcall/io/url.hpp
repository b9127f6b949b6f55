#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lastcall::io {

struct Url {
  std::string scheme;
  std::string host;
  std::string port;  ///< empty where it gives none

  [[nodiscard]] std::string authority() const { return port.empty() ? host : host + ":" + port; }
  [[nodiscard]] bool is_loopback() const { return host == "localhost" || host == "[::1]" || host.starts_with("127."); }
};

/// None unless it is an http or https URL.
std::optional<Url> parse_url(const std::string& text);

struct Address {
  std::string host;  ///< an IP address
  std::uint16_t port = 0;
  bool operator==(const Address&) const = default;
};

/// "127.0.0.1:9420", "[::1]:9420", "localhost:9420", or ":9420" for every IPv4 address.
std::optional<Address> parse_address(std::string_view text);

/// Whether both are the same IP address, however each is written.
bool same_ip(const std::string& one, const std::string& other);

std::string without_final_slash(std::string url);

}  // namespace lastcall::io

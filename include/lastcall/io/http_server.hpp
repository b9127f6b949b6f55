#pragma once

#include <functional>
#include <map>

#include "lastcall/io/files.hpp"
#include "lastcall/io/task.hpp"

namespace lastcall::io {

struct Incoming {
  std::string method;
  std::string path;                            ///< less its query
  std::map<std::string, std::string> headers;  ///< by lower-case name
  std::string body;
};

struct Reply {
  int status = 200;
  std::string body{};
  std::string content_type = "text/plain; charset=utf-8";
};

using Handler = std::function<Task<Reply>(Incoming)>;

struct Address {
  std::string host;  ///< an IP address
  std::uint16_t port = 0;
  bool operator==(const Address&) const = default;
};

/// "127.0.0.1:9420", "[::1]:9420", "localhost:9420", or ":9420" for every IPv4 address.
std::optional<Address> parse_address(std::string_view text);

// Each of these serves one request a connection until the scope closes. A request has 5 s, 8 KiB of headers and
// 16 KiB of body; a 33rd connection ends the oldest.

/// Gives the port, which is a free one where the address asks for 0.
Result<std::uint16_t> serve(Scope& scope, const Address& address, Handler handler);
void serve(Scope& scope, Fd listener, Handler handler);

/// A Unix socket to serve, which only its owner can connect to, whatever its folder allows.
Result<Fd> listen_at(const Path& socket);

/// A name for a socket that fits sockaddr_un however deep its folder lies, for as long as this lives.
class SocketName {
 public:
  explicit SocketName(const Path& socket);
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Fd folder_;
  std::string text_;
};

}  // namespace lastcall::io

#pragma once

#include <functional>
#include <map>

#include "lastcall/io/files.hpp"
#include "lastcall/io/scope.hpp"
#include "lastcall/io/url.hpp"

namespace lastcall::io {

struct Incoming {
  std::string method;
  std::string path;                            ///< without its query
  std::map<std::string, std::string> headers;  ///< by lower-case name
  std::string body;
};

struct Reply {
  int status = 200;
  std::string body{};
  std::string content_type = "text/plain; charset=utf-8";
};

using Handler = std::function<Task<Reply>(Incoming)>;

// Each of these serves one request a connection until the scope closes. A request has 5 s, 8 KiB of headers and
// 16 KiB of body; a 33rd connection ends the oldest.

/// Returns the port. If the address has port 0, a free one is chosen.
Result<std::uint16_t> serve(Scope& scope, const Address& address, Handler handler);
void serve(Scope& scope, Fd listener, Handler handler);

/// A Unix socket to serve, which only its owner can connect to, whatever its folder allows.
Result<Fd> listen_at(const Path& socket);

/// A name for a socket that fits in sockaddr_un, however long its path is. It is valid for as long as this object
/// lives.
class SocketName {
 public:
  explicit SocketName(const Path& socket);
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Fd folder_;
  std::string text_;
};

}  // namespace lastcall::io

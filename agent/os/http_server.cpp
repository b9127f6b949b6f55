#include "lastcall/io/http_server.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>

#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Protocol = asio::generic::stream_protocol;
using Acceptor = asio::basic_socket_acceptor<Protocol>;
using boost::system::error_code;

constexpr Duration client_timeout = 5s;
constexpr std::uint32_t header_limit = 8 * 1024;
constexpr std::uint32_t body_limit = 16 * 1024;
constexpr std::size_t max_connections = 32;

Task<Result<Incoming>> receive(Protocol::socket& socket) {
  boost::beast::flat_buffer buffer{header_limit + body_limit};
  http::request_parser<http::string_body> parser;
  parser.header_limit(header_limit);
  parser.body_limit(body_limit);
  error_code error;
  co_await http::async_read(socket, buffer, parser, asio::redirect_error(asio::use_awaitable, error));
  if (error)
    co_return fail(
        error.category() == make_error_code(http::error::bad_method).category() ? Cause::invalid : Cause::transient,
        "{}", error.message());

  auto& request = parser.get();
  const std::string_view target = request.target();
  Incoming incoming{
      request.method_string(), std::string{target.substr(0, target.find('?'))}, {}, std::move(request.body())};
  for (const auto& field : request) incoming.headers[lower(field.name_string())] = field.value();
  co_return incoming;
}

Task<> transmit(Protocol::socket& socket, const Reply& reply, bool with_body) {
  const std::string text =
      fmt::format("HTTP/1.1 {} {}\r\nDate: {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                  reply.status, std::string_view{http::obsolete_reason(static_cast<http::status>(reply.status))},
                  format_time(now().wall, "%a, %d %b %Y %T GMT"), reply.content_type, reply.body.size(),
                  with_body ? reply.body : "");
  error_code ignored;
  co_await asio::async_write(socket, asio::buffer(text), asio::redirect_error(asio::use_awaitable, ignored));
}

Task<> serve_connection(Protocol::socket socket, Handler handler) {
  Result<Incoming> incoming = co_await within(client_timeout, receive(socket));
  if (failed_as(incoming, Cause::transient)) co_return;
  const bool with_body = !incoming || incoming->method != "HEAD";
  Reply reply;
  if (!incoming) {
    reply = {400, incoming.error().message + "\n"};
  } else {
    Task<Reply> answer = handler(std::move(*incoming));
    reply = co_await std::move(answer);
  }
  co_await race(transmit(socket, reply, with_body), sleep(client_timeout));
}

Task<> accept(Scope& scope, Acceptor acceptor, Handler handler) {
  std::deque<Job> connections;
  for (;;) {
    Protocol::socket socket{scope.loop()};
    error_code error;
    co_await acceptor.async_accept(socket, asio::redirect_error(asio::use_awaitable, error));
    if (error) {
      co_await sleep(100ms);  // out of descriptors, most likely
      continue;
    }
    std::erase_if(connections, [](const Job& job) { return !job.running(); });
    // Refusing the newest instead would let idle connections lock everyone out.
    if (connections.size() >= max_connections) {
      connections.front().cancel();
      connections.pop_front();
    }
    connections.push_back(scope.spawn(serve_connection(std::move(socket), handler)));
  }
}

Result<Acceptor> listen_on(Loop& loop, const Protocol::endpoint& endpoint, std::string_view name) {
  try {
    return Acceptor{loop, endpoint};
  } catch (const boost::system::system_error& error) {
    return system_failure(fmt::format("cannot listen at {}", name), error.code().value());
  }
}

}  // namespace

Result<std::uint16_t> serve(Scope& scope, const Address& address, Handler handler) {
  asio::ip::tcp::endpoint endpoint{asio::ip::make_address(address.host), address.port};
  auto acceptor = listen_on(scope.loop(), endpoint, fmt::format("{}:{}", address.host, address.port));
  if (!acceptor) return acceptor.error();
  auto size = static_cast<socklen_t>(endpoint.capacity());
  getsockname(acceptor->native_handle(), endpoint.data(), &size);
  scope.spawn(accept(scope, std::move(*acceptor), std::move(handler)));
  return endpoint.port();
}

void serve(Scope& scope, Fd listener, Handler handler) {
  Acceptor acceptor{scope.loop(), Protocol{AF_UNIX, 0}, listener.release()};
  scope.spawn(accept(scope, std::move(acceptor), std::move(handler)));
}

Result<Fd> listen_at(const Path& socket) {
  const SocketName name{socket};
  const asio::local::stream_protocol::endpoint endpoint{name.text()};
  Fd listener{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  unlink(socket.c_str());
  // The file takes its mode from the socket, so there is no moment at which it is open to others.
  if (!listener || fchmod(listener.get(), S_IRUSR | S_IWUSR) != 0 ||
      bind(listener.get(), endpoint.data(), static_cast<socklen_t>(endpoint.size())) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return system_failure("cannot listen at " + socket.native());
  }
  return listener;
}

SocketName::SocketName(const Path& socket) : text_(socket) {
  if (text_.size() < sizeof(sockaddr_un::sun_path) - 1) return;
  folder_ = open_file(socket.parent_path(), O_PATH | O_DIRECTORY);
  text_ = fmt::format("/proc/self/fd/{}/{}", folder_.get(), socket.filename().native());
}

}  // namespace lastcall::io

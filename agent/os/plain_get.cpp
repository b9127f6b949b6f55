#include "lastcall/os/plain_get.hpp"

#include <poll.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "lastcall/io/dates.hpp"
#include "lastcall/io/fd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/os/borrowed_fd.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Error = boost::system::error_code;

constexpr std::string_view plain_scheme = "http://";

/// A request that repeats comes from an agent with nothing else to do. It may hold up the loop for this long, because
/// a wait through the loop costs a tenth more CPU.
constexpr Duration max_blocking_wait = 3ms;

std::string head_of(const Request& request) {
  const std::string_view place = std::string_view{request.url}.substr(plain_scheme.size());
  const std::size_t slash = place.find('/');
  std::string head = "GET ";
  head.append(place.substr(slash)).append(" HTTP/1.1\r\nHost: ").append(place.substr(0, slash));
  head.append("\r\nUser-Agent: lastcall/" LASTCALL_VERSION "\r\nConnection: close\r\n");
  for (const std::string& header : request.headers) head.append(header).append("\r\n");
  return head.append("\r\n");
}

/// One request and its reply, on a socket that never blocks.
class Exchange {
 public:
  Exchange(const tcp::endpoint& server, std::string_view head, std::size_t limit)
      : socket_(socket(server.protocol().family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
        unsent_(head),
        limit_(limit) {
    parser_.body_limit(limit);
    // A connection that fails later makes the first write fail.
    if (!socket_ || connect(socket_.get(), server.data(), static_cast<socklen_t>(server.size())) != 0) record_errno();
    if (!error_) advance();
  }

  [[nodiscard]] bool done() const { return error_ || parser_.is_done(); }

  /// Blocks until it is done, or for `timeout`.
  void finish_within(Duration timeout) {
    const SteadyTime end = steady_now() + timeout;
    for (Duration left = timeout; !done() && left > Duration{};
         left = std::chrono::ceil<Duration>(end - steady_now())) {
      pollfd wanted{socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLOUT)};
      if (poll(&wanted, 1, static_cast<int>(left.count())) > 0) advance();
    }
  }

  Task<> finish(Loop& loop) {
    BorrowedFd watched{loop};
    watched.assign(socket_.get(), error_);
    while (!done()) {
      const auto wanted = unsent_.empty() ? BorrowedFd::wait_read : BorrowedFd::wait_write;
      co_await watched.async_wait(wanted, asio::use_awaitable);
      advance();
    }
  }

  /// It closes the socket.
  Result<Response> result() {
    socket_ = {};
    if (!done()) return no_answer();
    if (error_ == http::error::body_limit) return too_large(limit_);
    if (error_) return Failure{Cause::transient, lower(error_.message()), "network"};
    auto& reply = parser_.get();
    return Response{static_cast<int>(reply.result_int()), std::move(reply.body()),
                    parse_http_time(reply[http::field::date]), std::nullopt, now().mono - began_};
  }

 private:
  void record_errno() {
    if (errno != EAGAIN && errno != EINPROGRESS && errno != EINTR)
      error_.assign(errno, boost::system::system_category());
  }

  /// Writes or reads once.
  void advance() {
    if (!unsent_.empty()) {
      const ssize_t count = send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
      if (count < 0) return record_errno();
      return unsent_.remove_prefix(static_cast<std::size_t>(count));
    }
    std::array<char, 4096> piece;  // NOLINT(cppcoreguidelines-init-variables): recv fills it
    const ssize_t count = recv(socket_.get(), piece.data(), piece.size(), 0);
    if (count < 0) return record_errno();
    if (count > 0) return parse({piece.data(), static_cast<std::size_t>(count)});
    if (parser_.got_some()) return parser_.put_eof(error_);
    error_ = http::error::end_of_stream;
  }

  void parse(std::string_view piece) {
    unparsed_ += piece;
    while (!done() && !unparsed_.empty()) unparsed_.erase(0, parser_.put(asio::buffer(unparsed_), error_));
    if (error_ == http::error::need_more) error_ = {};
    if (unparsed_.size() > limit_) error_ = http::error::body_limit;  // such as a chunk's header with no end
  }

  Instant began_ = now().mono;
  Fd socket_;
  std::string_view unsent_;
  std::size_t limit_;
  std::string unparsed_;
  http::response_parser<http::string_body> parser_;
  Error error_;
};

}  // namespace

std::optional<Address> plain_address(const std::string& url) {
  if (!url.starts_with(plain_scheme)) return std::nullopt;
  const std::size_t slash = url.find('/', plain_scheme.size());
  const std::string authority = url.substr(plain_scheme.size(), slash - plain_scheme.size());
  if (slash == std::string::npos || authority.empty() || authority.starts_with(':') ||
      lower(authority).starts_with("localhost"))
    return std::nullopt;
  const bool has_port = !authority.ends_with(']') && authority.find(':') != std::string::npos;
  return parse_address(has_port ? authority : authority + ":80");
}

Task<Result<Response>> plain_get(Loop& loop, Address address, Request request) {
  const tcp::endpoint server{asio::ip::make_address(address.host), address.port};
  const std::string head = head_of(request);
  asio::steady_timer pause{loop};
  for (;;) {
    Exchange exchange{server, head, request.limit};
    if (request.repeat) exchange.finish_within(max_blocking_wait);
    if (!exchange.done()) co_await race(exchange.finish(loop), sleep(request.timeout));
    Result<Response> response = exchange.result();
    const auto next = response && request.repeat ? request.repeat(*response) : std::nullopt;
    if (!next) co_return response;
    pause.expires_at(*next);
    co_await pause.async_wait(asio::use_awaitable);
  }
}

}  // namespace lastcall::io

#include "lastcall/os/plain_get.hpp"

#include <poll.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "lastcall/io/fd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/os/borrowed_fd.hpp"
#include "lastcall/os/reply_reader.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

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
        reader_(limit) {
    // A connection that fails later makes the first write fail.
    if (!socket_ || connect(socket_.get(), server.data(), static_cast<socklen_t>(server.size())) != 0) record_errno();
    if (!done()) advance();
  }

  [[nodiscard]] bool done() const { return reader_.done(); }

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
    boost::system::error_code error;
    watched.assign(socket_.get(), error);
    if (error) reader_.abort(error.value());
    while (!done()) {
      const auto wanted = unsent_.empty() ? BorrowedFd::wait_read : BorrowedFd::wait_write;
      co_await watched.async_wait(wanted, asio::use_awaitable);
      advance();
    }
  }

  /// It closes the socket.
  Result<Response> result() {
    socket_ = {};
    Result<Response> response = reader_.take();
    if (response) response->took = now().mono - began_;
    return response;
  }

 private:
  void record_errno() {
    if (errno != EAGAIN && errno != EINPROGRESS && errno != EINTR) reader_.abort(errno);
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
    reader_.feed({piece.data(), static_cast<std::size_t>(count)});
  }

  Instant began_ = now().mono;
  Fd socket_;
  std::string_view unsent_;
  ReplyReader reader_;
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

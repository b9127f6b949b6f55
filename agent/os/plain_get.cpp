#include "lastcall/os/plain_get.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;

constexpr std::string_view plain_scheme = "http://";

std::string head_of(const Request& request) {
  const std::string_view place = std::string_view{request.url}.substr(plain_scheme.size());
  const std::size_t slash = place.find('/');
  std::string head = "GET ";
  head.append(place.substr(slash)).append(" HTTP/1.1\r\nHost: ").append(place.substr(0, slash));
  head.append("\r\nUser-Agent: lastcall/" LASTCALL_VERSION "\r\nConnection: close\r\n");
  for (const std::string& header : request.headers) head.append(header).append("\r\n");
  return head.append("\r\n");
}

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
  const Instant began = now().mono;
  const auto socket = std::make_shared<asio::ip::tcp::socket>(loop);
  asio::steady_timer limit{loop, request.timeout};
  limit.async_wait([weak = std::weak_ptr{socket}](boost::system::error_code cancelled) {
    if (const auto late = weak.lock(); late && !cancelled) late->close();
  });

  const asio::ip::tcp::endpoint endpoint{asio::ip::make_address(address.host), address.port};
  const std::string head = head_of(request);
  boost::beast::flat_buffer buffer{request.limit};
  http::response_parser<http::string_body> parser;
  parser.body_limit(request.limit);
  boost::system::error_code error;
  co_await socket->async_connect(endpoint, asio::redirect_error(asio::use_awaitable, error));
  if (!error) co_await asio::async_write(*socket, asio::buffer(head), asio::redirect_error(asio::use_awaitable, error));
  // The header first, so that a Content-Length past the limit is refused before any of the body is read.
  if (!error)
    co_await http::async_read_header(*socket, buffer, parser, asio::redirect_error(asio::use_awaitable, error));
  if (!error && !parser.is_done())
    co_await http::async_read(*socket, buffer, parser, asio::redirect_error(asio::use_awaitable, error));

  if (!error) {
    auto& reply = parser.get();
    co_return Response{static_cast<int>(reply.result_int()), std::move(reply.body()),
                       parse_http_time(reply[http::field::date]), std::nullopt, now().mono - began};
  }
  if (limit.expiry() <= std::chrono::steady_clock::now()) co_return no_answer();
  if (error == asio::error::operation_aborted) throw boost::system::system_error{error};
  co_return error == http::error::body_limit ? too_large(request.limit)
                                             : Failure{Cause::transient, lower(error.message()), "network"};
}

}  // namespace lastcall::io

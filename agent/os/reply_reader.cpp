#include "lastcall/os/reply_reader.hpp"

#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::io {

namespace http = boost::beast::http;

void ReplyReader::feed(std::string_view piece) {
  if (piece.empty()) {
    if (parser_.got_some()) return parser_.put_eof(error_);
    error_ = http::error::end_of_stream;
    return;
  }
  unparsed_ += piece;
  while (!done() && !unparsed_.empty()) unparsed_.erase(0, parser_.put(boost::asio::buffer(unparsed_), error_));
  if (error_ == http::error::need_more) error_ = {};
  if (unparsed_.size() > limit_) error_ = http::error::body_limit;  // such as a chunk's header with no end
}

Result<Response> ReplyReader::take() {
  if (!done()) return no_answer();
  if (error_ == http::error::body_limit) return too_large(limit_);
  if (error_) return Failure{Cause::transient, lower(error_.message()), "network"};
  auto& reply = parser_.get();
  return Response{static_cast<int>(reply.result_int()), std::move(reply.body()),
                  parse_http_time(reply[http::field::date])};
}

}  // namespace lastcall::io

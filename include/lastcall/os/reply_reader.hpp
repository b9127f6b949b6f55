#pragma once

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "lastcall/io/http.hpp"

namespace lastcall::io {

/// Reads one HTTP reply, in whatever pieces it arrives.
class ReplyReader {
 public:
  /// `limit` is for the body.
  explicit ReplyReader(std::size_t limit) : limit_(limit) { parser_.body_limit(limit); }

  /// An empty piece is the end of the stream.
  void feed(std::string_view piece);
  /// The connection has failed with this errno.
  void abort(int error) { error_.assign(error, boost::system::system_category()); }

  [[nodiscard]] bool done() const { return error_ || parser_.is_done(); }
  Result<Response> take();

 private:
  std::size_t limit_;
  std::string unparsed_;
  boost::beast::http::response_parser<boost::beast::http::string_body> parser_;
  boost::system::error_code error_;
};

}  // namespace lastcall::io

#include "lastcall/io/json_list.hpp"

namespace lastcall::io {

Task<Result<Response>> fetch_list(HttpClient& http, Request request, OnElement on_element) {
  Result<> read = success;
  std::size_t length = 0;
  json::StreamParser parser{"", [&](const json::Value& element) {
                              if (++length > max_list_length)
                                read =
                                    fail(Cause::invalid, "the reply lists more than the limit of {}", max_list_length);
                              if (read) read = on_element(element);
                            }};
  request.stream = [&](std::string_view piece) {
    const bool is_json = parser.feed(piece);
    if (parser.held() > max_element_size) read = too_large(max_element_size).about("one entry");
    return is_json && read;
  };
  auto response = co_await http.send(std::move(request));
  if (!read) co_return read.error();
  if (!response || !response->ok()) co_return response;
  const auto whole = parser.finish();
  if (!whole) co_return whole.error();
  // Go writes an empty list as null.
  if (!whole->is_array() && !whole->is_null()) co_return fail(Cause::invalid, "the reply is not a list");
  co_return response;
}

}  // namespace lastcall::io

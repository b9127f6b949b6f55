#pragma once

#include <boost/json/value.hpp>
#include <functional>
#include <memory>

#include "lastcall/core/names.hpp"
#include "lastcall/core/result.hpp"

// Reads values by JSON pointer. A value that is missing or has another type reads as empty.
namespace lastcall::json {

using boost::json::array;
using boost::json::object;
using Value = boost::json::value;

inline constexpr std::size_t deepest = 64;

Result<Value> parse(std::string_view text);

/// Parses JSON that arrives in pieces, so that a large text is never in memory as a whole.
class StreamParser {
 public:
  using OnElement = std::function<void(const Value&)>;

  StreamParser();
  /// The elements of the top-level object's array `list` go to `on_element` one at a time, and are not kept. With
  /// an empty `list`, the top-level value is that array.
  StreamParser(std::string list, OnElement on_element);
  StreamParser(const StreamParser&) = delete;
  StreamParser& operator=(const StreamParser&) = delete;
  ~StreamParser();

  /// False once it is known not to be JSON.
  bool feed(std::string_view piece);
  Result<Value> finish();

  /// The bytes fed since the last element was passed to `on_element`.
  [[nodiscard]] std::size_t held() const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

/// Valid UTF-8, whatever the strings hold.
std::string write(const Value& value);

/// As `write`, indented.
std::string pretty(const Value& value);

const Value& at(const Value& value, std::string_view pointer);
std::string text(const Value& value, std::string_view pointer = "");
const array& list(const Value& value, std::string_view pointer = "");
std::optional<std::int64_t> integer(const Value& value, std::string_view pointer = "");
bool flag(const Value& value, std::string_view pointer = "");

/// A member by a name that need not be escaped, such as a label's.
std::string member(const Value& map, std::string_view key);

inline Value from(std::string_view text) { return text.empty() ? Value{} : Value(text); }
inline Value from(WallTime time) { return Value(to_text(time)); }
template <Named E>
Value from(E value) {
  return Value(name(value));
}
template <class T>
Value from(const std::optional<T>& value) {
  return value ? from(*value) : Value{};
}
array from(const std::vector<std::string>& texts);

}  // namespace lastcall::json

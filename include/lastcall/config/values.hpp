#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/json.hpp"

// How each type of setting is read and shown. A failure says what was expected.
namespace lastcall::config {

/// "500ms", "90s", "1h30m"; a bare number is seconds.
Result<Duration> parse_duration(std::string_view text);

/// A single value counts as a list of one.
inline json::array as_list(const json::Value& value) {
  return value.is_array() ? value.get_array() : json::array(1, value);
}

Result<> read(const json::Value& value, bool& out);
Result<> read(const json::Value& value, std::string& out);
Result<> read(const json::Value& value, io::Path& out);
Result<> read(const json::Value& value, Duration& out);
Result<> read(const json::Value& value, std::optional<Duration>& out);
Result<> read(const json::Value& value, std::vector<std::string>& out);
Result<> read(const json::Value& value, std::optional<io::Address>& out);

/// The position of the value among `choices`, in any letter case.
Result<std::size_t> choose(const json::Value& value, const std::vector<std::string_view>& choices);

template <Named E>
Result<> read(const json::Value& value, E& out) {
  constexpr auto choices = names_of(E{});
  const auto index = choose(value, {choices.begin(), choices.end()});
  if (index) out = static_cast<E>(*index);
  return without_value(index);
}

/// A list of at least one, or one alone.
template <Named E>
Result<> read_choices(const json::Value& value, std::vector<E>& out) {
  out.clear();
  for (const json::Value& choice : as_list(value)) {
    if (auto done = read(choice, out.emplace_back()); !done) return done;
  }
  if (out.empty()) return fail(Cause::invalid, "expected at least one; for all, leave it out");
  return success;
}

inline json::Value show(bool value) { return json::Value(value); }
inline json::Value show(const std::string& value) { return json::from(value); }
inline json::Value show(const io::Path& value) { return json::from(value.native()); }
inline json::Value show(Duration value) { return json::Value(to_text(value)); }
inline json::Value show(const std::vector<std::string>& value) { return json::from(value); }
json::Value show(Enabled value);
json::Value show(const io::Address& value);

template <Named E>
json::Value show(E value) {
  return json::from(value);
}

template <Named E>
json::Value show(const std::vector<E>& values) {
  json::array shown;
  for (const E value : values) shown.push_back(show(value));
  return shown;
}

template <class T>
json::Value show(const std::optional<T>& value) {
  return value ? show(*value) : json::Value{};
}

template <class T>
json::Value show(const std::map<std::string, T>& table) {
  json::object shown;
  for (const auto& [name, value] : table) shown[name] = show(value);
  return shown;
}

}  // namespace lastcall::config

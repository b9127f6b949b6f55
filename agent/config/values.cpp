#include "lastcall/config/values.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "lastcall/io/text.hpp"
#include "lastcall/io/url.hpp"

namespace lastcall::config {
namespace {

constexpr Duration longest = std::chrono::days{365};

Failure expected(std::string_view what, const json::Value& found) {
  const std::string shown = found.is_object()  ? "a table"
                            : found.is_array() ? "a list"
                                               : io::printable(json::write(found), 60);
  return fail(Cause::invalid, "expected {}, not {}", what, shown);
}

/// A scalar as text, so that `--set` need not know what TOML would make of it.
std::optional<std::string> as_text(const json::Value& value) {
  if (value.is_string()) return json::text(value);
  if (value.is_double()) return fmt::format("{}", value.get_double());
  if (value.is_bool() || value.is_number()) return json::write(value);
  return std::nullopt;
}

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  static const std::map<std::string_view, Duration> units{{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}};
  const Failure unreadable = fail(Cause::invalid, R"(expected a duration such as "500ms", "90s" or "1h30m", not "{}")",
                                  io::printable(text, 60));
  const std::string whole = io::lower(io::trim(text));
  if (whole.empty()) return unreadable;

  double total = 0;
  for (std::string_view rest = whole; !rest.empty();) {
    const bool first = rest.size() == whole.size();
    double count = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), count, std::chars_format::fixed);
    if (error != std::errc{} || std::isdigit(static_cast<unsigned char>(rest.front())) == 0) return unreadable;
    rest = io::trim({end, rest.end()});
    const std::string_view suffix = rest.substr(0, rest.find_first_of("0123456789 "));
    const auto unit = units.find(first && rest.empty() ? "s" : suffix);
    if (unit == units.end()) return unreadable;
    total += count * static_cast<double>(unit->second.count());
    rest = io::trim(rest.substr(suffix.size()));
  }
  if (total > static_cast<double>(longest.count())) return fail(Cause::invalid, "expected a duration of at most 365d");
  return Duration{std::llround(total)};
}

Result<std::size_t> choose(const json::Value& value, const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, io::lower(io::trim(as_text(value).value_or(""))));
  if (found == choices.end()) return expected(fmt::format("one of {}", fmt::join(choices, ", ")), value);
  return static_cast<std::size_t>(found - choices.begin());
}

Result<> read(const json::Value& value, bool& out) {
  const auto index = choose(value, {"true", "false"});
  if (index) out = *index == 0;
  return without_value(index);
}

Result<> read(const json::Value& value, std::string& out) {
  const auto text = as_text(value);
  if (!text || text->find('\0') != std::string::npos) return expected("text in quotes", value);
  out = *text;
  return success;
}

Result<> read(const json::Value& value, io::Path& out) {
  std::string text;
  if (!value.is_string() || !read(value, text) || text.empty()) return expected("a path in quotes", value);
  std::error_code error;
  io::Path path = std::filesystem::absolute(text, error);
  if (error) return io::system_failure(text, error.value());
  out = std::move(path);
  return success;
}

Result<> read(const json::Value& value, Duration& out) {
  const auto text = as_text(value);
  if (!text) return expected(R"(a duration such as "90s")", value);
  const auto duration = parse_duration(*text);
  if (duration) out = *duration;
  return without_value(duration);
}

Result<> read(const json::Value& value, std::optional<Duration>& out) {
  Duration duration{};
  auto result = read(value, duration);
  if (result) out = duration;
  return result;
}

Result<> read(const json::Value& value, std::vector<std::string>& out) {
  std::vector<std::string> texts;
  for (const json::Value& element : as_list(value)) {
    std::string& text = texts.emplace_back();
    if (!element.is_string() || !read(element, text) || text.empty())
      return expected(R"(a list such as ["a", "b"])", element);
  }
  out = std::move(texts);
  return success;
}

Result<> read(const json::Value& value, std::optional<io::Address>& out) {
  const std::string text = io::lower(as_text(value).value_or("?"));
  const auto address = io::parse_address(text);
  const bool off = text.empty() || text == "off" || text == "false";
  if (!off && !address) return expected(R"(an address such as "127.0.0.1:9420" or ":9420")", value);
  out = address;
  return success;
}

json::Value show(Enabled value) {
  return value == Enabled::automatic ? json::from(value) : show(value == Enabled::yes);
}

json::Value show(const io::Address& value) {
  const bool v6 = value.host.find(':') != std::string::npos;
  return show(fmt::format("{}:{}", v6 ? "[" + value.host + "]" : value.host, value.port));
}

}  // namespace lastcall::config

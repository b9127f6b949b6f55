#include "lastcall/config/toml.hpp"

#include <boost/nowide/convert.hpp>
#include <cmath>

#include "lastcall/io/text.hpp"

namespace lastcall::config {
namespace {

constexpr int max_depth = TOML_MAX_NESTED_VALUES;

/// Each fix parses the file again, so their number is limited. It is more than the number of boolean keys.
constexpr int max_boolean_fixes = 40;

// toml++ 3.3 has undefined behaviour when it tests whether a letter such as é is a space. TOML's grammar treats all
// non-ASCII characters alike, so those below U+10000 are moved to a private-use plane for parsing, and back after.
constexpr wchar_t private_plane = 0x100000;
constexpr wchar_t plane_size = 0x10000;

std::string encode(std::string_view text) {
  text = io::without_byte_order_mark(text);
  if (io::valid_utf8(text) != text) return "\xff";  // which the parser refuses as invalid UTF-8
  std::wstring characters = boost::nowide::widen(text.data(), text.size());
  for (wchar_t& character : characters) character += character > 0x7f && character < plane_size ? private_plane : 0;
  return boost::nowide::narrow(characters);
}

std::string decode(std::string_view text) {
  std::wstring characters = boost::nowide::widen(text.data(), text.size());
  for (wchar_t& character : characters) character -= character > private_plane + 0x7f ? private_plane : 0;
  return boost::nowide::narrow(characters);
}

/// Turns `key = True` into `key = true`. False if the line is not like that.
bool lower_boolean(std::string& line) {
  const std::size_t equals = line.find('=');
  if (equals == std::string::npos) return false;
  const std::string value = line.substr(equals + 1, line.find('#', equals) - equals - 1);
  const std::string lower = io::lower(value);
  if (lower == value || (io::trim(lower) != "true" && io::trim(lower) != "false")) return false;
  line.replace(equals + 1, lower.size(), lower);
  return true;
}

}  // namespace

toml::parse_result parse_toml(std::string_view text) {
  std::vector<std::string> lines = io::split(text, '\n');
  std::ranges::transform(lines, lines.begin(), encode);
  for (int fixes = 0;; ++fixes) {
    toml::parse_result result = toml::parse(io::join(lines, "\n"));
    if (result || fixes == max_boolean_fixes) return result;
    const std::size_t number = result.error().source().begin.line;
    if (number == 0 || number > lines.size() || !lower_boolean(lines[number - 1])) return result;
  }
}

json::Value to_json(const toml::node& node, int depth) {
  if (const auto* table = node.as_table()) {
    json::object object;
    for (const auto& [key, value] : *table)
      object[to_text(key)] = depth < max_depth ? to_json(value, depth + 1) : nullptr;
    return object;
  }
  if (const auto* array = node.as_array()) {
    json::array list;
    for (const toml::node& value : *array) list.push_back(depth < max_depth ? to_json(value, depth + 1) : nullptr);
    return list;
  }
  if (const auto* text = node.as_string()) return json::Value(decode(text->get()));
  if (const auto* flag = node.as_boolean()) return json::Value(flag->get());
  if (const auto* integer = node.as_integer()) return json::Value(integer->get());
  if (const auto* floating = node.as_floating_point()) {
    // Helm writes every number with a point.
    constexpr double max_exact = 1e15;
    const double number = floating->get();
    const bool whole = std::abs(number) < max_exact && std::trunc(number) == number;
    return whole ? json::Value(static_cast<std::int64_t>(number)) : json::Value(number);
  }
  return nullptr;
}

std::string to_text(const toml::key& key) { return decode(key.str()); }

std::string describe_error(const toml::parse_result& result) { return decode(result.error().description()); }

}  // namespace lastcall::config

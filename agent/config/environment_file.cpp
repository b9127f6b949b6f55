#include "lastcall/config/environment_file.hpp"

#include <algorithm>

#include "lastcall/io/text.hpp"

namespace lastcall::config {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view line_ends = "\r\n";

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

/// Takes the text before the first of `ends`.
std::string_view take_until(std::string_view& rest, std::string_view ends) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
  rest.remove_prefix(taken.size());
  return taken;
}

char take_one(std::string_view& rest) {
  const char c = rest.front();
  rest.remove_prefix(1);
  return c;
}

void skip(std::string_view& rest, std::string_view set) {
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(set)));
}

std::string take_quoted(std::string_view& rest) {
  const char quote = take_one(rest);
  std::string value;
  while (!rest.empty()) {
    const char c = take_one(rest);
    if (c == quote) break;
    if (c != '\\' || quote == '\'') {
      value += c;
    } else if (!rest.empty()) {
      const char escaped = take_one(rest);
      if (!is_one_of(escaped, "\"\\`$\n")) value += c;
      if (escaped != '\n') value += escaped;
    }
  }
  return value;
}

/// To the end of the line, without blanks at its end. A quote means nothing here.
std::string take_unquoted(std::string_view& rest) {
  std::string value;
  std::size_t kept = 0;
  while (!rest.empty() && !is_one_of(rest.front(), line_ends)) {
    const char c = take_one(rest);
    if (c != '\\') {
      value += c;
    } else if (const char escaped = rest.empty() ? '\n' : take_one(rest); !is_one_of(escaped, line_ends)) {
      value += escaped;
    }
    if (!is_one_of(c, blanks)) kept = value.size();
  }
  return value.substr(0, kept);
}

std::string take_value(std::string_view& rest) {
  std::string value;
  for (skip(rest, blanks); rest.starts_with('"') || rest.starts_with('\''); skip(rest, blanks))
    value += take_quoted(rest);
  return value + take_unquoted(rest);
}

}  // namespace

EnvironmentFile parse_environment_file(std::string_view text) {
  EnvironmentFile file;
  std::size_t line = 1;
  std::string_view rest = text;
  for (skip(rest, " \t\r\n"); !rest.empty(); skip(rest, " \t\r\n")) {
    line += static_cast<std::size_t>(std::ranges::count(text.substr(0, text.size() - rest.size()), '\n'));
    text = rest;
    if (is_one_of(rest.front(), "#;")) {
      take_until(rest, line_ends);
      continue;
    }
    const std::string name{io::trim(take_until(rest, "=\r\n"))};
    const bool assigns = rest.starts_with('=');
    if (assigns) take_one(rest);
    std::string value = take_value(rest);
    if (assigns && io::made_of(name, "_") && std::isdigit(static_cast<unsigned char>(name.front())) == 0) {
      file.variables[name] = std::move(value);
    } else {
      file.ignored_lines.push_back(line);
    }
  }
  return file;
}

}  // namespace lastcall::config

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lastcall::io {

std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string lower(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string join_nonempty(std::vector<std::string> parts, std::string_view separator = ", ");

/// `text` after `prefix`, or nothing if `text` is empty.
std::string prefixed(std::string_view prefix, const std::string& text);

/// "a, b, c, d, e and 2 more"
std::string some_of(const std::vector<std::string>& names);

/// What follows the last `separator`, or all of it.
std::string_view after_last(std::string_view text, char separator);

std::optional<std::int64_t> parse_integer(std::string_view text);

/// With U+FFFD for what is not UTF-8.
std::string valid_utf8(std::string_view text);

/// Makes outside text safe for one line of a log or terminal, and cuts it at `limit` bytes.
std::string printable(std::string_view text, std::size_t limit = 4096);

/// Whether it is 1 to `limit` letters, digits and characters of `others`.
bool made_of(std::string_view text, std::string_view others, std::size_t limit = 255);

/// Quotes one argument of a command that the user will paste.
std::string shell_quote(const std::string& text);

std::string url_encode(std::string_view text);
std::string base64_encode(std::string_view bytes);
std::optional<std::string> base64_decode(std::string_view text);

}  // namespace lastcall::io

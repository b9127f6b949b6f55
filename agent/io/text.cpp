#include "lastcall/io/text.hpp"

#include <curl/curl.h>
#include <openssl/evp.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/nowide/utf/utf.hpp>
#include <charconv>
#include <memory>

namespace lastcall::io {

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string lower(std::string_view text) { return boost::algorithm::to_lower_copy(std::string{text}); }

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  boost::algorithm::split(parts, text, [separator](char c) { return c == separator; });
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return boost::algorithm::join(parts, separator);
}

std::string join_nonempty(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return join(parts, separator);
}

std::string prefixed(std::string_view prefix, const std::string& text) {
  return text.empty() ? text : std::string{prefix} + text;
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t shown = 5;
  if (names.size() <= shown) return join(names, ", ");
  return join({names.begin(), names.begin() + shown}, ", ") + " and " + std::to_string(names.size() - shown) + " more";
}

std::string_view after_last(std::string_view text, char separator) { return text.substr(text.rfind(separator) + 1); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::string valid_utf8(std::string_view text) {
  namespace utf = boost::nowide::utf;
  using Utf8 = utf::utf_traits<char>;
  std::string valid;
  valid.reserve(text.size());
  for (const char* next = text.begin(); next != text.end();) {
    const char* first = next;
    if (utf::is_valid_codepoint(Utf8::decode(next, text.end()))) {
      valid.append(first, next);
    } else {
      valid += "\uFFFD";
      // The decoder also takes the byte after a character that is cut short. In JSON that can be a quote.
      next = std::find_if_not(first + 1, next, Utf8::is_trail);
    }
  }
  return valid;
}

std::string printable(std::string_view text, std::size_t limit) {
  std::string line = valid_utf8(text.substr(0, limit));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  // Some terminals also obey U+0080 to U+009F.
  for (std::size_t at = 0; (at = line.find('\xc2', at)) != std::string::npos; ++at) {
    if (static_cast<unsigned char>(line[at + 1]) < 0xa0) line.replace(at, 2, " ");
  }
  return text.size() > limit ? line + "..." : line;
}

bool made_of(std::string_view text, std::string_view others, std::size_t limit) {
  return !text.empty() && text.size() <= limit && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.find(c) != std::string_view::npos;
  });
}

std::string shell_quote(const std::string& text) {
  if (made_of(text, "-_./:=@", SIZE_MAX)) return text;
  return "'" + join(split(printable(text, SIZE_MAX), '\''), R"('\'')") + "'";
}

std::string url_encode(std::string_view text) {
  if (text.empty()) return {};
  const std::unique_ptr<char, decltype(&curl_free)> encoded{
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free};  // NOLINT(*-data-usage)
  return encoded ? encoded.get() : "";
}

std::string base64_encode(std::string_view bytes) {
  const std::vector<unsigned char> in{bytes.begin(), bytes.end()};
  std::vector<unsigned char> out((in.size() + 2) / 3 * 4 + 1);
  return {out.begin(), out.begin() + EVP_EncodeBlock(out.data(), in.data(), static_cast<int>(in.size()))};
}

std::optional<std::string> base64_decode(std::string_view text) {
  // OpenSSL decodes whole groups of four characters, and counts padding as bytes.
  std::vector<unsigned char> in{text.begin(), text.end()};
  std::erase_if(in, [](unsigned char c) { return std::isspace(c) != 0; });
  while (!in.empty() && in.back() == '=') in.pop_back();
  const auto size = std::ssize(in) * 3 / 4;
  if (std::ranges::count(in, '=') > 0) return std::nullopt;
  in.resize((in.size() + 3) / 4 * 4, '=');
  std::vector<unsigned char> out(in.size());
  if (!in.empty() && EVP_DecodeBlock(out.data(), in.data(), static_cast<int>(in.size())) < size) return std::nullopt;
  return std::string{out.begin(), out.begin() + size};
}

}  // namespace lastcall::io

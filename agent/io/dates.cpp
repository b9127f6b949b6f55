#include "lastcall/io/dates.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "lastcall/io/text.hpp"

namespace lastcall::io {

namespace {

/// The one form that lastcall writes. `lastcall report` reads millions, and strptime would take a fifth of its time.
std::optional<WallTime> parse_own_time(std::string_view text) {
  constexpr std::string_view form = "0000-00-00T00:00:00Z";
  const auto fits = [](char found, char wanted) {
    return wanted == '0' ? found >= '0' && found <= '9' : found == wanted;
  };
  if (!std::ranges::equal(text, form, fits)) return std::nullopt;
  const auto two = [&](std::size_t at) { return ((text[at] - '0') * 10) + (text[at + 1] - '0'); };
  const std::chrono::year_month_day date{std::chrono::year{(two(0) * 100) + two(2)} / two(5) / two(8)};
  if (!date.ok() || two(11) > 23 || two(14) > 59 || two(17) > 59) return std::nullopt;
  return std::chrono::sys_days{date} + two(11) * 1h + two(14) * 1min + two(17) * 1s;
}

}  // namespace

std::optional<WallTime> parse_iso_time(std::string_view text) {
  if (const auto own = parse_own_time(text)) return own;
  const std::string whole{text};
  std::tm fields{};
  const char* end = strptime(whole.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (!end) return std::nullopt;
  std::string_view rest = text.substr(static_cast<std::size_t>(end - whole.c_str()));

  Duration fraction{};
  if (rest.starts_with('.')) {
    const std::string_view digits = rest.substr(1, rest.find_first_not_of("0123456789", 1) - 1);
    fraction = Duration{parse_integer((std::string{digits} + "00").substr(0, 3)).value_or(0)};
    rest.remove_prefix(1 + digits.size());
  }
  const std::string zone{rest};
  end = strptime(zone.c_str(), "%z", &fields);
  const std::chrono::year_month_day date{std::chrono::year{fields.tm_year + 1900} / (fields.tm_mon + 1) /
                                         fields.tm_mday};
  if (!end || static_cast<std::size_t>(end - zone.c_str()) != zone.size() || !date.ok()) return std::nullopt;
  return std::chrono::sys_days{date} + fields.tm_hour * 1h + fields.tm_min * 1min +
         (fields.tm_sec - fields.tm_gmtoff) * 1s + fraction;
}

std::optional<WallTime> parse_http_time(std::string_view text) {
  constexpr std::time_t year_10000 = 253'402'300'800;
  const std::time_t seconds = curl_getdate(std::string{text}.c_str(), nullptr);
  if (seconds < 0 || seconds >= year_10000) return std::nullopt;
  return WallTime{std::chrono::seconds{seconds}};
}

std::string format_time(WallTime time, const char* format) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

}  // namespace lastcall::io

#include "lastcall/core/time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "lastcall/core/format.hpp"

namespace lastcall {

std::string to_text(WallTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{day};
  const std::chrono::hh_mm_ss clock{time - day};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::string to_text(Duration duration) {
  static constexpr std::array<std::pair<Duration, std::string_view>, 4> units{
      {{1h, "h"}, {1min, "m"}, {1s, "s"}, {1ms, "ms"}}};
  std::string text;
  for (const auto& [unit, suffix] : units) {
    if (duration >= unit) text += fmt::format("{}{}", duration / unit, suffix);
    duration %= unit;
  }
  return text.empty() ? "0s" : text;
}

std::string roughly(Duration duration) {
  return to_text(std::chrono::round<std::chrono::seconds>(std::max(duration, Duration{})));
}

}  // namespace lastcall

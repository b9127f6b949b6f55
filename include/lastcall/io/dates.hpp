#pragma once

#include <optional>
#include <string_view>

#include "lastcall/core/time.hpp"

namespace lastcall::io {

/// "2017-09-18T08:22:00Z", with or without a fraction or an offset.
std::optional<WallTime> parse_iso_time(std::string_view text);

/// "21 Jan 2019 09:00:43 GMT", with or without a weekday.
std::optional<WallTime> parse_http_time(std::string_view text);

/// By strftime, in UTC.
std::string format_time(WallTime time, const char* format);

}  // namespace lastcall::io

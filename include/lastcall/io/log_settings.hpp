#pragma once

#include "lastcall/core/types.hpp"

namespace lastcall::log {

using Level = core::LogLevel;

enum class Format : std::uint8_t { automatic, text, json, journal };
constexpr auto names_of(Format /*tag*/) { return names("auto", "text", "json", "journal"); }

}  // namespace lastcall::log

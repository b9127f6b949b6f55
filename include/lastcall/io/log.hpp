#pragma once

#include <functional>

#include "lastcall/core/result.hpp"
#include "lastcall/core/terms.hpp"

namespace lastcall::log {

using core::Level;

enum class Format : std::uint8_t { automatic, text, json, journal };
constexpr auto names_of(Format /*tag*/) { return names("auto", "text", "json", "journal"); }

/// While one lives, lines go to standard error from a thread of their own, so that a stuck reader cannot stop the
/// loop. Where the queue fills, the oldest lines are lost.
class Session {
 public:
  Session(Level least, Format format);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();
};

/// Sends lines to a function instead, such as a drill's timeline. An empty one ends that.
void divert(std::function<void(Level, std::string_view)> to);

/// Control characters are blanked, so that outside text cannot forge a line.
void write(Level level, std::string_view text);

/// Whether a writer that can wait should.
bool congested();

/// Whether a descriptor is a terminal whose user has not set NO_COLOR.
bool wants_colour(int fd);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warn, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace lastcall::log

#pragma once

#include <functional>

#include "lastcall/core/format.hpp"
#include "lastcall/io/log_settings.hpp"

namespace lastcall::log {

/// While a Session exists, a separate thread writes lines to standard error, so that a stuck reader cannot block the
/// loop. If the queue fills, the oldest lines are dropped.
class Session {
 public:
  Session(Level min_level, Format format);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();
};

/// Changes the Session's settings, for the lines that follow.
void configure(Level min_level, Format format);

/// Sends lines to a function instead, such as a drill's timeline. An empty function switches that off.
void redirect(std::function<void(Level, std::string_view)> to);

/// Sets the fields `episode` and `notice` of the JSON lines that follow. Empty leaves one out.
void set_episode(std::string_view episode, std::string_view notice);

/// Control characters are blanked, so that outside text cannot forge a line. A line about an `item` starts with that.
void write(Level level, std::string_view text, std::string_view item = {});

/// Whether the queue is filling up, so that a writer that can slow down should.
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

#include "lastcall/core/window.hpp"

namespace lastcall::core {
namespace {

/// The window for a deadline that had already passed when it was learned. The host is still up, so it is worth a try.
constexpr Duration overdue_window = 10s;

}  // namespace

Window Window::of(const Deadline& deadline, const Settings& settings) {
  const Instant start = deadline.learned.mono;
  const Instant end = deadline.at.mono > start ? deadline.at.mono : start + overdue_window;
  return {start, end, capped_reserve(settings.reserve, end - start), deadline.hard};
}

Instant stage_end(const Settings& settings, const std::optional<Window>& window, Instant began,
                  Instant (Window::*limit)() const) {
  const Instant timeout = began + settings.script_timeout;
  if (!window) return timeout;
  const Instant end = (*window.*limit)();
  return window->hard ? end : std::min(end, timeout);
}

}  // namespace lastcall::core

#pragma once

#include <algorithm>
#include <array>

#include "lastcall/core/time.hpp"

namespace lastcall {

/// How long one server's calls take. Both figures are zero until a call has been timed.
class Latency {
 public:
  void add(Duration taken) {
    fastest_ = empty() ? taken : std::min(fastest_, taken);
    recent_.at(count_++ % recent_.size()) = taken;
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }
  /// The fastest of all calls. Unlike the recent ones, it does not grow with our own load on the server.
  [[nodiscard]] Duration fastest() const { return fastest_; }
  [[nodiscard]] Duration slowest_recent() const { return std::ranges::max(recent_); }

  /// The timeout for the next call. Also `add` calls that timed out, so that a slow server gets a longer one.
  [[nodiscard]] Duration timeout(Duration min, Duration max) const {
    return std::clamp(3 * slowest_recent(), min, max);
  }

 private:
  std::array<Duration, 16> recent_{};
  std::size_t count_ = 0;
  Duration fastest_{};
};

}  // namespace lastcall

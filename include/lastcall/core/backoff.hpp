#pragma once

#include <algorithm>

#include "lastcall/core/time.hpp"

namespace lastcall {

/// The pause between tries: `initial`, doubling up to `max`.
struct Backoff {
  Duration initial;
  Duration max;

  /// `earlier` is the number of pauses before this one.
  [[nodiscard]] constexpr Duration pause(int earlier) const {
    constexpr int max_doublings = 20;  // so that the product cannot overflow
    return std::min(max, initial * (1 << std::min(earlier, max_doublings)));
  }
};

}  // namespace lastcall

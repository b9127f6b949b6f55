#pragma once

#include <algorithm>

#include "lastcall/core/time.hpp"

namespace lastcall {

/// The pause between tries: `first`, doubling up to `most`.
struct Backoff {
  Duration first;
  Duration most;

  /// `earlier` counts the pauses before this one.
  [[nodiscard]] constexpr Duration pause(int earlier) const {
    constexpr int most_doublings = 20;  // so that the product cannot overflow
    return std::min(most, first * (1 << std::min(earlier, most_doublings)));
  }
};

}  // namespace lastcall

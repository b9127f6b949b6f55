#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/core/terms.hpp"
#include "lastcall/io/background.hpp"

namespace lastcall::workload {

/// Whether a scheduler is on this host: by its `enabled` setting or, for `auto`, by a look at the files.
class Presence {
 public:
  /// `named` says that another setting names the scheduler, which makes the look needless.
  Presence(io::Loop& loop, config::Enabled enabled, bool named, std::function<bool()> installed)
      : enabled_(enabled == config::Enabled::automatic && named ? config::Enabled::yes : enabled),
        installed_(loop, Duration{}, std::move(installed)) {}

  /// Once found, it stays so.
  Task<core::YesNo> check() {
    if (enabled_ == config::Enabled::automatic) {
      const std::optional<bool> found = co_await installed_.get();
      if (!found) co_return core::YesNo::unknown;
      if (*found) enabled_ = config::Enabled::yes;
    }
    co_return enabled_ == config::Enabled::yes ? core::YesNo::yes : core::YesNo::no;
  }

 private:
  config::Enabled enabled_;
  io::FileCache<bool> installed_;
};

}  // namespace lastcall::workload

#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/core/types.hpp"
#include "lastcall/io/background.hpp"

namespace lastcall::workload {

/// Whether a scheduler is on this host: from its `enabled` setting or, for `auto`, from the installed files.
class Presence {
 public:
  /// `named` says that another setting refers to the scheduler, which implies that it is there.
  Presence(io::Loop& loop, config::Enabled enabled, bool named, std::function<bool()> installed)
      : enabled_(enabled == config::Enabled::automatic && named ? config::Enabled::yes : enabled),
        installed_(loop, Duration{}, std::move(installed)) {}

  /// Once the answer is yes, it stays yes.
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

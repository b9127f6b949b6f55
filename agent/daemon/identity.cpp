#include "lastcall/daemon/identity.hpp"

#include "lastcall/core/backoff.hpp"
#include "lastcall/io/log.hpp"

namespace lastcall::daemon {
namespace {

/// Quick at first, because at boot the network is usually only a moment away.
constexpr Backoff identity_backoff{100ms, 10s};

/// Two Spot polls at the default interval.
constexpr Duration clock_check_timeout = 1s;

}  // namespace

Task<> IdentityReader::run() {
  for (int tries = 0; !instance_.known_identity(); ++tries) {
    const auto self = co_await instance_.identity();
    if (self) break;
    sink_.set_warning("identity", self.error());
    co_await reported_.wait_for(identity_backoff.pause(tries));
  }
  // With the id, the core converts an earlier boot's saved times by the wall clock. One more reply can correct that
  // clock.
  if (!instance_.clock_is_confirmed()) co_await polled_.wait_for(clock_check_timeout);
  report();
}

void IdentityReader::on_poll() {
  report();
  polled_.set();
}

void IdentityReader::report() {
  const auto& self = instance_.known_identity();
  if (!self || reported_.is_set()) return;
  reported_.set();
  sink_.set_warning("identity", success);
  log::info("lastcall " LASTCALL_VERSION " is watching {}, a {} in {}", self->instance_id, self->type, self->zone);
  sink_.feed(core::event::IdentityRead{self->instance_id, self->pending_time});
}

}  // namespace lastcall::daemon

#include "lastcall/core/applications.hpp"

#include "lastcall/core/episode.hpp"
#include "lastcall/core/notices.hpp"

namespace lastcall::core {
namespace {

bool is_drained(const PersistentState& persistent) { return persistent.drain && persistent.drain->scripts; }

}  // namespace

void on(StepContext& ctx, event::WorkWasRefused /*refused*/) { ctx.state.work_was_refused = true; }

void advance_applications(StepContext& ctx) {
  State& state = ctx.state;
  if (!state.work_was_refused) return;
  // If the state file has lost the drain, the first polls may bring it back.
  const bool known = state.state_file.status == StateFileStatus::in_use && sources_wait_over(ctx);
  if (known || is_drained(ctx.persistent)) state.work_was_refused = false;
}

bool accepting_work(const State& state) {
  if (state.settings.observe_only) return true;
  const std::optional<PersistentState>& unverified = state.state_file.saved;
  return !is_drained(state.persistent) && !state.work_was_refused && !(unverified && is_drained(*unverified));
}

std::optional<WallTime> stop_by(const State& state, Instant now) {
  const std::optional<Deadline> deadline = summarise_notices(state, now).deadline;
  if (!is_drained(state.persistent) || !deadline || !deadline->hard) return std::nullopt;
  return deadline->at.wall - Window::of(*deadline, state.settings).reserve;
}

}  // namespace lastcall::core

#include "lastcall/core/applications.hpp"

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"

namespace lastcall::core {
namespace {

bool drain_has_begun(const PersistentState& persistent) { return persistent.drain && persistent.drain->scripts; }

}  // namespace

void on(StepContext& ctx, event::WorkWasRefused /*refused*/) { ctx.state.work_was_refused = true; }

void advance_applications(StepContext& ctx) {
  State& state = ctx.state;
  if (!state.work_was_refused) return;
  // If the state file has lost the drain, the first polls may bring it back.
  const bool known = state.state_file.status == StateFileStatus::in_use && sources_wait_over(ctx);
  if (known || drain_has_begun(ctx.persistent)) state.work_was_refused = false;
}

bool accepting_work(const State& state) {
  if (state.settings.observe_only) return true;
  // Only a drain by hand outlasts a reboot with nothing but the state file to show for it.
  const std::optional<PersistentState>& unverified = state.state_file.saved;
  if (unverified && find_notice(*unverified, NoticeKind::manual)) return false;
  return !drain_has_begun(state.persistent) && !state.work_was_refused;
}

std::optional<WallTime> stop_by(const State& state, Instant now) {
  const std::optional<Deadline> deadline = summarise_notices(state, now).deadline;
  if (!drain_has_begun(state.persistent) || !deadline || !deadline->hard) return std::nullopt;
  return deadline->at.wall - Window::of(*deadline, state.settings).reserve;
}

}  // namespace lastcall::core

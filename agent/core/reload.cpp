#include "lastcall/core/reload.hpp"

#include "lastcall/core/group.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/view.hpp"

namespace lastcall::core {
namespace {

void move_reports(StepContext& ctx, const std::map<std::size_t, std::size_t>& receivers) {
  std::erase_if(ctx.persistent.reports, [&](const Report& report) {
    if (receivers.contains(report.receiver)) return false;
    ctx.warn("{}: it has been removed, so its {} report is dropped", receiver_name(report.receiver), report.type);
    ctx.state.deliveries.erase(report.serial);
    return true;
  });
  for (Report& report : ctx.persistent.reports) report.receiver = receivers.at(report.receiver);
}

}  // namespace

void on(StepContext& ctx, const event::Reloaded& reloaded) {
  ctx.state.settings = reloaded.settings;
  move_reports(ctx, reloaded.receivers);
  // As after a restart, such a workload starts again from its undo record.
  for (const auto& [id, traits] : reloaded.replaced)
    ctx.state[id] = {.id = id, .traits = traits, .cleanup_pending = ctx.state[id].cleanup_pending};
  keep_only_hooks_to_complete(ctx);
  // A reload is also how an operator has a new lifecycle hook or permission noticed.
  invalidate_lookups(ctx);
}

bool reload_must_wait(const State& state, const Settings& next) {
  if (phase_of(state) == Phase::draining) return true;
  if (!next.observe_only || !state.persistent.drain) return false;
  // Observing ends the drain, which must not cut short its release or restart work during a shutdown.
  const bool held =
      find_notice(state.persistent, NoticeKind::scale_in) && !unreleased(state, Transition::terminating).empty();
  return held || find_notice(state.persistent, NoticeKind::shutdown);
}

}  // namespace lastcall::core

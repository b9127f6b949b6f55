#include "lastcall/core/view.hpp"

#include "lastcall/core/gate.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/state_file.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

/// A workload's first call is not shown as a wait until it has had this long.
constexpr Duration first_call_time = 1s;

NoticeView show(const State& state, const Notice& notice, Instant now) {
  const RequiredAction required = required_action(state, notice, now);
  const bool hooks_only = required.scripts && required.level != DrainLevel::drain;
  NoticeView shown{notice.kind, notice.detail, hooks_only ? "hooks" : name(required.level), notice.seen.wall, {}};
  if (notice.deadline) shown.deadline = notice.deadline->at.wall;
  return shown;
}

void add_workload(const State& state, const WorkloadState& workload, Timestamp now, View& shown) {
  const std::string& name = workload.traits.name;
  if (state.persistent.resume && state.persistent.undo_records.contains(name)) {
    const bool held_back = workload.traits.role == Role::traffic && !in_service(state);
    const auto& failure = workload.undo.failure;
    shown.waiting.push_back({name, failure     ? failure->reason
                                   : held_back ? "the instance is not in service"
                                               : "being undone"});
  }
  if (!workload.drain_state) return;
  const bool just_begun = now.mono - state.persistent.drain->began.mono < first_call_time &&
                          !workload.prepare.failure && !workload.drain_state->watch.failure;
  if (auto why = just_begun ? std::nullopt : pending_step(workload)) shown.waiting.push_back({name, std::move(*why)});
  for (const auto& [id, tracked] : workload.drain_state->items)
    shown.waiting.push_back({tracked.item.name, wait_reason(tracked, now.wall)});
  if (const auto reverted = reverted_change(workload)) shown.warnings.push_back(fmt::format("{}: {}", name, *reverted));
  shown.items += workload.drain_state->items.size();
}

}  // namespace

Phase phase_of(const State& state) {
  const PersistentState& persistent = state.persistent;
  if (persistent.drain && persistent.drain->scripts) {
    if (!persistent.drain->finished_at) return Phase::draining;
    const bool released = !persistent.released.empty() && unreleased(state, Transition::terminating).empty();
    return released ? Phase::released : Phase::drained;
  }
  if (gate_is_holding(state)) return Phase::launching;
  if (persistent.resume) return Phase::resuming;
  return persistent.notices.empty() ? Phase::watching : Phase::warned;
}

View view(const State& state, Timestamp moment) {
  const Instant now = moment.mono;
  const PersistentState& persistent = state.persistent;
  const NoticeSummary summary = summarise_notices(state, now);
  View shown{.phase = phase_of(state),
             .context = summary.context,
             .episode = persistent.episode,
             .last_episode = persistent.last_episode};
  if (summary.deadline) shown.time_left = std::max(Duration{}, summary.deadline->at.mono - now);
  if (state.group.member) shown.group = state.group.member->group;
  if (persistent.drain) shown.drain_began = persistent.drain->began.wall;
  if (persistent.drain && persistent.drain->finished_at) shown.drain_ended = persistent.drain->finished_at->wall;
  for (const Notice& notice : persistent.notices) shown.notices.push_back(show(state, notice, now));

  if (gate_is_holding(state)) shown.waiting = gate_conditions(state);
  for (const auto& [serial, progress] : state.stages) {
    if (!progress.start.first_start) continue;
    ++shown.running_scripts;
    Wait wait{script_name(progress.stage, progress.todo->front().name), progress.stopped ? "being stopped" : "running"};
    if (!progress.start.in_flight) wait.reason = progress.start.failure->reason;
    if (std::ranges::count(shown.waiting, wait.name, &Wait::name) == 0) shown.waiting.push_back(std::move(wait));
  }
  for (const WorkloadState& workload : state.workloads) add_workload(state, workload, moment, shown);
  for (const auto& [hook, held] : state.group.held_hooks) {
    const auto open = unreleased(state, held.transition);
    if (held.call.failure && std::ranges::count(open, hook, &LifecycleHook::name) > 0) {
      shown.waiting.push_back({"lifecycle hook " + hook, held.call.failure->reason});
    }
  }
  if (auto warning = state_file_warning(state)) shown.warnings.push_back(std::move(*warning));
  if (state.spot.warning) shown.warnings.push_back(*state.spot.warning);
  if (const auto refusal = lifecycle_refusal(state))
    shown.warnings.push_back("a lifecycle hook cannot be held or completed: " + *refusal);
  return shown;
}

bool delays_shutdown(const State& state, Instant now) {
  const PersistentState& persistent = state.persistent;
  const Notice* shutdown = find_notice(persistent, NoticeKind::shutdown);
  if (!shutdown || !shutdown->deadline || now >= shutdown->deadline->at.mono) return false;
  if (!persistent.drain || !persistent.drain->finished_at) return true;
  const Instant finished_at = persistent.drain->finished_at->mono;
  if (came_after(*shutdown, *persistent.drain)) return false;
  return !shutdown->scripts.finished || (!persistent.reports.empty() && now < finished_at + report_timeout);
}

}  // namespace lastcall::core

#include "lastcall/core/view.hpp"

#include "lastcall/core/applications.hpp"
#include "lastcall/core/gate.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/state_file.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

/// A workload's first call is not shown as a wait until it has had this long.
constexpr Duration first_call_time = 1s;

std::string_view action_name(RequiredAction required) {
  return required.scripts && required.level != DrainLevel::drain ? "hooks" : name(required.level);
}

NoticeView show(const State& state, const Notice& notice, Instant now) {
  NoticeView shown{.kind = notice.kind,
                   .detail = notice.detail,
                   .action = action_name(required_action(state, notice, now)),
                   .seen = notice.seen.wall,
                   .rehearses = notice.rehearses,
                   .reason = notice.reason,
                   .user = notice.user};
  if (notice.deadline) shown.deadline = notice.deadline->at.wall;
  return shown;
}

/// What a typical notice of each kind would do, once its time has come.
std::map<NoticeKind, std::string_view> typical_actions(const State& state, Timestamp now, bool clustered) {
  std::map<NoticeKind, std::string_view> actions;
  for (const NoticeKind kind : all_of<NoticeKind>()) {
    if (kind == NoticeKind::manual) continue;
    const Notice notice{.kind = kind,
                        .detail = kind == NoticeKind::shutdown ? "poweroff" : "instance-retirement",
                        .deadline = Deadline{now, now},
                        .clustered = clustered,
                        .seen = now};
    actions[kind] = action_name(required_action(state, notice, Instant::max()));
  }
  return actions;
}

void add_scripts(const StageProgress& stage, View& shown) {
  if (!stage.scripts) return;
  for (const ScriptProgress& progress : *stage.scripts) {
    if (!progress.active()) continue;
    ++shown.running_scripts;
    Wait wait{script_name(stage.stage, progress.script.name), progress.stopped ? "being stopped" : "running"};
    if (!progress.start.in_flight) wait.reason = progress.start.failure->reason;
    if (std::ranges::count(shown.waiting, wait.name, &Wait::name) == 0) shown.waiting.push_back(std::move(wait));
  }
}

void add_undo(const State& state, const WorkloadState& workload, View& shown) {
  const std::string& name = workload.traits.name;
  const auto record = state.persistent.undo_records.find(name);
  if (record == state.persistent.undo_records.end()) return;
  if (const auto& failure = workload.undo.failure) {
    shown.waiting.push_back({name, failure->reason});
    if (failure->is(Status::failed)) shown.warnings.push_back(fmt::format("{}: {}", name, failure->reason));
  } else if (!record->second.empty()) {
    std::optional<std::string> blocker = workload.traits.role == Role::traffic ? traffic_blocker(state) : std::nullopt;
    if (going_away(state.persistent)) blocker = "not undone while this instance is going away";
    shown.waiting.push_back({name, blocker.value_or("being undone")});
  }
}

void add_workload(const State& state, const WorkloadState& workload, Timestamp now, View& shown) {
  const std::string& name = workload.traits.name;
  if (state.persistent.resume) add_undo(state, workload, shown);
  if (!workload.drain_state) return;
  const auto has_failed = [](const RetryState& retry) { return retry.failure && !retry.is(Status::nothing_to_do); };
  const bool just_begun = now.mono - state.persistent.drain->began.mono < first_call_time &&
                          !has_failed(workload.prepare) && !has_failed(workload.drain_state->watch);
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

bool at_rest(const State& state) {
  return phase_of(state) == Phase::watching && state.state_file.status == StateFileStatus::in_use &&
         !in_warm_pool(state.persistent.target);
}

View view(const State& state, Timestamp moment, bool clustered) {
  const Instant now = moment.mono;
  const PersistentState& persistent = state.persistent;
  const NoticeSummary summary = summarise_notices(state, now);
  View shown{.phase = phase_of(state),
             .context = summary.context,
             .episode = persistent.episode,
             .last_episode = persistent.last_episode,
             .observe_only = state.settings.observe_only,
             .accepting_work = accepting_work(state),
             .stop_by = stop_by(state, now),
             .actions = typical_actions(state, moment, clustered)};
  if (const auto group = group_name(state); in_group(state) && (!group || *group)) {
    shown.lifecycle = {!state.settings.lifecycle_hooks.empty(), state.group.aws_drains, state.group.hooks,
                       lifecycle_refusal(state)};
  }
  if (summary.deadline) shown.time_left = std::max(Duration{}, summary.deadline->at.mono - now);
  shown.pending_calls = persistent.reports.size();
  if (find_notice(persistent, NoticeKind::scale_in))
    shown.pending_calls += unreleased(state, Transition::terminating).size();
  if (state.group.member) shown.group = state.group.member->group;
  if (persistent.drain) shown.drain_began = persistent.drain->began.wall;
  if (persistent.drain && persistent.drain->finished_at) shown.drain_ended = persistent.drain->finished_at->wall;
  for (const Notice& notice : persistent.notices) shown.notices.push_back(show(state, notice, now));

  if (gate_is_holding(state)) shown.waiting = gate_conditions(state);
  for (const auto& [serial, stage] : state.stages) add_scripts(stage, shown);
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
  if (state.settings.observe_only) return !persistent.reports.empty() && now < shutdown->seen.mono + report_timeout;
  if (!persistent.drain || !persistent.drain->finished_at) return true;
  const Instant finished_at = persistent.drain->finished_at->mono;
  if (came_after(*shutdown, *persistent.drain)) return false;
  return !shutdown->scripts.finished || (!persistent.reports.empty() && now < finished_at + report_timeout);
}

}  // namespace lastcall::core

#include "lastcall/core/view.hpp"

#include "lastcall/core/gate.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/journal.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

NoticeView show(const State& state, const Notice& notice, Instant now) {
  const Demand demand = demand_of(state, notice, now);
  const bool hooks_only = demand.scripts && demand.reach != Reach::drain;
  NoticeView shown{notice.kind, notice.detail, hooks_only ? "hooks" : name(demand.reach), notice.seen.wall, {}};
  if (notice.deadline) shown.deadline = notice.deadline->at.wall;
  return shown;
}

void add_workload(const State& state, const WorkloadState& workload, Moment now, View& shown) {
  const std::string& name = workload.traits.name;
  if (state.facts.resume && state.facts.marks.contains(name)) {
    const bool held_back = workload.traits.role == Role::traffic && !in_service(state);
    const auto& failure = workload.undo.failure;
    shown.waiting.push_back({name, failure     ? failure->reason
                                   : held_back ? "the instance is not in service"
                                               : "being undone"});
  }
  if (!workload.engagement) return;
  // A call that was only just made is not yet something to wait for.
  const bool just_begun =
      now.mono - state.facts.drain->began.mono < 1s && !workload.prepare.failure && !workload.engagement->watch.failure;
  if (auto why = just_begun ? std::nullopt : pending_step(workload)) shown.waiting.push_back({name, std::move(*why)});
  for (const auto& [id, tracked] : workload.engagement->items)
    shown.waiting.push_back({tracked.item.name, holdup(tracked, now.wall)});
  if (const auto reverted = reverted_change(workload)) shown.warnings.push_back(fmt::format("{}: {}", name, *reverted));
  shown.items += workload.engagement->items.size();
}

}  // namespace

Phase phase_of(const State& state) {
  const Facts& facts = state.facts;
  if (facts.drain && facts.drain->scripts) {
    if (!facts.drain->concluded) return Phase::draining;
    const bool released = !facts.released.empty() && unreleased(state, Transition::terminating).empty();
    return released ? Phase::released : Phase::drained;
  }
  if (gating(state)) return Phase::launching;
  if (facts.resume) return Phase::resuming;
  return facts.notices.empty() ? Phase::watching : Phase::warned;
}

View view(const State& state, Moment moment) {
  const Instant now = moment.mono;
  const Facts& facts = state.facts;
  const Outlook ahead = outlook(state, now);
  View shown{.phase = phase_of(state),
             .occasion = ahead.occasion,
             .episode = facts.episode,
             .last_episode = facts.last_episode};
  if (ahead.deadline) shown.time_left = std::max(Duration{}, ahead.deadline->at.mono - now);
  if (state.group.member) shown.group = state.group.member->group;
  if (facts.drain) shown.drain_began = facts.drain->began.wall;
  if (facts.drain && facts.drain->concluded) shown.drain_ended = facts.drain->concluded->wall;
  for (const Notice& notice : facts.notices) shown.notices.push_back(show(state, notice, now));

  if (gating(state)) shown.waiting = gate_conditions(state);
  for (const auto& [serial, runner] : state.runners) {
    if (!runner.start.first_start) continue;
    Wait wait{script_name(runner.stage, runner.todo->front().name), runner.stopped ? "being stopped" : "running"};
    if (!runner.start.busy) wait.reason = runner.start.failure->reason;
    if (std::ranges::count(shown.waiting, wait.name, &Wait::name) == 0) shown.waiting.push_back(std::move(wait));
  }
  for (const WorkloadState& workload : state.workloads) add_workload(state, workload, moment, shown);
  for (const auto& [hook, held] : state.group.holds) {
    const auto open = unreleased(state, held.transition);
    if (held.call.failure && std::ranges::count(open, hook, &LifecycleHook::name) > 0) {
      shown.waiting.push_back({"lifecycle hook " + hook, held.call.failure->reason});
    }
  }
  if (auto warning = journal_warning(state)) shown.warnings.push_back(std::move(*warning));
  if (state.spot.warning) shown.warnings.push_back(*state.spot.warning);
  if (const auto refusal = lifecycle_refusal(state))
    shown.warnings.push_back("a lifecycle hook cannot be held or completed: " + *refusal);
  return shown;
}

bool delays_shutdown(const State& state, Instant now) {
  const Facts& facts = state.facts;
  const Notice* shutdown = find_notice(facts, Kind::shutdown);
  if (!shutdown || !shutdown->deadline || now >= shutdown->deadline->at.mono) return false;
  if (!facts.drain || !facts.drain->concluded) return true;
  const Instant concluded = facts.drain->concluded->mono;
  if (came_after(*shutdown, *facts.drain)) return false;
  return !shutdown->hooks.finished || (!facts.reports.empty() && now < concluded + 5s);
}

}  // namespace lastcall::core

#include "lastcall/core/gate.hpp"

#include "lastcall/core/group.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

constexpr Duration check_interval = 2s;

/// How long past the timeout the gate keeps asking whether the host runs work. If that is still unknown, the host
/// stays.
constexpr Duration unknown_work_timeout = 2min;

/// When the gate stops waiting for its conditions: at `launch.timeout`, or in time to answer before a hook's own limit.
Instant gate_end(const Turn& turn, const Gate& gate) {
  Duration timeout = turn.settings.launch_timeout;
  for (const LifecycleHook& hook : unreleased(turn.state, Transition::launching)) {
    // The hook opened before the host booted, and the answer can take another two minutes.
    const Duration margin = std::min<Duration>(5min, hook.global_timeout / 4);
    timeout = std::min(timeout, hook.global_timeout - margin);
  }
  return gate.began.mono + timeout;
}

/// Unknown also where a condition could not be checked, as the host may be both ready and busy.
YesNo has_work(const State& state, const Gate& gate) {
  if (!state.gate.readiness_is_late) return YesNo::unknown;
  const event::ReadinessChecked& checked = *state.gate.readiness;
  YesNo any = checked.conclusive ? YesNo::no : YesNo::unknown;
  for (std::size_t index = 0; index < checked.workloads.size(); ++index) {
    const YesNo answer = checked.workloads[index].has_work;
    // A scheduler that has not known the host in this boot has placed nothing on it.
    if (answer != YesNo::unknown || gate.registered.contains(state.workloads.at(index).traits.name))
      any = std::max(any, answer);
  }
  return any;
}

/// Whether the instance has left the states that this gate is for.
bool gate_is_over(const State& state, const Gate& gate) {
  if (find_notice(state.facts, Kind::scale_in)) return true;
  if (!state.group.member || !state.group.current) return false;
  const LifecycleState now = state.group.member->state;
  if (entering(state)) return gate.warm != entering_warm_pool(now);
  return now != LifecycleState::pending_proceed && now != LifecycleState::warmed_pending_proceed;
}

/// What the latest check found missing. A host that is bound for the warm pool needs no scheduler yet.
std::vector<Wait> awaited(const State& state) {
  if (!state.gate.readiness) return {};
  std::vector<Wait> waits = state.gate.readiness->awaited;
  for (const Readiness& workload : state.gate.readiness->workloads) {
    if (workload.awaited && !state.facts.gate->warm) waits.push_back(*workload.awaited);
  }
  return waits;
}

void run_launch_hooks(Turn& turn, Gate& gate, Instant limit) {
  GateState& live = turn.state.gate;
  turn.wake_at(live.next_pass);
  if (gate.hooks.finished || !turn.reached(live.next_pass)) return;
  if (!turn.state.runners.contains(gate.hooks.serial)) {
    gate.hooks.began = turn.now;
    live.failing_hooks.clear();
  }
  const Instant end = std::min(limit, gate.hooks.began.mono + turn.settings.hook_timeout);
  const StagePlan plan{.stage = Stage::launch, .end = end, .quiet = !live.failed_hooks.empty()};
  if (!run_stage(turn, gate.hooks, plan, live.failing_hooks)) return;

  live.failed_hooks = live.failing_hooks;
  std::erase_if(live.failed_hooks, [](const Problem& problem) { return problem.effect == Effect::noted; });
  if (live.failed_hooks.empty()) return;
  gate.hooks = {.serial = turn.next_serial(), .began = turn.now, .done = gate.hooks.done};
  live.next_pass = turn.now.mono + check_interval;
  turn.wake_at(live.next_pass);
}

void tell_conditions(Turn& turn, const std::vector<Wait>& conditions) {
  std::vector<std::string> names;
  for (const Wait& wait : conditions) {
    names.push_back(wait.name);
    if (std::ranges::count(turn.state.gate.told, wait.name) == 0)
      turn.info("launch gate: waiting for {}: {}", wait.name, wait.reason);
  }
  turn.state.gate.told = std::move(names);
}

void set_verdict(Turn& turn, Gate& gate, Verdict verdict) {
  gate.verdict = verdict;
  if (verdict == Verdict::proceed && !gate.warm) turn.facts.service = Service::entered;
}

void decide_at_timeout(Turn& turn, Gate& gate, Instant end) {
  const YesNo work = has_work(turn.state, gate);
  const bool may_abandon = turn.settings.on_launch_timeout == Verdict::abandon && !turn.settings.cautious;
  turn.wake_at(end + unknown_work_timeout);
  if (work == YesNo::unknown && may_abandon && !turn.reached(end + unknown_work_timeout)) return;

  set_verdict(turn, gate, may_abandon && work == YesNo::no ? Verdict::abandon : Verdict::proceed);
  const char* why = !may_abandon || work == YesNo::no ? ""
                    : work == YesNo::yes              ? ", but it already runs work, so it stays"
                                                      : ", but whether it runs work is unknown, so it stays";
  turn.warn("launch gate: not ready after {}{}", to_text(end - gate.began.mono), why);
}

void decide(Turn& turn, Gate& gate) {
  GateState& live = turn.state.gate;
  const Instant end = gate_end(turn, gate);
  const bool late = turn.reached(end);
  turn.wake_at(end);
  if (late && !live.checking_late) live.check.not_before = Instant::min();
  if (turn.begin(live.check)) {
    live.checking_late = late;
    turn.act(action::CheckReadiness{gate.warm, late});
  }

  if (live.readiness) {
    // Launch hooks may count on all the rest, but once begun they are not stopped for a condition that wavers.
    const bool rest_ready = awaited(turn.state).empty() && !resume_holds_launch(turn.state);
    if (rest_ready || turn.state.runners.contains(gate.hooks.serial)) run_launch_hooks(turn, gate, end);
    const std::vector<Wait> conditions = gate_conditions(turn.state);
    if (conditions.empty() && gate.hooks.finished) {
      turn.info("launch gate: this host is ready");
      return set_verdict(turn, gate, Verdict::proceed);
    }
    tell_conditions(turn, conditions);
    // Only the list of launch scripts is missing, and there may be none.
    if (conditions.empty() && turn.state.runners.contains(gate.hooks.serial) &&
        !turn.state.runners.at(gate.hooks.serial).todo) {
      return;
    }
  }
  if (late) decide_at_timeout(turn, gate, end);
}

}  // namespace

void on(Turn& turn, const event::ReadinessChecked& checked) {
  GateState& live = turn.state.gate;
  if (!live.check.busy || !turn.facts.gate) return;
  live.check = {.not_before = turn.now.mono + check_interval};
  live.readiness = checked;
  live.readiness_is_late = live.checking_late;
  for (std::size_t index = 0; index < checked.workloads.size(); ++index) {
    if (checked.workloads[index].registered)
      turn.facts.gate->registered.insert(turn.state.workloads.at(index).traits.name);
  }
}

bool gating(const State& state) {
  return state.facts.gate && entering(state) && !unreleased(state, Transition::launching).empty();
}

std::vector<Wait> gate_conditions(const State& state) {
  std::vector<Wait> conditions = awaited(state);
  // A host that is itself leaving must not be the reason that its predecessor is ended.
  if (state.facts.drain) conditions.push_back({"drain", "this host is out of service"});
  if (resume_holds_launch(state)) conditions.push_back({"resume", "the last drain is being undone"});
  for (const Problem& problem : state.gate.failed_hooks) conditions.push_back({problem.name, problem.cause});
  return conditions;
}

void advance_gate(Turn& turn) {
  State& state = turn.state;
  auto& gate = turn.facts.gate;

  // Each way in has a gate of its own: into the warm pool, out of it, and again after every return.
  if (gate && gate_is_over(state, *gate)) {
    gate.reset();
    state.gate = {};
    drop_holds(turn, Transition::launching);
  }
  if (!gate && entering(state) && state.group.current && !unreleased(state, Transition::launching).empty()) {
    const bool warm = entering_warm_pool(state.group.member->state);
    gate = {.began = turn.now, .warm = warm, .hooks = turn.new_run()};
    turn.info("launch gate: holding this instance until it is ready{}", warm ? " for the warm pool" : "");
  }
  if (gating(state) && !gate->verdict) decide(turn, *gate);
}

}  // namespace lastcall::core

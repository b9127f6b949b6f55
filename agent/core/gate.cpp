#include "lastcall/core/gate.hpp"

#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

constexpr Duration check_interval = 2s;

/// The group lags behind the target state, and says nothing when it catches up: look until it has.
void follow_instance(Turn& turn) {
  State& state = turn.state;
  GroupState& group = state.group;
  if (!group.member || group.instance_stale || group.describe_instance.busy) return;
  if (group.member->state == "InService" || (!turn.facts.target.empty() && turn.facts.target != "InService")) return;

  const auto& hooks = group.hooks;
  const bool may_gate = group.member->state.starts_with("Warmed:") && turn.facts.target == "InService" && hooks &&
                        std::ranges::count(*hooks, Transition::launching, &LifecycleHook::transition) > 0;
  const bool traffic_waits = turn.facts.resume && !resume_holds_launch(state) && !gating(state);
  if (!may_gate && !traffic_waits) return;
  const Duration waited = turn.now.mono - std::max(state.started, turn.facts.target_since.value_or(Moment{}).mono);
  group.instance_stale = true;
  group.describe_instance.not_before = turn.now.mono + std::clamp<Duration>(waited / 10, check_interval, 1min);
}

void run_launch_hooks(Turn& turn, Gate& gate, Instant gate_end) {
  GateState& live = turn.state.gate;
  if (gate.hooks.finished || !turn.reached(live.next_pass)) return;
  if (!turn.state.runners.contains(gate.hooks.serial)) {
    gate.hooks.began = turn.now;
    live.failing_hooks.clear();
  }
  const Instant end = std::min(gate_end, gate.hooks.began.mono + turn.settings.hook_timeout);
  const StagePlan plan{.stage = Stage::launch, .end = end, .quiet = !live.failed_hooks.empty()};
  if (!run_stage(turn, gate.hooks, plan, live.failing_hooks)) return;

  live.failed_hooks = live.failing_hooks;
  std::erase_if(live.failed_hooks, [](const Problem& problem) { return problem.effect == Effect::noted; });
  if (live.failed_hooks.empty()) return;
  gate.hooks = {.serial = turn.next_serial(), .began = turn.now, .done = gate.hooks.done};
  live.next_pass = turn.now.mono + check_interval;
  turn.reached(live.next_pass);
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

void decide(Turn& turn, Gate& gate) {
  GateState& live = turn.state.gate;
  const Instant end = gate.began.mono + turn.settings.launch_timeout;
  const bool late = turn.reached(end);
  if (late && !live.last_check) live.check.not_before = Instant::min();
  const bool final_word = live.last_check && !live.check.busy;
  if (!final_word && turn.begin(live.check)) {
    live.last_check = late;
    turn.act(action::CheckReadiness{gate.warm, late});
  }
  if (!live.readiness) return;

  // Launch hooks may count on all the rest, but once begun they are not stopped for a condition that wavers.
  const bool rest_ready = live.readiness->awaited.empty() && !resume_holds_launch(turn.state);
  if (rest_ready || turn.state.runners.contains(gate.hooks.serial)) run_launch_hooks(turn, gate, end);

  const std::vector<Wait> conditions = gate_conditions(turn.state);
  if (conditions.empty() && gate.hooks.finished) {
    turn.info("launch gate: this host is ready");
    gate.verdict = Verdict::proceed;
  } else if (final_word) {
    const bool keep = live.readiness->has_work || turn.settings.cautious;
    gate.verdict = keep ? Verdict::proceed : turn.settings.on_launch_timeout;
    turn.warn("launch gate: not ready after {}{}", to_text(turn.settings.launch_timeout),
              live.readiness->has_work ? ", but it already runs work, so it stays" : "");
  } else {
    tell_conditions(turn, conditions);
  }
}

}  // namespace

void on(Turn& turn, const event::ReadinessChecked& checked) {
  GateState& live = turn.state.gate;
  if (!live.check.busy) return;
  live.check = {.not_before = turn.now.mono + check_interval};
  live.readiness = checked;
}

bool gating(const State& state) {
  return state.facts.gate && entering(state) && !unreleased(state, Transition::launching).empty();
}

std::vector<Wait> gate_conditions(const State& state) {
  std::vector<Wait> conditions;
  if (state.gate.readiness) conditions = state.gate.readiness->awaited;
  // A host that is itself leaving must not be the reason that its predecessor is ended.
  if (state.facts.drain) conditions.push_back({"drain", "this host is out of service"});
  if (resume_holds_launch(state)) conditions.push_back({"resume", "the last drain is being undone"});
  for (const Problem& problem : state.gate.failed_hooks) conditions.push_back({problem.name, problem.cause});
  return conditions;
}

void advance_gate(Turn& turn) {
  State& state = turn.state;
  auto& gate = turn.facts.gate;
  follow_instance(turn);

  // Each way in has a gate of its own: into the warm pool, out of it, and again after every return.
  const bool enters = entering(state);
  const bool warm = enters && state.group.member->state.starts_with("Warmed:");
  if (gate && (find_notice(turn.facts, Kind::scale_in) || (enters && gate->warm != warm))) {
    gate.reset();
    state.gate = {};
    drop_holds(turn, Transition::launching);
  }
  if (!gate && enters && !unreleased(state, Transition::launching).empty()) {
    gate = {.began = turn.now, .warm = warm, .hooks = turn.new_run()};
    turn.info("launch gate: holding this instance until it is ready{}", warm ? " for the warm pool" : "");
  }
  if (gating(state) && !gate->verdict) decide(turn, *gate);
}

}  // namespace lastcall::core

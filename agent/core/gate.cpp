#include "lastcall/core/gate.hpp"

#include "lastcall/core/group.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// Each check can cost an API call, and each second adds to a launch.
constexpr Duration check_interval = 2s;

/// How long before a hook's own limit the gate times out, or a quarter of a short limit. The hook opened before the
/// host booted, and the decision can take `unknown_work_timeout` more.
constexpr Duration hook_limit_margin = 5min;

/// How long after its timeout the gate keeps asking whether the host runs work. If that is still unknown, the host is
/// kept.
constexpr Duration unknown_work_timeout = 2min;

/// When the gate times out: at `launch.timeout`, or earlier if a lifecycle hook's own limit would come first.
Instant gate_end(const StepContext& ctx, const Gate& gate) {
  Duration timeout = ctx.settings.launch_timeout;
  for (const LifecycleHook& hook : unreleased(ctx.state, Transition::launching)) {
    const Duration margin = std::min(hook_limit_margin, hook.global_timeout / 4);
    timeout = std::min(timeout, hook.global_timeout - margin);
  }
  return gate.began.mono + timeout;
}

/// It is also unknown if a condition could not be checked, because the host may be ready and running work.
YesNo has_work(const State& state, const Gate& gate) {
  if (!state.gate.readiness_is_late) return YesNo::unknown;
  const event::ReadinessChecked& checked = *state.gate.readiness;
  YesNo any = checked.conclusive ? YesNo::no : YesNo::unknown;
  for (std::size_t index = 0; index < checked.workloads.size(); ++index) {
    const YesNo answer = checked.workloads[index].has_work;
    // A scheduler that the host has not registered with in this boot cannot have placed work on it.
    if (answer != YesNo::unknown || gate.registered.contains(state.workloads.at(index).traits.name))
      any = std::max(any, answer);
  }
  return any;
}

/// Whether the instance has left the states that this gate is for.
bool gate_is_over(const State& state, const Gate& gate) {
  if (find_notice(state.persistent, NoticeKind::scale_in)) return true;
  if (!state.group.member || !state.group.current) return false;
  const LifecycleState current = state.group.member->state;
  if (is_launching(state)) return gate.warm != entering_warm_pool(current);
  return current != LifecycleState::pending_proceed && current != LifecycleState::warmed_pending_proceed;
}

/// The conditions that the latest check found unmet. A host that is going to the warm pool needs no scheduler yet.
std::vector<Wait> awaited(const State& state) {
  if (!state.gate.readiness) return {};
  std::vector<Wait> waits = state.gate.readiness->awaited;
  for (const Readiness& workload : state.gate.readiness->workloads) {
    if (workload.awaited && !state.persistent.gate->warm) waits.push_back(*workload.awaited);
  }
  return waits;
}

void run_launch_scripts(StepContext& ctx, Gate& gate, Instant limit) {
  GateState& live = ctx.state.gate;
  ctx.wake_at(live.next_pass);
  if (gate.scripts.finished || !ctx.reached(live.next_pass)) return;
  if (!ctx.state.stages.contains(gate.scripts.serial)) {
    gate.scripts.began = ctx.now;
    live.failing_scripts.clear();
  }
  const Instant end = std::min(limit, gate.scripts.began.mono + ctx.settings.script_timeout);
  const StagePlan plan{.stage = Stage::launch, .end = end, .quiet = !live.failed_scripts.empty()};
  if (!run_stage(ctx, gate.scripts, plan, live.failing_scripts)) return;

  live.failed_scripts = live.failing_scripts;
  std::erase_if(live.failed_scripts, [](const Problem& problem) { return problem.effect == Effect::noted; });
  if (live.failed_scripts.empty()) return;
  gate.scripts = {.serial = ctx.next_serial(), .began = ctx.now, .done = gate.scripts.done};
  live.next_pass = ctx.now.mono + check_interval;
  ctx.wake_at(live.next_pass);
}

void log_conditions(StepContext& ctx, const std::vector<Wait>& conditions) {
  std::vector<std::string> names;
  for (const Wait& wait : conditions) {
    names.push_back(wait.name);
    if (std::ranges::count(ctx.state.gate.logged, wait.name) == 0)
      ctx.info("launch gate: waiting for {}: {}", wait.name, wait.reason);
  }
  ctx.state.gate.logged = std::move(names);
}

void set_result(StepContext& ctx, Gate& gate, LifecycleResult action_result) {
  gate.action_result = action_result;
  if (action_result == LifecycleResult::proceed && !gate.warm) ctx.persistent.service_history = ServiceHistory::entered;
}

void decide_at_timeout(StepContext& ctx, Gate& gate, Instant end) {
  const YesNo work = has_work(ctx.state, gate);
  const bool may_abandon = ctx.settings.on_launch_timeout == LifecycleResult::abandon && !ctx.settings.config_degraded;
  ctx.wake_at(end + unknown_work_timeout);
  if (work == YesNo::unknown && may_abandon && !ctx.reached(end + unknown_work_timeout)) return;

  set_result(ctx, gate, may_abandon && work == YesNo::no ? LifecycleResult::abandon : LifecycleResult::proceed);
  const char* why = !may_abandon || work == YesNo::no ? ""
                    : work == YesNo::yes              ? ", but it already runs work, so it stays"
                                                      : ", but whether it runs work is unknown, so it stays";
  ctx.warn("launch gate: not ready after {}{}", to_text(end - gate.began.mono), why);
}

void decide(StepContext& ctx, Gate& gate) {
  GateState& live = ctx.state.gate;
  const Instant end = gate_end(ctx, gate);
  const bool late = ctx.reached(end);
  ctx.wake_at(end);
  if (late && !live.checking_late) live.check.skip_backoff();
  if (ctx.try_start(live.check)) {
    live.checking_late = late;
    ctx.emit(action::CheckReadiness{gate.warm, late});
  }

  if (live.readiness) {
    // `launch` scripts start when all other conditions are met. Once started, they keep running if a condition fails
    // again.
    const bool rest_ready = awaited(ctx.state).empty() && !resume_blocks_launch(ctx.state);
    if (rest_ready || ctx.state.stages.contains(gate.scripts.serial)) run_launch_scripts(ctx, gate, end);
    const std::vector<Wait> conditions = gate_conditions(ctx.state);
    if (conditions.empty() && gate.scripts.finished) {
      ctx.info("launch gate: this host is ready");
      return set_result(ctx, gate, LifecycleResult::proceed);
    }
    log_conditions(ctx, conditions);
    // Do not time out while only the listing of `launch` scripts is missing: there may be none.
    if (conditions.empty() && ctx.state.stages.contains(gate.scripts.serial) &&
        !ctx.state.stages.at(gate.scripts.serial).scripts) {
      return;
    }
  }
  if (late) decide_at_timeout(ctx, gate, end);
}

}  // namespace

void on(StepContext& ctx, const event::ReadinessChecked& checked) {
  GateState& live = ctx.state.gate;
  if (!live.check.in_flight || !ctx.persistent.gate) return;
  live.check = {.not_before = ctx.now.mono + check_interval};
  live.readiness = checked;
  live.readiness_is_late = live.checking_late;
  for (std::size_t index = 0; index < checked.workloads.size(); ++index) {
    if (checked.workloads[index].registered)
      ctx.persistent.gate->registered.insert(ctx.state.workloads.at(index).traits.name);
  }
}

bool gate_is_holding(const State& state) {
  return state.persistent.gate && is_launching(state) && !unreleased(state, Transition::launching).empty();
}

std::vector<Wait> gate_conditions(const State& state) {
  std::vector<Wait> conditions = awaited(state);
  // Passing the gate can terminate the instance that this one replaces, so a draining host must not pass.
  if (state.persistent.drain) conditions.push_back({"drain", "this host is out of service"});
  if (resume_blocks_launch(state)) conditions.push_back({"resume", "the last drain is being undone"});
  for (const Problem& problem : state.gate.failed_scripts) conditions.push_back({problem.name, problem.cause});
  return conditions;
}

void advance_gate(StepContext& ctx) {
  State& state = ctx.state;
  auto& gate = ctx.persistent.gate;

  // Each launch gets a new gate: into the warm pool, out of it, and after each return to it.
  if (gate && gate_is_over(state, *gate)) {
    gate.reset();
    state.gate = {};
    forget_held_hooks(ctx, Transition::launching);
  }
  if (!gate && is_launching(state) && state.group.current && !unreleased(state, Transition::launching).empty()) {
    const bool warm = entering_warm_pool(state.group.member->state);
    gate = {.began = ctx.now, .warm = warm, .scripts = ctx.new_run()};
    if (!ctx.settings.observe_only)
      ctx.info("launch gate: holding this instance until it is ready{}", warm ? " for the warm pool" : "");
  }
  if (ctx.settings.observe_only && gate && !gate->action_result) set_result(ctx, *gate, LifecycleResult::proceed);
  if (gate_is_holding(state) && !gate->action_result) decide(ctx, *gate);
}

}  // namespace lastcall::core

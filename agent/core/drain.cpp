#include "lastcall/core/drain.hpp"

#include <fmt/format.h>

#include "lastcall/core/group.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/standing.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

/// How long load balancers hold up the `drain` stage where there is no hard deadline.
constexpr Duration traffic_timeout = 30s;

/// How long the outcome's report holds up the lifecycle hook.
constexpr Duration report_timeout = 5s;

/// A process that has just started needs this long to see what is there, however late it is.
constexpr Duration first_look = 2s;

void begin_drain(Turn& turn, bool scripts) {
  turn.facts.drain = {.began = turn.now, .scripts = scripts};
  Episode& episode = *turn.facts.episode;
  episode.outcome.reset();
  std::erase_if(episode.problems, [](const Problem& problem) { return problem.effect != Effect::noted; });
}

/// Begins, widens or ends the drain, so that it is what the notices ask for.
void follow_demand(Turn& turn, const Outlook& ahead) {
  Facts& facts = turn.facts;
  const Demand want = ahead.demand;
  if (facts.drain && (facts.drain->reach > want.reach || (facts.drain->scripts && !want.scripts))) begin_resume(turn);
  // A mere cordon lets a resume finish first, or what was stopped would stay stopped.
  if (!want.any() || (facts.resume && !want.scripts)) return;

  facts.resume.reset();
  if (!facts.drain || want.scripts != facts.drain->scripts) begin_drain(turn, want.scripts);
  Drain& drain = *facts.drain;
  if (want.reach > drain.reach || overtaken(facts, drain)) {
    if (stage_of(drain) >= DrainStage::post_drain) reopen_drain(turn);
    if (want.reach > drain.reach) turn.info("{} this host", want.reach == Reach::drain ? "draining" : "cordoning");
    drain.reach = want.reach;
  }
  drain.occasion = ahead.occasion;
}

PrepareRequest prepare_request(const State& state) {
  const Facts& facts = state.facts;
  const bool spot = find_notice(facts, Kind::spot) != nullptr;
  const bool scale_in = find_notice(facts, Kind::scale_in) != nullptr;
  return {.reach = facts.drain->reach,
          .occasion = facts.drain->occasion,
          .urgent = spot,
          .enforce = spot || scale_in,
          .group_deregisters = scale_in && !spot,
          .in_group = in_group(state),
          .may_have_work = facts.service != Service::never};
}

void conclude(Turn& turn, Drain& drain) {
  Episode& episode = *turn.facts.episode;
  note_leftovers(turn, episode.problems);
  Effect worst = Effect::noted;
  std::vector<std::string_view> named;
  for (const Problem& problem : episode.problems) {
    worst = std::max(worst, problem.effect);
    if (problem.effect != Effect::noted) named.push_back(problem.name);
  }
  const Outcome outcome = worst == Effect::noted    ? Outcome::clean
                          : worst == Effect::forced ? Outcome::forced
                                                    : Outcome::incomplete;
  episode.outcome = outcome;
  drain.concluded = turn.now;
  turn.say(outcome == Outcome::clean ? Level::info : Level::warn, "drained in {}, outcome: {}{}",
           roughly(turn.now.mono - drain.began.mono), outcome,
           named.empty() ? "" : fmt::format(" ({})", fmt::join(named, ", ")));
  turn.act(action::Count{outcome});
  queue_reports(turn, Topic::outcome, drain.occasion);
}

/// One step's work on a drain that runs hook scripts.
class Stages {
 public:
  Stages(Turn& turn, const Outlook& ahead) : turn_(turn), drain_(*turn.facts.drain), ahead_(ahead), pace_(ahead.pace) {}

  void advance() {
    if (pace_) turn_.wake_at(pace_->cutoff());
    if (stage_of(drain_) == DrainStage::pre_drain) run_pre_drain();
    if (stage_of(drain_) == DrainStage::deregistering) wait_for_deregistration();
    if (stage_of(drain_) == DrainStage::draining) run_drain_scripts();
    remove_all_items();
    if (stage_of(drain_) == DrainStage::draining) wait_for_items();
    if (stage_of(drain_) == DrainStage::post_drain) run_post_drain();
  }

 private:
  [[nodiscard]] bool past_cutoff() const { return pace_ && turn_.reached(pace_->cutoff()); }

  bool run_scripts(Stage stage, StageRun& run, Instant end) {
    const Duration linger = std::min(StagePlan{}.linger, pace_ ? pace_->reserve / 4 : Duration::max());
    return run_stage(turn_, run, {stage, end, ahead_.occasion, Effect::failed, linger}, turn_.facts.episode->problems);
  }

  void run_pre_drain() {
    if (!drain_.pre_hooks) drain_.pre_hooks = turn_.new_run();
    const Instant began = drain_.pre_hooks->began.mono;
    std::optional<Window> window = pace_;
    if (window) window->start = std::max(window->start, began);
    const Instant end = past_cutoff() ? turn_.now.mono : stage_end(turn_.settings, window, began, &Window::quarter);
    run_scripts(Stage::pre_drain, *drain_.pre_hooks, end);
  }

  void wait_for_deregistration() {
    const Instant began = drain_.began.mono;
    Instant limit = began + traffic_timeout;
    if (pace_) limit = pace_->hard ? pace_->half() : std::min(limit, began + (pace_->end - began) / 2);
    if (past_cutoff() || turn_.reached(limit) || wait_for_traffic(turn_)) {
      drain_.main_hooks = turn_.new_run();
    } else {
      turn_.wake_at(limit);
    }
  }

  void run_drain_scripts() {
    StageRun& run = *drain_.main_hooks;
    run_scripts(Stage::drain, run, stage_end(turn_.settings, pace_, run.began.mono, &Window::cutoff));
  }

  void remove_all_items() {
    for (WorkloadState& workload : turn_.state.workloads) {
      const DrainStage from = workload.traits.role == Role::local ? DrainStage::draining : DrainStage::deregistering;
      remove_items(turn_, workload, ahead_.force, stage_of(drain_) >= from);
    }
  }

  void wait_for_items() {
    if (!drain_.main_hooks->finished) return;
    if (past_cutoff() || wait_for_workloads(turn_)) drain_.post_hooks = turn_.new_run();
  }

  void run_post_drain() {
    StageRun& run = *drain_.post_hooks;
    if (!run_scripts(Stage::post_drain, run, closing_stage_end(turn_.settings, pace_, run.began.mono))) return;
    // Work can have landed while the scripts ran, and a process that has just started has yet to look.
    const Instant limit = outcome_limit();
    turn_.wake_at(limit);
    if (turn_.reached(limit) || wait_for_workloads(turn_)) conclude(turn_, drain_);
  }

  /// When whatever has not gone is counted as left over.
  [[nodiscard]] Instant outcome_limit() const {
    if (!pace_) return Instant::max();
    // What was given a grace up to the cutoff needs a moment more to be seen gone.
    const Duration margin = items_leaving(turn_.state) ? pace_->reserve / 4 : Duration{};
    return std::max(pace_->cutoff() + margin, turn_.state.started + first_look);
  }

  Turn& turn_;
  Drain& drain_;
  const Outlook& ahead_;
  const std::optional<Window>& pace_;
};

}  // namespace

DrainStage stage_of(const Drain& drain) {
  if (drain.concluded) return DrainStage::finished;
  if (drain.post_hooks) return DrainStage::post_drain;
  if (drain.main_hooks) return DrainStage::draining;
  return drain.pre_hooks && drain.pre_hooks->finished ? DrainStage::deregistering : DrainStage::pre_drain;
}

void reopen_drain(Turn& turn) {
  turn.facts.drain->post_hooks.reset();
  turn.facts.drain->concluded.reset();
  Episode& episode = *turn.facts.episode;
  episode.outcome.reset();
  std::erase_if(episode.problems, [](const Problem& problem) {
    return problem.effect == Effect::remained || problem.name.starts_with(script_name(Stage::post_drain, ""));
  });
}

void restart_drain(Turn& turn) {
  const Drain before = *turn.facts.drain;
  begin_drain(turn, before.scripts);
  turn.facts.drain->reach = before.reach;
  turn.facts.drain->occasion = before.occasion;
}

void advance_drain(Turn& turn) {
  const Outlook ahead = outlook(turn.state, turn.now.mono);
  if (ahead.driver) turn.facts.episode->kind = ahead.driver->kind;
  if (ahead.deadline) turn.wake_at(ahead.deadline->at.mono);  // a soft one then stops driving
  follow_demand(turn, ahead);
  close_episode(turn);
  if (!turn.facts.drain) return;

  // A host that is back from a stop may have this drain to undo, not to take up again.
  const Drain& drain = *turn.facts.drain;
  const bool from_earlier_boot = turn.state.journal.from_earlier_boot && drain.began.mono < turn.state.started;
  if ((drain.concluded || from_earlier_boot) && !wait_for_sources(turn)) return;
  engage_workloads(turn, prepare_request(turn.state), ahead.force);
  if (drain.scripts) Stages{turn, ahead}.advance();
}

bool wait_for_drain(Turn& turn) {
  const auto& drain = turn.facts.drain;
  if (!drain || !drain->concluded) return false;
  const std::optional<Window> pace = outlook(turn.state, turn.now.mono).pace;
  if (!pace || !turn.reached(pace->cutoff())) {
    // A process that did not see the outcome has yet to look for work that landed after it.
    const bool restarted = drain->concluded->mono < turn.state.started;
    if (restarted && !wait_for_sources(turn)) return false;
    if (shutdown_unconfirmed(turn.state)) return false;  // its end may start the drain again
    if ((restarted || has_items(turn.state)) && !wait_for_workloads(turn)) return false;
  }

  if (std::ranges::count(turn.facts.reports, Topic::outcome, &Report::topic) == 0) return true;
  Instant limit = drain->concluded->mono + report_timeout;
  if (pace) limit = std::min(limit, pace->end - pace->reserve / 10);
  turn.wake_at(limit);
  return turn.reached(limit);
}

}  // namespace lastcall::core

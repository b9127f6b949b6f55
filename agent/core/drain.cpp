#include "lastcall/core/drain.hpp"

#include <fmt/format.h>

#include "lastcall/core/items.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/standing.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

constexpr Duration traffic_patience = 30s;
constexpr Duration report_patience = 5s;

/// Has a finished drain end once more.
void reopen(Turn& turn, Drain& drain) {
  drain.post_hooks.reset();
  drain.concluded.reset();
  Episode& episode = *turn.facts.episode;
  episode.outcome.reset();
  std::erase_if(episode.problems, [](const Problem& problem) {
    return problem.effect == Effect::remained || problem.name.starts_with(script_name(Stage::post_drain, ""));
  });
}

/// Whether a notice that ends the instance has come since the drain finished.
bool overtaken(const Facts& facts, const Drain& drain) {
  return std::ranges::any_of(facts.notices, [&](const Notice& notice) {
    return (notice.kind == Kind::spot || notice.kind == Kind::scale_in) && came_after(notice, drain);
  });
}

/// Begins, widens or ends the drain, so that it is what the notices ask for.
void follow_demand(Turn& turn, const Outlook& ahead) {
  Facts& facts = turn.facts;
  const Demand want = ahead.demand;
  if (facts.drain && (facts.drain->reach > want.reach || (facts.drain->scripts && !want.scripts))) begin_resume(turn);
  // A mere cordon lets a resume finish first, or what was stopped would stay stopped.
  if (!want.any() || (facts.resume && !want.scripts)) return;

  facts.resume.reset();
  if (!facts.drain || want.scripts != facts.drain->scripts) {
    facts.drain = {.began = turn.now, .scripts = want.scripts};
    facts.episode->outcome.reset();
    std::erase_if(facts.episode->problems, [](const Problem& problem) { return problem.effect != Effect::noted; });
  }
  Drain& drain = *facts.drain;
  if (want.reach > drain.reach || overtaken(facts, drain)) {
    if (drain.post_hooks) reopen(turn, drain);
    if (want.reach > drain.reach) turn.info("{} this host", want.reach == Reach::drain ? "draining" : "cordoning");
    drain.reach = want.reach;
  }
  drain.occasion = ahead.occasion;
}

Instant pre_drain_end(const Turn& turn, std::optional<Window> window, Instant began) {
  if (window) window->start = std::max(window->start, began);
  return stage_end(turn.settings, window, began, &Window::quarter);
}

bool traffic_has_had_its_time(Turn& turn, const Drain& drain, const std::optional<Window>& pace) {
  const Instant began = drain.began.mono;
  Instant limit = began + traffic_patience;
  if (pace) limit = pace->hard ? pace->half() : std::min(limit, began + (pace->end - began) / 2);
  return traffic_let_go(turn) || turn.reached(limit);
}

/// Whether what has not settled is to be counted as left over.
bool waited_enough(Turn& turn, const std::optional<Window>& pace) {
  constexpr Duration first_look = 2s;  // a process that has just started has yet to see what is there
  if (!pace || !turn.reached(pace->cutoff()) || !turn.reached(turn.state.started + first_look)) return false;
  // What was given a grace up to the cutoff needs a moment more to be seen gone.
  return !items_leaving(turn.state) || turn.reached(pace->cutoff() + pace->reserve / 4);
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

void run_stages(Turn& turn, Drain& drain, const Outlook& ahead) {
  const std::optional<Window>& pace = ahead.pace;
  const bool cut_off = drain.post_hooks || (pace && turn.reached(pace->cutoff()));
  const Duration linger = std::min(StagePlan{}.linger, pace ? pace->reserve / 4 : Duration::max());
  const auto run = [&](Stage stage, std::optional<StageRun>& hooks, const auto& end_of) {
    if (!hooks) hooks = turn.new_run();
    const StagePlan plan{stage, end_of(hooks->began.mono), ahead.occasion, Effect::failed, linger};
    return run_stage(turn, *hooks, plan, turn.facts.episode->problems);
  };

  const bool pre_done = run(Stage::pre_drain, drain.pre_hooks,
                            [&](Instant began) { return cut_off ? turn.now.mono : pre_drain_end(turn, pace, began); });
  const bool quiet = pre_done && (drain.main_hooks || cut_off || traffic_has_had_its_time(turn, drain, pace));
  const bool main_done = quiet && run(Stage::drain, drain.main_hooks, [&](Instant began) {
                           return stage_end(turn.settings, pace, began, &Window::cutoff);
                         });

  // Items are tended even after the outcome: work can still land here, or a blocked pod come free.
  for (WorkloadState& workload : turn.state.workloads) {
    const bool may_ask = workload.traits.role == Role::local ? quiet : pre_done;
    remove_items(turn, workload, ahead.force, may_ask);
  }

  if (drain.concluded || !main_done || !(cut_off || workloads_settled(turn))) return;
  const bool post_done = run(Stage::post_drain, drain.post_hooks,
                             [&](Instant began) { return closing_stage_end(turn.settings, pace, began); });
  if (post_done && (workloads_settled(turn) || waited_enough(turn, pace))) conclude(turn, drain);
}

}  // namespace

void advance_drain(Turn& turn) {
  const Outlook ahead = outlook(turn.state, turn.now.mono);
  if (ahead.driver) turn.facts.episode->kind = ahead.driver->kind;
  if (ahead.deadline) turn.reached(ahead.deadline->at.mono);  // a soft one then stops driving
  follow_demand(turn, ahead);
  close_episode(turn);
  if (!turn.facts.drain) return;

  Drain& drain = *turn.facts.drain;
  // A host that is back from a stop has a finished drain to undo, not to take up again.
  if (drain.concluded && !sources_heard(turn)) return;
  engage_workloads(turn, {drain.reach, drain.occasion});
  if (drain.scripts) run_stages(turn, drain, ahead);
}

bool drain_finished(Turn& turn) {
  const auto& drain = turn.facts.drain;
  if (!drain || !drain->concluded) return false;
  if (std::ranges::count(turn.facts.reports, Topic::outcome, &Report::topic) == 0) return true;
  Instant limit = drain->concluded->mono + report_patience;
  if (const auto pace = outlook(turn.state, turn.now.mono).pace)
    limit = std::min(limit, pace->end - pace->reserve / 10);
  return turn.reached(limit);
}

}  // namespace lastcall::core

#include "lastcall/core/resume.hpp"

#include "lastcall/core/group.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

constexpr Backoff undo_backoff{500ms, 1min};
constexpr int sweep_tries = 10;

bool owes_undo(const State& state, const WorkloadState& workload) {
  return state.facts.marks.contains(workload.traits.name);
}

/// Whether there is a mark that traffic must not come back ahead of.
bool has_record(const State& state, const WorkloadState& workload) {
  return owes_undo(state, workload) && !state.facts.marks.at(workload.traits.name).empty();
}

void undo(Turn& turn, WorkloadState& workload) {
  if (!workload.prepare.busy && turn.begin(workload.undo)) turn.act(action::Undo{workload.id});
}

/// Once in each process, takes back marks that a lost journal would have left for good.
void sweep(Turn& turn) {
  // The marks may still be called for, by the journal or by a source that has not answered.
  const auto& heard = turn.state.heard;
  if (turn.state.journal.status != JournalStatus::in_use) return;
  if (!heard.contains(Kind::spot) || !heard.contains(Kind::scale_in)) return;
  for (WorkloadState& workload : turn.state.workloads) {
    if (workload.sweep_owed && wait_for_sources(turn)) undo(turn, workload);
  }
}

}  // namespace

void on(Turn& turn, const event::Undone& undone) {
  WorkloadState& workload = turn.state[undone.workload];
  const Answer answer = undone.answer.is(Status::nothing_to_do) ? Answer::done() : undone.answer;
  const bool blocked = answer.is(Status::not_yet);
  if (turn.settle(workload.undo, answer, undo_backoff))
    turn.say(blocked ? Level::info : Level::warn, "{}: {}", workload.traits.name, answer.reason);
  if (answer.is(Status::done)) turn.facts.marks.erase(workload.traits.name);
  if (answer.is(Status::done) || (!blocked && workload.undo.failures >= sweep_tries)) workload.sweep_owed = false;
}

void begin_resume(Turn& turn) {
  Occasion occasion = std::exchange(turn.facts.drain, std::nullopt)->occasion;
  occasion.deadline.reset();
  turn.facts.resume = {.began = turn.now, .occasion = occasion};
  turn.info("resuming: undoing this agent's changes");
  dismiss_workloads(turn);
  for (WorkloadState& workload : turn.state.workloads) workload.undo.start_over();
  queue_reports(turn, Topic::resuming, occasion);
}

void advance_resume(Turn& turn) {
  State& state = turn.state;
  if (turn.facts.drain) return;
  if (!turn.facts.resume) return sweep(turn);
  Resume& resume = *turn.facts.resume;
  // After a stop or a reboot, the group may want this host drained again: hear it first.
  if (!wait_for_sources(turn)) return;

  // The drain in reverse: work may come back, then the hooks run, and traffic comes last.
  bool tried = true;
  for (WorkloadState& workload : state.workloads) {
    if (!owes_undo(state, workload) || workload.traits.role == Role::traffic) continue;
    undo(turn, workload);
    tried &= workload.undo.failure.has_value();
  }
  if (!resume.hooks && !tried) return;
  if (!resume.hooks) resume.hooks = turn.new_run();

  auto& episode = turn.facts.episode ? turn.facts.episode : turn.facts.last_episode;
  std::vector<Problem> unowned;
  const StagePlan plan{Stage::resume, resume.hooks->began.mono + turn.settings.hook_timeout, resume.occasion,
                       Effect::noted};
  if (!run_stage(turn, *resume.hooks, plan, episode ? episode->problems : unowned)) return;

  for (WorkloadState& workload : state.workloads) {
    if (!owes_undo(state, workload) || workload.traits.role != Role::traffic) continue;
    if (!has_record(state, workload) || in_service(state)) undo(turn, workload);
  }
  if (std::ranges::any_of(state.workloads, [&](const WorkloadState& workload) { return owes_undo(state, workload); }))
    return;
  turn.facts.resume.reset();
  turn.info("resumed");
  turn.wake_at(turn.now.mono + 1ms);  // a cordon may have been waiting for this
}

bool resume_holds_launch(const State& state) {
  if (!state.facts.resume) return false;
  const auto& hooks = state.facts.resume->hooks;
  return !hooks || !hooks->finished || std::ranges::any_of(state.workloads, [&](const WorkloadState& workload) {
    return workload.traits.role != Role::traffic && owes_undo(state, workload);
  });
}

}  // namespace lastcall::core

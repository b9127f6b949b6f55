#include "lastcall/core/resume.hpp"

#include "lastcall/core/group.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

/// An undo is never given up, as that would leave the host out of service for good.
constexpr Backoff undo_backoff{500ms, 1min};

/// For an undo that is under way, such as a unit that is starting. Traffic is waiting for it.
constexpr Backoff progress_backoff{250ms, 2s};
/// An undo with no record is only a precaution, so it does give up, after two or three minutes.
constexpr int cleanup_tries = 10;

bool needs_undo(const State& state, const WorkloadState& workload) {
  return state.persistent.undo_records.contains(workload.traits.name);
}

/// Whether the workload really changed something.
bool has_record(const State& state, const WorkloadState& workload) {
  return needs_undo(state, workload) && !state.persistent.undo_records.at(workload.traits.name).empty();
}

void undo(StepContext& ctx, WorkloadState& workload) {
  if (!workload.prepare.in_flight && ctx.try_start(workload.undo)) ctx.emit(action::Undo{workload.id});
}

/// Once after start-up, undoes the changes that a workload can find without a record, in case the state file was lost.
void clean_up_without_record(StepContext& ctx) {
  // Wait until it is known that no drain needs them.
  const auto& answered_sources = ctx.state.answered_sources;
  if (ctx.state.state_file.status != StateFileStatus::in_use) return;
  if (!answered_sources.contains(NoticeKind::spot) || !answered_sources.contains(NoticeKind::scale_in)) return;
  for (WorkloadState& workload : ctx.state.workloads) {
    if (workload.cleanup_pending && sources_wait_over(ctx)) undo(ctx, workload);
  }
}

}  // namespace

void on(StepContext& ctx, const event::Undone& undone) {
  WorkloadState& workload = ctx.state[undone.workload];
  const Answer answer = undone.answer.is(Status::nothing_to_do) ? Answer::done() : undone.answer;
  const bool blocked = answer.is(Status::not_yet);
  if (ctx.record_result(workload.undo, answer, blocked ? progress_backoff : undo_backoff))
    ctx.log(blocked ? LogLevel::info : LogLevel::warn, "{}: {}", workload.traits.name, answer.reason);
  if (answer.is(Status::done)) ctx.persistent.undo_records.erase(workload.traits.name);
  if (answer.is(Status::done) || (!blocked && workload.undo.failures >= cleanup_tries))
    workload.cleanup_pending = false;
}

void begin_resume(StepContext& ctx) {
  DrainContext context = std::exchange(ctx.persistent.drain, std::nullopt)->context;
  context.deadline.reset();
  ctx.persistent.resume = {.began = ctx.now, .context = context};
  if (ctx.persistent.episode) ctx.persistent.episode->ran_once.clear();
  ctx.info("resuming: undoing this agent's changes");
  cancel_workloads(ctx);
  for (WorkloadState& workload : ctx.state.workloads) workload.undo.start_over();
  if (!going_away(ctx.persistent)) queue_reports(ctx, ReportType::resuming, context);
}

void advance_resume(StepContext& ctx) {
  State& state = ctx.state;
  if (ctx.persistent.drain) return;
  if (!ctx.persistent.resume) return clean_up_without_record(ctx);
  Resume& resume = *ctx.persistent.resume;
  // After a stop or a reboot the host may need draining again, so wait for the first polls.
  if (!sources_wait_over(ctx)) return;
  // Turning `agent.observe_only` on begins a resume even under a Spot or scale-in notice. Work must not come back then.
  if (going_away(ctx.persistent)) return;

  // The drain in reverse: first let work come back, then run the scripts, and let traffic come back last.
  bool all_answered = true;
  for (WorkloadState& workload : state.workloads) {
    if (!needs_undo(state, workload) || workload.traits.role == Role::traffic) continue;
    undo(ctx, workload);
    all_answered &= workload.undo.failure.has_value();
  }
  // `resume` scripts wait for each undo's first answer, but not for its retries.
  if (!resume.scripts && !all_answered) return;
  if (!resume.scripts) resume.scripts = ctx.new_run();
  resume.scripts->finished |= ctx.settings.observe_only;

  auto& episode = ctx.persistent.episode ? ctx.persistent.episode : ctx.persistent.last_episode;
  std::vector<Problem> unowned;
  const StagePlan plan{Stage::resume, resume.scripts->began.mono + ctx.settings.script_timeout, resume.context,
                       Effect::noted};
  if (!run_stage(ctx, *resume.scripts, plan, episode ? episode->problems : unowned)) return;

  for (WorkloadState& workload : state.workloads) {
    if (!needs_undo(state, workload) || workload.traits.role != Role::traffic) continue;
    if (!has_record(state, workload) || !traffic_blocker(state)) undo(ctx, workload);
  }
  if (std::ranges::any_of(state.workloads, [&](const WorkloadState& workload) { return needs_undo(state, workload); }))
    return;
  ctx.persistent.resume.reset();
  ctx.info("resumed");
  ctx.wake_at(ctx.now.mono + 1ms);  // a cordon may be waiting for this resume to end
}

std::optional<std::string> traffic_blocker(const State& state) {
  for (const WorkloadState& workload : state.workloads) {
    if (workload.traits.role == Role::local && has_record(state, workload))
      return fmt::format("waiting for {} to be undone first", workload.traits.name);
  }
  if (!in_service(state)) return "the instance is not in service";
  return std::nullopt;
}

bool resume_blocks_launch(const State& state) {
  if (!state.persistent.resume) return false;
  const auto& scripts = state.persistent.resume->scripts;
  return !scripts || !scripts->finished || std::ranges::any_of(state.workloads, [&](const WorkloadState& workload) {
    return workload.traits.role != Role::traffic && needs_undo(state, workload);
  });
}

}  // namespace lastcall::core

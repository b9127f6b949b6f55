#include "lastcall/core/drain.hpp"

#include <fmt/format.h>

#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/item_remover.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/problems.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

/// With no hard deadline, the longest that `drain` scripts wait for load balancers.
constexpr Duration traffic_timeout = 30s;

/// An agent that starts after the cutoff still gets this long to list the items before it decides the outcome.
constexpr Duration startup_listing_time = 2s;

void begin_drain(StepContext& ctx, bool scripts) {
  ctx.persistent.drain = {.began = ctx.now, .scripts = scripts};
  Episode& episode = *ctx.persistent.episode;
  episode.outcome.reset();
  std::erase_if(episode.problems, [](const Problem& problem) { return problem.effect != Effect::noted; });
}

/// Starts, extends or ends the drain, to match what the active notices require.
void follow_notices(StepContext& ctx, const NoticeSummary& summary) {
  PersistentState& persistent = ctx.persistent;
  const RequiredAction wanted = summary.required;
  if (persistent.drain && (persistent.drain->level > wanted.level || (persistent.drain->scripts && !wanted.scripts)))
    begin_resume(ctx);
  // A cordon waits for a running resume to finish. Otherwise the stopped units would stay stopped.
  if (!wanted.any() || (persistent.resume && !wanted.scripts)) return;

  persistent.resume.reset();
  if (!persistent.drain || wanted.scripts != persistent.drain->scripts) begin_drain(ctx, wanted.scripts);
  // A script may have held back in a rehearsal, so a real notice does everything again.
  if (persistent.drain->context.rehearsal && !summary.context.rehearsal) {
    cancel_workloads(ctx);
    restart_drain(ctx);
  }
  Drain& drain = *persistent.drain;
  const bool level_rose = wanted.level > drain.level;
  if ((level_rose || termination_came_after(persistent, drain)) && stage_of(drain) >= DrainStage::post_drain)
    reopen_drain(ctx);
  if (level_rose) {
    ctx.info("{} this host", wanted.level == DrainLevel::drain ? "draining" : "cordoning");
    drain.level = wanted.level;
  }
  drain.context = summary.context;
}

void log_plan_if_observing(StepContext& ctx, const NoticeSummary& summary) {
  std::optional<DrainContext> planned;
  if (ctx.settings.observe_only && summary.primary &&
      configured_action(ctx.state, *summary.primary, ctx.now.mono).any())
    planned = summary.context;
  if (std::exchange(ctx.state.planned, planned) != planned && planned) ctx.emit(action::LogPlan{});
}

PrepareRequest prepare_request(const State& state, const std::optional<Window>& force_window) {
  const PersistentState& persistent = state.persistent;
  const bool spot = find_notice(persistent, NoticeKind::spot) != nullptr;
  const bool scale_in = find_notice(persistent, NoticeKind::scale_in) != nullptr;
  return {.level = persistent.drain->level,
          .context = persistent.drain->context,
          .urgent = spot,
          .enforce = spot || scale_in,
          .group_deregisters = scale_in && !spot,
          .in_group = in_group(state),
          .may_have_work = persistent.service_history != ServiceHistory::never,
          .drain_began = persistent.drain->began.mono,
          .force_times = force_window ? std::optional{force_window->force_times()} : std::nullopt};
}

void finish_drain(StepContext& ctx, Drain& drain) {
  Episode& episode = *ctx.persistent.episode;
  add_leftovers(ctx, episode.problems);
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
  drain.finished_at = ctx.now;
  const std::string summary = fmt::format("drained in {}, outcome: {}{}", roughly(ctx.now.mono - drain.began.mono),
                                          outcome, named.empty() ? "" : fmt::format(" ({})", fmt::join(named, ", ")));
  ctx.log(outcome == Outcome::clean ? LogLevel::info : LogLevel::warn, "{}", summary);
  for (const WorkloadState& workload : ctx.state.workloads) {
    if (workload.drain_state && workload.drain_state->prepared && drain.level == DrainLevel::drain)
      ctx.emit(action::Announce{workload.id, outcome, summary});
  }
  ctx.emit(action::CountMetric{outcome});
  queue_reports(ctx, ReportType::outcome, drain.context, DrainResult{outcome, drain.began.wall, ctx.now.wall});
}

/// A script with `notices` still runs if its notice comes after its stage. `post-drain` scripts then come last again.
void reopen_stages(StepContext& ctx, Drain& drain) {
  bool reopened = false;
  for (auto* run : {&drain.pre_drain_scripts, &drain.drain_scripts, &drain.post_drain_scripts})
    reopened |= *run && reopen_for_new_notice(ctx, **run);
  if (reopened && stage_of(drain) >= DrainStage::post_drain) reopen_drain(ctx);
}

/// Advances the stages of a drain by one step.
class StageRunner {
 public:
  StageRunner(StepContext& ctx, const NoticeSummary& summary)
      : ctx_(ctx), drain_(*ctx.persistent.drain), summary_(summary), script_window_(summary.script_window) {}

  void advance() {
    if (script_window_) ctx_.wake_at(script_window_->cutoff());
    run_pre_drain();  // a new notice can reopen it in a later stage
    if (stage_of(drain_) == DrainStage::deregistering) wait_for_deregistration();
    if (stage_of(drain_) == DrainStage::draining) run_drain_scripts();
    remove_all_items();
    if (stage_of(drain_) == DrainStage::draining) wait_for_items();
    if (stage_of(drain_) == DrainStage::post_drain) run_post_drain();
  }

 private:
  [[nodiscard]] bool past_cutoff() const { return script_window_ && ctx_.reached(script_window_->cutoff()); }

  bool run_scripts(Stage stage, StageRun& run, Instant end) {
    const Duration exit_timeout =
        std::min(script_exit_timeout, script_window_ ? script_window_->exit_margin() : Duration::max());
    return run_stage(ctx_, run, {stage, end, summary_.context, Effect::failed, exit_timeout},
                     ctx_.persistent.episode->problems);
  }

  void run_pre_drain() {
    if (!drain_.pre_drain_scripts) drain_.pre_drain_scripts = ctx_.new_run();
    const Instant began = drain_.pre_drain_scripts->began.mono;
    std::optional<Window> window = script_window_;
    if (window) window->start = std::max(window->start, began);
    const Instant end = past_cutoff() ? ctx_.now.mono : stage_end(ctx_.settings, window, began, &Window::quarter);
    run_scripts(Stage::pre_drain, *drain_.pre_drain_scripts, end);
  }

  void wait_for_deregistration() {
    const Instant began = drain_.began.mono;
    Instant limit = began + traffic_timeout;
    if (script_window_)
      limit =
          script_window_->hard ? script_window_->half() : std::min(limit, began + (script_window_->end - began) / 2);
    if (past_cutoff() || ctx_.reached(limit) || traffic_wait_over(ctx_)) {
      drain_.drain_scripts = ctx_.new_run();
    } else {
      ctx_.wake_at(limit);
    }
  }

  void run_drain_scripts() {
    StageRun& run = *drain_.drain_scripts;
    // While reopened `pre-drain` scripts run, `drain` scripts go on if they have started, but do not start.
    if (!drain_.pre_drain_scripts->finished && !ctx_.state.stages.contains(run.serial)) return;
    run_scripts(Stage::drain, run, stage_end(ctx_.settings, script_window_, run.began.mono, &Window::cutoff));
  }

  void remove_all_items() {
    for (WorkloadState& workload : ctx_.state.workloads) {
      const DrainStage from = workload.traits.role == Role::local ? DrainStage::draining : DrainStage::deregistering;
      remove_items(ctx_, workload, summary_.force_window, stage_of(drain_) >= from);
    }
  }

  void wait_for_items() {
    if (!drain_.pre_drain_scripts->finished || !drain_.drain_scripts->finished) return;
    if (past_cutoff() || workloads_wait_over(ctx_)) drain_.post_drain_scripts = ctx_.new_run();
  }

  void run_post_drain() {
    StageRun& run = *drain_.post_drain_scripts;
    if (!run_scripts(Stage::post_drain, run, closing_stage_end(ctx_.settings, script_window_, run.began.mono))) return;
    // Check the workloads again: work may have arrived while the scripts ran, or the agent may have just restarted.
    const Instant limit = outcome_limit();
    ctx_.wake_at(limit);
    if (ctx_.reached(limit) || workloads_wait_over(ctx_)) finish_drain(ctx_, drain_);
  }

  /// When the outcome is decided at the latest. Items that are still there then make it `incomplete`.
  [[nodiscard]] Instant outcome_limit() const {
    if (!script_window_) return Instant::max();
    // An item whose grace period ends at the cutoff needs a moment more to be seen gone.
    const Duration margin = items_leaving(ctx_.state) ? script_window_->exit_margin() : Duration{};
    return std::max(script_window_->cutoff() + margin, ctx_.state.started + startup_listing_time);
  }

  StepContext& ctx_;
  Drain& drain_;
  const NoticeSummary& summary_;
  const std::optional<Window>& script_window_;
};

}  // namespace

DrainStage stage_of(const Drain& drain) {
  if (drain.finished_at) return DrainStage::finished;
  if (drain.post_drain_scripts) return DrainStage::post_drain;
  if (drain.drain_scripts) return DrainStage::draining;
  return drain.pre_drain_scripts && drain.pre_drain_scripts->finished ? DrainStage::deregistering
                                                                      : DrainStage::pre_drain;
}

void reopen_drain(StepContext& ctx) {
  Drain& drain = *ctx.persistent.drain;
  Episode& episode = *ctx.persistent.episode;
  if (drain.post_drain_scripts) {
    for (const std::string& file : drain.post_drain_scripts->done) {
      const std::string name = script_name(Stage::post_drain, file);
      if (!episode.ran_once.contains(name)) remove_problem(episode.problems, name);
    }
  }
  // Items that remained get another chance, but one that was forced can no longer be clean.
  for (Problem& problem : episode.problems) {
    if (problem.effect == Effect::remained && problem.was_forced)
      problem = {.name = problem.name,
                 .cause = "still running at its force time",
                 .effect = Effect::forced,
                 .owner = problem.owner};
  }
  std::erase_if(episode.problems, [](const Problem& problem) { return problem.effect == Effect::remained; });
  episode.outcome.reset();
  drain.post_drain_scripts.reset();
  drain.finished_at.reset();
}

void restart_drain(StepContext& ctx) {
  const Drain before = *ctx.persistent.drain;
  ctx.persistent.episode->ran_once.clear();
  begin_drain(ctx, before.scripts);
  ctx.persistent.drain->level = before.level;
  ctx.persistent.drain->context = before.context;
}

void advance_drain(StepContext& ctx) {
  const NoticeSummary summary = summarise_notices(ctx.state, ctx.now.mono);
  if (summary.primary) ctx.persistent.episode->kind = summary.context.kind;
  if (summary.deadline) ctx.wake_at(summary.deadline->at.mono);  // a soft deadline stops counting then
  follow_notices(ctx, summary);
  log_plan_if_observing(ctx, summary);
  close_episode(ctx);
  if (!ctx.persistent.drain) return;

  // After a stop and start, the saved drain may need undoing instead of continuing. Wait for the first polls to tell.
  const Drain& drain = *ctx.persistent.drain;
  const bool from_earlier_boot = ctx.state.state_file.from_earlier_boot && drain.began.mono < ctx.state.started;
  if ((drain.finished_at || from_earlier_boot) && !sources_wait_over(ctx)) return;
  prepare_and_watch(ctx, prepare_request(ctx.state, summary.force_window), summary.force_window);
  if (!drain.scripts) return;
  reopen_stages(ctx, *ctx.persistent.drain);
  StageRunner{ctx, summary}.advance();
}

bool drain_wait_over(StepContext& ctx) {
  const auto& drain = ctx.persistent.drain;
  if (!drain || !drain->finished_at) return false;
  const std::optional<Window> script_window = summarise_notices(ctx.state, ctx.now.mono).script_window;
  const Notice* scale_in = find_notice(ctx.persistent, NoticeKind::scale_in);
  const bool out_of_time =
      (script_window && ctx.reached(script_window->cutoff())) || (scale_in && scale_in->deadline_dropped);
  if (!out_of_time) {
    // After a restart, work may have arrived since the outcome, so list the items first.
    const bool restarted = drain->finished_at->mono < ctx.state.started;
    if (restarted && !sources_wait_over(ctx)) return false;
    if (shutdown_unconfirmed(ctx.state)) return false;  // if it turns out to be over, the drain restarts
    if ((restarted || has_items(ctx.state)) && !workloads_wait_over(ctx)) return false;
  }

  if (std::ranges::count(ctx.persistent.reports, ReportType::outcome, &Report::type) == 0) return true;
  Instant limit = drain->finished_at->mono + report_timeout;
  if (script_window) limit = std::min(limit, script_window->release_limit());
  ctx.wake_at(limit);
  return ctx.reached(limit);
}

}  // namespace lastcall::core

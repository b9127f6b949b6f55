#include "lastcall/core/active_notices.hpp"

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// How many ended notices are remembered. It is more than fit in one metadata reply.
constexpr std::size_t max_ended = 1024;

/// There can be hundreds of maintenance events. Only a few run scripts at once, so that a Spot notice's scripts can
/// start.
constexpr int max_maintenance_runs = 4;

/// Whether the metadata service could return this same notice again.
bool recurs(NoticeKind kind) {
  return kind == NoticeKind::spot || kind == NoticeKind::rebalance || kind == NoticeKind::maintenance;
}

std::string headline(const Notice& notice) {
  switch (notice.kind) {
    case NoticeKind::spot:
      return fmt::format("Spot interruption: EC2 will {} this instance", notice.detail);
    case NoticeKind::scale_in:
      return fmt::format("scale-in: Auto Scaling is moving this instance to {}", notice.detail);
    case NoticeKind::rebalance:
      return "rebalance recommendation: this Spot instance is at raised risk of interruption";
    case NoticeKind::maintenance:
      return fmt::format("maintenance: {} is scheduled", notice.detail);
    case NoticeKind::shutdown:
      return fmt::format("shutdown ({}): the system is going down", notice.detail);
    case NoticeKind::manual:
      break;
  }
  std::string text = notice.rehearses
                         ? fmt::format("manual: a rehearsal of a {} notice was asked for", *notice.rehearses)
                         : "manual: a drain was asked for";
  if (!notice.user.empty()) text += " by " + notice.user;
  return notice.reason.empty() ? text : fmt::format("{} ({})", text, notice.reason);
}

DrainContext context_with_deadline(const StepContext& ctx, const Notice& notice) {
  DrainContext context = context_of(ctx.persistent, notice);
  if (notice.deadline) context.deadline = notice.deadline->at.wall;
  return context;
}

void archive_episode(StepContext& ctx) {
  ctx.persistent.episode->ended = ctx.now;
  ctx.persistent.last_episode = std::exchange(ctx.persistent.episode, std::nullopt);
}

}  // namespace

void activate_notice(StepContext& ctx, Notice notice) {
  if (has_ended(ctx.persistent, notice.id)) return;
  if (notice.expires && notice.expires->mono <= ctx.now.mono) return;
  notice.boot_id = ctx.persistent.boot_id;
  notice.seen = ctx.now;
  notice.scripts = ctx.new_run();
  if (!notice.rehearses && required_action(ctx.state, notice, ctx.now.mono).scripts) end_rehearsal(ctx);

  std::string text = headline(notice);
  if (const auto& deadline = notice.deadline) {
    text += fmt::format("; deadline {}, in {}", to_text(deadline->at.wall), roughly(deadline->at.mono - ctx.now.mono));
  }
  ctx.warn("{}", text);
  ctx.emit(action::CountMetric{notice.kind});
  ctx.persistent.notices.push_back(std::move(notice));
  open_episode(ctx);
  queue_reports(ctx, ReportType::notice, context_with_deadline(ctx, ctx.persistent.notices.back()));
}

void end_rehearsal(StepContext& ctx) {
  if (find_rehearsal(ctx.persistent)) end_kind(ctx, NoticeKind::manual, "a real notice takes over from the rehearsal");
}

void end_notices(StepContext& ctx, std::string_view why, Ending ending,
                 const std::function<bool(const Notice&)>& which) {
  auto& ended = ctx.persistent.ended;
  std::erase_if(ctx.persistent.notices, [&](const Notice& notice) {
    if (!which(notice)) return false;
    ctx.info("the {} notice has ended: {}", notice.kind, why);
    if (ending == Ending::final && recurs(notice.kind)) ended.push_back(notice.id);
    ctx.persistent.rebalance_ended |= notice.kind == NoticeKind::rebalance;
    return true;
  });
  if (ended.size() > max_ended) ended.erase(ended.begin(), ended.end() - max_ended);
}

void end_kind(StepContext& ctx, NoticeKind kind, std::string_view why) {
  end_notices(ctx, why, Ending::may_return, [&](const Notice& notice) { return notice.kind == kind; });
}

bool has_ended(const PersistentState& persistent, const std::string& id) {
  return std::ranges::count(persistent.ended, id) > 0;
}

bool seen_in_earlier_boot(const StepContext& ctx, const Notice& notice) {
  return notice.boot_id != ctx.persistent.boot_id;
}

std::string new_notice_id(StepContext& ctx, NoticeKind kind) {
  return fmt::format("{}/{}", kind, static_cast<std::uint64_t>(ctx.next_serial()));
}

void run_notice_scripts(StepContext& ctx) {
  if (ctx.settings.observe_only) return;
  const std::optional<Window> script_window = summarise_notices(ctx.state, ctx.now.mono).script_window;
  int maintenance_runs = 0;
  for (Notice& notice : ctx.persistent.notices) {
    if (notice.scripts.finished) continue;
    if (notice.kind == NoticeKind::maintenance) {
      if (maintenance_runs == max_maintenance_runs) continue;
      if (!ctx.state.stages.contains(notice.scripts.serial)) notice.scripts.began = ctx.now;
    }
    const Instant end = closing_stage_end(ctx.settings, script_window, notice.scripts.began.mono);
    // Nothing waits for `notice` scripts, so their failures do not change the outcome.
    const StagePlan plan{Stage::notice, end, context_with_deadline(ctx, notice), Effect::noted};
    const bool finished = run_stage(ctx, notice.scripts, plan, ctx.persistent.episode->problems);
    if (!finished && notice.kind == NoticeKind::maintenance) ++maintenance_runs;
  }
}

void open_episode(StepContext& ctx) {
  PersistentState& persistent = ctx.persistent;
  const bool rehearsal = find_rehearsal(persistent) != nullptr;
  if (persistent.notices.empty() || (persistent.episode && persistent.episode->rehearsal == rehearsal)) return;
  if (persistent.episode) archive_episode(ctx);
  std::string stamp = to_text(ctx.now.wall);
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  persistent.episode = {
      .id = fmt::format("{}-{:06x}", stamp, ctx.state.random() % 0x1000000), .began = ctx.now, .rehearsal = rehearsal};
}

void close_episode(StepContext& ctx) {
  if (ctx.persistent.episode && ctx.persistent.notices.empty()) archive_episode(ctx);
}

}  // namespace lastcall::core

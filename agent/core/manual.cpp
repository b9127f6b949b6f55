#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/drain.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/state_file.hpp"

// `lastcall drain` and `lastcall resume`.
namespace lastcall::core {

namespace {

/// What the real notice would have as its detail.
std::string rehearsed_detail(std::optional<NoticeKind> kind) {
  if (!kind) return "";
  return std::string{kind == NoticeKind::spot ? "terminate" : name(TargetState::terminated)};
}

bool real_notice_drains(const State& state, Instant now) {
  return std::ranges::any_of(state.persistent.notices, [&](const Notice& notice) {
    return !notice.rehearses && required_action(state, notice, now).scripts;
  });
}

}  // namespace

void on(StepContext& ctx, const event::DrainRequested& requested) {
  if (drain_refusal(ctx.state, requested, ctx.now.mono)) return;
  if (!requested.rehearse) end_rehearsal(ctx);

  std::optional<Deadline> deadline;
  if (requested.within || requested.rehearse == NoticeKind::spot)
    deadline = {ctx.now + requested.within.value_or(spot_warning), ctx.now, true};

  // On a host that is staying, a new request reopens a finished drain that left items behind.
  const bool finished = ctx.persistent.drain && ctx.persistent.drain->finished_at;
  if (finished && !resume_refusal(ctx.state) && has_items(ctx.state)) reopen_drain(ctx);

  Notice* active = find_notice(ctx.persistent, NoticeKind::manual);
  if (!active) {
    Notice notice{.kind = NoticeKind::manual,
                  .id = new_notice_id(ctx, NoticeKind::manual),
                  .detail = rehearsed_detail(requested.rehearse),
                  .deadline = deadline,
                  .rehearses = requested.rehearse,
                  .reason = requested.reason,
                  .user = requested.user};
    return activate_notice(ctx, std::move(notice));
  }
  if (!requested.reason.empty()) {
    active->reason = requested.reason;
    active->user = requested.user;
  }
  const auto& before = active->deadline;
  if (deadline && (!before || ctx.reached(before->at.mono) || deadline->at.mono < before->at.mono)) {
    active->deadline = deadline;
    active->deadline_dropped = false;
  }
}

void advance_manual(StepContext& ctx) {
  if (ctx.settings.observe_only) end_kind(ctx, NoticeKind::manual, "the agent now only observes");
  if (find_rehearsal(ctx.persistent) && real_notice_drains(ctx.state, ctx.now.mono)) end_rehearsal(ctx);
}

std::optional<std::string> drain_refusal(const State& state, const event::DrainRequested& requested, Instant now) {
  if (state.settings.observe_only)
    return "agent.observe_only is on, so the agent changes nothing; turn it off and run `lastcall reload`, or use "
           "--dry-run";
  if (!requested.rehearse) return std::nullopt;
  if (real_notice_drains(state, now)) return "this host is already being drained, so there is nothing to rehearse";
  const Notice* rehearsal = find_rehearsal(state.persistent);
  if (rehearsal && rehearsal->rehearses != requested.rehearse)
    return fmt::format("a {} notice is being rehearsed; end that first with `lastcall resume`", *rehearsal->rehearses);
  return std::nullopt;
}

void on(StepContext& ctx, const event::ResumeRequested& /*requested*/) {
  if (resume_refusal(ctx.state)) return;
  // A real cordon that is active beside a rehearsal is none of the rehearsal's business.
  if (find_rehearsal(ctx.persistent)) return end_kind(ctx, NoticeKind::manual, "resumed by hand");
  end_notices(ctx, "resumed by hand", Ending::final, [&](const Notice& notice) {
    return required_action(ctx.state, notice, ctx.now.mono).level != DrainLevel::notify;
  });
}

std::optional<std::string> resume_refusal(const State& state) {
  for (const NoticeKind kind : {NoticeKind::spot, NoticeKind::scale_in}) {
    if (find_notice(state.persistent, kind)) {
      return fmt::format("a {} notice is active: this instance is going away, so no work may come back", kind);
    }
  }
  if (const auto warning = state_file_warning(state); warning && state.persistent.notices.empty())
    return *warning + "; try again";
  return std::nullopt;
}

}  // namespace lastcall::core

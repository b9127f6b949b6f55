#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/drain.hpp"
#include "lastcall/core/episode.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/state_file.hpp"
#include "lastcall/core/workloads.hpp"

// `lastcall drain` and `lastcall resume`.
namespace lastcall::core {

void on(StepContext& ctx, const event::DrainRequested& requested) {
  std::optional<Deadline> deadline;
  if (requested.within) deadline = {ctx.now + *requested.within, ctx.now, true};
  // On a host that is staying, a new request reopens a finished drain that left items behind.
  const bool finished = ctx.persistent.drain && ctx.persistent.drain->finished_at;
  if (finished && !resume_refusal(ctx.state) && has_items(ctx.state)) reopen_drain(ctx);

  Notice* active = find_notice(ctx.persistent, NoticeKind::manual);
  if (!active)
    return activate_notice(
        ctx, {.kind = NoticeKind::manual, .id = new_notice_id(ctx, NoticeKind::manual), .deadline = deadline});
  const auto& before = active->deadline;
  if (deadline && (!before || ctx.reached(before->at.mono) || deadline->at.mono < before->at.mono)) {
    active->deadline = deadline;
    active->deadline_dropped = false;
  }
}

void on(StepContext& ctx, const event::ResumeRequested& /*requested*/) {
  if (resume_refusal(ctx.state)) return;
  end_notices(ctx, "resumed by hand", Ending::final, [&](const Notice& notice) {
    return required_action(ctx.state, notice, ctx.now.mono).level != DrainLevel::notify;
  });
}

std::optional<std::string> resume_refusal(const State& state) {
  for (const NoticeKind kind : {NoticeKind::spot, NoticeKind::scale_in}) {
    if (find_notice(state.persistent, kind)) {
      return fmt::format("a {} notice is active: this instance is going away, and stays drained", kind);
    }
  }
  if (const auto warning = state_file_warning(state); warning && state.persistent.notices.empty())
    return *warning + "; try again";
  return std::nullopt;
}

}  // namespace lastcall::core

#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"

// Rebalance recommendations.
namespace lastcall::core {

void on(StepContext& ctx, const event::RebalancePolled& polled) {
  ctx.state.answered_sources.insert(NoticeKind::rebalance);
  if (!polled.notice_time) {
    ctx.persistent.rebalance_ended = false;
    return;
  }
  std::string id = "rebalance/" + to_text(*polled.notice_time);
  if (Notice* active = find_notice(ctx.persistent, NoticeKind::rebalance)) {
    active->id = std::move(id);  // keep the latest id, as that is the one to ignore once it ends
  } else if (!ctx.persistent.rebalance_ended) {
    activate_notice(ctx, {.kind = NoticeKind::rebalance, .id = std::move(id)});
  }
}

}  // namespace lastcall::core

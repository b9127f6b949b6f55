#include "lastcall/core/reports.hpp"

namespace lastcall::core {
namespace {

/// There can be hundreds of maintenance events, so only a few of their reports are sent at once. Other reports never
/// queue.
constexpr std::ptrdiff_t max_maintenance_reports = 4;

/// A receiver's Retry-After is obeyed until this long before the report expires.
constexpr Duration last_try_margin = 5s;

/// A report is retried until its deadline, within these limits. After that it is no longer news.
constexpr Duration min_report_life = 30s;
constexpr Duration max_report_life = 10min;

/// Short enough for several tries within a Spot notice.
constexpr Backoff report_backoff{500ms, 15s};

template <class T>
bool lets_through(const std::vector<T>& allowed, T value) {
  return allowed.empty() || std::ranges::count(allowed, value) > 0;
}

}  // namespace

std::string receiver_name(std::size_t receiver) {
  return receiver == eventbridge_receiver ? "EventBridge" : fmt::format("webhook {}", receiver + 1);
}

void queue_reports(StepContext& ctx, ReportType type, const DrainContext& context,
                   const std::optional<DrainResult>& result) {
  const Duration life = context.deadline
                            ? std::clamp(*context.deadline - ctx.now.wall, min_report_life, max_report_life)
                            : max_report_life;
  for (const auto& [receiver, filter] : ctx.settings.receivers) {
    const bool wanted = lets_through(filter.events, type) &&
                        lets_through(filter.notices, context.kind.value_or(NoticeKind::manual)) &&
                        (!result || lets_through(filter.outcomes, result->outcome));
    if (wanted)
      ctx.persistent.reports.push_back({ctx.next_serial(), receiver, type, context, ctx.now + life, false, result});
  }
}

void on(StepContext& ctx, const event::Delivered& delivered) {
  auto& reports = ctx.persistent.reports;
  const auto report = std::ranges::find(reports, delivered.report, &Report::serial);
  if (report == reports.end()) return;
  report->sending = false;
  const Result<>& result = delivered.result;
  const bool retry = failed_as(result, Cause::transient) || failed_as(result, Cause::throttled);
  if (ctx.record_result(ctx.state.deliveries[report->serial], result, report_backoff)) {
    ctx.warn("{}: the {} report failed: {}{}", receiver_name(report->receiver), report->type, result.error().message,
             retry ? "; trying again" : "");
  }
  if (retry) return;
  ctx.state.deliveries.erase(report->serial);
  reports.erase(report);
}

void advance_reports(StepContext& ctx) {
  std::erase_if(ctx.persistent.reports, [&](const Report& report) {
    ctx.wake_at(report.expires.mono);
    if (report.sending || !ctx.reached(report.expires.mono)) return false;
    ctx.warn("{}: giving up on the {} report", receiver_name(report.receiver), report.type);
    ctx.state.deliveries.erase(report.serial);
    return true;
  });
  auto in_flight = std::ranges::count(ctx.persistent.reports, true, &Report::sending);
  for (Report& report : ctx.persistent.reports) {
    const bool can_wait = report.type == ReportType::notice && report.context.kind == NoticeKind::maintenance;
    if (can_wait && in_flight >= max_maintenance_reports * std::ssize(ctx.settings.receivers)) continue;
    if (!ctx.try_start(ctx.state.deliveries[report.serial], report.expires.mono - last_try_margin)) continue;
    ++in_flight;
    report.sending = true;
    ctx.emit(action::Deliver{report});
  }
}

}  // namespace lastcall::core

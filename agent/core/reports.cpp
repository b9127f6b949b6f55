#include "lastcall/core/reports.hpp"

namespace lastcall::core {
namespace {

/// Maintenance events can come by the hundred, so their reports take turns. Any other report goes at once.
constexpr std::ptrdiff_t most_maintenance_reports = 4;

/// A receiver's Retry-After is obeyed until this long before the report expires.
constexpr Duration last_try_margin = 5s;

}  // namespace

void queue_reports(Turn& turn, Topic topic, const Occasion& occasion) {
  constexpr Duration least = 30s;
  constexpr Duration most = 10min;
  const Duration life = occasion.deadline ? std::clamp(*occasion.deadline - turn.now.wall, least, most) : most;
  for (std::size_t webhook = 0; webhook < turn.settings.webhooks; ++webhook) {
    turn.facts.reports.push_back({turn.next_serial(), webhook, topic, occasion, turn.now + life});
  }
}

void on(Turn& turn, const event::Delivered& delivered) {
  auto& reports = turn.facts.reports;
  const auto report = std::ranges::find(reports, delivered.report, &Report::serial);
  if (report == reports.end()) return;
  report->sending = false;
  const Result<>& result = delivered.result;
  const bool retry = failed_as(result, Cause::transient) || failed_as(result, Cause::throttled);
  if (turn.settle(turn.state.deliveries[report->serial], result, {500ms, 15s})) {
    turn.warn("webhook {}: the {} report failed: {}{}", report->webhook + 1, report->topic, result.error().message,
              retry ? "; trying again" : "");
  }
  if (retry) return;
  turn.state.deliveries.erase(report->serial);
  reports.erase(report);
}

void advance_reports(Turn& turn) {
  std::erase_if(turn.facts.reports, [&](const Report& report) {
    turn.wake_at(report.expires.mono);
    if (report.sending || !turn.reached(report.expires.mono)) return false;
    turn.warn("webhook {}: giving up on the {} report", report.webhook + 1, report.topic);
    turn.state.deliveries.erase(report.serial);
    return true;
  });
  auto in_flight = std::ranges::count(turn.facts.reports, true, &Report::sending);
  for (Report& report : turn.facts.reports) {
    const bool can_wait = report.topic == Topic::notice && report.occasion.kind == Kind::maintenance;
    if (can_wait && in_flight >= most_maintenance_reports * static_cast<std::ptrdiff_t>(turn.settings.webhooks))
      continue;
    if (!turn.begin(turn.state.deliveries[report.serial], report.expires.mono - last_try_margin)) continue;
    ++in_flight;
    report.sending = true;
    turn.act(action::Deliver{report});
  }
}

}  // namespace lastcall::core

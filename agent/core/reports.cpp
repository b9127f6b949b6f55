#include "lastcall/core/reports.hpp"

namespace lastcall::core {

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
    if (report.sending || !turn.reached(report.expires.mono)) return false;
    turn.warn("webhook {}: giving up on the {} report", report.webhook + 1, report.topic);
    turn.state.deliveries.erase(report.serial);
    return true;
  });
  for (Report& report : turn.facts.reports) {
    if (!turn.begin(turn.state.deliveries[report.serial])) continue;
    report.sending = true;
    turn.act(action::Deliver{report});
  }
}

}  // namespace lastcall::core

#include "lastcall/daemon/reporter.hpp"

#include "lastcall/io/clock.hpp"
#include "lastcall/report/delivery.hpp"

namespace lastcall::daemon {
namespace {

/// How long a report waits to learn about its sender. After that it goes without.
constexpr Duration sender_timeout = 1s;

}  // namespace

Task<> Reporter::look_up_sender() {
  co_await io::all(report::read_metadata(clients_.instance, sender_),
                   io::store(workloads_.cluster_names(), sender_.names));
  looked_up_.set();
}

Task<> Reporter::send(core::Report report) {
  // A reload can come at any wait, so these are read first.
  report::Snapshot snapshot = sink_.snapshot();
  const std::string bus = config_.event_bus;
  std::optional<config::Webhook> webhook;
  if (report.receiver != core::eventbridge_receiver) webhook = config_.webhooks.at(report.receiver);

  // The look-up shares calls with the drain, so it runs by itself and the timeout does not cancel them.
  if (!lookup_.running()) {
    looked_up_.clear();
    wait_for_lookup_until_ = io::now().mono + sender_timeout;
    lookup_ = scope_.spawn(look_up_sender());
  }
  co_await looked_up_.wait_for(wait_for_lookup_until_ - io::now().mono);
  co_await sink_.until_saved();
  snapshot.identity = clients_.instance.known_identity();
  sender_.labels = config_.labels;
  const json::Value body = report::make_report(report, std::move(snapshot), sender_);

  Task<Result<>> sending =
      webhook ? report::post_to_webhook(clients_.http, *webhook, body) : report::put_on_bus(clients_.api, bus, body);
  auto result = co_await std::move(sending);
  sink_.feed(core::event::Delivered{report.serial, std::move(result)});
}

}  // namespace lastcall::daemon

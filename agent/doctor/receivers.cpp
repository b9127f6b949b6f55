// Checks that reports can arrive.
#include "lastcall/aws/eventbridge.hpp"
#include "lastcall/doctor/doctor.hpp"
#include "lastcall/report/body.hpp"
#include "lastcall/report/delivery.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::doctor {
namespace {

/// Off EC2, or with a scheduler that is down, the test report goes without these facts.
constexpr Duration test_sender_timeout = 3s;

Task<> find_cluster_names(Clients& clients, const config::Config& config, core::ClusterNames& names) {
  for (const workload::Descriptor& descriptor : workload::descriptors()) {
    const auto workload = descriptor.create(clients, config);
    const core::YesNo present = co_await workload->present();
    if (present == core::YesNo::yes && names.node.empty()) names = co_await workload->cluster_names();
  }
}

Task<Finding> test_finding(std::size_t receiver, Task<Result<>> sending) {
  const Result<> sent = co_await std::move(sending);
  const std::string name = core::receiver_name(receiver);
  if (sent) co_return Finding{"test-report", Grade::ok, name + " accepted the test report"};
  const bool on_bus = receiver == core::eventbridge_receiver;
  co_return Finding{"test-report", Grade::fail,
                    fmt::format("{} did not take the test report: {}", name, sent.error().message),
                    on_bus ? "# check eventbridge.bus, and this host's route to EventBridge"
                           : "# check its URL, headers and body, and this host's route to it",
                    on_bus && sent.error().code.starts_with("AccessDenied")};
}

}  // namespace

Task<Findings> check_event_bus(aws::Api& api, std::string bus) {
  // EventBridge refuses a detail that is not JSON, so no event comes of this.
  const auto [put, found] = co_await io::gather(aws::eventbridge::put_event(api, bus, "lastcall test", "not JSON"),
                                                aws::eventbridge::find_bus(api, bus));
  Finding exists{"eventbridge", Grade::ok, fmt::format("the bus {} exists", bus)};
  if (failed_with(found, "ResourceNotFoundException")) {
    exists = {"eventbridge", Grade::fail, fmt::format("there is no bus {}, so reports are dropped with no error", bus),
              "# create it, or correct eventbridge.bus"};
  } else if (!found) {
    exists = {"eventbridge", Grade::skip,
              fmt::format("cannot tell whether the bus {} exists: {}", bus, found.error().message)};
  }
  co_return Findings{
      workload::permission_finding("events:PutEvents", put, Grade::fail, "no report reaches EventBridge"), exists};
}

Task<Findings> send_test_reports(Clients& clients, const config::Config& config, std::string group) {
  if (config.core.receivers.empty()) {
    co_return Findings{{"test-report", Grade::warn, "there is no receiver to send it to",
                        "# add a [[webhook]], or set eventbridge.bus"}};
  }
  report::Sender sender{.labels = config.labels};
  co_await io::race(
      io::all(report::read_metadata(clients.instance, sender), find_cluster_names(clients, config, sender.names)),
      io::sleep(test_sender_timeout));
  report::Snapshot snapshot{.time = clients.instance.now().wall, .identity = clients.instance.known_identity()};
  if (!group.empty()) snapshot.view.group = group;
  const json::Value body = report::make_test_report(snapshot, sender);

  std::vector<Task<Finding>> tests;
  for (const auto& [receiver, filter] : config.core.receivers) {
    tests.push_back(
        test_finding(receiver, receiver == core::eventbridge_receiver
                                   ? report::put_on_bus(clients.api, config.event_bus, body)
                                   : report::post_to_webhook(clients.http, config.webhooks.at(receiver), body)));
  }
  co_return co_await io::gather(std::move(tests));
}

}  // namespace lastcall::doctor

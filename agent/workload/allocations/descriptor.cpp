#include "lastcall/core/window.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/allocations/items.hpp"
#include "lastcall/workload/allocations/own_node.hpp"

namespace lastcall::workload::allocations {
namespace {

constexpr const char* enabled_key = "nomad.enabled";

/// The longest grace that fits between the middle of a Spot notice's window and its cutoff.
Duration spot_grace(const config::Config& config) {
  return core::spot_cutoff(config.core.reserve) - core::spot_warning / 2 - signal_time;
}

Result<> check_address(const std::string& address) {
  return config::require(io::parse_url(address) && address.find('@') == std::string::npos,
                         R"(a URL with no user or password, such as "https://127.0.0.1:4646")");
}

Finding failure_finding(std::string id, const Failure& failure, std::string_view cost) {
  return {std::move(id), Grade::fail, fmt::format("{}; {}", failure.message, cost),
          failure.cause == Cause::denied
              ? "# do as the message says; the manual's page on Nomad has the whole policy"
              : "# see why with: systemctl status nomad\n"
                "# with TLS, nomad.address needs https://, and the service needs NOMAD_CACERT"};
}

Task<Findings> check(Clients& clients, const config::Config& config) {
  OwnNode node{clients, config};
  const auto reading = co_await node.read();
  if (!reading)
    co_return Findings(1, failure_finding(workload_name, reading.error(), "no allocation would be drained"));
  Findings findings{{workload_name, Grade::ok,
                     fmt::format("node {} is {} and {}", reading->agent.node_id.substr(0, 8), reading->node.status,
                                 reading->node.eligible ? "eligible" : "ineligible")}};

  const auto [may_drain, may_see] = co_await io::gather(node.client.may_drain(), node.client.may_see_allocations());
  if (!may_drain) {
    findings.push_back(failure_finding("nomad-token", may_drain.error(), "the node would not be drained"));
  } else if (!may_see) {
    findings.push_back(failure_finding("nomad-token", may_see.error(), "no allocation would be waited for"));
  } else {
    findings.push_back({"nomad-token", Grade::ok, "it may drain the node and read allocations"});
  }

  const auto listed = co_await node.client.allocations(reading->agent);
  if (!listed) co_return findings;
  std::vector<std::string> slow;
  for (const nomad::Allocation& each : *listed) {
    if (each.active && each.grace > spot_grace(config)) slow.push_back(each.name);
  }
  if (!slow.empty()) {
    findings.push_back(
        {"nomad-grace", Grade::warn,
         fmt::format("{} may take over {} to stop, which is all that a Spot notice leaves unless it moves first",
                     io::some_of(slow), to_text(spot_grace(config))),
         "# shorten kill_timeout or shutdown_delay in the job"});
  }
  co_return findings;
}

Task<Findings> suggest(Clients& clients, const config::Config& config) {
  if (config.origins.contains(enabled_key)) co_return Findings{};
  OwnNode node{clients, config};
  const auto client = co_await io::within(2s, node.client.is_client());
  // With TLS, or between restarts, a client gives no answer.
  if (client ? !*client : !io::systemd::unit_installed("nomad.service")) co_return Findings{};
  co_return Findings(1, {workload_name, Grade::warn,
                         fmt::format("nomad.enabled is off, so {} would not be drained",
                                     client ? "the Nomad client on this host" : "nomad.service, if it is a client,"),
                         enable_fix("nomad", config.source.value_or(config::Source{}).folder())});
}

}  // namespace

Descriptor descriptor() {
  using config::section_key;
  return {.name = workload_name,
          .keys = {section_key(enabled_key, &Settings::enabled),
                   section_key("nomad.address", &Settings::address, check_address),
                   section_key("nomad.token_file", &Settings::token_file)},
          .create = make_workload,
          .check = check,
          .suggest = suggest,
          .shared_keys = {"agent.trusted_users"}};
}

}  // namespace lastcall::workload::allocations

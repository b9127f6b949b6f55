#include "lastcall/daemon/second_agent.hpp"
#include "lastcall/doctor/doctor.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/pod.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/report/status_text.hpp"
#include "lastcall/report/terminal.hpp"

namespace lastcall::doctor {
namespace {

std::string metadata_fix() {
  if (io::in_pod()) {
    return workload::comment(
        "set the chart's value hostNetwork to true. Or raise the hop limit, in the launch template too:\n"
        "aws ec2 modify-instance-metadata-options --instance-id INSTANCE --http-put-response-hop-limit 2");
  }
  return workload::comment(
      "on EC2, turn it on, in the launch template too:\n"
      "aws ec2 modify-instance-metadata-options --instance-id INSTANCE --http-endpoint enabled\n"
      "The IPv6 endpoint is off unless you add --http-protocol-ipv6 enabled. An IPv6-only instance can use the IPv4 "
      "one");
}

}  // namespace

Finding check_configuration(const config::Config& config) {
  if (!config.errors.empty())
    return {"config", Grade::fail, io::join(config.errors, "; "), "# edit it as the message says"};
  if (config.replaced_lists.empty()) return {"config", Grade::ok, "valid"};
  return {"config", Grade::warn, io::join(config.replaced_lists, "; "), "# set each list in one file only"};
}

Findings check_environment(const ServiceEnvironment& environment, const aws::Environment& aws) {
  Findings findings;
  if (!environment.problems.empty()) {
    findings.push_back({"environment", Grade::warn, io::join(environment.problems, "; "),
                        "# do as the message says, and run doctor as root"});
  } else if (environment.found) {
    findings.push_back({"environment", Grade::ok, "these checks use the service's keys, proxy and endpoints"});
  }
  if (const auto bundle = io::find_ca_bundle(); !bundle && aws.get("AWS_CA_BUNDLE").empty()) {
    findings.push_back({"certificates", Grade::fail,
                        "no HTTPS call to AWS or a webhook can work: " + bundle.error().message,
                        "# install the package ca-certificates, or name a bundle in the service's environment"});
  }
  return findings;
}

Finding check_service(const config::Config& config, const Result<json::Value>& status) {
  const bool installed = io::exists("/run/systemd/system") && io::systemd::unit_installed("lastcall.service");
  const bool enabled = io::exists("/etc/systemd/system/multi-user.target.wants/lastcall.service");
  const std::string enable = "systemctl enable --now lastcall";
  if (!status && !io::is_in_use(config.run_dir)) {
    return {"service", installed ? Grade::fail : Grade::warn, "the agent is not running, so no notice is seen",
            installed ? enable : "# install the package, then: " + enable};
  }
  if (!status)
    return {"service", Grade::warn, "the agent is running, but gives no status: " + status.error().message,
            io::in_pod() ? "# see why with: kubectl logs" : "# see why with: journalctl -u lastcall"};
  if (json::text(*status, "/agent_version") != LASTCALL_VERSION)
    return {"service", Grade::warn, "the running agent is another version than this program", report::restart_fix()};
  if (json::flag(*status, "/config_stale")) {
    return {"service", Grade::warn, "the running agent has other settings than the files, which these checks use",
            report::stale_config_fix(*status)};
  }
  if (!json::list(*status, "/warnings").empty()) {
    return {"service", Grade::warn, "the agent is running, but " + json::text(*status, "/warnings/0"),
            "# `lastcall status` has each warning"};
  }
  if (installed && !enabled)
    return {"service", Grade::warn, "the service is not enabled, so it will not start at the next boot", enable};
  return {"service", Grade::ok, "the agent is running"};
}

Findings check_other_handlers() {
  // The kernel keeps 15 characters of a name.
  static const std::map<std::string_view, std::pair<const char*, const char*>> handlers{
      {"node-terminatio",
       {"AWS Node Termination Handler", "helm uninstall -n kube-system aws-node-termination-handler"}},
      {"lifecycled", {"lifecycled", "systemctl disable --now lifecycled"}}};
  std::set<std::string_view> found;
  if (const auto entries = io::list_folder("/proc")) {
    for (const std::string& entry : *entries) {
      const auto name =
          io::parse_integer(entry) ? io::read_file(fmt::format("/proc/{}/comm", entry), 64) : std::string{};
      for (const auto& [prefix, handler] : handlers) {
        if (name && name->starts_with(prefix)) found.insert(prefix);
      }
    }
  }
  Findings findings;
  for (const std::string_view prefix : found) {
    const auto& [name, fix] = handlers.at(prefix);
    findings.push_back({"other-handler", Grade::warn,
                        fmt::format("{} runs here too, and may release a hook or stop work ahead of the drain", name),
                        fmt::format("# once lastcall runs on every host: {}", fix)});
  }
  if (findings.empty()) findings.push_back({"other-handler", Grade::ok, "no other termination handler runs here"});
  return findings;
}

Findings check_second_agent(const config::Config& config) {
  if (!io::in_pod() || !daemon::host_agent_is_refused(config.state_dir)) return {};
  return {{"second-agent", Grade::warn,
           "this host has the package too, and its service cannot start while this pod runs",
           "# keep one. To keep the chart off the nodes that have the package, set its nodeSelector"}};
}

Task<Findings> check_metadata(aws::Instance& instance) {
  const auto [reply, self] =
      co_await io::gather(instance.imds().get("meta-data/spot/instance-action"), instance.identity());
  Finding clock{"clock", Grade::skip, "the metadata service gave no time to compare"};
  if (!reply || !self) {
    co_return Findings{{"metadata", Grade::fail,
                        (reply ? self.error() : reply.error()).message + "; no notice can be seen", metadata_fix()},
                       clock};
  }
  if (instance.clock_is_confirmed()) {
    const Duration off = std::chrono::abs(instance.now().wall - io::now().wall);
    clock =
        off <= clock_tolerance
            ? Finding{"clock", Grade::ok, "within 5s of the metadata service's"}
            : Finding{"clock", Grade::warn,
                      fmt::format("{} off; the agent corrects for it, but hooks that read LASTCALL_DEADLINE will not",
                                  roughly(off)),
                      "# check time synchronisation, for example with: chronyc tracking"};
  }
  co_return Findings{{"metadata", Grade::ok, fmt::format("{}, a {} in {}", self->instance_id, self->type, self->zone)},
                     clock};
}

}  // namespace lastcall::doctor

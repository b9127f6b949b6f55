#include "lastcall/doctor/doctor.hpp"

#include "lastcall/daemon/hook_list.hpp"
#include "lastcall/doctor/audit.hpp"
#include "lastcall/doctor/policy.hpp"
#include "lastcall/workload/ecs/ecs.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::doctor {
namespace {

constexpr Duration check_limit = 20s;

Task<Findings> bounded(std::string id, Task<Findings> check) {
  Findings findings{{std::move(id), Grade::skip, "no answer within " + to_text(check_limit)}};
  co_await io::race(io::store(std::move(check), findings), io::sleep(check_limit));
  co_return findings;
}

Finding check_credentials(const Result<aws::Credentials>& credentials, bool from_role) {
  if (credentials) return {"credentials", Grade::ok, from_role ? "from the instance's role" : "from the environment"};
  return {"credentials", Grade::warn,
          credentials.error().message + "; lifecycle hooks, ECS, load balancers and EKS all need them",
          workload::comment(
              "attach an instance profile, in the launch template too:\n"
              "aws ec2 associate-iam-instance-profile --instance-id INSTANCE --iam-instance-profile Name=PROFILE")};
}

bool is_configured(const workload::Descriptor& descriptor, const config::Config& config) {
  return std::ranges::any_of(descriptor.keys,
                             [&](const config::Key& key) { return config.origins.contains(std::string{key.name}); });
}

bool has_drain_hooks(const config::Config& config) {
  return std::ranges::any_of(
      std::array{core::Stage::notice, core::Stage::pre_drain, core::Stage::drain, core::Stage::post_drain},
      [&](core::Stage stage) { return !daemon::list_scripts(config, stage).empty(); });
}

void set_policy_fix(Findings& findings, const std::string& fix) {
  for (Finding& finding : findings) {
    if (finding.needs_policy) finding.fix = fix;
  }
}

/// The other handler is meant to be there.
void expect_other_handlers(Findings& findings) {
  for (Finding& finding : findings) {
    if (finding.id == "other-handler" && finding.grade == Grade::warn)
      finding.fix = "# leave it for as long as lastcall only observes";
  }
  findings.push_back({"observe-only", Grade::warn,
                      "agent.observe_only is on, so nothing is drained and no hook script runs",
                      "# when its log shows the plans that you expect, turn it off and reload"});
}

/// Only a call shows that AWS refuses credentials, so this replaces the finding that was made before the calls.
Finding refused_credentials(const Failure& refusal, bool from_role, const config::Config& config) {
  return {"credentials", Grade::fail, fmt::format("AWS refuses them ({}), so no call works", refusal.message),
          from_role ? "# check that the instance's role still exists, and that EC2 may assume it"
                    : fmt::format("# replace the service's keys in {}, or remove them to use the instance's role",
                                  config.source.value_or(config::Source{}).environment_file().native())};
}

}  // namespace

Task<Findings> run_group_checks(Clients& clients, const config::Config& config, std::string group) {
  Findings findings = co_await check_named_group(clients.api, config, std::move(group));
  set_policy_fix(findings, "# allow these credentials the actions of the statement Doctor in `lastcall policy`");
  co_return findings;
}

Task<Findings> run_checks(Clients& clients, const config::Config& config, Service service, bool send_test) {
  Findings findings = co_await check_metadata(clients.instance);
  const auto add = [&](const Findings& more) { findings.insert(findings.end(), more.begin(), more.end()); };
  const bool on_ec2 = clients.instance.known_identity().has_value();
  findings.push_back(check_configuration(config));
  add(check_environment(service.environment, clients.instance.environment()));
  add(check_hooks(config));
  findings.push_back(check_service(config, service.status));
  add(check_other_handlers());
  add(check_second_agent(config));
  if (on_ec2) {
    const auto credentials = co_await clients.instance.credentials();
    findings.push_back(check_credentials(credentials, clients.instance.uses_role()));
  }

  std::vector<Task<Findings>> checks;
  checks.push_back(bounded("mounts", check_mounts(clients.bus)));
  bool idle = !has_drain_hooks(config);
  bool ecs = false;
  for (const workload::Descriptor& descriptor : workload::descriptors()) {
    const auto workload = descriptor.create(clients, config);
    const core::YesNo present = co_await workload->present();
    if (present == core::YesNo::no) {
      if (descriptor.suggest)
        checks.push_back(bounded(std::string{descriptor.name}, descriptor.suggest(clients, config)));
      continue;
    }
    const bool traffic = workload->traits().role == core::Role::traffic;
    // These two are present on every host, whether or not it uses them.
    const bool optional = traffic || workload->traits().role == core::Role::application;
    idle &= optional && !is_configured(descriptor, config);
    ecs |= descriptor.name == workload::ecs::workload_name;
    if (on_ec2 || !traffic) checks.push_back(bounded(std::string{descriptor.name}, descriptor.check(clients, config)));
  }
  if (on_ec2) checks.push_back(bounded("group", check_own_capacity(clients.api, config, ecs, idle)));
  if (on_ec2 && !config.event_bus.empty())
    checks.push_back(bounded("eventbridge", check_event_bus(clients.api, config.event_bus)));
  if (send_test)
    checks.push_back(
        send_test_reports(clients, config, service.status ? json::text(*service.status, "/instance/group") : ""));
  const std::vector<Findings> results = co_await io::gather(std::move(checks));
  std::ranges::for_each(results, add);
  if (const auto& refusal = clients.api.refusal(); refusal && on_ec2) {
    *std::ranges::find(findings, "credentials", &Finding::id) =
        refused_credentials(*refusal, clients.instance.uses_role(), config);
  }
  if (!on_ec2) add(skip_audit("this instance is unknown; to check a group from elsewhere, name it with --group"));

  // A workload's check can find another handler that the process list did not show.
  if (std::ranges::count(findings, "other-handler", &Finding::id) > 1) {
    std::erase_if(findings,
                  [](const Finding& finding) { return finding.id == "other-handler" && finding.grade == Grade::ok; });
  }
  if (config.core.observe_only) expect_other_handlers(findings);
  if (std::ranges::any_of(findings, &Finding::needs_policy))
    set_policy_fix(findings, co_await policy_fix(clients, config));
  co_return findings;
}

}  // namespace lastcall::doctor

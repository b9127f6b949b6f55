#include "lastcall/doctor/doctor.hpp"

#include "lastcall/daemon/hooks.hpp"
#include "lastcall/doctor/audit.hpp"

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
          "aws ec2 associate-iam-instance-profile --instance-id INSTANCE --iam-instance-profile Name=PROFILE\n"
          "# Terraform, in the launch template\niam_instance_profile {\n  name = PROFILE\n}"};
}

bool has_drain_hooks(const io::Path& hooks_dir) {
  return std::ranges::any_of(
      std::array{core::Stage::notice, core::Stage::pre_drain, core::Stage::drain, core::Stage::post_drain},
      [&](core::Stage stage) { return !daemon::list_scripts(hooks_dir, stage).empty(); });
}

}  // namespace

Task<Findings> examine(workload::Host& host, const workload::Workloads& workloads, std::optional<std::string> group) {
  if (group) co_return co_await check_named_group(host, *group);

  Findings findings = co_await check_metadata(host);
  const auto add = [&](const Findings& more) { findings.insert(findings.end(), more.begin(), more.end()); };
  const bool on_ec2 = host.instance.known_identity().has_value();
  findings.push_back(check_configuration(host.config));
  add(check_hooks(host.config.hooks_dir));
  findings.push_back(check_service(host.config));
  add(check_other_handlers());
  if (on_ec2) {
    const auto credentials = co_await host.instance.credentials();
    findings.push_back(check_credentials(credentials, host.instance.uses_role()));
  }

  std::vector<Task<Findings>> checks;
  bool idle = !has_drain_hooks(host.config.hooks_dir);
  bool ecs = false;
  for (const auto& workload : workloads) {
    const core::Traits traits = workload->traits();
    const core::YesNo present = co_await workload->present();
    if (present == core::YesNo::no) continue;
    idle &= traits.role == core::Role::traffic && host.config.load_balancer.target_groups.empty();
    ecs |= traits.name == "ecs";
    if (on_ec2 || traits.role != core::Role::traffic) checks.push_back(bounded(traits.name, workload->examine()));
  }
  if (on_ec2) checks.push_back(bounded("group", check_own_capacity(host, ecs, idle)));
  const std::vector<Findings> results = co_await io::gather(std::move(checks));
  std::ranges::for_each(results, add);
  if (const auto& refusal = host.api.refusal(); refusal && on_ec2) {
    *std::ranges::find(findings, "credentials", &Finding::id) = {
        "credentials", Grade::fail, fmt::format("AWS refuses them ({}), so no call works", refusal->message),
        "aws sts get-caller-identity   # and unset AWS_ACCESS_KEY_ID to use the instance's role"};
  }
  if (!on_ec2) add(skip_audit("this instance is unknown; to check a group from elsewhere, name it with --group", ""));

  // A workload can know of another handler that the look at processes missed.
  if (std::ranges::count(findings, "other-handler", &Finding::id) > 1) {
    std::erase_if(findings,
                  [](const Finding& finding) { return finding.id == "other-handler" && finding.grade == Grade::ok; });
  }
  co_return findings;
}

}  // namespace lastcall::doctor

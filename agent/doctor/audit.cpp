#include "lastcall/doctor/audit_checks.hpp"

namespace lastcall::doctor {
namespace {

constexpr std::array<std::pair<const char*, Finding (*)(const Capacity&, const core::Settings&)>, 8> group_checks{{
    {"capacity-rebalance", audit_rebalancing},
    {"allocation-strategy", audit_strategy},
    {"instance-diversity", audit_diversity},
    {"spot-max-price", audit_max_price},
    {"group-size", audit_size},
    {"termination-hook", audit_termination_hook},
    {"launch-hook", audit_launch_hook},
    {"maintenance-policy", audit_maintenance_policy},
}};

}  // namespace

Finding passed(std::string message) { return {"", Grade::ok, std::move(message)}; }

Finding warning(std::string message, std::string_view cli, std::string_view terraform) {
  return {"", Grade::warn, std::move(message), fmt::format("{}\n# Terraform\n{}", cli, workload::comment(terraform))};
}

Finding skipped(std::string_view what, const Failure& failure) {
  return {"", Grade::skip, fmt::format("{}: {}", what, failure.message), "", failure.cause == Cause::denied};
}

Finding not_spot(const Capacity& capacity) {
  if (capacity.market_unknown)
    return {"", Grade::skip, "its launch template decides whether it is Spot; run doctor on one of its instances"};
  return passed("there is no Spot capacity here");
}

workload::Findings audit(const Capacity& capacity, const core::Settings& settings) {
  workload::Findings findings;
  for (const auto& [id, check] : group_checks) findings.emplace_back(check(capacity, settings)).id = id;
  return findings;
}

workload::Findings skip_audit(const std::string& why, bool needs_policy) {
  workload::Findings findings;
  for (const auto& [id, check] : group_checks) findings.push_back({id, Grade::skip, why, "", needs_policy});
  return findings;
}

}  // namespace lastcall::doctor

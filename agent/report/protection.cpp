#include "lastcall/report/protection.hpp"

#include <algorithm>

namespace lastcall::report {
namespace {

using core::NoticeKind;

bool has_drain_scripts(const HostCheck& host) {
  return std::ranges::any_of(host.scripts, [](const auto& entry) {
    return entry.first != core::Stage::launch && entry.first != core::Stage::resume;
  });
}

void check_sources(const Sources& sources, Protection& protection) {
  std::vector<NoticeKind> unseen;
  std::string error;
  for (const auto& [kind, health] : sources) {
    if (!health.blind()) continue;
    unseen.push_back(kind);
    protection.notices.erase(kind);
    if (error.empty()) error = health.error;
  }
  if (unseen.empty()) return;
  protection.gaps.push_back({Gap::metadata, fmt::format("{} notices are not seen: {}", fmt::join(unseen, ", "),
                                                        error.empty() ? "no answer yet" : error)});
}

/// A scale-in waits only for a lifecycle hook.
void check_lifecycle(const core::View& view, Protection& protection) {
  const std::optional<core::GroupView>& group = view.lifecycle;
  if (group && group->wants_hooks) {
    if (group->refusal || !group->hooks) {
      protection.gaps.push_back(
          {Gap::lifecycle_api, "a scale-in may not wait for the drain: " +
                                   group->refusal.value_or("the lifecycle hooks have not been looked up yet")});
    } else if (group->aws_drains ||
               std::ranges::count(*group->hooks, core::Transition::terminating, &core::LifecycleHook::transition) > 0) {
      return;
    } else if (!view.observe_only) {
      protection.gaps.push_back(
          {Gap::no_lifecycle_hook,
           "a scale-in does not wait for the drain, as the group has no termination hook of ours. "
           "Add one, then run `lastcall reload`"});
    }
  }
  protection.notices.erase(NoticeKind::scale_in);
}

void check_host(const HostCheck& host, Protection& protection) {
  for (const WorkloadSummary& workload : host.workloads) {
    if (!workload.problem.empty())
      protection.gaps.push_back(
          {Gap::workload, fmt::format("{} would not be drained: {}", workload.name, workload.problem)});
  }
  for (const std::string& problem : host.script_problems) protection.gaps.push_back({Gap::hook_script, problem});
  if (host.workloads.empty() && !has_drain_scripts(host)) {
    protection.gaps.push_back(
        {Gap::nothing_to_drain,
         "a notice would drain nothing: there is no hook script, unit, target group, kubelet or "
         "ECS agent, and Docker and Nomad are not enabled. If applications take holds, say so by setting holds.allow"});
  }
  if (host.delays_shutdown != core::YesNo::yes) protection.notices.erase(NoticeKind::shutdown);
  if (host.delays_shutdown == core::YesNo::no) {
    protection.gaps.push_back(
        {Gap::shutdown, "a shutdown does not wait for hook scripts; run: systemctl start lastcall-shutdown"});
  }
}

}  // namespace

Protection protection_of(const Snapshot& snapshot) {
  if (snapshot.stopped) return {core::YesNo::no};
  Protection protection{.notices = snapshot.view.actions};
  if (snapshot.view.observe_only)
    protection.gaps.push_back(
        {Gap::observe_only, "agent.observe_only is on, so nothing is drained and no hook script runs"});
  check_sources(snapshot.sources, protection);
  if (!snapshot.config_errors.empty())
    protection.gaps.push_back({Gap::config_skipped, "part of the configuration was skipped; see `lastcall config`"});
  check_lifecycle(snapshot.view, protection);
  if (snapshot.host) check_host(*snapshot.host, protection);

  if (!protection.gaps.empty()) {
    protection.is_protected = core::YesNo::no;
  } else if (snapshot.host) {
    protection.is_protected = core::YesNo::yes;
  }
  return protection;
}

json::Value describe_protection(const Snapshot& snapshot) {
  const Protection protection = protection_of(snapshot);
  const HostCheck host = snapshot.host.value_or(HostCheck{});
  json::array gaps;
  for (const auto& [gap, message] : protection.gaps) gaps.push_back({{"reason", name(gap)}, {"message", message}});
  json::object notices;
  for (const auto& [kind, action] : protection.notices) notices[name(kind)] = action;
  json::object workloads;
  for (const WorkloadSummary& workload : host.workloads) {
    if (!workload.drains.empty()) workloads[workload.name] = workload.drains;
  }
  json::object scripts;
  for (const auto& [stage, count] : host.scripts) scripts[name(stage)] = count;

  json::Value lifecycle_hooks;
  if (const auto& group = snapshot.view.lifecycle; group && group->hooks) {
    json::array& list = lifecycle_hooks.emplace_array();
    for (const core::LifecycleHook& hook : *group->hooks) {
      list.push_back({{"name", hook.name},
                      {"transition", hook.transition == core::Transition::launching ? "launch" : "termination"}});
    }
  }
  const bool known = protection.is_protected != core::YesNo::unknown;
  return {{"protected", known ? json::Value(protection.is_protected == core::YesNo::yes) : nullptr},
          {"gaps", std::move(gaps)},
          {"notices", std::move(notices)},
          {"workloads", std::move(workloads)},
          {"hook_scripts", std::move(scripts)},
          {"lifecycle_hooks", std::move(lifecycle_hooks)}};
}

}  // namespace lastcall::report

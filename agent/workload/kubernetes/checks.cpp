#include "lastcall/workload/kubernetes/checks.hpp"

#include "lastcall/core/window.hpp"
#include "lastcall/io/pod.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/kubernetes/pod_tracker.hpp"

namespace lastcall::workload::kubernetes {
namespace {

constexpr std::size_t max_dry_runs = 16;

Task<Result<>> try_eviction(kube::Client& client, io::AsyncSemaphore& in_flight, kube::Pod pod) {
  const auto permit = co_await in_flight.acquire();
  const std::function grace = [own = pod.grace] { return own; };
  co_return co_await kube::remove_pod(client, pod, kube::Removal::dry_evict, grace);
}

/// A dry-run eviction uses up no disruption budget, but shows which one would refuse.
Task<Result<std::vector<core::Item>>> try_evictions(OwnNode& node, const Settings& settings,
                                                    std::vector<kube::Pod> pods) {
  PodTracker tracker{settings, ""};
  tracker.list(pods);
  io::AsyncSemaphore in_flight{node.loop(), max_dry_runs};
  std::vector<core::Item> items;
  std::vector<Task<Result<>>> tries;
  for (const kube::Pod& pod : pods) {
    if (!tracker.to_evict().contains(pod.uid)) continue;
    items.push_back(tracker.item(pod));
    tries.push_back(try_eviction(node.client(), in_flight, pod));
  }
  const std::vector<Result<>> answers = co_await io::gather(std::move(tries));
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (answers[i] || failed_as(answers[i], Cause::absent)) continue;
    if (!failed_as(answers[i], Cause::blocked)) co_return answers[i].error();
    items[i].blocker = answers[i].error().message;
  }
  co_return items;
}

/// What a drain needs besides the cordon and evictions. Only a refusal is a finding.
Task<> check_other_rights(OwnNode& own, const Settings& settings, kube::Node node, kube::PodList listed,
                          Findings& findings) {
  const auto watched = co_await kube::try_watch(own.client(), node.name(), listed.version);
  if (!watched) {
    findings.push_back({"kubernetes-watch", Grade::warn,
                        fmt::format("pods cannot be watched ({}), so a drain has to list them again and again",
                                    watched.error().message),
                        "# allow the verb watch on pods, and let any proxy pass streamed replies"});
  }
  if (settings.taint) {
    const kube::Call taint = node.dry_run_taint();
    if (const auto tainted = co_await kube::write(own.client(), taint); !tainted) {
      findings.push_back(
          {"kubernetes-taint", Grade::fail, "kubernetes.taint is on, but would be refused: " + tainted.error().message,
           "# a kubelet may not change taints. Turn kubernetes.taint off, or name a wider kubernetes.kubeconfig"});
    }
  }
  const auto pod = std::ranges::find_if(
      listed.pods, [](const kube::Pod& each) { return !each.mirror && !each.daemon && !each.self; });
  if (!settings.force || pod == listed.pods.end()) co_return;
  const std::function grace = [own_grace = pod->grace] { return own_grace; };
  const auto deleted = co_await kube::remove_pod(own.client(), *pod, kube::Removal::dry_remove, grace);
  if (failed_as(deleted, Cause::denied)) {
    findings.push_back(
        {"kubernetes-force", Grade::fail,
         "a pod that a budget blocks could not be deleted, and would die with no SIGTERM: " + deleted.error().message,
         "# allow the verb delete on this Node's pods, or turn kubernetes.force off"});
  }
}

void check_pods(const Settings& settings, Duration reserve, const std::vector<core::Item>& items, Findings& findings) {
  const Duration room = core::spot_cutoff(reserve);
  std::vector<std::string> slow;
  std::vector<std::string> blocked;
  for (const core::Item& item : items) {
    if (item.grace > room) slow.push_back(fmt::format("{} ({})", item.name, to_text(item.grace)));
    if (!item.blocker.empty()) blocked.push_back(fmt::format("{} ({})", item.name, item.blocker));
  }
  findings.push_back(
      slow.empty()
          ? Finding{"pod-grace", Grade::ok, "every pod's grace period fits a Spot notice"}
          : Finding{"pod-grace", Grade::warn,
                    fmt::format("a Spot notice leaves {}, which cuts short the grace of {}", to_text(room),
                                io::some_of(slow)),
                    fmt::format("# set terminationGracePeriodSeconds to {} or less, or run it on On-Demand nodes",
                                room / 1s)});
  findings.push_back(
      blocked.empty()
          ? Finding{"pod-budget", Grade::ok, "no disruption budget would block an eviction now"}
          : Finding{"pod-budget", Grade::warn,
                    fmt::format("these could not be evicted now, and would {}: {}",
                                settings.force ? "be deleted despite their disruption budgets" : "die with no SIGTERM",
                                io::some_of(blocked)),
                    "# add a replica, or allow maxUnavailable: 1. `kubectl get pdb -A` lists the budgets"});
}

void check_other_handlers(const std::vector<kube::Pod>& pods, Findings& findings) {
  for (const kube::Pod& pod : pods) {
    if (pod.finished || pod.self || !pod.daemon) continue;
    if (pod.runs_lastcall) {
      findings.push_back({"second-agent", Grade::warn,
                          fmt::format("{} runs lastcall on this Node too; of two agents with one state folder, only "
                                      "the first to start runs",
                                      pod_name(pod)),
                          "# keep one. To keep the chart off the nodes that have the package, set its nodeSelector"});
    } else if (pod.name.find("node-termination-handler") != std::string::npos) {
      findings.push_back(
          {"other-handler", Grade::warn,
           fmt::format("{} drains this Node too, and lastcall cannot change the grace period of a pod that it evicts "
                       "first",
                       pod_name(pod)),
           fmt::format("# once lastcall runs on every node: helm uninstall -n {} aws-node-termination-handler",
                       io::printable(pod.namespace_name))});
    }
  }
}

}  // namespace

Task<Result<core::Preview>> dry_run_evictions(OwnNode& node, const Settings& settings) {
  const auto found = co_await node.get();
  if (!found) co_return found.error();
  const auto listed = co_await kube::list_pods(node.client(), found->name(), kube::Freshness::cached);
  if (!listed) co_return listed.error();
  auto items = co_await try_evictions(node, settings, listed->pods);
  if (!items) co_return items.error();
  co_return core::Preview{fmt::format("cordon{} Node {}", settings.taint ? " and taint" : "", found->name()),
                          std::move(*items)};
}

Task<Findings> check_node(OwnNode& own, const Settings& settings, Duration reserve) {
  const auto broken = [](const Failure& failure) {
    const Grade grade = failure.cause == Cause::absent ? Grade::warn : Grade::fail;
    const char* fix = io::in_pod() ? "# check the chart's values rbac, serviceAccount and nodeIdentity"
                                   : "# check kubernetes.kubeconfig and kubernetes.node. The kubelet's own kubeconfig "
                                     "has all the rights needed";
    return Findings(1, {"kubernetes", grade, failure.message + "; no pod would be drained", fix});
  };
  const auto node = co_await own.get();
  if (!node) co_return broken(node.error());
  const kube::Call cordon = node->dry_run_cordon();
  if (const auto tried = co_await kube::write(own.client(), cordon); !tried) co_return broken(tried.error());
  const auto listed = co_await kube::list_pods(own.client(), node->name(), kube::Freshness::cached);
  if (!listed) co_return broken(listed.error());
  const auto items = co_await try_evictions(own, settings, listed->pods);
  if (!items) co_return broken(items.error());

  Findings findings{{"kubernetes", Grade::ok,
                     fmt::format("Node {} can be cordoned, and {} pods evicted", node->name(), items->size())}};
  co_await check_other_rights(own, settings, *node, *listed, findings);
  check_pods(settings, reserve, *items, findings);
  check_other_handlers(listed->pods, findings);
  co_return findings;
}

}  // namespace lastcall::workload::kubernetes

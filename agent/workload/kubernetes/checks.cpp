#include "lastcall/workload/kubernetes/checks.hpp"

#include "lastcall/io/text.hpp"
#include "lastcall/workload/kubernetes/pod_tracker.hpp"

namespace lastcall::workload::kubernetes {
namespace {

constexpr Duration spot_warning = 2min;
constexpr std::size_t max_dry_runs = 16;

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t shown = 5;
  if (names.size() <= shown) return io::join(names, ", ");
  return fmt::format("{} and {} more", io::join({names.begin(), names.begin() + shown}, ", "), names.size() - shown);
}

Task<Result<>> try_eviction(kube::Client& client, io::AsyncSemaphore& in_flight, kube::Pod pod) {
  const auto permit = co_await in_flight.acquire();
  const std::function grace = [own = pod.grace] { return own; };
  co_return co_await kube::remove_pod(client, pod, kube::Removal::dry_run, grace);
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

void check_pods(const Settings& settings, Duration reserve, const std::vector<core::Item>& items, Findings& findings) {
  const Duration room = spot_warning - std::min(reserve, spot_warning / 4);
  std::vector<std::string> slow;
  std::vector<std::string> blocked;
  for (const core::Item& item : items) {
    if (item.grace > room) slow.push_back(fmt::format("{} ({})", item.name, to_text(item.grace)));
    if (!item.blocker.empty()) blocked.push_back(fmt::format("{} ({})", item.name, item.blocker));
  }
  findings.push_back(
      slow.empty()
          ? Finding{"pod-grace", Grade::ok, "every pod's grace period fits a Spot notice"}
          : Finding{
                "pod-grace", Grade::warn,
                fmt::format("a Spot notice leaves {}, which cuts short the grace of {}", to_text(room), some_of(slow)),
                fmt::format("terminationGracePeriodSeconds: {}   # or run it on On-Demand nodes", room / 1s)});
  findings.push_back(
      blocked.empty()
          ? Finding{"pod-budget", Grade::ok, "no disruption budget would block an eviction now"}
          : Finding{"pod-budget", Grade::warn,
                    fmt::format("these could not be evicted now, and would {}: {}",
                                settings.force ? "be deleted despite their disruption budgets" : "die with no SIGTERM",
                                some_of(blocked)),
                    "kubectl get pdb -A   # add a replica, or allow maxUnavailable: 1"});
}

}  // namespace

Task<Result<std::vector<core::Item>>> dry_run_evictions(OwnNode& node, const Settings& settings) {
  const auto found = co_await node.get();
  if (!found) co_return found.error();
  const auto listed = co_await kube::list_pods(node.client(), found->name(), kube::Freshness::cached);
  if (!listed) co_return listed.error();
  co_return co_await try_evictions(node, settings, listed->pods);
}

Task<Findings> check_node(OwnNode& own, const Settings& settings, Duration reserve) {
  const auto broken = [](const Failure& failure) {
    const Grade grade = failure.cause == Cause::absent ? Grade::warn : Grade::fail;
    return Findings(1,
                    {"kubernetes", grade, failure.message + "; no pod would be drained",
                     "lastcall config | grep kubernetes   # the kubelet's own kubeconfig has all the rights needed"});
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
  check_pods(settings, reserve, *items, findings);
  for (const kube::Pod& pod : listed->pods) {
    if (pod.finished || pod.name.find("node-termination-handler") == std::string::npos || !pod.daemon) continue;
    findings.push_back({"other-handler", Grade::warn,
                        fmt::format("pod {}/{} drains this Node too, and lastcall cannot change the grace period of a "
                                    "pod that it evicts first",
                                    pod.space, pod.name),
                        fmt::format("helm uninstall -n {} aws-node-termination-handler", pod.space)});
  }
  co_return findings;
}

}  // namespace lastcall::workload::kubernetes

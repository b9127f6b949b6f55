#include "lastcall/workload/kubernetes_checks.hpp"

#include "lastcall/io/text.hpp"
#include "lastcall/workload/pod_roster.hpp"

namespace lastcall::workload {
namespace {

constexpr Duration spot_warning = 2min;
constexpr std::size_t most_dry_runs = 16;

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t shown = 5;
  if (names.size() <= shown) return io::join(names, ", ");
  return fmt::format("{} and {} more", io::join({names.begin(), names.begin() + shown}, ", "), names.size() - shown);
}

Task<Result<>> try_eviction(kube::Client& client, io::Turnstile& in_flight, kube::Pod pod) {
  const auto pass = co_await in_flight.enter();
  const std::function grace = [own = pod.grace] { return own; };
  co_return co_await kube::remove_pod(client, pod, kube::Removal::dry_run, grace);
}

/// A dry run spends no budget, yet shows which one would refuse.
Task<Result<std::vector<core::Item>>> try_evictions(Host& host, OwnNode& node, std::vector<kube::Pod> pods) {
  PodRoster roster{host.config.kubernetes, ""};
  roster.list(pods);
  io::Turnstile in_flight{host.loop, most_dry_runs};
  std::vector<core::Item> items;
  std::vector<Task<Result<>>> tries;
  for (const kube::Pod& pod : pods) {
    if (!roster.moving().contains(pod.uid)) continue;
    items.push_back(roster.item(pod));
    tries.push_back(try_eviction(node.client(), in_flight, pod));
  }
  const std::vector<Result<>> answers = co_await io::gather(std::move(tries));
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (failed_as(answers[i], Cause::denied)) co_return answers[i].error();
    if (!failed_as(answers[i], Cause::absent)) items[i].blocker = answers[i].error().message;
  }
  co_return items;
}

void judge_pods(const config::Config& config, const std::vector<core::Item>& items, Findings& findings) {
  const Duration room = spot_warning - std::min(config.core.reserve, spot_warning / 4);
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
                                config.kubernetes.force ? "be deleted past their budgets" : "die with no SIGTERM",
                                some_of(blocked)),
                    "kubectl get pdb -A   # add a replica, or allow maxUnavailable: 1"});
}

}  // namespace

Task<Result<std::vector<core::Item>>> survey_pods(Host& host, OwnNode& node) {
  const auto found = co_await node.get();
  if (!found) co_return found.error();
  const auto listed = co_await kube::list_pods(node.client(), found->name(), kube::Freshness::cached);
  if (!listed) co_return listed.error();
  co_return co_await try_evictions(host, node, listed->pods);
}

Task<Findings> examine_kubernetes(Host& host, OwnNode& own) {
  const auto broken = [](const Failure& failure) {
    const Grade grade = failure.cause == Cause::absent ? Grade::warn : Grade::fail;
    return Findings(1,
                    {"kubernetes", grade, failure.message + "; no pod would be drained",
                     "lastcall config | grep kubernetes   # the kubelet's own kubeconfig has all the rights needed"});
  };
  const auto node = co_await own.get();
  if (!node) co_return broken(node.error());
  kube::Call cordon = node->cordon("doctor", true);
  cordon.path += "&dryRun=All";
  if (const auto tried = co_await kube::write(own.client(), cordon); !tried) co_return broken(tried.error());
  const auto listed = co_await kube::list_pods(own.client(), node->name(), kube::Freshness::cached);
  if (!listed) co_return broken(listed.error());
  const auto items = co_await try_evictions(host, own, listed->pods);
  if (!items) co_return broken(items.error());

  Findings findings{{"kubernetes", Grade::ok,
                     fmt::format("Node {} can be cordoned, and {} pods evicted", node->name(), items->size())}};
  judge_pods(host.config, *items, findings);
  for (const kube::Pod& pod : listed->pods) {
    if (pod.finished || pod.name.find("node-termination-handler") == std::string::npos || !pod.daemon) continue;
    findings.push_back({"other-handler", Grade::warn,
                        fmt::format("pod {}/{} drains this Node too, and its evictions fix each pod's grace first",
                                    pod.space, pod.name),
                        fmt::format("helm uninstall -n {} aws-node-termination-handler", pod.space)});
  }
  co_return findings;
}

}  // namespace lastcall::workload

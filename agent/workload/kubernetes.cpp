#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/own_node.hpp"
#include "lastcall/workload/pod_roster.hpp"

namespace lastcall::workload {
namespace {

constexpr Duration volume_poll_interval = 1s;
constexpr Duration spot_warning = 2min;

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t shown = 5;
  if (names.size() <= shown) return io::join(names, ", ");
  return fmt::format("{} and {} more", io::join({names.begin(), names.begin() + shown}, ", "), names.size() - shown);
}

class Kubernetes final : public Workload {
 public:
  explicit Kubernetes(Host& host) : config_(host.config.kubernetes), reserve_(host.config.core.reserve), node_(host) {}

  [[nodiscard]] core::Traits traits() const override {
    return {
        .name = "kubernetes", .role = core::Role::scheduler, .ask_delay = config_.eviction_delay, .signed_marks = true};
  }

  [[nodiscard]] bool present() const override {
    if (config_.enabled != config::Enabled::automatic) return config_.enabled == config::Enabled::yes;
    static constexpr std::array units{"kubelet.service", "k3s.service", "k3s-agent.service", "rke2-server.service",
                                      "rke2-agent.service"};
    return !config_.kubeconfig.empty() || std::ranges::any_of(units, io::systemd::unit_installed) ||
           kube::find_kubelet_kubeconfig();
  }

  Task<Result<>> prepare(Link& link, core::Brief brief) override {
    const auto node = co_await node_.get();
    if (!node) co_return node.error();
    link.remember(PodRoster{config_, link.record()}.record());
    just_seen_ = *node;
    co_return co_await node_.mark(*node, brief);
  }

  Task<Result<>> watch(Link& link) override {
    Result<kube::Node> node;
    if (just_seen_) {
      node = *std::exchange(just_seen_, std::nullopt);
    } else {
      node = co_await node_.get();
    }
    if (!node) co_return node.error();
    const auto listed = co_await kube::list_pods(node_.client(), node->name());
    if (!listed) co_return listed.error();

    PodRoster roster{config_, link.record()};
    std::vector<core::Item> items = roster.admit(listed->pods);
    link.remember(roster.record());
    pods_.clear();
    for (const kube::Pod& pod : listed->pods) pods_[pod.uid] = pod;
    // All are listed at first, so that the drain cannot end before it is known which of them stay.
    const std::set<std::string> volumes = node->volumes();
    std::ranges::transform(volumes, std::back_inserter(items), volume_item);
    link.list(std::move(items));

    const std::function<void(const kube::Pod&, bool)> on_change = [&](const kube::Pod& pod, bool deleted) {
      std::vector<core::Item> item = deleted ? std::vector<core::Item>{} : roster.admit({pod});
      if (item.empty()) {
        pods_.erase(pod.uid);
        return link.gone(pod.uid, std::nullopt);
      }
      if (pods_.insert_or_assign(pod.uid, pod).second) link.remember(roster.record());
      link.changed(std::move(item.front()));
    };
    Result<> ended;
    co_await io::race(io::store(kube::watch_pods(node_.client(), node->name(), listed->version, on_change), ended),
                      follow_volumes(link, volumes, listed->pods));
    co_return ended;
  }

  Task<Result<>> remove(Link& /*link*/, std::string id, core::Manner manner, Duration grace) override {
    const auto pod = pods_.find(id);
    if (pod == pods_.end()) co_return fail(Cause::absent, "already gone");
    const auto how = manner == core::Manner::ask ? kube::Removal::evict : kube::Removal::remove;
    co_return co_await kube::remove_pod(node_.client(), pod->second, how, grace);
  }

  Task<Result<>> undo(Link& link) override {
    just_seen_.reset();
    pods_.clear();
    const bool marked = !link.record().empty();
    if (!marked && !present()) co_return success;
    const auto node = co_await node_.get();
    if (node) co_return co_await node_.unmark(*node);
    const Failure failure = node.error();
    if (failure.code == "404" || failure.code == "foreign" || (!marked && failure.cause == Cause::denied))
      co_return success;
    // After a reboot the kubeconfig can be a while coming, and the marks are still there.
    co_return marked&& failure.cause == Cause::absent ? failure.as(Cause::transient) : failure;
  }

  Task<Readiness> ready(bool look_for_work) override {
    Readiness readiness;
    const auto node = co_await node_.get();
    if (!node) readiness.awaited = {"kubernetes", node.error().message};
    if (node && !node->ready()) readiness.awaited = {"kubernetes", fmt::format("Node {} is not Ready", node->name())};
    if (node && look_for_work) {
      const auto listed = co_await kube::list_pods(node_.client(), node->name());
      const auto is_work = [](const kube::Pod& pod) { return !pod.daemon && !pod.mirror && !pod.finished; };
      readiness.has_work = !listed || std::ranges::any_of(listed->pods, is_work);  // a host is not ended on a guess
    }
    co_return readiness;
  }

  Task<Result<std::vector<core::Item>>> survey() override {
    const auto node = co_await node_.get();
    if (!node) co_return node.error();
    const auto listed = co_await kube::list_pods(node_.client(), node->name());
    if (!listed) co_return listed.error();
    co_return co_await try_evictions(listed->pods);
  }

  Task<Findings> examine() override {
    const auto broken = [](const Failure& failure) {
      const Grade grade = failure.cause == Cause::absent ? Grade::warn : Grade::fail;
      return Findings(1,
                      {"kubernetes", grade, failure.message + "; no pod would be drained",
                       "lastcall config | grep kubernetes   # the kubelet's own kubeconfig has all the rights needed"});
    };
    const auto node = co_await node_.get();
    if (!node) co_return broken(node.error());
    kube::Call cordon = node->cordon("doctor", true);
    cordon.path += "&dryRun=All";
    if (const auto tried = co_await kube::write(node_.client(), cordon); !tried) co_return broken(tried.error());
    const auto listed = co_await kube::list_pods(node_.client(), node->name());
    if (!listed) co_return broken(listed.error());
    const auto items = co_await try_evictions(listed->pods);
    if (!items) co_return broken(items.error());

    Findings findings{{"kubernetes", Grade::ok,
                       fmt::format("Node {} can be cordoned, and {} pods evicted", node->name(), items->size())}};
    judge_pods(*items, findings);
    for (const kube::Pod& pod : listed->pods) {
      if (pod.finished || pod.name.find("node-termination-handler") == std::string::npos || !pod.daemon) continue;
      findings.push_back({"other-handler", Grade::warn,
                          fmt::format("pod {}/{} drains this Node too, and its evictions fix each pod's grace first",
                                      pod.space, pod.name),
                          fmt::format("helm uninstall -n {} aws-node-termination-handler", pod.space)});
    }
    co_return findings;
  }

 private:
  /// Reports each volume gone as it detaches, or at once where it belongs to a pod that stays. It never ends.
  Task<> follow_volumes(Link& link, std::set<std::string> volumes, std::vector<kube::Pod> pods) {
    const auto drop = [&](const auto& which) {
      std::erase_if(
          volumes, [&](const std::string& volume) { return which(volume) && (link.gone(volume, std::nullopt), true); });
    };
    std::erase_if(pods, [&](const kube::Pod& pod) { return volumes.empty() || !(pod.daemon || pod.mirror); });
    for (const kube::Pod& pod : pods) {
      for (const std::string& claim : pod.claims) {
        const auto handle = co_await kube::volume_handle(node_.client(), pod.space, claim);
        if (handle && !handle->empty()) drop([&](const std::string& volume) { return volume.ends_with(*handle); });
      }
    }
    for (;;) {
      co_await io::sleep(volumes.empty() ? 24h : volume_poll_interval);
      const auto node = co_await node_.get();
      if (node) drop([attached = node->volumes()](const std::string& volume) { return !attached.contains(volume); });
    }
  }

  /// A dry run spends no budget, yet shows which one would refuse.
  Task<Result<std::vector<core::Item>>> try_evictions(std::vector<kube::Pod> pods) {
    std::vector<core::Item> items = PodRoster{config_, ""}.admit(pods);
    std::vector<Task<Result<>>> tries;
    tries.reserve(items.size());
    for (const core::Item& item : items) {
      tries.push_back(kube::remove_pod(node_.client(), *std::ranges::find(pods, item.id, &kube::Pod::uid),
                                       kube::Removal::dry_run, item.grace));
    }
    const std::vector<Result<>> answers = co_await io::gather(std::move(tries));
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (failed_as(answers[i], Cause::denied)) co_return answers[i].error();
      if (!failed_as(answers[i], Cause::absent)) items[i].blocker = answers[i].error().message;
    }
    co_return items;
  }

  void judge_pods(const std::vector<core::Item>& items, Findings& findings) const {
    const Duration room = spot_warning - std::min(reserve_, spot_warning / 4);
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
                                  some_of(slow)),
                      fmt::format("terminationGracePeriodSeconds: {}   # or run it on On-Demand nodes", room / 1s)});
    findings.push_back(
        blocked.empty() ? Finding{"pod-budget", Grade::ok, "no disruption budget would block an eviction now"}
                        : Finding{"pod-budget", Grade::warn,
                                  fmt::format("these could not be evicted now, and would {}: {}",
                                              config_.force ? "be deleted past their budgets" : "die with no SIGTERM",
                                              some_of(blocked)),
                                  "kubectl get pdb -A   # add a replica, or allow maxUnavailable: 1"});
  }

  const config::Kubernetes& config_;
  Duration reserve_;
  OwnNode node_;
  std::optional<kube::Node> just_seen_;  ///< by `prepare`, which saves the watch a call
  std::map<std::string, kube::Pod> pods_;
};

}  // namespace

std::unique_ptr<Workload> make_kubernetes(Host& host) { return std::make_unique<Kubernetes>(host); }

}  // namespace lastcall::workload

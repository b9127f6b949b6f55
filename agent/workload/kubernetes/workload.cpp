#include "lastcall/io/log.hpp"
#include "lastcall/io/pod.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/workload/kubernetes/checks.hpp"
#include "lastcall/workload/kubernetes/node_items.hpp"
#include "lastcall/workload/presence.hpp"

namespace lastcall::workload::kubernetes {
namespace {

/// Each recheck reads the Node. A new pod triggers one sooner.
constexpr Duration cordon_recheck_interval = 3s;

/// Once the Node is known to be ours, it is read only for its volumes. The list of pods waits only this long for it.
constexpr Duration known_node_timeout = 1s;
/// How long a deletion waits for the pod's DisruptionTarget condition. The wait comes out of the pod's grace. On a
/// slower server the condition still arrives first, as it was sent first.
constexpr Duration disruption_head_start = 250ms;
/// Conditions in flight. It keeps descriptors free for the deletions.
constexpr std::size_t max_marking = 128;

bool kubelet_installed() {
  static constexpr std::array units{"kubelet.service",     "snap.kubelet-eks.daemon.service",
                                    "k3s.service",         "k3s-agent.service",
                                    "rke2-server.service", "rke2-agent.service"};
  return io::in_pod() || std::ranges::any_of(units, io::systemd::unit_installed) || kube::find_kubelet_kubeconfig();
}

bool is_work(const kube::Pod& pod) { return !pod.daemon && !pod.mirror && !pod.self && !pod.finished; }

bool not_joined(const Failure& failure) { return failure.code == kube::no_kubeconfig || failure.code == kube::no_node; }

class Kubernetes final : public Workload {
 public:
  Kubernetes(io::HttpClient& http, aws::Instance& instance, Settings settings)
      : settings_(std::move(settings)),
        presence_(http.loop(), settings_.enabled, !settings_.kubeconfig.empty(), kubelet_installed),
        node_(http, instance, settings_),
        marking_(http.loop(), max_marking) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = workload_name,
            .role = core::Role::scheduler,
            .ask_delay = settings_.eviction_delay,
            .undoes_without_record = true,
            .recheck_interval = cordon_recheck_interval};
  }

  Task<YesNo> present() override { return presence_.check(); }

  Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool recheck) override {
    const auto node = co_await node_.get();
    const std::shared_ptr<NodeItems> items = node_items(events);
    if (node ? !node->unschedulable() : !recheck) items->pods.cordon_missing(request.enforce);
    if (!node) co_return answer_without_node(events, node.error());
    if (events.undo_record().empty()) events.set_undo_record(items->pods.record());
    const Answer answer = co_await node_.mark(events, *node, request, recheck);
    if (node->unschedulable() || answer.is(core::Status::done)) items->report_cordoned(events);
    co_return answer;
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    const auto name = co_await node_.name();
    if (!name) co_return answer_without_node(events, name.error());
    Result<kube::Node> node = fail(Cause::transient, "the Node could not be read");
    Result<kube::PodList> listed = io::no_answer();
    io::AsyncEvent has_list{node_.loop()};
    co_await io::all(list_pods(*name, listed, has_list),
                     io::first_of(io::store(node_.get(), node), give_up_on_node(*name, has_list)));

    // Pods keep running after their Node is deleted, and can be evicted while it cannot be read.
    const bool deleted = failed_with(node, kube::no_node) && (node_.verified(*name) || !events.undo_record().empty());
    if (!node && !deleted && !node_.verified(*name)) co_return answer_without_node(events, node.error());
    if (!listed) co_return listed.error();

    const std::shared_ptr<NodeItems> items = node_items(events);
    watched_items_ = items;
    std::optional<std::set<std::string>> attached;  // none if the Node could not be read
    if (node) attached = node->volumes();
    if (deleted) attached.emplace();  // a deleted Node has no volumes
    items->volumes.set_attached(attached);
    items->report_list(events, listed->pods);

    const std::function<void(const kube::Pod&, bool)> on_change = [&](const kube::Pod& pod, bool gone) {
      items->report_change(events, pod, gone);
    };
    Result<> ended = success;
    co_await io::all(items->volumes.drop_staying(events),
                     io::first_of(io::store(kube::watch_pods(node_.client(), *name, listed->version, on_change), ended),
                                  items->volumes.follow(events, items->pods)));
    co_return ended;
  }

  Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) override {
    const std::shared_ptr<NodeItems> items = watched_items_ ? watched_items_ : node_items(events);
    const auto pod = items->pods.to_evict().find(request.id);
    if (pod == items->pods.to_evict().end()) co_return Answer::nothing_to_do("already gone");
    const auto how = request.mode == core::RemovalMode::ask ? kube::Removal::evict : kube::Removal::remove;
    const std::function grace = [&request] { return request.grace_at(io::now().mono); };
    const kube::Pod target = pod->second;  // the tracker can drop it at any wait
    if (how == kube::Removal::remove) {
      const auto marked = std::make_shared<io::AsyncEvent>(node_.loop());
      events.spawn(mark_disrupted(target, marked));
      co_await marked->wait_for(disruption_head_start);
    }
    const auto removed = co_await kube::remove_pod(node_.client(), target, how, grace);
    co_return failed_as(removed, Cause::absent) ? Answer::nothing_to_do(removed.error().message) : Answer{removed};
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    items_.reset();
    const bool has_record = !events.undo_record().empty();
    if (!has_record) {
      const YesNo installed = co_await present();
      if (installed == YesNo::no) co_return Answer::nothing_to_do();
    }
    co_await node_.until_writes_finish();
    const auto node = co_await node_.get();
    if (node) co_return co_await node_.unmark(events, *node);
    // With a record, a missing kubeconfig is waited for, because after a reboot it can take a while to appear.
    const Failure& failure = node.error();
    const bool never_joined = !has_record && failure.code == kube::no_kubeconfig;
    if (failure.code == kube::no_node || failure.code == foreign_node || never_joined)
      co_return Answer::nothing_to_do();
    co_return failure;
  }

  Task<> until_writes_finish() override { return node_.until_writes_finish(); }

  Task<core::Readiness> ready(bool look_for_work) override {
    core::Readiness readiness;
    const auto node = co_await node_.get();
    if (!node) readiness.awaited = {workload_name, node.error().message};
    if (node && !node->ready()) readiness.awaited = {workload_name, fmt::format("Node {} is not Ready", node->name())};
    readiness.registered = node_.ever_seen();
    if (!look_for_work) co_return readiness;

    readiness.has_work = YesNo::unknown;
    const auto name = co_await node_.name();
    if (!name || !node_.verified(*name)) co_return readiness;
    const auto listed = co_await kube::list_pods(node_.client(), *name, kube::Freshness::latest);
    if (listed) readiness.has_work = std::ranges::any_of(listed->pods, is_work) ? YesNo::yes : YesNo::no;
    co_return readiness;
  }

  Task<Result<core::Preview>> dry_run(WorkloadEvents& /*events*/) override {
    auto preview = co_await dry_run_evictions(node_, settings_);
    if (!preview && not_joined(preview.error()) && settings_.enabled != config::Enabled::yes) co_return core::Preview{};
    co_return preview;
  }

  Task<Summary> summarise(WorkloadEvents& /*events*/) override {
    const auto loaded = co_await node_.client().reload();
    co_return loaded ? Summary{"the pods of this Node"} : Summary{.problem = loaded.error().message};
  }

  Task<core::ClusterNames> cluster_names() override {
    const auto name = co_await node_.name();
    co_return core::ClusterNames{name ? *name : "", node_.eks_cluster()};
  }

  Task<> announce(core::Outcome outcome, std::string summary) override {
    return node_.announce_outcome(outcome, std::move(summary));
  }

 private:
  Task<> mark_disrupted(kube::Pod pod, std::shared_ptr<io::AsyncEvent> ended) {
    const auto permit = co_await marking_.acquire();
    const auto marked = co_await kube::mark_disrupted(node_.client(), pod, node_.now());
    if (!marked && !failed_as(marked, Cause::absent))
      log::write(log::Level::warn, "continuing without the condition DisruptionTarget: " + marked.error().message,
                 pod_name(pod));
    ended->set();
  }

  std::shared_ptr<NodeItems> node_items(const WorkloadEvents& events) {
    if (!items_) items_ = std::make_shared<NodeItems>(node_, settings_, events.undo_record());
    return items_;
  }

  /// A host that has not joined a cluster has no pods. That is a failure only with `kubernetes.enabled = true`.
  [[nodiscard]] Answer answer_without_node(const WorkloadEvents& events, const Failure& failure) const {
    if (!not_joined(failure)) return failure;
    const bool joined = node_.ever_seen() || !events.undo_record().empty();
    if (joined && failure.code == kube::no_node) return Answer::nothing_to_do(failure.message);  // nothing to cordon
    if (joined) return failure;
    return settings_.enabled == config::Enabled::yes ? Answer::failed(failure.message)
                                                     : Answer::nothing_to_do(failure.message);
  }

  Task<> list_pods(std::string node, Result<kube::PodList>& listed, io::AsyncEvent& done) {
    listed = co_await kube::list_pods(node_.client(), node, kube::Freshness::cached);
    // An empty list ends the drain before a watch could correct it, so confirm it with a consistent read.
    if (listed && std::ranges::none_of(listed->pods, is_work))
      listed = co_await kube::list_pods(node_.client(), node, kube::Freshness::latest);
    done.set();
  }

  Task<> give_up_on_node(std::string name, io::AsyncEvent& has_list) {
    co_await has_list.wait();
    co_await io::sleep(node_.verified(name) ? known_node_timeout : Duration::max());
  }

  Settings settings_;
  Presence presence_;
  OwnNode node_;
  io::AsyncSemaphore marking_;
  std::shared_ptr<NodeItems> items_;
  std::shared_ptr<NodeItems>
      watched_items_;  ///< the source of the core's current items. It is kept, so that a late undo cannot lose them
};

}  // namespace

std::unique_ptr<Workload> make_workload(io::HttpClient& http, aws::Instance& instance, Settings settings) {
  return std::make_unique<Kubernetes>(http, instance, std::move(settings));
}

}  // namespace lastcall::workload::kubernetes

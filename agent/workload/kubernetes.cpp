#include "lastcall/io/systemd.hpp"
#include "lastcall/workload/kubernetes_checks.hpp"
#include "lastcall/workload/presence.hpp"
#include "lastcall/workload/volumes.hpp"

namespace lastcall::workload {
namespace {

using Fate = PodRoster::Fate;

/// Each recheck reads the Node. A pod that lands brings one sooner.
constexpr Duration cordon_recheck_interval = 3s;

/// How long a list of pods waits for a Node that is already known to be ours, and is wanted only for its volumes.
constexpr Duration known_node_timeout = 1s;

bool kubelet_installed() {
  static constexpr std::array units{"kubelet.service", "k3s.service", "k3s-agent.service", "rke2-server.service",
                                    "rke2-agent.service"};
  return std::ranges::any_of(units, io::systemd::unit_installed) || kube::find_kubelet_kubeconfig();
}

bool is_work(const kube::Pod& pod) { return !pod.daemon && !pod.mirror && !pod.finished; }

bool not_joined(const Failure& failure) { return failure.code == kube::no_kubeconfig || failure.code == kube::no_node; }

class Kubernetes final : public Workload {
 public:
  explicit Kubernetes(Host& host)
      : host_(host),
        config_(host.config.kubernetes),
        presence_(host.loop, config_.enabled, !config_.kubeconfig.empty(), kubelet_installed),
        node_(host) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = "kubernetes",
            .role = core::Role::scheduler,
            .ask_delay = config_.eviction_delay,
            .signed_marks = true,
            .recheck_interval = cordon_recheck_interval};
  }

  Task<YesNo> present() override { return presence_.check(); }

  Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool recheck) override {
    const auto node = co_await node_.get();
    const std::shared_ptr<Drain> state = drain(events);
    if (node ? !node->unschedulable() : !recheck) state->roster.cordon_missing(request.enforce);
    if (!node) co_return without_node(events, node.error());
    if (events.record().empty()) events.set_record(state->roster.record());
    const Answer answer = co_await node_.mark(events, *node, request, recheck);
    if (node->unschedulable() || answer.is(core::Status::done)) {
      for (const kube::Pod& pod : state->roster.cordon_in_place()) {
        state->volumes.remove_staying(pod);
        events.changed(state->roster.item(pod));
      }
    }
    co_return answer;
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    const auto name = co_await node_.name();
    if (!name) co_return without_node(events, name.error());
    Result<kube::Node> node = fail(Cause::transient, "the Node could not be read");
    Result<kube::PodList> listed;
    io::Flag has_list{host_.loop};
    co_await io::all(list_pods(*name, listed, has_list),
                     io::first_of(io::store(node_.get(), node), until_node_is_needless(*name, has_list)));

    // Pods run on after their Node is deleted, and can be moved while it cannot be read.
    const bool deleted = node.error().code == kube::no_node && (node_.verified(*name) || !events.record().empty());
    if (!node && !deleted && !node_.verified(*name)) co_return without_node(events, node.error());
    if (!listed) co_return listed.error();

    const std::shared_ptr<Drain> state = drain(events);
    watched_ = state;
    state->volumes.set_attached(node      ? node->volumes()
                                : deleted ? std::optional<std::set<std::string>>{std::in_place}
                                          : std::nullopt);
    report_list(events, *state, listed->pods);

    const std::function<void(const kube::Pod&, bool)> on_change = [&](const kube::Pod& pod, bool gone) {
      report_change(events, *state, pod, gone);
    };
    Result<> ended;
    co_await io::all(state->volumes.drop_staying(events),
                     io::first_of(io::store(kube::watch_pods(node_.client(), *name, listed->version, on_change), ended),
                                  state->volumes.follow(events, state->roster)));
    co_return ended;
  }

  Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) override {
    const std::shared_ptr<Drain> state = watched_ ? watched_ : drain(events);
    const auto pod = state->roster.moving().find(request.id);
    if (pod == state->roster.moving().end()) co_return Answer::nothing_to_do("already gone");
    const auto how = request.mode == core::RemovalMode::ask ? kube::Removal::evict : kube::Removal::remove;
    const std::function grace = [&request] { return request.grace_at(io::now().mono); };
    const auto removed = co_await kube::remove_pod(node_.client(), pod->second, how, grace);
    co_return failed_as(removed, Cause::absent) ? Answer::nothing_to_do(removed.error().message) : Answer{removed};
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    drain_.reset();
    const bool marked = !events.record().empty();
    if (!marked) {
      const YesNo installed = co_await present();
      if (installed == YesNo::no) co_return Answer::nothing_to_do();
    }
    co_await node_.until_quiet();
    const auto node = co_await node_.get();
    if (node) co_return co_await node_.unmark(events, *node);
    // With a record, a missing kubeconfig is waited for: after a reboot it can be a while coming.
    const Failure failure = node.error();
    const bool no_access = failure.code == kube::no_kubeconfig || failure.cause == Cause::denied;
    if (failure.code == kube::no_node || failure.code == foreign_node || (!marked && no_access))
      co_return Answer::nothing_to_do();
    co_return failure;
  }

  Task<core::Readiness> ready(bool look_for_work) override {
    core::Readiness readiness;
    const auto node = co_await node_.get();
    if (!node) readiness.awaited = {"kubernetes", node.error().message};
    if (node && !node->ready()) readiness.awaited = {"kubernetes", fmt::format("Node {} is not Ready", node->name())};
    readiness.registered = node_.ever_seen();
    if (!look_for_work) co_return readiness;

    readiness.has_work = YesNo::unknown;
    const auto name = co_await node_.name();
    if (!name || !node_.verified(*name)) co_return readiness;
    const auto listed = co_await kube::list_pods(node_.client(), *name, kube::Freshness::latest);
    if (listed) readiness.has_work = std::ranges::any_of(listed->pods, is_work) ? YesNo::yes : YesNo::no;
    co_return readiness;
  }

  Task<Result<std::vector<core::Item>>> survey() override {
    auto items = co_await survey_pods(host_, node_);
    if (!items && not_joined(items.error()) && config_.enabled != config::Enabled::yes) co_return success;
    co_return items;
  }

  Task<Findings> examine() override { return examine_kubernetes(host_, node_); }

 private:
  /// What is known in one drain. A watch that is being cancelled may still hold it.
  struct Drain {
    PodRoster roster;
    Volumes volumes;
  };

  std::shared_ptr<Drain> drain(const WorkloadEvents& events) {
    if (!drain_) drain_ = std::make_shared<Drain>(Drain{PodRoster{config_, events.record()}, Volumes{node_}});
    return drain_;
  }

  /// A host that has not joined a cluster has no pod, unless the user has said that it is a node.
  [[nodiscard]] Answer without_node(const WorkloadEvents& events, const Failure& failure) const {
    if (!not_joined(failure)) return failure;
    const bool joined = node_.ever_seen() || !events.record().empty();
    if (joined && failure.code == kube::no_node) return Answer::nothing_to_do(failure.message);  // nothing to cordon
    if (joined) return failure;
    return config_.enabled == config::Enabled::yes ? Answer::failed(failure.message)
                                                   : Answer::nothing_to_do(failure.message);
  }

  Task<> list_pods(std::string node, Result<kube::PodList>& listed, io::Flag& done) {
    listed = co_await kube::list_pods(node_.client(), node, kube::Freshness::cached);
    // An empty list ends the drain before a watch could correct it, so it must not come from a cache that is behind.
    if (listed && std::ranges::none_of(listed->pods, is_work))
      listed = co_await kube::list_pods(node_.client(), node, kube::Freshness::latest);
    done.set();
  }

  Task<> until_node_is_needless(std::string name, io::Flag& has_list) {
    co_await has_list.wait();
    co_await io::sleep(node_.verified(name) ? known_node_timeout : Duration::max());
  }

  static void report_left_alone(WorkloadEvents& events, Drain& state, const kube::Pod& pod, Fate fate) {
    if (fate == Fate::stays || fate == Fate::replacement) state.volumes.add_staying(pod);
    if (fate != Fate::replacement) return;
    events.note({pod_name(pod), "left alone: it replaces an evicted pod, and the cordon did not keep it out",
                 core::Effect::noted});
  }

  static void report_list(WorkloadEvents& events, Drain& state, const std::vector<kube::Pod>& pods) {
    const std::vector<Fate> fates = state.roster.list(pods);
    std::vector<core::Item> items = state.volumes.items();
    for (std::size_t i = 0; i < pods.size(); ++i) {
      if (fates[i] == Fate::moves) items.push_back(state.roster.item(pods[i]));
      report_left_alone(events, state, pods[i], fates[i]);
    }
    events.set_record(state.roster.record());
    events.list(std::move(items));
  }

  static void report_change(WorkloadEvents& events, Drain& state, const kube::Pod& pod, bool gone) {
    const std::size_t revision = state.roster.revision();
    if (gone) state.roster.remove(pod.uid);
    const Fate fate = gone ? Fate::finished : state.roster.change(pod);
    if (state.roster.revision() != revision) events.set_record(state.roster.record());
    report_left_alone(events, state, pod, fate);
    fate == Fate::moves ? events.changed(state.roster.item(pod)) : events.gone(pod.uid);
  }

  Host& host_;
  const config::Kubernetes& config_;
  Presence presence_;
  OwnNode node_;
  std::shared_ptr<Drain> drain_;
  std::shared_ptr<Drain> watched_;  ///< whose pods the core was last given. An undo that starts late must not lose them
};

}  // namespace

std::unique_ptr<Workload> make_kubernetes(Host& host) { return std::make_unique<Kubernetes>(host); }

}  // namespace lastcall::workload

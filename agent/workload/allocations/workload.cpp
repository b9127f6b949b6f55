#include <set>

#include "lastcall/workload/allocations/items.hpp"
#include "lastcall/workload/allocations/own_node.hpp"

namespace lastcall::workload::allocations {
namespace {

constexpr Duration node_recheck_interval = 5s;

/// A listing waits for a change, except on a node that has no allocation.
constexpr Duration min_list_interval = 250ms;
constexpr Duration empty_list_interval = 2s;
/// How often Nomad is asked whether its drain is complete, once no allocation is seen.
constexpr Duration completion_poll_interval = 500ms;

/// Nomad's own deadline is there in case this agent dies. It comes just after the core's force, which names the items.
constexpr Duration deadline_lag = 1s;

constexpr const char* drain_title = "Nomad's drain";
constexpr std::string_view reverted = "another tool has put the node back in service";

class Allocations final : public Workload {
 public:
  Allocations(Clients& clients, const config::Config& config)
      : enabled_(config.section<Settings>().enabled), node_(clients, config), forcing_(clients.loop) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = workload_name, .role = core::Role::scheduler, .recheck_interval = node_recheck_interval};
  }

  Task<YesNo> present() override { co_return enabled_ ? YesNo::yes : YesNo::no; }

  Task<Answer> discover(WorkloadEvents& /*events*/) override {
    if (!enabled_) co_return Answer::nothing_to_do();
    const auto agent = co_await node_.client.agent();
    discovery_problem_ = agent ? "" : agent.error().message;
    co_return agent ? Answer::done() : Answer::not_yet(discovery_problem_);
  }

  Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool recheck) override {
    if (std::exchange(drain_.began, request.drain_began) != request.drain_began) drain_.deadline.reset();
    const auto reading = co_await node_.read();
    drain_.prepare_failed = !reading;
    if (!reading) co_return reading.error();
    const nomad::Node& node = reading->node;
    OwnNode::yield_to_operator(events, node);
    const bool was_reverted = recheck && (node.eligible || (drain_.deadline && node.drain_cancelled));
    if (was_reverted && !request.enforce) co_return Answer::not_yet(fmt::format("{}, so new work can land", reverted));

    Result<> changed = success;
    if (request.level == core::DrainLevel::drain) {
      changed = co_await keep_draining(events, *reading, request.force_times);
    } else {
      changed = co_await node_.cordon(events, *reading);
    }
    drain_.prepare_failed = !changed;
    if (changed && was_reverted)
      events.report({workload_name, fmt::format("{}; it is draining again", reverted), core::Effect::noted});
    co_return changed;
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    for (std::int64_t index = 0;;) {
      const auto agent = co_await node_.client.agent();
      if (!agent) co_return agent.error();
      const auto listed = co_await node_.client.allocations(*agent, index);
      if (!listed) co_return listed.error();
      take_listing(events, *listed);
      std::vector<core::Item> items = items_of(*listed, drain_.longest_grace.value_or(0s));
      Duration pause = listed->empty() ? empty_list_interval : min_list_interval;
      for (const nomad::Allocation& each : *listed) index = std::max(index, each.modify_index);

      if (items.empty() && !drain_.complete) {
        if (listed->empty() && !std::exchange(drain_.token_checked, true)) co_await check_token(events);
        const auto unseen = co_await unseen_work(events);
        if (!unseen) co_return unseen.error();
        if (*unseen) {
          items.push_back(**unseen);
          pause = completion_poll_interval;
          index = 0;
        }
      }
      events.list(std::move(items));
      co_await io::sleep(pause);
    }
  }

  /// The drain is how allocations are asked to move, so this is only called to force them. One call forces all.
  Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest /*request*/) override {
    co_return co_await forcing_.run(force(events));
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    drain_ = {};
    return node_.undo(events);
  }

  Task<core::Readiness> ready(bool look_for_work) override {
    core::Readiness readiness;
    const auto reading = co_await node_.read();
    registered_ |= reading.has_value();
    readiness.registered = registered_;
    if (!reading) readiness.awaited = {workload_name, reading.error().message};
    if (reading && reading->node.status != "ready")
      readiness.awaited = {workload_name, "the node is " + reading->node.status};
    if (!look_for_work) co_return readiness;
    const auto listed = co_await list();
    // A system job runs on every node, so it is not work that was placed here.
    const auto is_work = [](const nomad::Allocation& each) { return each.active && !each.is_system(); };
    readiness.has_work = listed && std::ranges::any_of(*listed, is_work) ? YesNo::yes : YesNo::unknown;
    if (listed && readiness.has_work == YesNo::unknown) {
      if (const auto may_see = co_await node_.client.may_see_allocations()) readiness.has_work = YesNo::no;
    }
    co_return readiness;
  }

  Task<Result<core::Preview>> dry_run(WorkloadEvents& /*events*/) override {
    const auto reading = co_await node_.read();
    if (!reading) co_return reading.error();
    const auto listed = co_await list();
    if (!listed) co_return listed.error();
    core::Preview preview{"make the node ineligible and, in a drain, start Nomad's own",
                          items_of(*listed, longest_grace(*listed))};
    if (reading->node.draining && !reading->node.drain_is_ours)
      preview.warnings.emplace_back("someone else is draining Nomad's node; only a hard deadline changes that drain");
    if (const auto may_see = co_await node_.client.may_see_allocations(); !may_see)
      preview.warnings.push_back("allocations may be missing: " + may_see.error().message);
    co_return preview;
  }

  Task<core::ClusterNames> cluster_names() override {
    if (!node_.client.known_agent()) co_await io::ignore_result(node_.client.agent());
    const auto& agent = node_.client.known_agent();
    co_return core::ClusterNames{agent ? agent->node_id : ""};
  }

  Task<Summary> summarise(WorkloadEvents& /*events*/) override {
    const auto credentials = co_await node_.client.credentials();
    if (!credentials) co_return Summary{.problem = credentials.error().message};
    const auto& agent = node_.client.known_agent();
    if (!agent) co_return Summary{.problem = discovery_problem_};
    co_return Summary{"the allocations of node " + agent->node_id.substr(0, 8)};
  }

 private:
  /// What this process knows of the present drain.
  struct Drain {
    Instant began{};
    /// It only grows, so that Nomad's deadline and the core's force time stay together. None until work is listed.
    std::optional<Duration> longest_grace{};
    std::optional<Instant> deadline{};  ///< as last given to Nomad; max() for no deadline. None before the drain began
    std::optional<Instant> empty_since{};  ///< since when the drain has gone on with no allocation in sight
    bool prepare_failed = false;
    bool complete = false;  ///< Nomad has ended it
    bool has_work = false;  ///< an allocation has not been told to stop
    bool token_checked = false;
    std::set<std::string> active{};
  };

  Task<Result<std::vector<nomad::Allocation>>> list() {
    const auto agent = co_await node_.client.agent();
    if (!agent) co_return agent.error();
    co_return co_await node_.client.allocations(*agent);
  }

  void take_listing(WorkloadEvents& events, const std::vector<nomad::Allocation>& listed) {
    std::set<std::string> active;
    drain_.has_work = false;
    for (const nomad::Allocation& each : listed) {
      if (each.active) active.insert(each.id);
      drain_.has_work |= each.active && !each.leaving;
      if (each.lost && drain_.active.contains(each.id))
        events.report(
            {title(each), "Nomad lost touch with this client, so how it ended is unknown", core::Effect::failed});
    }
    if (!active.empty()) drain_.empty_since.reset();
    drain_.active = std::move(active);
    if (drain_.has_work) drain_.longest_grace = std::max(drain_.longest_grace.value_or(0s), longest_grace(listed));
  }

  Task<> check_token(WorkloadEvents& events) {
    const auto allowed = co_await node_.client.may_see_allocations();
    if (failed_as(allowed, Cause::denied))
      events.report({"Nomad's allocations", allowed.error().message, core::Effect::failed});
  }

  /// Nomad hides the allocations of a namespace that the token may not read, but its drain still waits for them. This
  /// gives the item that stands for them, or none.
  Task<Result<std::optional<core::Item>>> unseen_work(WorkloadEvents& events) {
    const std::optional<Instant> deadline = drain_.deadline;
    const auto reading = co_await node_.read();
    if (!reading) co_return reading.error();
    const Instant now = io::now().mono;
    core::Item item{.id = "drain", .name = drain_title, .blocker = "Nomad has not reported it complete"};
    if (reading->node.draining) drain_.empty_since = drain_.empty_since.value_or(now);
    if (reading->node.draining || (!deadline && !drain_.prepare_failed)) co_return std::optional{item};

    // At its deadline Nomad calls a drain complete, although what remains is only then told to stop.
    if (deadline && *deadline <= now && drain_.empty_since && *drain_.empty_since + signal_time < *deadline) {
      item.blocker = "its deadline has stopped allocations that the token cannot see";
      item.leaving = true;
      events.report({drain_title, item.blocker, core::Effect::forced});
      if (now < *deadline - deadline_lag + signal_time + reading->agent.max_kill_timeout) co_return std::optional{item};
    }
    drain_.complete = deadline.has_value();
    co_return std::optional<core::Item>{};
  }

  Task<Result<>> keep_draining(WorkloadEvents& events, OwnNode::Reading reading,
                               std::optional<core::ForceTimes> force_times) {
    Instant deadline = Instant::max();
    if (force_times) {
      if (!drain_.longest_grace && !drain_.deadline) {
        if (const auto listed = co_await list(); listed && longest_grace(*listed) > 0s)
          drain_.longest_grace = std::max(drain_.longest_grace.value_or(0s), longest_grace(*listed));
      }
      deadline =
          force_times->of(drain_.longest_grace.value_or(reading.agent.max_kill_timeout) + signal_time) + deadline_lag;
    }
    const nomad::Node& node = reading.node;
    const bool nothing_left = drain_.deadline && !node.eligible && !node.drain_cancelled && !drain_.has_work;
    if (node.draining ? drain_.deadline == deadline : nothing_left) co_return success;

    const Duration from_now = force_times ? std::max(deadline - io::now().mono, deadline_lag) : nomad::no_deadline;
    auto sent = co_await node_.drain(events, std::move(reading), from_now);
    if (sent) drain_.deadline = deadline;
    drain_.complete = false;
    co_return sent;
  }

  Task<Result<>> force(WorkloadEvents& events) {
    const auto reading = co_await node_.read();
    if (!reading) co_return reading.error();
    co_return co_await node_.drain(events, *reading, nomad::at_once);
  }

  bool enabled_;
  OwnNode node_;
  io::SharedCall<Result<>> forcing_;
  std::string discovery_problem_ = "its client has not answered yet";
  bool registered_ = false;
  Drain drain_;
};

}  // namespace

std::unique_ptr<Workload> make_workload(Clients& clients, const config::Config& config) {
  return std::make_unique<Allocations>(clients, config);
}

}  // namespace lastcall::workload::allocations

#include "lastcall/workload/own_node.hpp"

#include "lastcall/aws/eks.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::workload {
namespace {

constexpr std::string_view node_user = "system:node:";
constexpr int taint_tries = 4;

/// How long evictions wait for the condition and the Event, so that a pod that gets its signal can learn why.
constexpr Duration announcement_timeout = 1s;

std::string_view reason_for(std::optional<core::Kind> kind) {
  static constexpr std::array reasons{"SpotInterruption",     "ScaleIn",  "RebalanceRecommendation",
                                      "ScheduledMaintenance", "Shutdown", "Manual"};
  static_assert(reasons.size() == names_of(core::Kind{}).size());
  return reasons.at(static_cast<std::size_t>(kind.value_or(core::Kind::manual)));
}

std::string message_for(const core::PrepareRequest& request) {
  const core::Occasion& occasion = request.occasion;
  return fmt::format(
      "lastcall is {} this node for a {} notice{}; {}", request.reach == core::Reach::drain ? "draining" : "cordoning",
      occasion.kind.value_or(core::Kind::manual), occasion.detail.empty() ? "" : " (" + occasion.detail + ")",
      occasion.deadline ? "deadline " + to_text(*occasion.deadline) : "no deadline");
}

}  // namespace

OwnNode::OwnNode(Host& host)
    : host_(host),
      client_(host.http, host.config.kubernetes.kubeconfig,
              [this](kube::Kubeconfig config) { return credential(std::move(config)); }),
      naming_(host.loop, [this] { return find_name(); }),
      getting_(host.loop, [this] { return fetch(); }),
      name_(host.config.kubernetes.node),
      extras_(host.loop, 1) {}

/// The AWS CLI takes a second or more to start, which is a long time out of 120.
Task<Result<kube::Credential>> OwnNode::credential(kube::Kubeconfig config) {
  aws::Instance& instance = host_.instance;
  auto request = aws::eks::recognise(config.plugin.value().command);
  if (!request) co_return co_await kube::run_plugin(host_.loop, config, instance.environment().variables());

  if (request->region.empty()) {
    const auto region = co_await instance.region();
    if (!region) co_return region.error();
    request->region = *region;
  }
  const auto keys = co_await instance.credentials();
  if (!keys) co_return keys.error();
  const std::string endpoint = co_await instance.endpoint(aws::service::sts, request->region);
  const WallTime now = instance.now().wall;
  const Duration life = std::min(aws::eks::token_life, keys->expires ? *keys->expires - now : Duration::max());
  co_return kube::Credential{.token = aws::eks::token(*request, endpoint, *keys, now),
                             .expires = io::now().wall + life};
}

Task<Result<std::string>> OwnNode::find_name() {
  if (!name_.empty()) co_return name_;
  const auto user = co_await client_.user_name();
  if (!user) co_return user.error();
  if (!user->starts_with(node_user) || user->size() == node_user.size()) {
    co_return fail(Cause::denied,
                   "the kubeconfig's user \"{}\" is no node, so the Node's name is unknown; set kubernetes.node",
                   io::printable(*user, 100));
  }
  co_return name_ = user->substr(node_user.size());
}

Task<Result<kube::Node>> OwnNode::fetch() {
  const auto known = co_await name();
  if (!known) co_return known.error();
  auto node = co_await kube::Node::get(client_, *known);
  // The kubelet may since have joined under another name.
  if (failed_as(node, Cause::absent) || failed_as(node, Cause::denied)) name_ = host_.config.kubernetes.node;
  if (!node) co_return node;
  if (!node->provider_id().starts_with("aws://")) {
    verified_name_ = *known;
    co_return node;
  }

  const auto self = co_await host_.instance.identity();
  if (!self) co_return self.error();
  if (io::after_last(node->provider_id(), '/') != self->instance_id) {
    verified_name_.clear();
    co_return Failure{
        Cause::denied,
        fmt::format(
            "Node {} has the providerID {}, which is not this instance, {}, so it is left alone; check kubernetes.node",
            *known, io::printable(node->provider_id(), 100), self->instance_id),
        std::string{foreign_node}};
  }
  verified_name_ = *known;
  co_return node;
}

Task<Result<>> OwnNode::set_taint(bool on) {
  Result<> result;
  // A cordon makes the controller manager write the same list.
  for (int tries = 0; tries < taint_tries && (tries == 0 || result.error().code == "409"); ++tries) {
    const auto node = co_await get();
    if (!node) co_return node.error();
    kube::Call call = node->set_taint(on);
    result = co_await kube::write(client_, std::move(call));
  }
  co_return result;
}

Task<> OwnNode::write_extra(std::string what, kube::Call call) {
  const auto written = co_await kube::write(client_, std::move(call));
  if (!written) log::warn("kubernetes: going on without the {}: {}", what, written.error().message);
}

Task<> OwnNode::announce(kube::Node node, core::PrepareRequest request, bool news) {
  const auto pass = co_await extras_.enter();
  const std::string_view reason = reason_for(request.occasion.kind);
  const std::string message = message_for(request);
  const WallTime now = host_.instance.now().wall;
  const kube::Call condition =
      request.reach == core::Reach::drain ? node.set_condition(reason, message, now) : kube::Call{};
  const kube::Call event = node.event(true, reason, message, now);
  if (news) {
    co_await io::all(write_extra("condition", condition), write_extra("Event", event));
  } else {
    co_await kube::write(client_, condition);  // its failure is already in the log
  }
}

Task<> OwnNode::taint() {
  const auto pass = co_await extras_.enter();
  const auto set = co_await set_taint(true);
  if (!set) log::warn("kubernetes: going on without the taint: {}", set.error().message);
}

Task<Result<>> OwnNode::cordon(kube::Node node, core::PrepareRequest request) {
  const kube::Call call = node.cordon(request.occasion.episode, request.reach == core::Reach::drain);
  if (call.body.is_null()) co_return success;
  const auto patched = co_await client_.call(call);
  if (!patched) co_return patched.error().about("cannot cordon Node " + node.name());
  // A mutating admission webhook can take the change out of a write that then succeeds.
  if (!kube::Node{*patched}.unschedulable())
    co_return fail(Cause::transient, "the cordon of Node {} was accepted, but it is still schedulable", node.name());
  log::info("kubernetes: Node {} is cordoned", node.name());
  co_return success;
}

Task<Answer> OwnNode::mark(WorkloadEvents& events, kube::Node node, core::PrepareRequest request, bool recheck) {
  // After a restart only the marks say that this was done. Those of a cordon do not say so for the drain that follows.
  const bool marked = node.cordon_episode() == request.occasion.episode &&
                      (request.reach != core::Reach::drain || node.has_drain_mark());
  const bool reverted = !node.unschedulable() && (recheck || marked);
  const std::string revert = fmt::format("another tool uncordoned Node {}", node.name());
  if (reverted && !request.enforce) co_return Answer::not_yet(revert + ", so new pods can land");

  // A condition that could not be set is tried again at each recheck, but the Event is sent once.
  const std::string message = message_for(request);
  const bool news = std::exchange(announced_, message) != message;
  if (!news && recheck && request.reach == core::Reach::drain && !node.has_our_condition() && !extras_.busy())
    events.spawn(announce(node, request, false));
  if (news) events.spawn(announce(node, request, true));
  const auto cordoned = co_await cordon(node, request);
  if (!cordoned && reverted) co_return Answer::not_yet(fmt::format("{}: {}", revert, cordoned.error().message));
  if (!cordoned) co_return cordoned;
  if (reverted) events.note({"kubernetes", revert + "; it is cordoned again", core::Effect::noted});

  if (host_.config.kubernetes.taint && (!recheck || reverted)) events.spawn(taint());
  if (news || !recheck) co_await io::race(until_quiet(), io::sleep(announcement_timeout));
  co_return Answer::done();
}

Task<Answer> OwnNode::unmark(WorkloadEvents& events, kube::Node node) {
  announced_.clear();
  if (!node.has_any_mark()) co_return Answer::nothing_to_do();
  const auto remover = node.has_our_cordon() ? node.other_remover() : std::nullopt;

  std::vector<Task<Result<>>> writes;
  writes.push_back(kube::write(client_, node.uncordon(remover.has_value())));
  writes.push_back(kube::write(client_, node.clear_condition()));
  auto result = co_await io::all_succeed(std::move(writes));
  if (result && !node.set_taint(false).body.is_null()) result = co_await set_taint(false);
  if (!result) co_return result;
  if (remover) {
    Answer answer = Answer::not_yet(fmt::format("the cordon stays while the Node has the taint {}", *remover));
    answer.retry_after = 1min;
    co_return answer;
  }

  log::info("kubernetes: this agent's marks are off Node {}", node.name());
  const WallTime now = host_.instance.now().wall;
  events.spawn(write_extra("Event", node.event(false, "Resumed", "lastcall has taken its marks off this node", now)));
  co_return Answer::done();
}

}  // namespace lastcall::workload

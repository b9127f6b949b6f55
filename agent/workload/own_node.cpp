#include "lastcall/workload/own_node.hpp"

#include "lastcall/aws/eks.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::workload {
namespace {

constexpr std::string_view node_user = "system:node:";
constexpr int taint_tries = 4;

std::string_view reason_for(std::optional<core::Kind> kind) {
  static constexpr std::array reasons{"SpotInterruption",     "ScaleIn",  "RebalanceRecommendation",
                                      "ScheduledMaintenance", "Shutdown", "Manual"};
  static_assert(reasons.size() == names_of(core::Kind{}).size());
  return reasons.at(static_cast<std::size_t>(kind.value_or(core::Kind::manual)));
}

std::string message_for(const core::Brief& brief) {
  const core::Occasion& occasion = brief.occasion;
  return fmt::format(
      "lastcall is {} this node for a {} notice{}; {}", brief.reach == core::Reach::drain ? "draining" : "cordoning",
      occasion.kind.value_or(core::Kind::manual), occasion.detail.empty() ? "" : " (" + occasion.detail + ")",
      occasion.deadline ? "deadline " + to_text(*occasion.deadline) : "no deadline");
}

}  // namespace

OwnNode::OwnNode(Host& host)
    : host_(host),
      client_(host.http, host.config.kubernetes.kubeconfig,
              [this](kube::Kubeconfig config) { return credential(std::move(config)); }),
      name_(host.config.kubernetes.node) {}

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
  const WallTime now = instance.time();
  const Duration life = std::min(aws::eks::token_life, keys->expires ? *keys->expires - now : Duration::max());
  co_return kube::Credential{.token = aws::eks::token(*request, endpoint, *keys, now),
                             .expires = io::now().wall + life};
}

Task<Result<std::string>> OwnNode::name() {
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

Task<Result<kube::Node>> OwnNode::get() {
  const auto known = co_await name();
  if (!known) co_return known.error();
  auto node = co_await kube::Node::get(client_, *known);
  if (!node) name_ = host_.config.kubernetes.node;  // the kubelet may since have joined under another name
  if (!node || !node->provider_id().starts_with("aws://")) co_return node;

  const auto self = co_await host_.instance.identity();
  if (!self) co_return self.error();
  if (io::after_last(node->provider_id(), '/') != self->instance_id) {
    co_return Failure{
        Cause::denied,
        fmt::format(
            "Node {} has the providerID {}, which is not this instance, {}, so it is left alone; check kubernetes.node",
            *known, io::printable(node->provider_id(), 100), self->instance_id),
        "foreign"};
  }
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

Task<Result<>> OwnNode::mark(kube::Node node, core::Brief brief) {
  const bool drain = brief.reach == core::Reach::drain;
  const bool news = announced_ != brief;
  const std::string_view reason = reason_for(brief.occasion.kind);
  const std::string message = message_for(brief);
  const WallTime now = io::now().wall;

  const kube::Call cordon = node.cordon(brief.occasion.episode, drain);
  const kube::Call condition = drain ? node.set_condition(reason, message, now) : kube::Call{};
  const kube::Call event = news ? node.event(true, reason, message, now) : kube::Call{};
  Result<> cordoned;
  std::array<Result<>, 3> extras;
  co_await io::all(io::store(kube::write(client_, cordon), cordoned),
                   io::store(kube::write(client_, condition), extras[0]),
                   io::store(kube::write(client_, event), extras[1]));
  if (extras[1]) announced_ = brief;
  if (!cordoned) co_return cordoned.error().about("cannot cordon Node " + node.name());
  if (!cordon.body.is_null()) log::info("kubernetes: Node {} is cordoned", node.name());

  if (host_.config.kubernetes.taint) extras[2] = co_await set_taint(true);
  static constexpr std::array extra_names{"condition", "Event", "taint"};
  for (std::size_t i = 0; i < extras.size(); ++i) {
    if (!extras.at(i))
      log::warn("kubernetes: going on without the {}: {}", extra_names.at(i), extras.at(i).error().message);
  }
  co_return success;
}

Task<Result<>> OwnNode::unmark(kube::Node node) {
  announced_.reset();
  if (!node.has_any_mark()) co_return success;
  const auto remover = node.has_our_cordon() ? node.other_remover() : std::nullopt;

  std::vector<Task<Result<>>> writes;
  writes.push_back(kube::write(client_, node.uncordon(remover.has_value())));
  writes.push_back(kube::write(client_, node.clear_condition()));
  auto result = co_await io::all_succeed(std::move(writes));
  if (result && !node.set_taint(false).body.is_null()) result = co_await set_taint(false);
  if (!result) co_return result;
  if (remover)
    co_return Failure{Cause::blocked, fmt::format("the cordon stays while the Node has the taint {}", *remover), "",
                      1min};

  log::info("kubernetes: this agent's marks are off Node {}", node.name());
  const kube::Call event = node.event(false, "Resumed", "lastcall has taken its marks off this node", io::now().wall);
  co_await kube::write(client_, event);
  co_return success;
}

}  // namespace lastcall::workload

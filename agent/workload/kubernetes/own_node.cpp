#include "lastcall/workload/kubernetes/own_node.hpp"

#include "lastcall/aws/eks.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/io/pod.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::workload::kubernetes {
namespace {

constexpr std::string_view node_user = "system:node:";

/// A taint's write conflicts with the controller manager's, which follows each cordon.
constexpr int taint_tries = 4;

/// How often an undo checks whether another program is still removing the Node.
constexpr Duration other_remover_interval = 1min;

/// How long evictions wait for the condition and the Event, so that a pod that gets its signal can learn why.
constexpr Duration announcement_timeout = 1s;

std::string_view reason_for(std::optional<core::NoticeKind> kind) {
  static constexpr std::array reasons{"SpotInterruption",     "ScaleIn",  "RebalanceRecommendation",
                                      "ScheduledMaintenance", "Shutdown", "Manual"};
  static_assert(reasons.size() == names_of(core::NoticeKind{}).size());
  return reasons.at(static_cast<std::size_t>(kind.value_or(core::NoticeKind::manual)));
}

std::string message_for(const core::PrepareRequest& request) {
  const core::DrainContext& context = request.context;
  std::string message = fmt::format(
      "lastcall is {} this node for {} {} notice{}; {}",
      request.level == core::DrainLevel::drain ? "draining" : "cordoning", context.rehearsal ? "a rehearsal of a" : "a",
      context.kind.value_or(core::NoticeKind::manual), context.detail.empty() ? "" : " (" + context.detail + ")",
      context.deadline ? "deadline " + to_text(*context.deadline) : "no deadline");
  if (!context.user.empty()) message += "; asked for by " + context.user;
  return context.reason.empty() ? message : fmt::format("{}; reason: {}", message, context.reason);
}

/// The agent's variables that a plugin needs to reach the instance's role. The kubelet does not have the agent's keys,
/// profile or endpoints, and with them the plugin would sign as someone else.
io::Environment plugin_environment(io::Environment variables) {
  std::erase_if(variables, [](const auto& variable) {
    return !variable.first.starts_with("AWS_EC2_METADATA_") && variable.first != "AWS_CA_BUNDLE";
  });
  return variables;
}

}  // namespace

OwnNode::OwnNode(io::HttpClient& http, aws::Instance& instance, Settings settings)
    : loop_(http.loop()),
      instance_(instance),
      settings_(std::move(settings)),
      client_(http, settings_.kubeconfig, settings_.trusted_users,
              [this](kube::Kubeconfig config) { return credential(std::move(config)); }),
      naming_(loop_),
      getting_(loop_),
      name_(settings_.node),
      background_writes_(loop_, 1) {}

/// Makes an EKS token in process if it can, because the AWS CLI takes a second or more to start. It is signed as the
/// kubelet's is: by the instance's role, for STS's own endpoint.
Task<Result<kube::Credential>> OwnNode::credential(kube::Kubeconfig config) {
  auto request = aws::eks::recognise(config.plugin.value().command);
  if (!request)
    co_return co_await kube::run_plugin(loop_, config, plugin_environment(instance_.environment().variables()));

  if (request->region.empty()) {
    const auto self = co_await instance_.identity();
    if (!self) co_return self.error();
    request->region = self->region;
  }
  const auto keys = co_await instance_.role_credentials();
  if (!keys) co_return keys.error();
  const std::string endpoint = co_await instance_.default_endpoint(aws::service::sts, request->region);
  const WallTime now = instance_.now().wall;
  const Duration life = std::min(aws::eks::token_life, keys->expires ? *keys->expires - now : Duration::max());
  co_return kube::Credential{.token = aws::eks::token(*request, endpoint, *keys, now),
                             .expires = io::now().wall + life};
}

std::string OwnNode::eks_cluster() const {
  const auto& config = client_.kubeconfig();
  const auto request = config && config->plugin ? aws::eks::recognise(config->plugin->command) : std::nullopt;
  return request ? request->cluster : "";
}

Task<Result<std::string>> OwnNode::find_name() {
  if (!name_.empty()) co_return name_;
  const auto user = co_await client_.user_name();
  if (!user) co_return user.error();
  if (!user->starts_with(node_user) || user->size() == node_user.size()) {
    co_return fail(Cause::denied,
                   "the kubeconfig's user \"{}\" does not start with system:node:, so the Node's name is unknown; set "
                   "kubernetes.node{}",
                   io::printable(*user, 100), io::in_pod() ? ", or the variable NODE_NAME from spec.nodeName" : "");
  }
  co_return name_ = user->substr(node_user.size());
}

Task<Result<kube::Node>> OwnNode::fetch() {
  const auto known = co_await name();
  if (!known) co_return known.error();
  auto node = co_await kube::Node::get(client_, *known);
  // The kubelet may since have joined under another name.
  if (failed_as(node, Cause::absent) || failed_as(node, Cause::denied)) name_ = settings_.node;
  if (!node) co_return node;
  if (!node->provider_id().starts_with("aws://")) {
    verified_name_ = *known;
    co_return node;
  }

  const auto self = co_await instance_.identity();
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
  Result<> result = success;
  for (int tries = 0; tries < taint_tries && (tries == 0 || failed_with(result, "409")); ++tries) {
    const auto node = co_await get();
    if (!node) co_return node.error();
    kube::Call call = node->set_taint(on);
    result = co_await kube::write(client_, std::move(call));
  }
  co_return result;
}

Task<> OwnNode::write_optional(std::string what, kube::Call call) {
  const auto written = co_await kube::write(client_, std::move(call));
  if (!written) log::warn("kubernetes: continuing without the {}: {}", what, written.error().message);
}

Task<> OwnNode::announce(kube::Node node, core::PrepareRequest request, bool is_new) {
  const auto permit = co_await background_writes_.acquire();
  const std::string_view reason = reason_for(request.context.kind);
  const std::string message = message_for(request);
  const WallTime now = instance_.now().wall;
  const kube::Call condition =
      request.level == core::DrainLevel::drain ? node.set_condition(reason, message, now) : kube::Call{};
  const kube::Call event = node.event(true, reason, message, now);
  if (is_new) {
    co_await io::all(write_optional("condition", condition), write_optional("Event", event));
  } else {
    co_await io::ignore_result(kube::write(client_, condition));  // its failure is already in the log
  }
}

Task<> OwnNode::announce_outcome(core::Outcome outcome, std::string summary) {
  if (!marked_) co_return;
  const bool clean = outcome == core::Outcome::clean;
  const char* reason = clean ? "Drained" : outcome == core::Outcome::forced ? "DrainForced" : "DrainIncomplete";
  // The API takes a message of 1,024 bytes.
  co_await write_optional("Event", marked_->event(!clean, reason, "lastcall " + io::printable(summary, 900), now()));
}

Task<> OwnNode::taint() {
  const auto permit = co_await background_writes_.acquire();
  const auto set = co_await set_taint(true);
  if (!set) log::warn("kubernetes: continuing without the taint: {}", set.error().message);
}

Task<Result<>> OwnNode::cordon(kube::Node node, core::PrepareRequest request) {
  const kube::Call call = node.cordon(request.context.episode, request.level == core::DrainLevel::drain);
  if (call.body.is_null()) co_return success;
  const auto patched = co_await client_.call(call);
  if (!patched) co_return patched.error().about("cannot cordon Node " + node.name());
  // A mutating admission webhook can remove the change from a write, which then still succeeds.
  if (!kube::Node{*patched}.unschedulable())
    co_return fail(Cause::transient, "the cordon of Node {} was accepted, but it is still schedulable", node.name());
  log::info("kubernetes: Node {} is cordoned", node.name());
  co_return success;
}

Task<Answer> OwnNode::mark(WorkloadEvents& events, kube::Node node, core::PrepareRequest request, bool recheck) {
  marked_ = node;
  // After a restart, only our marks show that this was already done. For a drain, the marks of a plain cordon are not
  // enough.
  const bool marked = node.cordon_episode() == request.context.episode &&
                      (request.level != core::DrainLevel::drain || node.has_drain_mark());
  const bool reverted = !node.unschedulable() && (recheck || marked);
  const std::string revert = fmt::format("another tool uncordoned Node {}", node.name());
  if (reverted && !request.enforce) co_return Answer::not_yet(revert + ", so new pods can land");

  // A condition that could not be set is tried again at each recheck, but the Event is sent once.
  const std::string message = message_for(request);
  const bool is_new = std::exchange(announced_, message) != message;
  if (!is_new && recheck && request.level == core::DrainLevel::drain && !node.has_our_condition() &&
      !background_writes_.exhausted())
    events.spawn(announce(node, request, false));
  if (is_new) events.spawn(announce(node, request, true));
  const auto cordoned = co_await cordon(node, request);
  if (!cordoned && reverted) co_return Answer::not_yet(fmt::format("{}: {}", revert, cordoned.error().message));
  if (!cordoned) co_return cordoned;
  if (reverted) events.report({"kubernetes", revert + "; it is cordoned again", core::Effect::noted});

  if (settings_.taint && (!recheck || reverted)) events.spawn(taint());
  if (is_new || !recheck) co_await io::race(until_writes_finish(), io::sleep(announcement_timeout));
  co_return Answer::done();
}

Task<Answer> OwnNode::unmark(WorkloadEvents& events, kube::Node node) {
  announced_.clear();
  marked_.reset();
  if (!node.has_any_mark()) co_return Answer::nothing_to_do();
  const auto remover = node.has_our_cordon() ? node.other_remover() : std::nullopt;

  std::vector<Task<Result<>>> writes;
  writes.push_back(kube::write(client_, node.uncordon(remover.has_value())));
  writes.push_back(kube::write(client_, node.clear_condition()));
  auto result = co_await io::all_succeed(std::move(writes));
  if (result && node.has_our_taint()) result = co_await set_taint(false);
  if (!result) co_return result;
  if (remover) {
    Answer answer = Answer::not_yet(fmt::format("the cordon stays while the Node has the taint {}", *remover));
    answer.retry_after = other_remover_interval;
    co_return answer;
  }

  log::info("kubernetes: undid this agent's changes to Node {}", node.name());
  const WallTime now = instance_.now().wall;
  events.spawn(
      write_optional("Event", node.event(false, "Resumed", "lastcall has undone its changes to this node", now)));
  co_return Answer::done();
}

}  // namespace lastcall::workload::kubernetes

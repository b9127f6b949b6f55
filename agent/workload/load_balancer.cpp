#include <set>

#include "lastcall/aws/elb.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::workload {
namespace {

namespace elb = aws::elb;
using Arns = std::vector<std::string>;
using Targets = std::set<elb::Target>;

/// A target group's deregistration delay is an hour at most.
constexpr Duration longest_delay = 65min;

/// How long drain hooks are kept waiting by a look for target groups that may not even exist.
constexpr Duration first_look = 1s;

Targets read_record(const std::string& record) {
  Targets targets;
  if (const auto value = json::parse(record)) {
    for (const json::Value& entry : json::list(*value)) {
      targets.insert(
          {json::text(entry, "/group"), json::text(entry, "/id"), json::integer(entry, "/port").value_or(0)});
    }
  }
  return targets;
}

std::string write_record(const Targets& targets) {
  json::array list;
  for (const elb::Target& target : targets)
    list.push_back({{"group", target.group}, {"id", target.id}, {"port", target.port}});
  return targets.empty() ? "" : json::write(list);
}

std::map<std::string, std::vector<elb::Target>> by_group(const Targets& targets) {
  std::map<std::string, std::vector<elb::Target>> groups;
  for (const elb::Target& target : targets) groups[target.group].push_back(target);
  return groups;
}

core::Item item_for(const elb::Target& target, std::string state) {
  return {.id = fmt::format("{} {} {}", target.group, target.id, target.port),
          .name = fmt::format("target {}:{}", elb::group_name(target.group), target.port),
          .harmless = true,
          .patience = longest_delay,
          .blocker = std::move(state)};
}

class LoadBalancer final : public Workload {
 public:
  explicit LoadBalancer(Host& host) : host_(host), config_(host.config.load_balancer), more_awaited_(host.loop) {}

  [[nodiscard]] core::Traits traits() const override { return {"load balancer", core::Role::traffic}; }
  [[nodiscard]] bool present() const override { return config_.enabled != config::Enabled::no; }

  Task<> discover() override {
    if (!present()) co_return;
    co_await host_.autoscaling.until_described();
    co_await look_up_attached();
  }

  Task<Result<>> prepare(Link& link, core::Brief brief) override {
    const bool first = std::exchange(episode_, brief.occasion.episode) != brief.occasion.episode;
    const bool scale_in = brief.occasion.kind == core::Kind::scale_in;
    if (first) left_.clear();
    const auto arns = co_await groups_to_leave(first, scale_in);
    if (!arns) co_return arns.error();

    std::vector<Task<Result<>>> leaving;
    for (const std::string& arn : *arns) {
      const bool by_the_group = scale_in && attached_ && std::ranges::count(*attached_, arn) > 0;
      if (!left_.contains(arn)) leaving.push_back(leave(link, arn, by_the_group));
    }
    co_return co_await io::all_succeed(std::move(leaving));
  }

  Task<Result<>> watch(Link& link) override {
    for (Duration pause = 500ms;; pause = std::min<Duration>(pause * 5 / 4, 5s)) {
      if (awaited_.empty()) {
        link.list({});
        more_awaited_.clear();
        co_await more_awaited_.wait();
      }
      co_await io::sleep(pause);
      Targets targets;
      for (const auto& [target, state] : awaited_) targets.insert(target);
      std::vector<Task<Result<>>> looks;
      for (auto& [arn, some] : by_group(targets)) looks.push_back(look_again(std::move(some)));
      if (auto looked = co_await io::all_succeed(std::move(looks)); !looked) co_return looked;
      report(link);
    }
  }

  /// Targets are only waited for.
  Task<Result<>> remove(Link& /*link*/, std::string id, core::Manner /*manner*/, Duration /*grace*/) override {
    co_return fail(Cause::invalid, "target {} cannot be hurried", id);
  }

  Task<Result<>> undo(Link& link) override {
    episode_.reset();
    awaited_.clear();
    std::vector<Task<Result<>>> returning;
    for (auto& [arn, targets] : by_group(read_record(link.record())))
      returning.push_back(rejoin(link, std::move(targets)));
    co_return co_await io::all_succeed(std::move(returning));
  }

  Task<Result<std::vector<core::Item>>> survey() override {
    const auto arns = co_await all_groups();
    if (!arns) co_return optional() ? arns.error().as(Cause::absent) : arns.error();
    std::vector<core::Item> items;
    for (const std::string& arn : *arns) {
      const auto ours = co_await own_targets(arn);
      if (!ours) co_return ours.error();
      for (const elb::TargetHealth& health : *ours) items.push_back(item_for(health.target, ""));
    }
    co_return items;
  }

  Task<Findings> examine() override {
    Findings findings;
    // Where the group itself cannot be found, another check says why.
    if (config_.target_groups.empty() && !(co_await host_.autoscaling.group_name()).has_value()) co_return findings;
    const auto arns = co_await all_groups();
    if (!arns) {
      findings.push_back(permission_finding("autoscaling:DescribeAutoScalingGroups", arns.error(),
                                            optional() ? Grade::skip : Grade::fail,
                                            "the group's target groups cannot be found, or left"));
    }
    if (!arns || arns->empty()) co_return findings;
    // No instance has this id, so the call changes nothing. RegisterTargets has no such safe form.
    const std::vector<elb::Target> nobody{{arns->front(), "i-00000000000000000", 1}};
    const auto seen = co_await own_targets(arns->front());
    const auto left = co_await elb::deregister(host_.api, nobody);
    const std::string_view cost = "requests keep coming to a host that is going away";
    findings.push_back(
        permission_finding("elasticloadbalancing:DescribeTargetHealth", without_value(seen), Grade::fail, cost));
    findings.push_back(permission_finding("elasticloadbalancing:DeregisterTargets", left, Grade::fail, cost));
    co_return findings;
  }

 private:
  /// Whether the user has not said that there are any.
  [[nodiscard]] bool optional() const {
    return config_.enabled == config::Enabled::automatic && config_.target_groups.empty();
  }

  Task<Result<Arns>> look_up_attached() {
    const auto group = co_await host_.autoscaling.group_name();
    if (!group) co_return group.error();
    Result<Arns> arns;
    if (*group) arns = co_await host_.autoscaling.target_groups(**group);
    if (arns) attached_ = *arns;
    co_return arns;
  }

  Task<Result<Arns>> all_groups() {
    if (!config_.target_groups.empty()) co_return config_.target_groups;
    co_return co_await look_up_attached();
  }

  Task<Result<Arns>> groups_to_leave(bool first, bool scale_in) {
    if (!config_.target_groups.empty()) {
      if (scale_in && !attached_) co_await io::within(first_look, look_up_attached());
      co_return config_.target_groups;
    }
    // Where there were none at start-up nothing waits, and the retry that this brings looks for new ones.
    if (first && optional() && attached_ && attached_->empty()) co_return Failure{Cause::absent, ""};
    const Duration limit = first && (optional() || attached_) ? first_look : 10s;
    auto fresh = co_await io::within(limit, look_up_attached());
    if (fresh) co_return fresh;
    if (attached_ && !attached_->empty()) co_return *attached_;
    if (!optional()) co_return fresh;
    if (attached_ || failed_as(fresh, Cause::denied)) co_return Arns{};
    co_return fresh.error().as(Cause::absent).about("cannot tell whether there are target groups");
  }

  /// The whole group is read, as that is the only way to learn every port.
  Task<Result<std::vector<elb::TargetHealth>>> own_targets(std::string arn) {
    const auto self = co_await host_.instance.identity();
    if (!self) co_return self.error();
    auto targets = co_await elb::describe(host_.api, arn);
    if (!targets)
      co_return (failed_as(targets, Cause::absent) ? targets.error().as(Cause::denied) : targets.error())
          .about(elb::group_name(arn));
    std::erase_if(*targets, [&](const elb::TargetHealth& health) {
      return !health.registered || (health.target.id != self->instance_id && health.target.id != self->private_ip);
    });
    co_return targets;
  }

  Task<Result<>> leave(Link& link, std::string arn, bool by_the_group) {
    const auto ours = co_await own_targets(arn);
    if (!ours) co_return ours.error();
    std::vector<elb::Target> serving;
    for (const elb::TargetHealth& health : *ours) {
      if (!health.draining() && !by_the_group) serving.push_back(health.target);
    }
    if (!serving.empty()) {
      amend_record(link, serving, true);
      const auto left = co_await elb::deregister(host_.api, serving);
      if (failed_as(left, Cause::denied)) amend_record(link, serving, false);
      if (!left) co_return left.error().about(elb::group_name(arn));
      log::info("load balancer: left target group {}", elb::group_name(arn));
    }
    if (!by_the_group) left_.insert(arn);
    for (const elb::TargetHealth& health : *ours) {
      if (health.state != "unused") awaited_[health.target] = by_the_group ? health.state : "draining";
    }
    report(link);
    more_awaited_.set();
    co_return success;
  }

  Task<Result<>> look_again(std::vector<elb::Target> targets) {
    const auto now = co_await elb::describe(host_.api, targets.front().group, targets);
    const bool vanished = failed_as(now, Cause::absent) || now.error().code == "InvalidTarget";
    if (!now && !vanished) co_return now.error();
    for (const elb::Target& target : targets) awaited_.erase(target);
    if (vanished) co_return success;
    for (const elb::TargetHealth& health : *now) {
      if (health.state != "unused" && std::ranges::count(targets, health.target) > 0)
        awaited_[health.target] = health.state;
    }
    co_return success;
  }

  Task<Result<>> rejoin(Link& link, std::vector<elb::Target> targets) {
    const std::string name = elb::group_name(targets.front().group);
    const auto back = co_await elb::register_again(host_.api, targets);
    if (!back && !failed_as(back, Cause::absent)) co_return back.error().about(name);
    if (back) log::info("load balancer: back in target group {}", name);
    amend_record(link, targets, false);
    co_return success;
  }

  static void amend_record(Link& link, const std::vector<elb::Target>& targets, bool removed) {
    Targets record = read_record(link.record());
    for (const elb::Target& target : targets) {
      record.erase(target);
      if (removed) record.insert(target);
    }
    link.remember(write_record(record));
  }

  void report(Link& link) const {
    std::vector<core::Item> items;
    items.reserve(awaited_.size());
    for (const auto& [target, state] : awaited_) items.push_back(item_for(target, "still " + state));
    link.list(std::move(items));
  }

  Host& host_;
  const config::LoadBalancer& config_;
  std::optional<Arns> attached_;  ///< to the Auto Scaling group
  std::optional<std::string> episode_;
  std::set<std::string> left_;
  std::map<elb::Target, std::string> awaited_;
  io::Flag more_awaited_;
};

}  // namespace

std::unique_ptr<Workload> make_load_balancer(Host& host) { return std::make_unique<LoadBalancer>(host); }

}  // namespace lastcall::workload

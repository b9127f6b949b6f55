#include "lastcall/core/backoff.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/workload/target_record.hpp"

namespace lastcall::workload {
namespace {

namespace elb = aws::elb;
using Arns = std::vector<std::string>;

/// How long a target group that cannot be read is waited for.
constexpr Duration unread_group_timeout = 5min;

/// How long named target groups wait to learn whether the Auto Scaling group deregisters them itself.
constexpr Duration attachment_timeout = 1s;

/// Auto Scaling can leave a member out of a reply. So many in a row, and it is no member.
constexpr int unlisted_replies_believed = 3;

/// Each recheck is a call for each target group, against a quota that the whole account shares.
constexpr Duration group_recheck_interval = 15s;

/// Between looks at targets that are draining. Each pause is used for a few rounds, and is longer for many groups.
constexpr Backoff target_poll{500ms, 5s};
constexpr int rounds_per_pause = 3;
constexpr Duration pause_per_group = 250ms;

/// How far the instance is on its way out of one target group.
enum class Progress : std::uint8_t {
  unread,         ///< it may be registered
  refused,        ///< the same, and the agent may not find out or change that
  left_to_group,  ///< Auto Scaling is expected to deregister it
  requested,      ///< its deregistration was accepted
  deregistered,   ///< it has been seen draining or gone
  reverted,       ///< another tool has registered it again since
};

struct GroupProgress {
  Progress progress = Progress::unread;
  Instant checked;
};

/// Keeps `drain` scripts waiting until the group's targets are known.
core::Item unread_group_item(const std::string& arn) {
  return {.id = arn,
          .name = "target group " + elb::group_name(arn),
          .harmless = true,
          .timeout = unread_group_timeout,
          .blocker = "not deregistered yet"};
}

/// The answer that calls for the soonest retry.
Answer worst_of(const std::vector<Answer>& answers) {
  for (const core::Status status : {core::Status::unknown, core::Status::failed, core::Status::not_yet}) {
    if (const auto found = std::ranges::find(answers, status, &Answer::status); found != answers.end()) return *found;
  }
  return Answer::done();
}

class LoadBalancer final : public Workload {
 public:
  explicit LoadBalancer(Host& host) : host_(host), config_(host.config.load_balancer), more_awaited_(host.loop) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = "load balancer", .role = core::Role::traffic, .recheck_interval = group_recheck_interval};
  }

  Task<YesNo> present() override { co_return config_.enabled == config::Enabled::no ? YesNo::no : YesNo::yes; }

  Task<Answer> discover() override {
    if (config_.enabled == config::Enabled::no) co_return Answer::nothing_to_do();
    co_await host_.autoscaling.until_described();
    if (!draining_) co_await look_up_attached(false);  // a drain makes its own look
    co_return Answer::done();
  }

  Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool /*recheck*/) override {
    draining_ = true;
    if (!config_.target_groups.empty()) {
      if (request.group_deregisters && !attached_) co_await io::within(attachment_timeout, look_up_attached(true));
      co_return co_await leave_all(events, config_.target_groups, request);
    }

    // What is known is left at once, while the list is read again: it may have changed since start-up.
    std::set<std::string> known;
    if (attached_) known.insert(attached_->begin(), attached_->end());
    for (const elb::Target& target : recorded_targets(events)) known.insert(target.group);
    for (const auto& [arn, group] : groups_) known.insert(arn);
    std::vector<Answer> answers(2, Answer::done());
    io::Flag retry_due{host_.loop};
    co_await io::all(io::store(leave_known(events, known, request, retry_due), answers[0]),
                     io::store(find_and_leave_more(events, known, request, retry_due), answers[1]));
    const Answer worst = worst_of(answers);
    co_return worst.is(core::Status::done) ? answers[1] : worst;
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    for (;;) {
      if (awaited_.empty()) {
        report(events);
        more_awaited_.clear();
        co_await more_awaited_.wait();
      }
      const Duration pause = target_poll.pause(rounds_++ / rounds_per_pause);
      co_await io::sleep(std::max<Duration>(pause, std::ssize(awaited_groups()) * pause_per_group));
      std::vector<Task<Answer>> looks;
      for (auto& [arn, targets] : awaited_groups()) looks.push_back(look_again(std::move(targets)));
      const std::vector<Answer> answers = co_await io::gather(std::move(looks));
      if (std::ranges::count(answers, core::Status::done, &Answer::status) > 0) report(events);
      if (Answer worst = worst_of(answers); !worst.is(core::Status::done)) co_return worst;
    }
  }

  /// Targets are only waited for.
  Task<Answer> remove(WorkloadEvents& /*events*/, core::RemoveRequest request) override {
    co_return Answer::failed(fmt::format("target {} cannot be hurried", request.id));
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    draining_ = looked_up_ = false;
    lookup_.reset();
    unlisted_replies_ = 0;
    groups_.clear();
    awaited_.clear();
    std::vector<Task<Answer>> returning;
    for (auto& [arn, targets] : by_group(recorded_targets(events)))
      returning.push_back(rejoin(events, std::move(targets)));
    co_return worst_of(co_await io::gather(std::move(returning)));
  }

  Task<Result<std::vector<core::Item>>> survey() override {
    std::vector<core::Item> items;
    const auto arns = co_await all_groups();
    if (optional() && failed_as(arns, Cause::denied)) co_return items;
    if (!arns) co_return arns.error();
    for (const std::string& arn : *arns) {
      const auto ours = co_await own_targets(arn);
      if (!ours) co_return ours.error();
      for (const elb::TargetHealth& health : *ours) items.push_back(target_item(health.target, ""));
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
  /// It only reads, so it may outlast the `prepare` that began it, and serve the next.
  struct Lookup {
    io::Flag ended;
    bool in_group = false;
    Result<Arns> arns{};
  };

  /// Whether the user has not said that there are any.
  [[nodiscard]] bool optional() const {
    return config_.enabled == config::Enabled::automatic && config_.target_groups.empty();
  }

  Task<Result<Arns>> look_up_attached(bool in_group) {
    const auto group = co_await host_.autoscaling.group_name(in_group);
    if (!group) co_return group.error();
    if (in_group) unlisted_replies_ = *group ? 0 : unlisted_replies_ + 1;
    if (in_group && !*group && unlisted_replies_ < unlisted_replies_believed)
      co_return fail(Cause::transient, "Auto Scaling does not list this instance");
    Result<Arns> arns{success};
    if (*group) arns = co_await host_.autoscaling.target_groups(**group);
    if (arns) attached_ = *arns;
    co_return arns;
  }

  Task<Result<Arns>> all_groups() {
    if (!config_.target_groups.empty()) co_return config_.target_groups;
    co_return co_await look_up_attached(false);
  }

  Task<> look_up(std::shared_ptr<Lookup> lookup, Duration limit) {
    lookup->arns = co_await io::within(limit, look_up_attached(lookup->in_group));
    lookup->ended.set();
  }

  Task<Answer> leave_known(WorkloadEvents& events, std::set<std::string> known, core::PrepareRequest request,
                           io::Flag& retry_due) {
    const Arns arns{known.begin(), known.end()};
    const Answer answer = co_await leave_all(events, arns, request);
    if (answer.is(core::Status::unknown)) retry_due.set();
    co_return answer;
  }

  Task<Answer> find_and_leave_more(WorkloadEvents& events, std::set<std::string> known, core::PrepareRequest request,
                                   io::Flag& retry_due) {
    if (looked_up_) co_return Answer::done();
    // An instance with no target state is in no group, so it is not worth waiting for the API to say so.
    const bool doubtful = optional() && !request.in_group;
    if (!lookup_ || lookup_->in_group != request.in_group) {
      lookup_ = std::make_shared<Lookup>(Lookup{io::Flag{host_.loop}, request.in_group});
      events.spawn(look_up(lookup_, doubtful ? attachment_timeout : 2min));
    }
    const std::shared_ptr<Lookup> lookup = lookup_;
    if (!lookup->ended.is_set()) co_await io::race(lookup->ended.wait(), retry_due.wait());
    if (!lookup->ended.is_set()) co_return Answer::not_yet("the target groups are still being looked up");
    lookup_.reset();
    Result<Arns>& arns = lookup->arns;
    // A stock role is denied, and its hosts must still drain cleanly.
    if (!arns && (doubtful || (optional() && failed_as(arns, Cause::denied)))) co_return Answer::nothing_to_do();
    if (!arns) co_return arns.error().about("cannot tell which target groups there are");
    looked_up_ = request.in_group && unlisted_replies_ == 0;
    std::erase_if(*arns, [&](const std::string& arn) { return known.contains(arn); });
    co_return co_await leave_all(events, *arns, request);
  }

  /// The whole group is read, as that is the only way to learn every port.
  Task<Result<std::vector<elb::TargetHealth>>> own_targets(std::string arn) {
    const auto self = co_await host_.instance.identity();
    if (!self) co_return self.error();
    auto targets = co_await elb::describe(host_.api, arn);
    if (!targets) co_return targets.error().about(elb::group_name(arn));
    std::erase_if(*targets, [&](const elb::TargetHealth& health) {
      return !health.registered || (health.target.id != self->instance_id && health.target.id != self->private_ip);
    });
    co_return targets;
  }

  Task<Answer> leave_all(WorkloadEvents& events, Arns arns, core::PrepareRequest request) {
    std::vector<Task<Answer>> leaving;
    for (const std::string& arn : arns) {
      if (needs_a_look(arn, groups_[arn], request)) leaving.push_back(leave(events, arn, request));
    }
    if (!leaving.empty()) report(events);
    co_return worst_of(co_await io::gather(std::move(leaving)));
  }

  [[nodiscard]] bool needs_a_look(const std::string& arn, const GroupProgress& group,
                                  const core::PrepareRequest& request) const {
    const bool recent = io::now().mono < group.checked + group_recheck_interval / 2;
    switch (group.progress) {
      case Progress::left_to_group:
        return !recent || !request.group_deregisters;
      case Progress::requested:
        return !recent;
      case Progress::deregistered:  // while its targets are awaited, the watch is looking
        return !recent && (!awaited_groups().contains(arn) || still_serving(arn));
      default:
        return true;
    }
  }

  Task<Answer> leave(WorkloadEvents& events, std::string arn, core::PrepareRequest request) {
    const auto ours = co_await own_targets(arn);
    Answer answer = Answer::done();
    if (ours) {
      answer = co_await deregister(events, arn, *ours, request);
    } else if (!failed_as(ours, Cause::absent)) {
      answer = ours.error();
    } else if (config_.target_groups.empty()) {
      groups_[arn].progress = Progress::deregistered;  // it has been deleted since it was looked up
    } else {
      answer = Answer::failed(ours.error().message);
    }
    GroupProgress& group = groups_[arn];
    if (answer.is(core::Status::done)) group.checked = io::now().mono;
    if (answer.is(core::Status::failed) && group.progress == Progress::unread) group.progress = Progress::refused;
    report(events);
    co_return answer;
  }

  Task<Answer> deregister(WorkloadEvents& events, std::string arn, std::vector<elb::TargetHealth> ours,
                          core::PrepareRequest request) {
    const std::string name = elb::group_name(arn);
    std::vector<elb::Target> serving;
    for (const elb::TargetHealth& health : ours) {
      if (!health.draining()) serving.push_back(health.target);
    }
    Progress& progress = groups_[arn].progress;
    const bool attached = attached_ && std::ranges::count(*attached_, arn) > 0;
    const bool reverted = progress == Progress::deregistered || progress == Progress::reverted;
    const std::string revert = "another tool registered this instance again in target group " + name;

    if (serving.empty()) {
      progress = Progress::deregistered;
    } else if (reverted && !request.enforce) {
      progress = Progress::reverted;
      for (const elb::Target& target : serving) awaited_.erase(target);
      co_return Answer::not_yet(revert);
    } else if (progress == Progress::unread && request.group_deregisters && attached) {
      progress = Progress::left_to_group;  // if the group has not done it by the next look, the agent does
    } else {
      const bool first = !by_group(recorded_targets(events)).contains(arn);
      amend_targets(events, serving, true);
      co_await events.saved();
      const auto left = co_await elb::deregister(host_.api, serving);
      if (first && failed_as(left, Cause::denied)) amend_targets(events, serving, false);
      if (!left && reverted) co_return Answer::not_yet(fmt::format("{}: {}", revert, left.error().message));
      if (!left) co_return left.error().about(name);
      if (reverted) events.note({"load balancer", revert + "; it is deregistered again", core::Effect::noted});
      log::info("load balancer: left target group {}", name);
      progress = Progress::requested;
    }
    for (const elb::TargetHealth& health : ours) {
      if (health.state != "unused") awaited_[health.target] = health.state;
    }
    rounds_ = 0;
    more_awaited_.set();
    co_return Answer::done();
  }

  Task<Answer> look_again(std::vector<elb::Target> targets) {
    const std::string arn = targets.front().group;
    const auto now = co_await elb::describe(host_.api, arn, targets);
    const bool vanished = failed_as(now, Cause::absent) || now.error().code == "InvalidTarget";
    if (!now && !vanished) co_return now.error();
    for (const elb::Target& target : targets) awaited_.erase(target);
    Progress& progress = groups_[arn].progress;
    if (now && progress != Progress::reverted) {
      for (const elb::TargetHealth& health : *now) {
        if (health.state != "unused" && std::ranges::count(targets, health.target) > 0)
          awaited_[health.target] = health.state;
      }
    }
    if ((progress == Progress::requested || progress == Progress::left_to_group) && !still_serving(arn))
      progress = Progress::deregistered;
    co_return Answer::done();
  }

  Task<Answer> rejoin(WorkloadEvents& events, std::vector<elb::Target> targets) {
    const std::string name = elb::group_name(targets.front().group);
    const auto back = co_await elb::register_again(host_.api, targets);
    if (!back && !failed_as(back, Cause::absent)) co_return back.error().about(name);
    if (back) log::info("load balancer: back in target group {}", name);
    amend_targets(events, targets, false);
    co_return Answer::done();
  }

  [[nodiscard]] std::map<std::string, std::vector<elb::Target>> awaited_groups() const {
    Targets targets;
    for (const auto& [target, state] : awaited_) targets.insert(target);
    return by_group(targets);
  }

  [[nodiscard]] bool still_serving(const std::string& arn) const {
    return std::ranges::any_of(
        awaited_, [&](const auto& entry) { return entry.first.group == arn && entry.second != "draining"; });
  }

  void report(WorkloadEvents& events) const {
    std::vector<core::Item> items;
    for (const auto& [arn, group] : groups_) {
      if (group.progress == Progress::unread) items.push_back(unread_group_item(arn));
    }
    for (const auto& [target, state] : awaited_) items.push_back(target_item(target, state));
    events.list(std::move(items));
  }

  Host& host_;
  const config::LoadBalancer& config_;
  std::optional<Arns> attached_;  ///< to the Auto Scaling group

  // In this drain.
  bool draining_ = false;
  bool looked_up_ = false;          ///< `attached_` has been read again
  std::shared_ptr<Lookup> lookup_;  ///< until its result is used
  int unlisted_replies_ = 0;
  std::map<std::string, GroupProgress> groups_;
  std::map<elb::Target, std::string> awaited_;  ///< each with its state, as last seen
  int rounds_ = 0;
  io::Flag more_awaited_;
};

}  // namespace

std::unique_ptr<Workload> make_load_balancer(Host& host) { return std::make_unique<LoadBalancer>(host); }

}  // namespace lastcall::workload

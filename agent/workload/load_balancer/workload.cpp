#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/core/backoff.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/workload/load_balancer/load_balancer.hpp"
#include "lastcall/workload/load_balancer/targets.hpp"

namespace lastcall::workload::load_balancer {
namespace {

namespace elb = aws::elb;
using Arns = std::vector<std::string>;

/// How long a target group that cannot be read is waited for.
constexpr Duration unread_group_timeout = 5min;

/// How long `prepare` waits to learn whether the Auto Scaling group deregisters the named target groups itself.
constexpr Duration attachment_timeout = 1s;

/// Each recheck is a call for each target group, against a quota that the whole account shares.
constexpr Duration group_recheck_interval = 15s;

/// Between polls at targets that are draining. Each pause is used for a few rounds, and is longer for many groups.
constexpr Backoff target_poll{500ms, 5s};
constexpr int rounds_per_pause = 3;
constexpr Duration pause_per_group = 250ms;

/// How far deregistration from one target group has got.
enum class Progress : std::uint8_t {
  unread,         ///< not read yet, so the instance may be registered
  refused,        ///< reading or changing it is denied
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
          .may_remain = true,
          .timeout = unread_group_timeout,
          .blocker = "not deregistered yet"};
}

class LoadBalancer final : public Workload {
 public:
  LoadBalancer(io::Loop& loop, aws::Api& api, Settings settings)
      : loop_(loop), api_(api), autoscaling_(api), settings_(std::move(settings)), lookup_(loop), more_awaited_(loop) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = workload_name,
            .role = core::Role::traffic,
            .recheck_interval = group_recheck_interval,
            .merge_records = merge_records};
  }

  Task<YesNo> present() override { co_return settings_.enabled == config::Enabled::no ? YesNo::no : YesNo::yes; }

  Task<Answer> discover(WorkloadEvents& events) override {
    if (settings_.enabled == config::Enabled::no) co_return Answer::nothing_to_do();
    co_await events.wait_for_group();
    if (!drain_began_) co_await io::ignore_result(look_up_attached(events));  // a drain does its own look-up
    co_return Answer::done();
  }

  Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool /*recheck*/) override {
    if (drain_began_ != request.drain_began) forget_drain();
    drain_began_ = request.drain_began;
    if (!settings_.target_groups.empty()) {
      if (request.group_deregisters && !attached_)
        co_await io::race(io::ignore_result(look_up_attached(events)), io::sleep(attachment_timeout));
      co_return co_await leave_all(events, settings_.target_groups, request);
    }

    // Deregister from the known groups at once. Meanwhile read the list again, as it may have changed since start-up.
    std::set<std::string> known;
    if (attached_) known.insert(attached_->begin(), attached_->end());
    for (const elb::Target& target : recorded_targets(events)) known.insert(target.group);
    for (const auto& [arn, group] : groups_) known.insert(arn);
    io::AsyncEvent retry_due{loop_};
    if (attached_is_fresh_) co_return co_await leave_known(events, known, request, retry_due);
    const auto [of_known, of_more] = co_await io::gather(leave_known(events, known, request, retry_due),
                                                         find_and_leave_more(events, known, request, retry_due));
    const Answer worst = core::worst_of({of_known, of_more});
    co_return worst.is(core::Status::done) ? of_more : worst;
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    for (;;) {
      if (awaited_.empty()) {
        report_items(events);
        more_awaited_.clear();
        co_await more_awaited_.wait();
      }
      const Duration pause = target_poll.pause(rounds_++ / rounds_per_pause);
      co_await io::sleep(std::max<Duration>(pause, std::ssize(awaited_groups()) * pause_per_group));
      std::vector<Task<Answer>> polls;
      for (auto& [arn, targets] : awaited_groups()) polls.push_back(poll_targets(std::move(targets)));
      const std::vector<Answer> answers = co_await io::gather(std::move(polls));
      if (std::ranges::count(answers, core::Status::done, &Answer::status) > 0) report_items(events);
      if (Answer worst = core::worst_of(answers); !worst.is(core::Status::done)) co_return worst;
    }
  }

  /// Targets are only waited for.
  Task<Answer> remove(WorkloadEvents& /*events*/, core::RemoveRequest request) override {
    co_return Answer::failed(fmt::format("target {} can only be waited for", request.id));
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    forget_drain();
    std::vector<Task<Answer>> returning;
    for (auto& [arn, targets] : by_group(recorded_targets(events)))
      returning.push_back(register_again(events, std::move(targets)));
    co_return core::worst_of(co_await io::gather(std::move(returning)));
  }

  Task<Result<core::Preview>> dry_run(WorkloadEvents& events) override {
    const Result<Arns> attached = co_await look_up_attached(events);
    const Result<Arns> arns = settings_.target_groups.empty() ? attached : settings_.target_groups;
    if (settings_.optional() && failed_as(arns, Cause::denied)) {
      core::Preview skipped;
      skipped.warnings.push_back("no load balancer would be left, as the target groups cannot be looked up: " +
                                 arns.error().message);
      co_return skipped;
    }
    if (!arns) co_return arns.error();
    auto preview = co_await preview_targets(api_, *arns);
    if (preview && !preview->items.empty() && elb_health_checks_) preview->warnings.emplace_back(replacement_warning);
    co_return preview;
  }

  Task<Summary> summarise(WorkloadEvents& /*events*/) override {
    const Arns arns = settings_.target_groups.empty() ? attached_.value_or(Arns{}) : settings_.target_groups;
    if (!arns.empty()) co_return Summary{describe_groups(arns)};
    co_return attached_ || settings_.optional() ? Summary{}
                                                : Summary{.problem = "the group's target groups are not known"};
  }

 private:
  void forget_drain() {
    drain_began_.reset();
    attached_is_fresh_ = false;
    groups_.clear();
    awaited_.clear();
  }

  /// Reads which target groups are attached to the Auto Scaling group.
  Task<Result<Arns>> read_attached(WorkloadEvents& events) {
    const auto group = co_await events.group();
    if (!group) co_return group.error();
    if (!*group) co_return Arns{};
    const auto balancing = co_await autoscaling_.load_balancing(**group);
    if (!balancing) co_return balancing.error();
    attached_ = balancing->target_groups;
    elb_health_checks_ = balancing->elb_health_checks;
    attached_is_fresh_ = drain_began_.has_value();
    co_return *attached_;
  }

  Task<Result<Arns>> look_up_attached(WorkloadEvents& events) { return lookup_.run(read_attached(events)); }

  Task<Answer> leave_known(WorkloadEvents& events, std::set<std::string> known, core::PrepareRequest request,
                           io::AsyncEvent& retry_due) {
    const Arns arns{known.begin(), known.end()};
    const Answer answer = co_await leave_all(events, arns, request);
    if (answer.is(core::Status::unknown)) retry_due.set();
    co_return answer;
  }

  Task<Answer> find_and_leave_more(WorkloadEvents& events, std::set<std::string> known, core::PrepareRequest request,
                                   io::AsyncEvent& retry_due) {
    // In the background, so that a slow look-up goes on when this `prepare` ends, and serves the next one.
    events.spawn(io::ignore_result(look_up_attached(events)));
    // An instance that is not known to be in a group is probably in none, so do not wait long for the API.
    const bool none_expected = settings_.optional() && !request.in_group;
    const Duration timeout = none_expected ? attachment_timeout : Duration::max();
    auto found = co_await io::unless(retry_due.wait(), io::within(timeout, look_up_attached(events)));
    if (!found) co_return Answer::not_yet("the target groups are still being looked up");
    Result<Arns>& arns = *found;
    // A stock role is denied, and its hosts must still drain cleanly.
    if (!arns && (none_expected || (settings_.optional() && failed_as(arns, Cause::denied))))
      co_return Answer::nothing_to_do();
    if (!arns) co_return arns.error().about("cannot tell which target groups there are");
    std::erase_if(*arns, [&](const std::string& arn) { return known.contains(arn); });
    co_return co_await leave_all(events, *arns, request);
  }

  Task<Answer> leave_all(WorkloadEvents& events, Arns arns, core::PrepareRequest request) {
    std::vector<Task<Answer>> leaving;
    for (const std::string& arn : arns) {
      if (check_is_due(arn, groups_[arn], request)) leaving.push_back(leave(events, arn, request));
    }
    if (!leaving.empty()) report_items(events);
    co_return core::worst_of(co_await io::gather(std::move(leaving)));
  }

  [[nodiscard]] bool check_is_due(const std::string& arn, const GroupProgress& group,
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
    const auto ours = co_await own_targets(api_, arn);
    Answer answer = Answer::done();
    if (ours) {
      answer = co_await deregister(events, arn, *ours, request);
    } else if (!failed_as(ours, Cause::absent)) {
      answer = ours.error();
    } else if (settings_.target_groups.empty()) {
      groups_[arn].progress = Progress::deregistered;  // it has been deleted since it was looked up
    } else {
      answer = Answer::failed(ours.error().message);
    }
    GroupProgress& group = groups_[arn];
    if (answer.is(core::Status::done)) group.checked = io::now().mono;
    if (answer.is(core::Status::failed) && group.progress == Progress::unread) group.progress = Progress::refused;
    report_items(events);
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
      progress = Progress::left_to_group;  // if the group has not done it by the next check, the agent does
    } else {
      const bool first = !by_group(recorded_targets(events)).contains(arn);
      add_to_record(events, serving);
      co_await events.saved();
      const auto left = co_await elb::deregister(api_, serving);
      if (first && failed_as(left, Cause::denied)) drop_from_record(events, serving);
      if (!left && reverted) co_return Answer::not_yet(fmt::format("{}: {}", revert, left.error().message));
      if (!left) co_return left.error().about(name);
      if (reverted) events.report({workload_name, revert + "; it is deregistered again", core::Effect::noted});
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

  Task<Answer> poll_targets(std::vector<elb::Target> targets) {
    const std::string arn = targets.front().group;
    const auto now = co_await elb::describe(api_, arn, targets);
    const bool vanished = failed_as(now, Cause::absent) || failed_with(now, "InvalidTarget");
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

  Task<Answer> register_again(WorkloadEvents& events, std::vector<elb::Target> targets) {
    const std::string name = elb::group_name(targets.front().group);
    const auto back = co_await elb::register_again(api_, targets);
    if (!back && !failed_as(back, Cause::absent)) co_return back.error().about(name);
    if (back) log::info("load balancer: back in target group {}", name);
    drop_from_record(events, targets);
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

  void report_items(WorkloadEvents& events) const {
    std::vector<core::Item> items;
    for (const auto& [arn, group] : groups_) {
      if (group.progress == Progress::unread) items.push_back(unread_group_item(arn));
    }
    for (const auto& [target, state] : awaited_) items.push_back(target_item(target, state));
    events.list(std::move(items));
  }

  io::Loop& loop_;
  aws::Api& api_;
  aws::AutoScaling autoscaling_;
  Settings settings_;
  io::SharedCall<Result<Arns>> lookup_;
  std::optional<Arns> attached_;  ///< the target groups attached to the Auto Scaling group
  bool elb_health_checks_ = false;

  // The state of the current drain.
  std::optional<Instant> drain_began_;
  bool attached_is_fresh_ = false;
  std::map<std::string, GroupProgress> groups_;
  std::map<elb::Target, std::string> awaited_;  ///< each with its state, as last seen
  int rounds_ = 0;
  io::AsyncEvent more_awaited_;
};

}  // namespace

std::unique_ptr<Workload> make_workload(io::Loop& loop, aws::Api& api, Settings settings) {
  return std::make_unique<LoadBalancer>(loop, api, std::move(settings));
}

}  // namespace lastcall::workload::load_balancer

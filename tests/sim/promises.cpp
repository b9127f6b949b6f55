#include "promises.hpp"

#include "lastcall/core/episode.hpp"

namespace lastcall::sim {
namespace {

/// The host's clock may be this wrong and still be believed; a reboot under a wrong one can double that.
constexpr Duration slack = 2 * clock_tolerance + 2s;

void require(bool holds, int promise, const char* how) {
  if (!holds) throw Broken{promise, how};
}

bool ours(const GroupHook& hook) { return hook.hook.name.starts_with("lastcall"); }

bool calls_out(const Action& action) {
  return !std::holds_alternative<action::Say>(action) && !std::holds_alternative<action::Count>(action);
}

}  // namespace

void Promises::learn(const Event& event) {
  const Facts& facts = world_.state().facts;
  const Duration now = world_.clock.now();
  if (!find_notice(facts, Kind::spot)) spot_.reset();
  if (!find_notice(facts, Kind::manual)) manual_.reset();
  if (!find_notice(facts, Kind::scale_in)) scale_in_.reset();

  if (const auto* polled = std::get_if<event::SpotPolled>(&event); polled && polled->notice) {
    const Duration deadline = polled->notice->time - World::epoch;
    const bool news =
        deadline > now + slack && std::ranges::count(facts.ended, "spot/" + to_text(polled->notice->time)) == 0;
    require(!news || find_notice(facts, Kind::spot), 1, "a Spot notice was not taken up");
    if (!spot_ && find_notice(facts, Kind::spot)) spot_ = {now, deadline};
  }
  if (const auto* asked = std::get_if<event::DrainRequested>(&event); asked && asked->within) {
    if (!manual_ || now >= manual_->deadline || now + *asked->within < manual_->deadline)
      manual_ = {now, now + *asked->within};
  }
  if (!scale_in_ && find_notice(facts, Kind::scale_in)) scale_in_ = now;
}

void Promises::after_step(const Event& event, const Decision& decision) {
  if (world_.state().journal.status != JournalStatus::in_use) return;  // it has only just started
  learn(event);
  require(!decision.wake || *decision.wake > world_.host_time().mono, 4, "it asked to be woken in the past");
  for (const Action& action : decision.actions) std::visit([this](const auto& order) { check(order); }, action);
  if (decision.actions.empty()) check_spot();  // else the world has yet to hear of this step
  check_hooks();
  check_silence(event, decision);
}

void Promises::check(const action::Remove& remove) {
  const Work& work = world_.works.at(static_cast<std::size_t>(remove.workload));
  const Thing& thing =
      *std::ranges::find(work.things, remove.request.id, [](const Thing& each) { return each.item.id; });
  const bool forced = remove.request.mode == RemovalMode::force;
  const Duration grace = remove.request.grace_at(world_.host_time().mono);
  require(grace >= std::min<Duration>(1s, thing.item.grace), 1, "an item was given no grace");
  require(!forced || !thing.item.askable || thing.asked_at, 1, "an item was forced that was never asked");
  require(!forced || thing.item.forceable, 2, "an item was forced that must not be");

  std::vector<Told> hard;
  if (spot_) hard.push_back(*spot_);
  if (manual_ && !world_.settings.cautious && world_.clock.now() < manual_->deadline + slack) hard.push_back(*manual_);
  for (const GroupHook& hook : world_.group_hooks) {
    if (!scale_in_ || world_.settings.cautious || !ours(hook) || hook.hook.transition != Transition::terminating)
      continue;
    hard.push_back({*scale_in_, *scale_in_ + std::min(hook.hook.global_timeout, world_.settings.scale_in_timeout)});
  }
  const auto past_half = [&](const Told& told) { return world_.clock.now() >= told.half() - slack; };
  require(grace >= thing.item.grace || !hard.empty(), 2, "a grace was shortened with no hard deadline");
  require(!(forced || thing.item.let_finish_until) || std::ranges::any_of(hard, past_half), 2,
          "an item was forced with no hard deadline, or in the first half of its window");
}

void Promises::check(const action::SignalHook& signal) const {
  const GroupHook& hook =
      *std::ranges::find(world_.group_hooks, signal.hook, [](const GroupHook& each) { return each.hook.name; });
  require(ours(hook), 5, "another owner's lifecycle hook was called");
  require(signal.verdict != Verdict::abandon || !world_.settings.cautious, 2,
          "it abandoned on a configuration it could not read");
  if (signal.verdict && hook.hook.transition == Transition::terminating && scale_in_) {
    require(world_.outcome().has_value(), 1, "the termination hook was released before the drain had ended");
  }
}

void Promises::check(const action::RunScript& run) const {
  const auto did_it = [&](const HookRun& before) {
    return before.finished && before.order.run == run.run && before.order.name == run.name;
  };
  require(run.stage == Stage::launch || std::ranges::none_of(world_.runs, did_it), 5,
          "a finished hook script ran again");
}

void Promises::check(const action::Undo& undo) const {
  const Work& work = world_.works.at(static_cast<std::size_t>(undo.workload));
  require(!spot_ && !scale_in_, 1, "a host that is going away was put back in service");
  const auto& marks = world_.state().facts.marks;
  if (work.traits.role != Role::traffic || !marks.contains(work.traits.name) || marks.at(work.traits.name).empty())
    return;
  const bool gated = std::ranges::any_of(world_.group_hooks, [&](const GroupHook& hook) {
    return hook.open && ours(hook) && hook.heartbeats > 0 && hook.beat > world_.started();
  });
  require(!gated || world_.state().group.instance.attempt.failure, 5,
          "traffic was let back before the instance was in service");
}

void Promises::check(const action::Deliver& deliver) const {
  const auto same = [&](const auto& arrived) { return arrived.second.serial == deliver.report.serial; };
  require(std::ranges::none_of(world_.reports, same), 5, "a report was sent that had arrived");
}

/// Whatever else fails or hangs, each healthy workload is drained in time for a Spot deadline.
void Promises::check_spot() const {
  if (!spot_ || spot_->deadline - spot_->at < 30s) return;
  const Duration now = world_.clock.now();
  const Duration reserve = std::min(world_.settings.reserve, (spot_->deadline - spot_->at) / 4);
  const Duration settled = std::max({spot_->at, troubled_at_, world_.started()}) + 15s;
  for (const Work& work : world_.works) {
    if (work.health != Health::ok ||
        now < settled + (troubled_at_ > Duration{} ? 5min : 0s) * (work.marked || work.listed_at ? 0 : 1))
      continue;
    require(work.marked || troubled_at_ > Duration{}, 3, "a healthy workload was not prepared for a Spot notice");
    if (!work.listed_at || now < *work.listed_at + 2s) continue;
    for (const Thing& thing : work.things) {
      const Duration due = std::max(spot_->half(), spot_->deadline - reserve - thing.item.grace) + slack;
      if (now < due || thing.gone || thing.item.leaving) continue;
      require(!thing.item.askable || thing.asked_at, 1, "an item was not asked by its force time");
      require(!thing.item.forceable || thing.forced_at || (thing.asked_at && now < *thing.asked_at + 2s), 1,
              "an item was not told to stop by its force time");
    }
  }
  const bool overdue = now > std::max(spot_->deadline + slack, settled);
  const bool reopened = scale_in_ && now < *scale_in_ + 15s;
  require(!overdue || reopened || world_.outcome(), 3, "the drain had no outcome by the Spot deadline");
}

void Promises::check_hooks() const {
  for (const GroupHook& hook : world_.group_hooks) {
    if (!hook.timed_out || !ours(hook)) continue;
    require(troubled_at_ > Duration{}, 3, "our lifecycle hook timed out while the agent ran and the API answered");
  }
}

void Promises::check_silence(const Event& event, const Decision& decision) {
  const bool calls = std::ranges::any_of(decision.actions, calls_out);
  require(!at_rest_ || !calls, 6, "it made a call at rest");
  const bool round_over = std::holds_alternative<event::MaintenancePolled>(event);
  at_rest_ |= round_over && !calls && !decision.wake && !world_.busy() && world_.phase() == Phase::watching;
}

void Promises::in_the_end() const {
  for (const GroupHook& hook : world_.group_hooks)
    require(!hook.open || !ours(hook), 4, "our lifecycle hook is still held");
  require(std::ranges::none_of(world_.runs, &HookRun::running), 4, "a hook script still runs");
  if (scale_in_) return require(world_.outcome().has_value(), 4, "a scale-in's drain never ended");
  if (world_.lifecycle_state == "Terminating:Proceed") return;
  require(world_.phase() == Phase::watching, 4, "it did not return to watching");
  require(std::ranges::none_of(world_.works, &Work::marked), 4, "a workload is still cordoned");
  require(!world_.busy(), 6, "it still has a timer or a call under way");
}

}  // namespace lastcall::sim

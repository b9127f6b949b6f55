#include "lastcall/core/items.hpp"

#include <limits>
#include <span>

#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// How long a cordon gets to be in place before work is moved regardless.
constexpr Duration cordon_head_start = 3s;

/// How long a last request goes unanswered before force follows.
constexpr Duration last_answer_timeout = 1s;

/// How long after an accepted request the item must be seen leaving. If it is not, the request is repeated.
constexpr Duration confirmation_timeout = 5s;

/// How long items that are only blocked hold up the next wave, which may be what they are waiting for.
constexpr Duration blocked_wave_timeout = 10s;
/// The same, for items whose requests get no clear answer.
constexpr Duration failing_wave_timeout = 5min;

/// This long before force, a server's Retry-After gives way, so that the item can still leave by request.
constexpr Duration last_requests = 5s;

/// Requests in flight to one workload. A quick server needs no more than the least to be kept busy.
constexpr std::int64_t least_in_flight = 8;
/// A limit for asking and another for force. Together they leave half of the usual 1,024 descriptors free.
constexpr std::int64_t most_in_flight = 256;
/// In between, enough are in flight to ask every item in this time.
constexpr Duration round_time = 5s;

/// A slow `prepare` suggests slow removals, but it may be slow for a reason of its own.
constexpr Duration longest_guessed_latency = 10s;

Engagement* engagement_of(Turn& turn, WorkloadId id) {
  auto& engagement = turn.state[id].engagement;
  return engagement ? &*engagement : nullptr;
}

Backoff removal_backoff(const Answer& answer) {
  if (answer.is(Status::failed)) return {1500ms, 1min};
  return answer.is(Status::not_yet) ? Backoff{500ms, 2s} : Backoff{250ms, 5s};
}

void update(Tracked& tracked, const Item& item, Instant now) {
  tracked.item = item;
  if (item.leaving) tracked.accepted.reset();
  if (item.leaving != tracked.leaving_since.has_value())
    tracked.leaving_since = item.leaving ? std::optional{now} : std::nullopt;
}

/// Work that lands on a cordoned host is a sign that the cordon has been lifted.
void recheck_soon(WorkloadState& workload) {
  if (workload.traits.role != Role::scheduler || !workload.traits.recheck_interval || !workload.engagement->prepared)
    return;
  workload.prepare.not_before = std::min(workload.prepare.not_before, workload.prepare.last_start + 1s);
}

/// One step's work on one workload's items.
class Remover {
 public:
  Remover(Turn& turn, WorkloadState& workload, const std::optional<Window>& force)
      : turn_(turn), workload_(workload), engagement_(*workload.engagement), force_(force) {}

  void advance(bool may_ask) {
    for (auto& [id, tracked] : engagement_.items) take_stock(tracked);
    may_ask = may_ask && wait_for_cordon();
    std::vector<Tracked*> queue;
    for (auto& [id, tracked] : engagement_.items) {
      if (tracked.item.wave <= first_wave_ && !tracked.wave_began) {
        tracked.wave_began = turn_.now.mono;
        turn_.wake_at(wait_limit(tracked));
      }
      if (tracked.leaving()) continue;
      turn_.wake_at(force_time(tracked));
      if (turn_.reached(force_time(tracked))) {
        remove_now(tracked);
      } else if (may_ask && tracked.item.wave <= open_wave_ && wait_for_turn(tracked)) {
        queue.push_back(&tracked);
      }
    }
    ask_in_turn(queue);
  }

 private:
  /// How long a removal takes to have its effect.
  [[nodiscard]] Duration latency() const {
    if (!engagement_.latency.empty()) return engagement_.latency.slowest_recent();
    const Attempt& prepare = workload_.prepare;
    const bool unanswered = prepare.busy && !engagement_.prepared;
    return std::min(longest_guessed_latency,
                    unanswered ? turn_.now.mono - prepare.last_start : engagement_.prepare_took);
  }

  [[nodiscard]] Instant force_time(const Tracked& tracked) const {
    return force_ ? force_->force_time(tracked.item.grace, latency_) : Instant::max();
  }

  [[nodiscard]] Instant retry_after_limit(const Tracked& tracked) const {
    return force_ ? force_time(tracked) - latency_ - last_requests : Instant::max();
  }

  /// When the item is no longer waited for.
  [[nodiscard]] static Instant wait_limit(const Tracked& tracked) {
    const Item& item = tracked.item;
    if (item.leave_timeout && tracked.leaving_since) return *tracked.leaving_since + *item.leave_timeout;
    return item.timeout && tracked.wave_began ? *tracked.wave_began + *item.timeout : Instant::max();
  }

  /// Ends the waits that have run out, and counts requests and waves.
  void take_stock(Tracked& tracked) {
    if (tracked.accepted) {
      Instant limit = *tracked.accepted + confirmation_timeout + 2 * latency_;
      if (tracked.ignored_ask && !tracked.force.first_start) limit = std::min(limit, force_time(tracked));
      turn_.wake_at(limit);
      if (turn_.reached(limit)) {
        tracked.accepted.reset();
        tracked.ignored_ask = true;
        tracked.ask.failure = Answer::unknown("the request was accepted, but it has not been seen to stop");
      }
    }
    if (tracked.ask.busy) oldest_ask_ = std::min(oldest_ask_, tracked.ask.last_start);
    asking_ += tracked.ask.busy ? 1 : 0;
    forcing_ += tracked.force.busy ? 1 : 0;
    if (tracked.given_up) return;

    turn_.wake_at(wait_limit(tracked));
    if (turn_.reached(wait_limit(tracked))) {
      tracked.given_up = true;
      turn_.warn("{}: no longer waited for: {}", tracked.item.name, holdup(tracked, turn_.now.wall));
      return;
    }
    first_wave_ = std::min(first_wave_, tracked.item.wave);
    Instant holds_until = Instant::max();
    if (!tracked.leaving() && tracked.ask.failing_since) {
      holds_until =
          *tracked.ask.failing_since + (tracked.ask.is(Status::unknown) ? failing_wave_timeout : blocked_wave_timeout);
    }
    turn_.wake_at(holds_until);
    if (!turn_.reached(holds_until)) open_wave_ = std::min(open_wave_, tracked.item.wave);
  }

  /// Work that is moved before the cordon is in place may land here again.
  bool wait_for_cordon() {
    if (engagement_.prepared || engagement_.recheck || workload_.prepare.failure) return true;
    const Instant limit = workload_.prepare.first_start.value_or(engagement_.requested_at) + cordon_head_start;
    turn_.wake_at(limit);
    return turn_.reached(limit);
  }

  bool wait_for_turn(const Tracked& tracked) {
    if (!tracked.item.askable || tracked.ask.busy) return false;
    // Placed afresh, as the clock may have been corrected since the drain began.
    const Moment began = turn_.now + (turn_.facts.drain->began.mono - turn_.now.mono);
    const Instant due = std::max({ask_time(tracked.item, workload_.traits, began, force_), tracked.ask.not_before,
                                  std::min(tracked.ask.retry_after, retry_after_limit(tracked))});
    turn_.wake_at(due);
    return turn_.reached(due);
  }

  /// A slow server needs more requests in flight to get through the same items in the same time.
  [[nodiscard]] std::int64_t ask_limit() const {
    Duration each = engagement_.latency.empty() ? latency_ : engagement_.latency.fastest();
    if (asking_ > 0) each = std::max(each, turn_.now.mono - std::max(oldest_ask_, engagement_.last_answer));
    return std::clamp(std::ssize(engagement_.items) * each / round_time, least_in_flight, most_in_flight);
  }

  /// Those that have never been asked go first, and then those that have waited longest.
  void ask_in_turn(std::vector<Tracked*>& queue) {
    const auto room = std::clamp<std::int64_t>(ask_limit() - asking_, 0, std::ssize(queue));
    if (room < std::ssize(queue))
      turn_.wake_at(turn_.now.mono + round_time / 20);  // the limit grows while none answers
    std::ranges::partial_sort(queue, queue.begin() + room, {},
                              [](const Tracked* each) { return each->ask.last_start; });
    for (Tracked* tracked : std::span{queue.begin(), queue.begin() + room}) ask(*tracked);
  }

  /// The item's force time has come. It waits for no stage, wave or queue.
  void remove_now(Tracked& tracked) {
    const Item& item = tracked.item;
    // A pause that began before the force time does not outlast it.
    if (tracked.ask.last_start < force_time(tracked)) tracked.ask.not_before = Instant::min();
    const bool may_ask = item.askable && asking_ < most_in_flight;
    if (item.forceable) {
      // Even now, what has not been asked is asked first.
      if (may_ask && !tracked.ask.first_start) ask(tracked);
      const bool unanswered = tracked.ask.busy && !tracked.ask.failure;
      const Instant due = unanswered ? tracked.ask.last_start + last_answer_timeout : Instant::min();
      turn_.wake_at(due);
      if (turn_.reached(due)) force(tracked);
      if (!tracked.force.failure) return;
    }
    if (may_ask) ask(tracked);
  }

  RemoveRequest send(const Tracked& tracked, RemovalMode mode) {
    RemoveRequest request{tracked.item.id, mode, tracked.item.grace};
    if (force_) request.stop_by = force_->cutoff() - latency_;
    turn_.act(action::Remove{workload_.id, request});
    return request;
  }

  void ask(Tracked& tracked) {
    if (!turn_.begin(tracked.ask, retry_after_limit(tracked))) return;
    ++asking_;
    send(tracked, RemovalMode::ask);
    if (tracked.item.let_finish(turn_.now.wall))
      note(turn_.facts.episode->problems, {tracked.item.name, "stopped before it had finished", Effect::forced});
  }

  void force(Tracked& tracked) {
    const bool first = !tracked.force.first_start;
    if (forcing_ == most_in_flight || !turn_.begin(tracked.force, turn_.now.mono)) return;
    ++forcing_;
    const std::string& name = tracked.item.name;
    const Duration grace = send(tracked, RemovalMode::force).grace_at(turn_.now.mono);
    if (first) turn_.warn("{}: out of time, so it is told to stop, with {} of grace", name, to_text(grace));
    // Noted now, as the item may be gone before the answer comes.
    note(turn_.facts.episode->problems,
         {name, tracked.ask.failure ? tracked.ask.failure->reason : "still running at its force time", Effect::forced});
  }

  Turn& turn_;
  WorkloadState& workload_;
  Engagement& engagement_;
  const std::optional<Window>& force_;
  Duration latency_ = latency();

  int first_wave_ = std::numeric_limits<int>::max();  ///< the lowest that is still waited for
  int open_wave_ = std::numeric_limits<int>::max();   ///< the highest that may be asked
  std::int64_t asking_ = 0;
  std::int64_t forcing_ = 0;
  Instant oldest_ask_ = Instant::max();
};

}  // namespace

Instant ask_time(const Item& item, const Traits& traits, Moment began, const std::optional<Window>& force) {
  Instant time = began.mono + traits.ask_delay;
  // The pause may cost neither a budget its chance nor the item its grace.
  if (force) time = std::max(began.mono, std::min({time, force->quarter(), force->cutoff() - item.grace}));
  if (!item.let_finish_until) return time;
  const WallTime until = *item.let_finish_until;
  time = std::max(time, until == WallTime::max() ? Instant::max() : began.at(until).mono);
  return force ? std::min(time, force->force_time(item.grace, {})) : time;
}

void on(Turn& turn, const event::ItemsListed& listed) {
  Engagement* engagement = engagement_of(turn, listed.workload);
  if (!engagement) return;
  auto before = std::exchange(engagement->items, {});
  for (const Item& item : listed.items) {
    auto known = before.extract(item.id);
    Tracked& tracked = engagement->items[item.id];
    if (known) tracked = std::move(known.mapped());
    if (!known && engagement->listed) recheck_soon(turn.state[listed.workload]);
    update(tracked, item, turn.now.mono);
  }
  for (const auto& [id, tracked] : before) turn.info("{}: gone", tracked.item.name);
  engagement->listed = true;
  if (!engagement->watch_listed) engagement->watch_listed = turn.now.mono;
  // The count of failures stays, so that a watch that keeps breaking backs off.
  engagement->watch.failure.reset();
  engagement->watch.failing_since.reset();
}

void on(Turn& turn, const event::ItemChanged& changed) {
  Engagement* engagement = engagement_of(turn, changed.workload);
  if (!engagement) return;
  const auto [entry, fresh] = engagement->items.try_emplace(changed.item.id);
  update(entry->second, changed.item, turn.now.mono);
  if (fresh) recheck_soon(turn.state[changed.workload]);
}

void on(Turn& turn, const event::ItemGone& gone) {
  Engagement* engagement = engagement_of(turn, gone.workload);
  if (!engagement) return;
  if (const auto known = engagement->items.extract(gone.id)) turn.info("{}: gone", known.mapped().item.name);
}

void on(Turn& turn, const event::ItemAnswered& answered) {
  Engagement* engagement = engagement_of(turn, answered.workload);
  if (!engagement) return;
  engagement->last_answer = turn.now.mono;
  const auto entry = engagement->items.find(answered.id);
  if (entry == engagement->items.end()) return;
  Tracked& tracked = entry->second;
  const std::string& name = tracked.item.name;
  const Answer& answer = answered.answer;
  const bool forced = answered.mode == RemovalMode::force;
  Attempt& attempt = forced ? tracked.force : tracked.ask;
  if (!attempt.busy) return;
  if (!answer.is(Status::unknown)) engagement->latency.add(turn.now.mono - attempt.last_start);

  // Only the watch ends an item: a server that has just started can deny one that is there.
  const bool vanished = answer.is(Status::nothing_to_do);
  if (turn.settle(attempt, answer, removal_backoff(answer)) && !vanished) turn.warn("{}: {}", name, answer.reason);
  if (answer.is(Status::done) && !tracked.item.leaving) tracked.accepted = turn.now.mono;
  if (!forced) {
    if (answer.is(Status::done)) turn.info("{}: asked to leave", name);
  } else if (answer.is(Status::failed)) {
    note(turn.facts.episode->problems, {name, answer.reason, Effect::failed});
  } else if (!vanished) {
    tracked.forced = true;
  } else if (!tracked.forced) {
    forget(turn.facts.episode->problems, name);
  }
}

void remove_items(Turn& turn, WorkloadState& workload, const std::optional<Window>& force, bool may_ask) {
  if (workload.engagement) Remover{turn, workload, force}.advance(may_ask);
}

bool items_leaving(const State& state) {
  return std::ranges::any_of(state.workloads, [](const WorkloadState& workload) {
    return workload.engagement && std::ranges::any_of(workload.engagement->items, [](const auto& entry) {
             const Tracked& tracked = entry.second;
             return (tracked.leaving() || tracked.force.busy) && !tracked.item.harmless && !tracked.given_up;
           });
  });
}

std::string holdup(const Tracked& tracked, WallTime now) {
  const Item& item = tracked.item;
  if (!tracked.leaving()) {
    if (tracked.force.failure) return tracked.force.failure->reason;
    if (tracked.ask.failure) return tracked.ask.failure->reason;
  }
  if (!item.blocker.empty()) return item.blocker;
  if (tracked.leaving()) return "stopping";
  if (tracked.ask.busy) return "being asked to leave";
  return item.let_finish(now) ? "left to finish" : "waiting for its turn";
}

}  // namespace lastcall::core

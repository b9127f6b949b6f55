#include "lastcall/core/item_remover.hpp"

#include <limits>
#include <span>

#include "lastcall/core/items.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/problems.hpp"

namespace lastcall::core {
namespace {

/// How long items wait for the cordon. After that they are asked anyway.
constexpr Duration cordon_head_start = 3s;

/// At the force time, how long a first request can go unanswered before the item is forced.
constexpr Duration last_answer_timeout = 1s;

/// An accepted request is repeated if the item is not seen stopping within this time.
constexpr Duration confirmation_timeout = 5s;

/// How long blocked items delay the next wave. It is short, because the next wave may be what unblocks them.
constexpr Duration blocked_wave_timeout = 10s;
/// The same, for items whose requests get no clear answer.
constexpr Duration failing_wave_timeout = 5min;

/// From this long before the force time, Retry-After is ignored, so that the item can still stop by request.
constexpr Duration last_requests = 5s;

/// The number of requests in flight to one workload. The minimum keeps a fast server busy.
constexpr std::int64_t min_in_flight = 8;
/// Asking and forcing each have this limit. Together they leave half of the usual 1,024 descriptors free.
constexpr std::int64_t max_in_flight = 256;
/// Between the two limits, enough requests are in flight to ask every item within this time.
constexpr Duration round_time = 5s;
/// And to send at least this many a second, which is a full Kubernetes node's pods.
constexpr std::int64_t min_requests_a_second = 110;

/// Until a removal has been timed, the latency of `prepare` is used instead, up to this limit.
constexpr Duration max_guessed_latency = 10s;

/// While items are queued, how often to check whether slow answers allow more requests in flight.
constexpr Duration queue_check_interval = 250ms;

std::string force_reason(const TrackedItem& tracked) {
  if (tracked.ask.failure) return tracked.ask.failure->reason;
  const std::string& blocker = tracked.item.blocker;
  return "still running at its force time" + (blocker.empty() ? "" : "; " + blocker);
}

/// The earliest time to ask an item, in a drain that began at `began`. It ignores scripts and waves.
Instant ask_time(const Item& item, const Traits& traits, Timestamp began, const std::optional<Window>& force_window) {
  Instant time = began.mono + traits.ask_delay;
  // The delay must leave time for a disruption budget to allow the request, and for the item's grace period.
  if (force_window)
    time = std::max(began.mono, std::min({time, force_window->quarter(), force_window->cutoff() - item.grace}));
  if (!item.let_finish_until) return time;
  const WallTime until = *item.let_finish_until;
  time = std::max(time, until == WallTime::max() ? Instant::max() : began.at(until).mono);
  return force_window ? std::min(time, force_window->force_time(item, {})) : time;
}

/// When the agent stops waiting for applications. A hard deadline needs no limit here, as its cutoff ends every wait.
std::optional<Instant> application_limit(const StepContext& ctx, Role role) {
  if (role != Role::application) return std::nullopt;
  if (find_notice(ctx.persistent, NoticeKind::shutdown) && !shutdown_unconfirmed(ctx.state)) return ctx.now.mono;
  const std::optional<Deadline> deadline = summarise_notices(ctx.state, ctx.now.mono).deadline;
  return deadline && deadline->hard ? Instant::max() : ctx.persistent.drain->began.mono + ctx.settings.script_timeout;
}

/// Advances one workload's items by one step.
class ItemRemover {
 public:
  ItemRemover(StepContext& ctx, WorkloadState& workload, const std::optional<Window>& force_window)
      : ctx_(ctx), workload_(workload), drain_state_(*workload.drain_state), force_window_(force_window) {}

  void advance(bool may_ask) {
    for (auto& [id, tracked] : drain_state_.items) update_and_count(tracked);
    const bool cordoned = cordon_wait_over();
    std::vector<TrackedItem*> queue;
    for (auto& [id, tracked] : drain_state_.items) {
      if (tracked.item.wave <= first_wave_ && !tracked.wave_began) {
        tracked.wave_began = ctx_.now.mono;
        ctx_.wake_at(wait_limit(tracked));
      }
      if (tracked.leaving()) continue;
      ctx_.wake_at(force_time(tracked));
      if (ctx_.reached(force_time(tracked))) {
        remove_now(tracked);
      } else if (cordoned && (may_ask || tracked.item.stop_first) && tracked.item.wave <= open_wave_ &&
                 is_due_to_ask(tracked)) {
        queue.push_back(&tracked);
      }
    }
    ask_queued(queue);
  }

 private:
  /// How long the server takes to act on a removal.
  [[nodiscard]] Duration latency() const {
    if (!drain_state_.latency.empty()) return drain_state_.latency.slowest_recent();
    const RetryState& prepare = workload_.prepare;
    const bool unanswered = prepare.in_flight && !drain_state_.prepared;
    return std::min(max_guessed_latency, unanswered ? ctx_.now.mono - prepare.last_start : drain_state_.prepare_took);
  }

  [[nodiscard]] Instant force_time(const TrackedItem& tracked) const {
    return force_window_ ? force_window_->force_time(tracked.item, latency_) : Instant::max();
  }

  [[nodiscard]] Instant retry_after_limit(const TrackedItem& tracked) const {
    return force_window_ ? force_time(tracked) - latency_ - last_requests : Instant::max();
  }

  /// When the agent gives up waiting for the item.
  [[nodiscard]] Instant wait_limit(const TrackedItem& tracked) const {
    if (application_limit_) return *application_limit_;
    const Item& item = tracked.item;
    if (item.leave_timeout && tracked.leaving_since) return *tracked.leaving_since + *item.leave_timeout;
    return item.timeout && tracked.wave_began ? *tracked.wave_began + *item.timeout : Instant::max();
  }

  /// When an accepted request counts as ignored, if the item has not been seen stopping.
  [[nodiscard]] Instant confirmation_limit(const TrackedItem& tracked) const {
    const Instant earliest = *tracked.accepted + confirmation_timeout;
    const Instant limit = earliest + 2 * latency_;
    if (!force_window_ || tracked.force.first_start) return limit;
    if (tracked.ignored_ask) return std::min(limit, force_time(tracked));
    // On a slow server, leave time for the force to get there.
    return std::clamp(force_window_->cutoff() - 2 * latency_, earliest, limit);
  }

  /// Applies the item's timeouts, counts its requests in flight, and updates the current wave.
  void update_and_count(TrackedItem& tracked) {
    if (tracked.accepted) {
      const Instant limit = confirmation_limit(tracked);
      ctx_.wake_at(limit);
      if (ctx_.reached(limit)) {
        tracked.accepted.reset();
        tracked.ignored_ask = true;
        tracked.ask.failure = Answer::unknown("the request was accepted, but it has not been seen to stop");
      }
    }
    if (tracked.ask.in_flight) oldest_ask_ = std::min(oldest_ask_, tracked.ask.last_start);
    asking_ += tracked.ask.in_flight ? 1 : 0;
    forcing_ += tracked.force.in_flight ? 1 : 0;
    // A later notice can move an application's limit.
    if (application_limit_ && !ctx_.reached(*application_limit_)) tracked.given_up = false;
    if (tracked.given_up) return;

    ctx_.wake_at(wait_limit(tracked));
    if (ctx_.reached(wait_limit(tracked))) {
      tracked.given_up = true;
      ctx_.log_item(LogLevel::warn, tracked.item.name, "no longer waited for: " + wait_reason(tracked, ctx_.now.wall));
      return;
    }
    first_wave_ = std::min(first_wave_, tracked.item.wave);
    Instant blocks_until = Instant::max();
    if (!tracked.leaving() && tracked.ask.failing_since) {
      blocks_until =
          *tracked.ask.failing_since + (tracked.ask.is(Status::unknown) ? failing_wave_timeout : blocked_wave_timeout);
    }
    ctx_.wake_at(blocks_until);
    if (!ctx_.reached(blocks_until)) open_wave_ = std::min(open_wave_, tracked.item.wave);
  }

  /// Work that is evicted before the cordon is in place could be scheduled here again.
  bool cordon_wait_over() {
    if (drain_state_.was_prepared || workload_.prepare.failure) return true;
    const Instant limit = workload_.prepare.first_start.value_or(drain_state_.requested_at) + cordon_head_start;
    ctx_.wake_at(limit);
    return ctx_.reached(limit);
  }

  bool is_due_to_ask(const TrackedItem& tracked) {
    if (!tracked.item.askable || tracked.ask.in_flight) return false;
    // Recompute the wall time, because the clock may have been corrected since the drain began.
    const Timestamp began = ctx_.now + (ctx_.persistent.drain->began.mono - ctx_.now.mono);
    const Instant due =
        std::max({ask_time(tracked.item, workload_.traits, began, force_window_), tracked.ask.not_before,
                  std::min(tracked.ask.retry_after, retry_after_limit(tracked))});
    ctx_.wake_at(due);
    return ctx_.reached(due);
  }

  /// A slow server needs more requests in flight to get through the same items in the same time.
  [[nodiscard]] std::int64_t ask_limit() const {
    Duration each = drain_state_.latency.empty() ? latency_ : drain_state_.latency.fastest();
    if (asking_ > 0) each = std::max(each, ctx_.now.mono - std::max(oldest_ask_, drain_state_.last_answer));
    const std::int64_t wanted =
        std::max(std::ssize(drain_state_.items) * each / round_time, min_requests_a_second * each / 1s);
    return std::clamp(wanted, min_in_flight, max_in_flight);
  }

  /// Items that have never been asked go first, then those that were asked longest ago.
  void ask_queued(std::vector<TrackedItem*>& queue) {
    const auto room = std::clamp<std::int64_t>(ask_limit() - asking_, 0, std::ssize(queue));
    if (room < std::ssize(queue)) ctx_.wake_at(ctx_.now.mono + queue_check_interval);
    std::ranges::partial_sort(queue, queue.begin() + room, {},
                              [](const TrackedItem* each) { return each->ask.last_start; });
    for (TrackedItem* tracked : std::span{queue.begin(), queue.begin() + room}) ask(*tracked);
  }

  /// The item's force time has come, so it no longer waits for a stage, a wave or the queue.
  void remove_now(TrackedItem& tracked) {
    const Item& item = tracked.item;
    // A back-off that began before the force time ends now.
    if (tracked.ask.last_start < force_time(tracked)) tracked.ask.skip_backoff();
    const bool can_ask = item.askable && asking_ < max_in_flight;
    if (item.forceable) {
      // An item is always asked once before it is forced.
      if (can_ask && !tracked.ask.first_start) ask(tracked);
      const bool unanswered = tracked.ask.in_flight && !tracked.ask.failure;
      const Instant due = unanswered ? tracked.ask.last_start + last_answer_timeout : Instant::min();
      ctx_.wake_at(due);
      if (ctx_.reached(due)) force(tracked);
      if (!tracked.force.failure) return;
    }
    if (can_ask) ask(tracked);
  }

  RemoveRequest send(const TrackedItem& tracked, RemovalMode mode) {
    RemoveRequest request{tracked.item.id, mode, tracked.item.grace};
    if (force_window_) request.stop_by = force_window_->cutoff() - latency_;
    ctx_.emit(action::Remove{workload_.id, request});
    return request;
  }

  void ask(TrackedItem& tracked) {
    if (!ctx_.try_start(tracked.ask, retry_after_limit(tracked))) return;
    ++asking_;
    send(tracked, RemovalMode::ask);
    if (tracked.item.let_finish(ctx_.now.wall))
      add_problem(ctx_.persistent.episode->problems,
                  tracked.item.problem("stopped before it had finished", Effect::forced));
  }

  void force(TrackedItem& tracked) {
    const bool first = !tracked.force.first_start;
    if (forcing_ == max_in_flight || !ctx_.try_start(tracked.force, ctx_.now.mono)) return;
    ++forcing_;
    const std::string& name = tracked.item.name;
    const Duration grace = send(tracked, RemovalMode::force).grace_at(ctx_.now.mono);
    if (first) ctx_.log_item(LogLevel::warn, name, "out of time; forcing it to stop within " + to_text(grace));
    // Record it now, because the item may be gone before the answer comes.
    add_problem(ctx_.persistent.episode->problems, tracked.item.problem(force_reason(tracked), Effect::forced));
  }

  StepContext& ctx_;
  WorkloadState& workload_;
  WorkloadDrainState& drain_state_;
  const std::optional<Window>& force_window_;
  Duration latency_ = latency();
  std::optional<Instant> application_limit_ = application_limit(ctx_, workload_.traits.role);

  int first_wave_ = std::numeric_limits<int>::max();  ///< the lowest wave that is still waited for
  int open_wave_ = std::numeric_limits<int>::max();   ///< the highest wave that may be asked
  std::int64_t asking_ = 0;
  std::int64_t forcing_ = 0;
  Instant oldest_ask_ = Instant::max();
};

}  // namespace

void remove_items(StepContext& ctx, WorkloadState& workload, const std::optional<Window>& force_window, bool may_ask) {
  if (workload.drain_state) ItemRemover{ctx, workload, force_window}.advance(may_ask);
}

}  // namespace lastcall::core

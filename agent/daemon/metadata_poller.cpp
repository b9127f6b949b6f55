#include "lastcall/daemon/metadata_poller.hpp"

#include "lastcall/core/backoff.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/log.hpp"

namespace lastcall::daemon {
namespace {

using core::NoticeKind;
namespace event = core::event;

/// A scale-in is held by its lifecycle hook, and a recommendation has no deadline, so neither needs Spot's speed.
constexpr Duration default_interval = 2s;
/// Maintenance is announced days ahead.
constexpr Duration maintenance_interval = 1min;
/// For the Spot and rebalance paths on an On-Demand instance.
constexpr Duration on_demand_interval = 5s;

/// After hibernation, how long the other polls need to learn AWS's time again. A wrong clock would move an event.
constexpr Duration clock_learning_time = 5s;

/// The longest pause of a throttled Spot poll. Any more would cost too much of the two minutes.
constexpr Duration max_backoff = 2s;
constexpr Duration first_retry_delay = 1s;
constexpr Backoff life_cycle_backoff{first_retry_delay, 5min};

/// Role credentials are replaced at least five minutes before they expire.
constexpr Duration credentials_interval = 1min;

/// The same error is logged at most this often.
constexpr Duration error_log_interval = 10min;

/// The two clocks that measure hibernation are read one after the other, so a small difference means nothing.
constexpr Duration min_hibernation = 1s;

/// Reads a path whose 404 means that there is nothing.
template <class Polled, class T>
Result<core::Event> polled(const std::optional<std::string>& body, Result<T> (*parse)(std::string_view)) {
  if (!body) return core::Event{Polled{}};
  auto value = parse(*body);
  if (!value) return value.error();
  return core::Event{Polled{std::move(*value)}};
}

}  // namespace

MetadataPoller::MetadataPoller(const config::Config& config, aws::Instance& instance, EventSink& sink,
                               WorkloadRunner& workloads)
    : config_(config), instance_(instance), sink_(sink), workloads_(workloads), asleep_(io::time_asleep()) {}

void MetadataPoller::start(io::Scope& scope) {
  const auto watch = [&](NoticeKind kind, const char* path, Read read) {
    health_[kind];
    scope.spawn(poll(kind, fmt::format("meta-data/{}", path), std::move(read)));
  };
  watch(NoticeKind::spot, "spot/instance-action",
        [](const Body& body) { return polled<event::SpotPolled>(body, aws::parse_interruption); });
  watch(NoticeKind::scale_in, "autoscaling/target-lifecycle-state",
        [](const Body& body) { return polled<event::TargetPolled>(body, aws::parse_target_state); });
  watch(NoticeKind::rebalance, "events/recommendations/rebalance",
        [](const Body& body) { return polled<event::RebalancePolled>(body, aws::parse_rebalance); });
  watch(NoticeKind::maintenance, "events/maintenance/scheduled",
        [](const Body& body) { return polled<event::MaintenancePolled>(body, aws::parse_schedule); });
  scope.spawn(read_life_cycle());
  scope.spawn(refresh_credentials());
}

Duration MetadataPoller::interval(NoticeKind kind) const {
  Duration usual = kind == NoticeKind::spot          ? config_.spot_interval
                   : kind == NoticeKind::maintenance ? maintenance_interval
                                                     : default_interval;
  // Slower, but never skipped: a Spot instance has been known to report on-demand.
  if (on_demand_ && (kind == NoticeKind::spot || kind == NoticeKind::rebalance))
    usual = std::max(usual, on_demand_interval);
  return usual;
}

/// After a failure, a slowly polled path is retried early, and a throttled path is polled less often.
Duration MetadataPoller::pause_after(NoticeKind kind, const Result<core::Event>& last) const {
  const Duration usual = interval(kind);
  const int failures = health_.at(kind).failures;
  if (!last && usual > max_backoff) return Backoff{first_retry_delay, usual}.pause(failures);
  if (failed_as(last, Cause::throttled)) return Backoff{usual, max_backoff}.pause(failures);
  return usual;
}

/// All paths are polled on one grid of times, so that they share wake-ups.
io::SteadyTime MetadataPoller::next_poll(Duration pause) const {
  return origin_ + ((io::steady_now() - origin_) / pause + 1) * pause;
}

/// If the reply repeats the last one, returns when to poll next. The core is then not stepped, which saves idle CPU.
std::optional<io::SteadyTime> MetadataPoller::skip_if_unchanged(NoticeKind kind, const Body& last,
                                                                const io::Response& reply) {
  // On the other paths a body has a time in it, and means something else as that nears or passes.
  const bool same =
      last ? kind == NoticeKind::scale_in && reply.status == 200 && reply.body == *last : reply.status == 404;
  if (!same || !sink_.at_rest() || io::time_asleep() - asleep_ >= min_hibernation) return std::nullopt;
  health_[kind].last_success = sink_.now().wall;
  return next_poll(interval(kind));
}

Task<> MetadataPoller::poll(NoticeKind kind, std::string path, Read read) {
  io::Repeat repeat;
  for (bool answered = false;;) {
    const auto reply = co_await instance_.imds().get(path, repeat);
    repeat = nullptr;
    detect_wake_up();
    if (kind == NoticeKind::maintenance && io::now().mono < clock_known_at_) {
      co_await io::sleep(clock_known_at_ - io::now().mono);
      continue;
    }
    Result<core::Event> happened = reply ? read(*reply) : reply.error();
    Result<> result = without_value(happened);
    if (auto* listed = happened ? std::get_if<event::MaintenancePolled>(&*happened) : nullptr) {
      if (!listed->schedule.unreadable.empty()) result = fail(Cause::invalid, "an event in the list is malformed");
      if (!listed->schedule.active.empty()) listed->clustered = co_await workloads_.clustered();
    }
    // The service may have just come up. Fetch the identity first, as the state file and hook scripts need it.
    if (happened && !std::exchange(answered, true))
      co_await io::race(io::ignore_result(instance_.identity()), io::sleep(identity_timeout));
    record(kind, path, result);
    // The slow maintenance poll is always fed, so that the core takes a step each minute.
    if (result && sink_.at_rest() && kind != NoticeKind::maintenance)
      repeat = [this, kind, last = *reply](const io::Response& next) { return skip_if_unchanged(kind, last, next); };
    if (happened) sink_.feed(std::move(*happened));
    co_await io::sleep_until(next_poll(pause_after(kind, happened)));
  }
}

void MetadataPoller::record(NoticeKind kind, std::string_view path, const Result<>& result) {
  report::SourceHealth& health = health_[kind];
  ErrorLog& errors = error_logs_[kind];
  const Timestamp now = sink_.now();
  if (!result || !health.healthy()) sink_.status_changed();
  if (result) {
    health = {.last_success = now.wall};
    if (std::exchange(errors.logged, false)) log::info("{}: readable again", path);
    return;
  }
  health.error = result.error().message;
  health.failures = std::min(health.failures, INT_MAX - 1) + 1;
  std::erase_if(errors.last_logged, [&](const auto& entry) { return now.mono - entry.second > error_log_interval; });
  if (errors.logged || !errors.last_logged.try_emplace(health.error, now.mono).second) return;
  errors.logged = true;
  log::warn("{}: {}; until it can be read, no {} notice is seen", path, health.error, kind);
}

void MetadataPoller::detect_wake_up() {
  const Duration asleep = io::time_asleep();
  if (asleep - std::exchange(asleep_, asleep) < min_hibernation) return;
  log::info("back from hibernation");
  instance_.forget();
  clock_known_at_ = io::now().mono + clock_learning_time;
  sink_.feed(event::WokeFromHibernation{});
}

Task<> MetadataPoller::read_life_cycle() {
  for (int tries = 0;; ++tries) {
    const auto reply = co_await instance_.life_cycle();
    on_demand_ = reply && *reply == "on-demand";
    if (reply || failed_as(reply, Cause::absent)) co_return;
    co_await io::sleep(life_cycle_backoff.pause(tries));
  }
}

/// Keeps credentials cached, so that a drain's first call does not have to fetch them.
Task<> MetadataPoller::refresh_credentials() {
  for (;;) {
    co_await io::sleep(credentials_interval);
    co_await io::ignore_result(instance_.credentials());
  }
}

}  // namespace lastcall::daemon

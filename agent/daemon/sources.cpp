#include "lastcall/daemon/sources.hpp"

#include "lastcall/core/backoff.hpp"
#include "lastcall/io/clock.hpp"

namespace lastcall::daemon {
namespace {

using core::Kind;
namespace event = core::event;

constexpr Duration on_demand_interval = 5s;
constexpr Duration longest_backoff = 2s;
constexpr Duration complaint_interval = 10min;

/// Reads a path whose 404 means that there is nothing.
template <class Polled, class T>
Result<core::Event> polled(const std::optional<std::string>& body, Result<T> (*parse)(std::string_view)) {
  if (!body) return core::Event{Polled{}};
  auto value = parse(*body);
  if (!value) return value.error();
  return core::Event{Polled{std::move(*value)}};
}

}  // namespace

Sources::Sources(workload::Host& host, EventSink& sink, WorkloadRunner& workloads)
    : host_(host), sink_(sink), workloads_(workloads), asleep_(io::time_asleep()) {}

void Sources::start(io::Scope& scope) {
  const auto watch = [&](Kind kind, const char* path, Read read) {
    health_[kind];
    scope.spawn(poll(kind, fmt::format("meta-data/{}", path), std::move(read)));
  };
  watch(Kind::spot, "spot/instance-action",
        [](const Body& body) { return polled<event::SpotPolled>(body, aws::parse_interruption); });
  watch(Kind::scale_in, "autoscaling/target-lifecycle-state",
        [](const Body& body) { return polled<event::TargetPolled>(body, aws::parse_target_state); });
  watch(Kind::rebalance, "events/recommendations/rebalance",
        [](const Body& body) { return polled<event::RebalancePolled>(body, aws::parse_rebalance); });
  watch(Kind::maintenance, "events/maintenance/scheduled",
        [](const Body& body) { return polled<event::MaintenancePolled>(body, aws::parse_schedule); });
  scope.spawn(learn_life_cycle());
  scope.spawn(keep_credentials_fresh());
}

Duration Sources::interval(Kind kind) const {
  Duration usual = kind == Kind::spot ? host_.config.spot_interval : kind == Kind::maintenance ? 60s : 2s;
  // Slower, but never skipped: a host that says on-demand has been known to be wrong.
  if (on_demand_ && (kind == Kind::spot || kind == Kind::rebalance)) usual = std::max(usual, on_demand_interval);
  return usual;
}

Task<> Sources::poll(Kind kind, std::string path, Read read) {
  for (bool answered = false;;) {
    const auto reply = co_await host_.instance.imds().get(path);
    notice_waking();
    Result<core::Event> happened = reply ? read(*reply) : reply.error();
    Result<> result = without_value(happened);
    if (auto* listed = happened ? std::get_if<event::MaintenancePolled>(&*happened) : nullptr) {
      if (!listed->schedule.unreadable.empty()) result = fail(Cause::invalid, "an event in the list makes no sense");
      if (!listed->schedule.active.empty()) listed->clustered = co_await workloads_.clustered();
    }
    // The service may only just have come up. The journal and hook scripts are better off with the identity first.
    if (happened && !std::exchange(answered, true)) co_await io::within(identity_timeout, host_.instance.identity());
    record(kind, path, result);
    if (happened) sink_.feed(std::move(*happened));

    Duration pause = interval(kind);
    // A path that is seldom read is not left unknown for its whole interval; one that is throttled is read less often.
    if (!happened && pause > longest_backoff) {
      pause = Backoff{1s, pause}.pause(health_[kind].failures);
    } else if (failed_as(happened, Cause::throttled)) {
      pause = Backoff{pause, longest_backoff}.pause(health_[kind].failures);
    }
    // All paths keep to one beat, so that they share their wake-ups.
    const auto elapsed = std::chrono::steady_clock::now() - origin_;
    co_await io::sleep_until(origin_ + (elapsed / pause + 1) * pause);
  }
}

void Sources::record(Kind kind, std::string_view path, const Result<>& result) {
  report::SourceHealth& health = health_[kind];
  Complaints& complaints = complaints_[kind];
  const Moment now = sink_.now();
  if (!result || !health.healthy()) sink_.touch();
  if (result) {
    health = {.last_success = now.wall};
    if (std::exchange(complaints.standing, false)) log::info("{}: readable again", path);
    return;
  }
  health.error = result.error().message;
  health.failures = std::min(health.failures, INT_MAX - 1) + 1;
  std::erase_if(complaints.said, [&](const auto& said) { return now.mono - said.second > complaint_interval; });
  if (complaints.standing || !complaints.said.try_emplace(health.error, now.mono).second) return;
  complaints.standing = true;
  log::warn("{}: {}; until it can be read, no {} notice is seen", path, health.error, kind);
}

void Sources::notice_waking() {
  const Duration asleep = io::time_asleep();
  if (asleep - std::exchange(asleep_, asleep) < 1s) return;
  log::info("back from hibernation");
  host_.instance.forget();
  sink_.feed(event::Woke{});
}

Task<> Sources::learn_life_cycle() {
  for (int tries = 0;; ++tries) {
    const auto reply = co_await host_.instance.imds().text("meta-data/instance-life-cycle");
    on_demand_ = reply && *reply == "on-demand";
    if (reply || failed_as(reply, Cause::absent)) co_return;
    co_await io::sleep(Backoff{1s, 5min}.pause(tries));
  }
}

/// So that a drain's first call does not begin by fetching them.
Task<> Sources::keep_credentials_fresh() {
  for (;;) {
    co_await io::sleep(1min);
    co_await host_.instance.credentials();
  }
}

}  // namespace lastcall::daemon

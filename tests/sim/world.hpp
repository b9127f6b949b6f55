#pragma once

#include <functional>
#include <queue>

#include "lastcall/core/clock.hpp"
#include "lastcall/core/step.hpp"
#include "lastcall/core/view.hpp"

// A made-up host and cloud around the real core, on a simulated clock. Unit tests script it, the simulation shakes it,
// and the fleet runs thousands of it.
namespace lastcall::sim {

using namespace core;

inline constexpr Duration never = std::chrono::days{1000};

class Clock {
 public:
  [[nodiscard]] Duration now() const { return now_; }
  void after(Duration delay, std::function<void()> what) { queue_.push({now_ + delay, order_++, std::move(what)}); }
  void run_for(Duration length);

 private:
  struct Entry {
    Duration at;
    std::uint64_t order;
    mutable std::function<void()> what;
    bool operator<(const Entry& other) const { return std::tie(at, order) > std::tie(other.at, other.order); }
  };
  Duration now_{};
  std::uint64_t order_ = 0;
  std::priority_queue<Entry> queue_;
};

/// How a server treats calls. One that hangs is answered by the daemon's time limit.
enum class Health : std::uint8_t { ok, failing, throttled, denied, hung };

struct Thing {
  Item item;
  Duration stops_in = 1s;
  bool blocked = false;
  bool deaf = false;  ///< asking it is accepted, and does nothing

  int asks = 0;
  std::optional<Duration> asked_at{};
  std::optional<Duration> forced_at{};
  Duration grace_given{};
  bool gone = false;
};

struct Work {
  Traits traits;
  Health health = Health::ok;
  std::vector<Thing> things{};
  bool ready = true;
  Duration latency = 20ms;
  bool watch_fails = false;  ///< after each list

  bool marked = false;
  std::optional<Duration> marked_at{};
  std::optional<Duration> listed_at{};  ///< by the watch that is running
  int lists = 0;
  int watch = 0;  ///< counts Dismisses
};

struct Hook {
  std::string name;
  Duration takes = 1s;
  bool fails = false;
  bool ignores_term = false;
};

struct HookRun {
  action::RunScript order;
  Duration began;
  std::optional<Duration> stopped{};
  bool running = true;
  bool finished = false;  ///< and the core was told
};

struct GroupHook {
  LifecycleHook hook;
  bool open = false;
  Duration opened{};
  Duration beat{};
  int heartbeats = 0;
  std::vector<Verdict> completions{};
  std::optional<Duration> completed_at{};
  bool timed_out = false;
};

enum class Api : std::uint8_t { autoscaling, scheduler };

class World {
 public:
  static constexpr WallTime epoch{std::chrono::sys_days{std::chrono::year{2027} / 1 / 5}};
  static constexpr Duration latency = 20ms;

  explicit World(Clock& time, std::uint32_t seed = 1) : clock(time), seed_(seed) {}

  Clock& clock;

  // The host.
  Settings settings;
  std::vector<Work> works;
  std::map<Stage, std::vector<Hook>> hooks;
  Health webhook = Health::ok;
  Duration clock_error{};
  bool shutting_down = false;
  Duration bus_latency = latency;
  Duration journal_latency{};

  // The cloud. Call `poll` after changing what the metadata service says.
  std::optional<Interruption> spot;
  std::optional<std::string> target = "InService";
  std::optional<WallTime> rebalance;
  std::vector<ScheduledEvent> maintenance;
  WallTime pending_time = epoch - 1h;
  std::optional<std::string> lifecycle_state = "InService";  ///< none outside a group
  std::vector<GroupHook> group_hooks;
  Duration date_error{};  ///< of its replies
  Health api = Health::ok;
  bool signals_denied = false;  ///< heartbeats and completions
  std::function<bool(Api)> quota;

  // What has happened.
  std::vector<HookRun> runs;
  std::vector<std::pair<Duration, Report>> reports;  ///< that arrived
  std::vector<std::string> log;
  int api_calls = 0;
  bool keep_log = true;
  std::function<void(const Event&, const Decision&)> observer;

  void start();
  /// As kill -9 does. The journal is kept, in its stored form.
  void kill();
  void restart() { kill(), start(); }
  void power_off();
  void poll();
  void feed(const Event& event);

  void interrupt(Duration in, std::string action = "terminate");
  /// The group's hooks open `delay` after the target state changes.
  void scale_in(std::string to = "Terminated", Duration delay = {});
  void launch(bool warm = false);
  void add_hook(std::string name, Transition transition, Duration timeout);
  void land(WorkloadId on, Thing thing);
  void leave(Work& work, std::size_t index, Duration in);

  [[nodiscard]] bool running() const { return state_.has_value(); }
  [[nodiscard]] const State& state() const { return state_.value(); }
  [[nodiscard]] Phase phase() const { return phase_of(state()); }
  [[nodiscard]] std::optional<Outcome> outcome() const;
  [[nodiscard]] WallTime true_time() const { return epoch + clock.now(); }
  [[nodiscard]] Moment host_time() const { return {Instant{clock.now() - booted_}, true_time() + clock_error}; }
  [[nodiscard]] View shown() const { return view(state(), correction_.apply(host_time())); }
  [[nodiscard]] Duration started() const { return started_; }
  [[nodiscard]] bool busy() const { return pending_ > 0 || wake_; }
  [[nodiscard]] std::vector<HookRun> runs_of(Stage stage) const;

 private:
  /// Unless the agent has died by then.
  void later(Duration delay, std::function<void()> what);
  /// Answers a call to a server: with its fault, or with what `serve` gives.
  void call(Health health, std::optional<Api> counted, std::function<Result<>()> serve,
            std::function<void(Result<>)> answer, Duration takes = latency);
  void read_clock();
  Work& work(WorkloadId id) { return works.at(static_cast<std::size_t>(id)); }
  [[nodiscard]] WorkloadId id_of(const Work& work) const;
  void open_hooks(Transition transition, const std::string& state);
  void close_hook(GroupHook& hook, Verdict verdict);
  void expire_later(std::size_t index);
  void end_run(std::size_t index, Duration in, bool failed);

  void perform(const action::Say& say);
  void perform(const action::Count& /*count*/) {}
  void perform(const action::ListScripts& list);
  void perform(const action::RunScript& run);
  void perform(const action::StopScript& stop);
  void perform(const action::DescribeInstance& describe);
  void perform(const action::DescribeHooks& describe);
  void perform(const action::SignalHook& signal);
  void perform(const action::CheckReadiness& check);
  void perform(const action::CheckShutdown& check);
  void perform(const action::Prepare& prepare);
  void perform(const action::Watch& watch);
  void perform(const action::Remove& remove);
  void perform(const action::Dismiss& dismiss);
  void perform(const action::Undo& undo);
  void perform(const action::Deliver& deliver);

  std::uint32_t seed_;
  std::optional<State> state_;
  ClockCorrection correction_;
  std::string journal_;
  int process_ = 0;
  int boots_ = 0;
  int pending_ = 0;
  Duration booted_ = -1h;
  Duration started_{};
  std::optional<Instant> wake_;
};

Thing pod(std::string name, Duration grace = 30s, bool blocked = false);

}  // namespace lastcall::sim

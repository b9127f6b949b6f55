#include "lastcall/daemon/agent.hpp"

#include <sys/random.h>

#include "lastcall/core/episode.hpp"
#include "lastcall/daemon/control.hpp"
#include "lastcall/daemon/readiness.hpp"
#include "lastcall/daemon/shutdown.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/report/metrics.hpp"
#include "lastcall/report/webhook.hpp"

namespace lastcall::daemon {
namespace {

namespace action = core::action;
namespace event = core::event;

/// How long a notice is kept waiting for the instance's identity.
constexpr Duration identity_patience = 250ms;

/// How long a journal from an earlier boot waits for it, while the network may still be coming up.
constexpr Duration boot_patience = 30s;

constexpr Duration status_interval = 100ms;

std::uint32_t random_seed() {
  std::uint32_t seed = 0;
  if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) < 0)
    seed = static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch().count());
  return seed;
}

/// Whether the action is felt outside, so that what led to it must be in the journal first.
bool changes_something(const core::Action& decided) {
  return std::holds_alternative<action::RunScript>(decided) || std::holds_alternative<action::SignalHook>(decided) ||
         std::holds_alternative<action::Prepare>(decided) || std::holds_alternative<action::Remove>(decided) ||
         std::holds_alternative<action::Undo>(decided) || std::holds_alternative<action::Deliver>(decided);
}

/// The events of a host at rest, which change nothing without also changing a fact or causing an action.
bool is_routine(const core::Event& happened) {
  return std::holds_alternative<event::ClockRead>(happened) || std::holds_alternative<event::SpotPolled>(happened) ||
         std::holds_alternative<event::TargetPolled>(happened) ||
         std::holds_alternative<event::RebalancePolled>(happened) ||
         std::holds_alternative<event::MaintenancePolled>(happened);
}

Task<> feed_watchdog(Duration timeout) {
  for (;;) {
    io::systemd::notify("WATCHDOG=1");
    co_await io::sleep(timeout / 3);
  }
}

Task<io::Reply> scrape(const Port& port, io::Incoming request) {
  co_return report::answer_scrape(request, port.snapshot());
}

}  // namespace

Agent::Agent(workload::Host& host, workload::Workloads workloads, Folders folders, bool drill)
    : host_(host),
      folders_(std::move(folders)),
      drill_(drill),
      scope_(host.loop),
      crew_(scope_, *this, std::move(workloads)),
      hooks_(host, scope_, *this, drill),
      sources_(host, *this, [this] { return crew_.clustered(); }),
      journal_(host.config.state_dir),
      asked_to_run_(host.loop),
      identified_(host.loop),
      polled_(host.loop),
      running_(host.loop),
      foreign_journal_(host.loop),
      status_stale_(host.loop) {}

Task<Result<>> Agent::run(io::Flag& stop) {
  for (const std::string& error : host_.config.errors) log::error("skipped in the configuration: {}", error);
  restore();
  sources_.start(scope_);
  scope_.spawn(identify());
  scope_.spawn(hold_until_identified());
  open_servers();
  scope_.spawn(keep_status_fresh());
  if (!drill_) {
    scope_.spawn(watch_logind(host_.bus, *this));
    if (const auto timeout = io::systemd::watchdog_timeout()) scope_.spawn(feed_watchdog(*timeout));
    io::systemd::notify("READY=1");
  }

  co_await io::race(stop.wait(), foreign_journal_.wait());
  stopping_ = true;
  if (!drill_) io::systemd::notify("STOPPING=1");
  co_await hooks_.stop_all();
  co_await scope_.close();
  if (foreign_journal_.is_set())
    co_return fail(Cause::invalid, "the journal was another instance's; starting again without it");
  co_return success;
}

void Agent::restore() {
  warn("state folder",
       folders_.state ? Result<>{} : folders_.state.error().about("there is no journal or control socket"));
  const auto loaded = folders_.state ? journal_.load(io::now()) : JournalEntry{};
  warn("old journal", without_value(loaded));
  // With no id to go by, only this very boot's journal can be known for ours.
  if (loaded && (!loaded->instance_id.empty() || loaded->facts.boot_id == io::boot_id())) saved_ = *loaded;
  for (const core::Report& report : saved_.facts.reports) {
    if (report.sending)
      log::warn("webhook {}: the {} report was on its way at the last stop, and may not have arrived",
                report.webhook + 1, report.topic);
  }
  start_afresh(saved_.facts);
}

void Agent::start_afresh(core::Facts facts) {
  facts.boot_id = io::boot_id();
  state_ = core::start(host_.config.core, crew_.traits(), std::move(facts), random_seed(), io::now().mono);
}

void Agent::open_servers() {
  const auto control = [this](io::Incoming request) {
    return answer_order(*this, crew_, host_.config, std::move(request));
  };
  if (folders_.state) warn("control socket", io::serve(scope_, host_.config.control_socket(), control));
  if (const auto& address = host_.config.metrics) {
    const auto metrics = [this](io::Incoming request) { return scrape(*this, std::move(request)); };
    warn("metrics", without_value(io::serve(scope_, *address, metrics)));
  }
}

Task<> Agent::identify() {
  auto self = co_await host_.instance.identity();
  for (Duration pause = 100ms; !self; pause = std::min<Duration>(pause * 2, 10s)) {
    warn("identity", self.error());
    co_await io::sleep(pause);
    self = co_await host_.instance.identity();
  }
  warn("identity", success);
  log::info("lastcall " LASTCALL_VERSION " is watching {}, a {} in {}", self->instance_id, self->type, self->zone);
  if (!saved_.instance_id.empty() && saved_.instance_id != self->instance_id) {
    log::info("ignoring the journal of another instance, {}", saved_.instance_id);
    saved_ = {};
    if (running_.is_set()) {
      warn("journal", journal_.save(saved_));
      stopping_ = true;
      foreign_journal_.set();
      co_return;
    }
    start_afresh({});
  }
  if (self->pending_time) feed(event::Identified{*self->pending_time});
  identified_.set();
}

Task<> Agent::hold_until_identified() {
  const bool from_earlier_boot = !saved_.instance_id.empty() && saved_.facts.boot_id != state_.facts.boot_id;
  if (from_earlier_boot) co_await io::race(asked_to_run_.wait(), io::sleep(boot_patience));
  co_await io::race(io::all(identified_.wait(), polled_.wait()), io::sleep(identity_patience));

  // The clock is at its least trustworthy just after a boot, which is when the journal's times depend on it.
  const auto is_clock = [](const core::Event& held) { return std::holds_alternative<event::ClockRead>(held); };
  if (const auto clock = std::ranges::find_if(held_, is_clock); clock != held_.end()) {
    std::rotate(held_.begin(), clock, std::next(clock));
    Moment now = io::now();
    now.wall += skew_by(std::get<event::ClockRead>(held_.front()).time, now.wall);
    if (from_earlier_boot && !saved_.instance_id.empty()) {
      if (const auto placed = journal_.load(now)) start_afresh(placed->facts);
    }
  }
  state_.started = io::now().mono;
  running_.set();
  for (const core::Event& happened : std::exchange(held_, {})) step(happened);
  feed(event::Tick{});
  crew_.discover();
}

Task<> Agent::until_running() {
  asked_to_run_.set();
  return running_.wait();
}

void Agent::feed(core::Event event) {
  if (stopping_) return;
  if (!running_.is_set()) {
    if (is_routine(event)) polled_.set();
    held_.push_back(std::move(event));
    return asked_to_run_.set();
  }
  step(event);
  if (std::holds_alternative<event::Remembered>(event)) save();
  flush();
}

void Agent::step(const core::Event& event) {
  core::Decision decision = core::step(state_, event, io::now());
  if (!is_routine(event) || !decision.actions.empty()) touch();
  std::ranges::move(decision.actions, std::back_inserter(outbox_));
  if (std::exchange(wake_, decision.wake) == decision.wake) return;
  alarm_.cancel();
  if (wake_) alarm_ = scope_.spawn(wake_at(*wake_));
}

Task<> Agent::wake_at(Instant time) {
  co_await io::sleep(time - io::now().mono);
  wake_.reset();
  feed(event::Tick{});
}

/// An action's answer may come at once, and bring more actions. They queue, so all keep their order.
void Agent::flush() {
  if (std::exchange(flushing_, true)) return;
  for (; !outbox_.empty(); outbox_.pop_front()) {
    if (changes_something(outbox_.front())) save();
    perform(outbox_.front());
  }
  save();
  flushing_ = false;
}

void Agent::save() {
  const auto& self = host_.instance.known_identity();
  const bool newly_named = self && identified_.is_set() && saved_.instance_id != self->instance_id;
  if (saved_.facts == state_.facts && !newly_named && !warnings_.contains("journal")) return;
  saved_.facts = state_.facts;
  if (newly_named) saved_.instance_id = self->instance_id;
  if (folders_.state) {
    const auto written = journal_.save(saved_);
    warn("journal",
         written ? written : written.error().about("the journal cannot be written, so a restart would repeat hooks"));
  }

  // A hook that reads the status file must find its own notice there. Lesser changes can wait a moment.
  const decltype(headline_) headline{core::phase_of(state_), core::outlook(state_, io::now().mono).occasion,
                                     state_.facts.notices.size()};
  if (std::exchange(headline_, headline) != headline) publish();
  touch();
}

void Agent::publish() {
  const report::Snapshot now = snapshot();
  const Result<> written =
      folders_.run ? io::write_file(host_.config.status_file(), json::write(report::to_json(now)) + "\n", 0644)
                   : folders_.run;
  warn("status file", written ? written : written.error().about("there is no status file"));
  if (!drill_) io::systemd::notify("STATUS=" + report::status_line(now));
}

Task<> Agent::keep_status_fresh() {
  for (;;) {
    status_stale_.clear();
    publish();
    co_await io::sleep(status_interval);
    co_await io::race(status_stale_.wait(), io::sleep(core::phase_of(state_) == core::Phase::draining ? 1s : 1min));
  }
}

void Agent::warn(const std::string& topic, const Result<>& result) {
  if (result) {
    if (warnings_.erase(topic) > 0) touch();
  } else if (warnings_.insert_or_assign(topic, result.error().message).second) {
    log::warn("{}", result.error().message);
    touch();
  }
}

report::Snapshot Agent::snapshot() const {
  const Moment now = io::now();
  report::Snapshot snapshot{now.wall + state_.skew,
                            core::view(state_, now.mono),
                            host_.instance.known_identity(),
                            sources_.health(),
                            counts_,
                            host_.config.errors,
                            {}};
  for (const auto& [topic, message] : warnings_) snapshot.warnings.push_back(message);
  return snapshot;
}

void Agent::perform(const core::Action& action) {
  const auto count = core::Cases{[this](core::Kind kind) { ++counts_.notices[kind]; },
                                 [this](core::Outcome outcome) { ++counts_.outcomes[outcome]; }};
  std::visit(core::Cases{
                 [](const action::Say& say) { log::write(say.level, say.text); },
                 [&](const action::Count& counted) { std::visit(count, counted.what); },
                 [this](const auto& order) {
                   if constexpr (requires(Hooks& hooks) { hooks.perform(order); }) {
                     hooks_.perform(order);
                   } else if constexpr (requires(Crew& crew) { crew.perform(order); }) {
                     crew_.perform(order);
                   } else {
                     scope_.spawn(call(order));
                   }
                 },
             },
             action);
}

Task<> Agent::call(action::DescribeInstance /*describe*/) {
  auto result = co_await host_.autoscaling.describe_instance();
  feed(event::InstanceDescribed{std::move(result)});
}

Task<> Agent::call(action::DescribeHooks describe) {
  auto result = co_await host_.autoscaling.describe_hooks(describe.group);
  feed(event::HooksDescribed{std::move(result)});
}

Task<> Agent::call(action::SignalHook signal) {
  auto result = co_await host_.autoscaling.signal_hook(signal.group, signal.hook, signal.verdict);
  feed(event::HookAnswered{signal.hold, std::move(result)});
}

Task<> Agent::call(action::CheckReadiness check) {
  auto checked = co_await check_readiness(host_, crew_, check, drill_);
  feed(std::move(checked));
}

Task<> Agent::call(action::Deliver deliver) {
  const config::Webhook& webhook = host_.config.webhooks.at(deliver.report.webhook);
  auto result = co_await report::deliver(host_.http, webhook, deliver.report, snapshot());
  feed(event::Delivered{deliver.report.serial, std::move(result)});
}

}  // namespace lastcall::daemon

#include "lastcall/daemon/agent.hpp"

#include <sys/random.h>

#include "lastcall/core/backoff.hpp"
#include "lastcall/daemon/control.hpp"
#include "lastcall/daemon/folders.hpp"
#include "lastcall/daemon/shutdown.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/report/metrics.hpp"

namespace lastcall::daemon {
namespace {

namespace action = core::action;
namespace event = core::event;

constexpr Backoff identity_backoff{100ms, 10s};

std::uint32_t random_seed() {
  std::uint32_t seed = 0;
  if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) < 0)
    seed = static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch().count());
  return seed;
}

bool is_poll(const core::Event& happened) {
  return std::holds_alternative<event::SpotPolled>(happened) || std::holds_alternative<event::TargetPolled>(happened) ||
         std::holds_alternative<event::RebalancePolled>(happened) ||
         std::holds_alternative<event::MaintenancePolled>(happened);
}

Task<> feed_watchdog(Duration timeout) {
  for (;;) {
    io::systemd::notify("WATCHDOG=1");
    co_await io::sleep(timeout / 3);
  }
}

Task<io::Reply> scrape(const EventSink& sink, io::Incoming request) {
  co_return report::answer_scrape(request, sink.snapshot());
}

Result<> explained(const Result<>& result, std::string_view consequence) {
  return result ? result : result.error().about(consequence);
}

}  // namespace

Agent::Agent(workload::Host& host, workload::Workloads workloads, bool drill)
    : host_(host),
      drill_(drill),
      scope_(host.loop),
      workloads_(scope_, *this, std::move(workloads)),
      hooks_(host, scope_, *this, drill),
      calls_(host, *this, workloads_, drill),
      sources_(host, *this, workloads_),
      journal_(scope_, host.config.state_dir,
               [this](const Result<>& written) {
                 warn("journal", explained(written, "the journal cannot be written, so a restart would repeat hooks"));
               }),
      status_(scope_, *this, !drill,
              [this](const Result<>& written) { warn("status file", explained(written, "there is no status file")); }),
      state_(core::start(host.config.core, workloads_.traits(), io::boot_id(), random_seed(), io::now())),
      journal_read_(host.loop),
      run_folder_opened_(host.loop),
      identified_(host.loop),
      polled_(host.loop),
      running_(host.loop),
      refused_(host.loop) {}

Task<Result<>> Agent::run(io::Flag& stop) {
  for (const std::string& error : host_.config.errors) log::error("skipped in the configuration: {}", error);
  sources_.start(scope_);
  scope_.spawn(identify());
  scope_.spawn(open_state_folder());
  scope_.spawn(open_run_folder());
  scope_.spawn(start());

  co_await io::race(stop.wait(), refused_.wait());
  stopping_ = true;
  if (!drill_) io::systemd::notify("STOPPING=1");
  co_await io::all(hooks_.stop_all(), journal_.flushed());
  co_await scope_.close();
  co_return refusal_;
}

/// Events are held for a moment, so that the core usually hears the instance's id and the journal before any notice.
Task<> Agent::start() {
  co_await io::race(io::all(journal_read_.wait(), run_folder_opened_.wait(),
                            io::first_of(identified_.wait(), io::sleep(identity_timeout))),
                    io::sleep(io::disk_timeout));
  if (stopping_) co_return;
  std::ranges::stable_sort(held_, {}, [](const core::Event& held) {
    return std::pair{!std::holds_alternative<event::Identified>(held), is_poll(held)};
  });
  for (const core::Event& happened : std::exchange(held_, {})) step(happened);
  running_.set();
  feed(event::Tick{});

  workloads_.discover();
  scope_.spawn(status_.keep_fresh(journal_));
  if (const auto& address = host_.config.metrics) {
    const auto metrics = [this](io::Incoming request) { return scrape(*this, std::move(request)); };
    warn("metrics", without_value(io::serve(scope_, *address, metrics)));
  }
  if (drill_) co_return;
  scope_.spawn(watch_logind(host_.bus, *this));
  if (const auto timeout = io::systemd::watchdog_timeout()) scope_.spawn(feed_watchdog(*timeout));
  io::systemd::notify("READY=1");
}

Task<> Agent::open_state_folder() {
  const std::function claim = [folder = host_.config.state_dir] { return claim_state_folder(folder); };
  auto lock = co_await io::in_background(host_.loop, claim);
  if (failed_as(lock, Cause::blocked)) {
    refusal_ = lock.error();
    stopping_ = true;
    co_return refused_.set();
  }
  warn("state folder", explained(without_value(lock), "there is no journal or control socket"));
  if (!lock) {
    feed(event::JournalRead{});
    co_return journal_read_.set();
  }
  state_lock_ = std::move(*lock);

  const std::function listen = [socket = host_.config.control_socket()] { return io::listen_at(socket); };
  auto listener = co_await io::in_background(host_.loop, listen);
  warn("control socket", without_value(listener));
  if (listener) scope_.spawn(serve_control(std::move(*listener)));

  auto loaded = co_await journal_.load();
  warn("old journal", without_value(loaded));
  feed(event::JournalRead{loaded ? std::move(*loaded) : std::nullopt});
  journal_read_.set();
}

Task<> Agent::serve_control(io::Fd listener) {
  co_await running_.wait();
  io::serve(scope_, std::move(listener),
            [this](io::Incoming request) { return answer_order(*this, workloads_, host_, std::move(request)); });
}

Task<> Agent::open_run_folder() {
  const std::function claim = [folder = host_.config.run_dir] { return claim_run_folder(folder); };
  auto lock = co_await io::in_background(host_.loop, claim);
  warn("status file", explained(without_value(lock), "there is no status file"));
  if (lock) {
    run_lock_ = std::move(*lock);
    status_.open(host_.config.status_file());
  }
  run_folder_opened_.set();
}

Task<> Agent::identify() {
  for (int tries = 0; !host_.instance.known_identity(); ++tries) {
    const auto self = co_await host_.instance.identity();
    if (self) break;
    warn("identity", self.error());
    co_await io::race(identified_.wait(), io::sleep(identity_backoff.pause(tries)));
  }
  // The id lets the core place an earlier boot's journal by the clock, which one more reply can confirm or correct.
  if (!host_.instance.clock_is_confirmed()) co_await io::race(polled_.wait(), io::sleep(1s));
  tell_identity();
}

void Agent::tell_identity() {
  const auto& self = host_.instance.known_identity();
  if (!self || identified_.is_set()) return;
  identified_.set();
  warn("identity", success);
  log::info("lastcall " LASTCALL_VERSION " is watching {}, a {} in {}", self->instance_id, self->type, self->zone);
  feed(event::Identified{self->instance_id, self->pending_time});
}

Task<> Agent::until_saved() {
  co_await journal_.flushed();
  co_await status_.flushed();
  // `feed` now drops records, so a change made after this could never be undone. Closing the scope ends the wait.
  if (stopping_) co_await io::sleep(Duration::max());
}

void Agent::feed(core::Event event) {
  if (stopping_) return;
  if (is_poll(event)) {
    tell_identity();
    polled_.set();
  }
  if (!running_.is_set()) return held_.push_back(std::move(event));
  step(event);
  // An action's answer may come at once, and bring more actions. They queue, so all keep their order.
  if (std::exchange(performing_, true)) return;
  for (; !outbox_.empty(); outbox_.pop_front()) perform(outbox_.front());
  performing_ = false;
}

void Agent::step(const core::Event& event) {
  core::Decision decision = core::step(state_, event, now());
  const core::Facts& facts = state_.facts;
  const bool changed = state_lock_ && state_.journal.status == core::JournalStatus::in_use && journal_.save(facts);

  const decltype(headline_) headline{core::phase_of(state_),
                                     facts.drain ? std::optional{facts.drain->occasion} : std::nullopt,
                                     facts.notices.empty() ? core::Serial{} : facts.notices.back().hooks.serial,
                                     facts.notices.size(), state_.spot.warning.has_value()};
  if (std::exchange(headline_, headline) != headline) status_.touch_headline();
  if (!is_poll(event) || !decision.actions.empty() || changed) touch();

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

void Agent::warn(const std::string& topic, const Result<>& result) {
  if (result) {
    if (warnings_.erase(topic) > 0) touch();
  } else if (warnings_.insert_or_assign(topic, result.error().message).second) {
    log::warn("{}", result.error().message);
    touch();
  }
}

report::Snapshot Agent::snapshot() const {
  const Moment time = now();
  report::Snapshot snapshot{time.wall,
                            core::view(state_, time),
                            host_.instance.known_identity(),
                            sources_.health(),
                            counts_,
                            host_.config.errors,
                            {}};
  for (const auto& [topic, message] : warnings_) snapshot.warnings.push_back(message);
  if (journal_.stalled()) snapshot.warnings.emplace_back("the journal's disk is slow, so a restart could repeat hooks");
  std::ranges::copy(snapshot.view.warnings, std::back_inserter(snapshot.warnings));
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
                   } else if constexpr (requires(WorkloadRunner& workloads) { workloads.perform(order); }) {
                     workloads_.perform(order);
                   } else {
                     scope_.spawn(calls_.make(order));
                   }
                 },
             },
             action);
}

}  // namespace lastcall::daemon

#include "world.hpp"

#include "lastcall/daemon/journal_format.hpp"

namespace lastcall::sim {

void Clock::run_for(Duration length) {
  const Duration end = now_ + length;
  while (!queue_.empty() && queue_.top().at <= end) {
    now_ = std::max(now_, queue_.top().at);
    const auto what = std::move(queue_.top().what);
    queue_.pop();
    what();
  }
  now_ = end;
}

Thing pod(std::string name, Duration grace, bool blocked) {
  return {.item = {.id = name, .name = "pod " + name, .grace = grace, .askable = true, .forceable = true},
          .blocked = blocked};
}

void World::start() {
  std::optional<Facts> saved;
  if (!journal_.empty()) {
    auto facts = daemon::decode_journal(journal_);
    if (!facts) throw std::logic_error{"the journal does not open: " + facts.error().message};
    saved = std::move(*facts);
  }
  std::vector<Traits> traits;
  std::ranges::transform(works, std::back_inserter(traits), &Work::traits);
  started_ = clock.now();
  // Neighbouring seeds would give minstd neighbouring first values.
  const std::uint32_t seed = (seed_ * 2'654'435'761U) ^ static_cast<std::uint32_t>(process_);
  state_ = core::start(settings, traits, std::to_string(boots_), seed, host_time());
  correction_ = {};
  for (int reply = 0; reply < 3; ++reply) read_clock();
  feed(event::Identified{"i-1", pending_time});
  if (journal_latency == Duration{}) {
    feed(event::JournalRead{std::move(saved)});
  } else {
    later(journal_latency, [this, saved] { feed(event::JournalRead{saved}); });
  }
  poll();
}

void World::kill() {
  if (!state_) return;
  journal_ = daemon::encode_journal(state_->facts);
  state_.reset();
  wake_.reset();
  pending_ = 0;
  ++process_;
  for (HookRun& run : runs) run.running = false;
  for (Work& each : works) each.listed_at.reset();
}

void World::power_off() {
  kill();
  ++boots_;
  shutting_down = false;
  booted_ = clock.now();
}

void World::read_clock() {
  correction_.add_reading(std::chrono::floor<std::chrono::seconds>(true_time() + date_error), host_time().mono, 1ms);
}

void World::poll() {
  const bool clustered =
      std::ranges::any_of(works, [](const Work& each) { return each.traits.role == Role::scheduler; });
  read_clock();
  feed(event::SpotPolled{spot});
  feed(event::TargetPolled{target ? from_name<TargetState>(*target) : std::nullopt});
  feed(event::RebalancePolled{rebalance});
  feed(event::MaintenancePolled{{maintenance, {}}, clustered});
}

void World::feed(const Event& event) {
  shutting_down |= std::holds_alternative<event::ShutdownBegan>(event);
  if (!state_) return;
  const Decision decision = step(*state_, event, correction_.apply(host_time()));
  if (observer) observer(event, decision);
  for (const Action& action : decision.actions) std::visit([this](const auto& order) { perform(order); }, action);
  if (std::exchange(wake_, decision.wake) == decision.wake || !wake_) return;
  clock.after(*wake_ - host_time().mono, [this, process = process_, due = *wake_] {
    if (process != process_ || wake_ != due) return;
    wake_.reset();
    feed(event::Tick{});
  });
}

void World::later(Duration delay, std::function<void()> what) {
  ++pending_;
  clock.after(delay, [this, process = process_, what = std::move(what)] {
    if (process != process_) return;
    --pending_;
    what();
  });
}

void World::call(Health health, std::optional<Api> counted, std::function<Result<>()> serve,
                 std::function<void(Result<>)> answer, Duration takes) {
  if (counted) ++api_calls;
  if (health == Health::ok && counted && quota && !quota(*counted)) health = Health::throttled;
  static constexpr std::array causes{Cause::transient, Cause::transient, Cause::throttled, Cause::denied,
                                     Cause::transient};
  // The server acts at once, so an agent that dies before the answer has still had its effect.
  Result<> result = health == Health::ok ? serve() : Failure{causes.at(static_cast<std::size_t>(health)), "a fault"};
  later(health == Health::hung ? 5s : takes,
        [answer = std::move(answer), result = std::move(result)] { answer(result); });
}

std::optional<Outcome> World::outcome() const {
  return state().facts.episode ? state().facts.episode->outcome : std::nullopt;
}

void World::interrupt(Duration in, std::string action) {
  spot = {std::move(action), std::chrono::floor<std::chrono::seconds>(true_time() + in)};
  poll();
}

void World::perform(const action::Say& say) {
  if (keep_log) log.push_back(fmt::format("{:>9} {}", to_text(clock.now()), say.text));
}

void World::perform(const action::CheckShutdown& /*check*/) {
  later(bus_latency, [this] { feed(event::ShutdownChecked{shutting_down ? YesNo::yes : YesNo::no}); });
}

void World::perform(const action::Deliver& deliver) {
  const auto receive = [&] { return reports.emplace_back(clock.now(), deliver.report), Result<>{}; };
  call(webhook, std::nullopt, receive,
       [this, serial = deliver.report.serial](Result<> result) { feed(event::Delivered{serial, std::move(result)}); });
}

// Hook scripts.

std::vector<HookRun> World::runs_of(Stage stage) const {
  std::vector<HookRun> some;
  std::ranges::copy_if(runs, std::back_inserter(some), [&](const HookRun& run) { return run.order.stage == stage; });
  return some;
}

void World::perform(const action::ListScripts& list) {
  std::vector<Script> scripts;
  for (const Hook& hook : hooks[list.stage]) scripts.push_back({hook.name});
  later({}, [this, run = list.run, scripts] { feed(event::ScriptsListed{run, scripts}); });
}

void World::end_run(std::size_t index, Duration in, bool failed) {
  clock.after(in, [this, index, failed] {
    HookRun& run = runs[index];
    if (!std::exchange(run.running, false)) return;
    run.finished = !run.stopped;
    feed(event::ScriptExited{run.order.run, run.order.name,
                             failed ? Result<>{Failure{Cause::transient, "failed"}} : Result<>{}});
  });
}

void World::perform(const action::RunScript& run) {
  const Hook& hook = *std::ranges::find(hooks[run.stage], run.name, &Hook::name);
  runs.push_back({run, clock.now()});
  end_run(runs.size() - 1, hook.takes, hook.fails);
}

void World::perform(const action::StopScript& stop) {
  for (std::size_t index = 0; index < runs.size(); ++index) {
    HookRun& run = runs[index];
    if (!run.running || run.order.run != stop.run) continue;
    run.stopped = clock.now();
    end_run(index,
            std::ranges::find(hooks[run.order.stage], run.order.name, &Hook::name)->ignores_term ? kill_delay : 1ms,
            true);
  }
}

}  // namespace lastcall::sim

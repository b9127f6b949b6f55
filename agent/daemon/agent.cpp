#include "lastcall/daemon/agent.hpp"

#include "lastcall/io/log.hpp"

namespace lastcall::daemon {

namespace action = core::action;

namespace {

/// On two cores, the state file's write and the calls that follow it would slow a `notice` script's start by a tenth.
constexpr Duration notice_head_start = 5ms;

bool starts_notice_scripts(const core::Decision& decision, const std::optional<report::HostCheck>& host) {
  const auto lists_them = [](const core::Action& each) {
    const auto* list = std::get_if<action::ListScripts>(&each);
    return list && list->stage == core::Stage::notice;
  };
  return host && host->scripts.contains(core::Stage::notice) && std::ranges::any_of(decision.actions, lists_them);
}

void name_episode_in_log(const core::State& state) {
  if (const auto& episode = state.persistent.episode) {
    log::set_episode(episode->id, episode->kind ? name(*episode->kind) : "");
  } else if (const auto& resume = state.persistent.resume) {
    log::set_episode(resume->context.episode, resume->context.kind ? name(*resume->context.kind) : "");
  }
}

}  // namespace

Agent::Agent(workload::Clients& clients, config::Config config, workload::Workloads workloads)
    : config_(std::move(config)),
      instance_(clients.instance),
      bus_(clients.bus),
      scope_(clients.loop),
      workloads_(scope_, *this, std::move(workloads)),
      scripts_(config_, instance_, scope_, *this),
      calls_(clients, config_, *this, workloads_),
      reporter_(clients, config_, scope_, *this, workloads_),
      poller_(config_, instance_, *this, workloads_),
      identity_(clients.loop, instance_, *this),
      storage_(config_, scope_, *this),
      host_(config_, bus_, *this, workloads_),
      metrics_(clients.loop, *this),
      planner_(clients.loop, config_, *this, workloads_),
      reloader_(clients, config_, *this, workloads_, metrics_, host_, storage_),
      state_(core::start(config_.core, workloads_.traits(), io::boot_id(), io::random_seed(), io::now())),
      wake_moved_(clients.loop),
      group_reply_(clients.loop),
      state_file_read_(clients.loop),
      run_folder_opened_(clients.loop),
      running_(clients.loop),
      start_failed_(clients.loop),
      reload_requested_(clients.loop) {}

void Agent::feed(core::Event event) {
  if (stopping_) return;
  if (core::source_of(event)) identity_.on_poll();
  if (!running_.is_set()) return early_events_.push_back(std::move(event));
  step(event);

  // An action can be answered at once, which calls this again. The queue keeps all actions in order.
  if (std::exchange(performing_, true)) return;
  for (; !pending_actions_.empty(); pending_actions_.pop_front()) perform(pending_actions_.front());
  performing_ = false;
  // Only now, so that the last lines of an episode still name it.
  if (!state_.persistent.episode && !state_.persistent.resume) log::set_episode("", "");
}

void Agent::step(const core::Event& event) {
  core::Decision decision = core::step(state_, event, now());
  name_episode_in_log(state_);
  if (starts_notice_scripts(decision, host_.latest())) storage_.pause_saving(notice_head_start);
  const bool state_changed = storage_.save(state_);
  // Most polls change nothing, and an idle agent must not rewrite the status file for each.
  if (!core::source_of(event) || !decision.actions.empty() || state_changed) status_changed();
  std::ranges::move(decision.actions, std::back_inserter(pending_actions_));
  if (std::holds_alternative<core::event::InstanceDescribed>(event)) group_reply_.set();
  reloader_.on_step();

  const bool timer_was_stopped = std::holds_alternative<core::event::WokeFromHibernation>(event);
  if (std::exchange(wake_, decision.wake) != decision.wake || timer_was_stopped) wake_moved_.set();
}

void Agent::perform(const core::Action& action) {
  const auto count = core::Overloaded{[this](core::NoticeKind kind) { ++counts_.notices[kind]; },
                                      [this](core::Outcome outcome) { ++counts_.outcomes[outcome]; }};
  std::visit(core::Overloaded{
                 [](const action::Log& line) { log::write(line.level, line.text, line.item); },
                 [this](const action::Deliver& deliver) { reporter_.perform(deliver); },
                 [&](const action::CountMetric& metric) { std::visit(count, metric.what); },
                 [this](action::LogPlan) { scope_.spawn(planner_.log_plan()); },
                 [this](const auto& request) {
                   if constexpr (requires(ScriptRunner& hooks) { hooks.perform(request); }) {
                     scripts_.perform(request);
                   } else if constexpr (requires(WorkloadRunner& workloads) { workloads.perform(request); }) {
                     workloads_.perform(request);
                   } else {
                     scope_.spawn(calls_.make(request));
                   }
                 },
             },
             action);
}

/// Steps the core at the times that it asks for.
Task<> Agent::run_timer() {
  for (;;) {
    wake_moved_.clear();
    const Duration left = wake_ ? *wake_ - io::now().mono : Duration::max();
    co_await wake_moved_.wait_for(left);
    if (wake_moved_.is_set()) continue;
    wake_.reset();
    feed(core::event::Tick{});
  }
}

bool Agent::at_rest() const {
  // A warning can mean that the state file could not be written, which each step tries again.
  return running_.is_set() && warnings_.empty() && core::at_rest(state_);
}

Task<> Agent::next_group_reply() {
  group_reply_.clear();
  return group_reply_.wait();
}

Task<> Agent::until_saved() {
  co_await storage_.until_saved();
  // A stopping agent saves no undo record, so it must make no more changes. Closing the scope ends this wait.
  if (stopping_) co_await io::sleep(Duration::max());
}

void Agent::set_warning(const std::string& subject, const Result<>& result) {
  if (result) {
    if (warnings_.erase(subject) > 0) status_changed();
    return;
  }
  const std::string message = result.error().message_with_fix();
  if (!warnings_.insert_or_assign(subject, message).second) return;
  log::warn("{}", message);
  status_changed();
}

report::Snapshot Agent::snapshot() const {
  const Timestamp time = now();
  const std::optional<report::HostCheck>& host = host_.latest();
  report::Snapshot snapshot{.time = time.wall,
                            .view = core::view(state_, time, host && host->clustered),
                            .identity = instance_.known_identity(),
                            .sources = poller_.health(),
                            .counts = counts_,
                            .config_errors = config_.errors,
                            .host = host,
                            .config = host_.config_state()};
  for (const auto& [subject, message] : warnings_) snapshot.warnings.push_back(message);
  if (storage_.stalled())
    snapshot.warnings.emplace_back(
        "the disk of the state file (journal.json) is slow, so a restart could repeat hook scripts");
  std::ranges::copy(snapshot.view.warnings, std::back_inserter(snapshot.warnings));
  return snapshot;
}

}  // namespace lastcall::daemon

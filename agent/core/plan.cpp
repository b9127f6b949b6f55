#include "lastcall/core/plan.hpp"

#include <algorithm>

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/step.hpp"

namespace lastcall::core {
namespace {

/// How scripts and items are taken to behave. Every call is answered at once.
enum class Assumption : std::uint8_t {
  quick,     ///< they take no time
  slow,      ///< they take all the time that they are given
  refusing,  ///< as `quick`, but an item that can be forced stays until it is
};

/// As a Retry-After, it keeps a blocked item from being asked every two seconds until its force time.
constexpr Duration never_again = std::chrono::days{3650};

/// As after a restart of the agent: the same notices and progress, and no call in flight.
State restarted(const State& live, Timestamp now) {
  Settings settings = live.settings;
  settings.observe_only = false;
  settings.receivers.clear();
  std::vector<Traits> traits;
  for (const WorkloadState& workload : live.workloads) traits.emplace_back(workload.traits).recheck_interval.reset();

  State state = start(settings, traits, live.persistent.boot_id, 1, now);
  state.persistent = live.persistent;
  state.persistent.reports.clear();
  state.persistent.gate.reset();
  state.started = live.started;
  state.state_file.status = StateFileStatus::in_use;
  state.answered_sources = {NoticeKind::spot, NoticeKind::scale_in, NoticeKind::rebalance, NoticeKind::maintenance};
  state.shutdown.announced = live.shutdown.announced;
  return state;
}

/// When something was started, and how much time it was given.
struct Start {
  Duration at;
  Duration given;
};

using ItemKey = std::pair<WorkloadId, std::string>;
using ScriptKey = std::pair<Stage, std::string>;

/// One drain, played to its end under one assumption.
class PlayedDrain {
 public:
  PlayedDrain(const State& live, const PlanInput& input, Assumption assumption, Timestamp start)
      : input_(input), assumption_(assumption), start_(start), now_(start), state_(restarted(live, start)) {
    std::optional<Instant> wake = feed(input.request ? Event{*input.request} : event::Tick{});
    summary = summarise_notices(state_, start.mono);
    summary.primary = nullptr;  // that notice may end while the drain is played
    while (!events_.empty() || wake) {
      const bool tick = events_.empty() || (wake && *wake < events_.begin()->first);
      const Instant next = tick ? *wake : events_.begin()->first;
      if (next > now_.mono && (over() || next >= start_.mono + never_again)) break;
      now_ = now_ + (next - now_.mono);
      wake = feed(tick ? event::Tick{} : std::move(events_.extract(events_.begin()).mapped()));
    }
  }

  NoticeSummary summary;
  std::set<WorkloadId> prepared;
  std::map<ScriptKey, Start> scripts;
  std::map<ItemKey, Start> asked;
  std::map<ItemKey, Start> forced;

 private:
  [[nodiscard]] bool over() const {
    const auto& drain = state_.persistent.drain;
    return !drain || drain->finished_at || !drain->scripts;
  }

  std::optional<Instant> feed(const Event& event) {
    const Decision decision = step(state_, event, now_);
    for (const Action& action : decision.actions) std::visit([this](const auto& each) { answer(each); }, action);
    return decision.wake;
  }

  void send(Event event, Duration delay = {}) { events_.emplace(now_.mono + delay, std::move(event)); }
  [[nodiscard]] Duration elapsed() const { return now_.mono - start_.mono; }
  [[nodiscard]] Duration if_slow(Duration time) const { return assumption_ == Assumption::slow ? time : Duration{}; }

  /// No other action affects the drain.
  void answer(const auto& /*action*/) {}

  void answer(const action::ListScripts& list) {
    const auto found = input_.scripts.find(list.stage);
    send(event::ScriptsListed{list.run, found == input_.scripts.end() ? std::vector<Script>{} : found->second});
  }

  void answer(const action::RunScript& run) {
    scripts.try_emplace({run.stage, run.name}, Start{elapsed(), run.time_left});
    // A millisecond is left for each later script, so that it still starts.
    const auto later = std::ssize(input_.scripts.at(run.stage));
    const Duration takes = run.time_left > later * 1ms ? run.time_left - later * 1ms : Duration{};
    send(event::ScriptExited{run.run, run.name, success}, if_slow(takes));
  }

  void answer(const action::Prepare& prepare) {
    prepared.insert(prepare.workload);
    send(event::Prepared{prepare.workload, Answer::done()});
  }

  void answer(const action::Watch& watch) {
    const std::vector<Item>& items = input_.workloads.at(static_cast<std::size_t>(watch.workload)).items;
    send(event::ItemsListed{watch.workload, items});
    for (const Item& item : items) {
      if (state_[watch.workload].traits.role == Role::application) {
        if (assumption_ != Assumption::slow) send(event::ItemGone{watch.workload, item.id});
      } else if (item.leaving) {
        send(event::ItemGone{watch.workload, item.id}, if_slow(item.grace));
      } else if (!item.askable && !item.forceable && item.blocker.empty()) {
        send(event::ItemGone{watch.workload, item.id}, item.grace);
      }
    }
  }

  void answer(const action::Remove& remove) {
    const RemoveRequest& request = remove.request;
    const bool asking = request.mode == RemovalMode::ask;
    Item item = state_[remove.workload].drain_state->items.at(request.id).item;
    const Duration grace = item.fixed_grace ? item.grace : request.grace_at(now_.mono);
    (asking ? asked : forced).try_emplace({remove.workload, request.id}, Start{elapsed(), grace});
    if (asking && ((assumption_ == Assumption::refusing && item.forceable) || !item.blocker.empty())) {
      Answer refusal = Answer::not_yet(item.blocker);
      refusal.retry_after = never_again;
      return send(event::ItemAnswered{remove.workload, request.id, request.mode, refusal});
    }
    item.leaving = true;
    send(event::ItemAnswered{remove.workload, request.id, request.mode, Answer::done()});
    if (assumption_ == Assumption::slow) send(event::ItemChanged{remove.workload, item});
    send(event::ItemGone{remove.workload, request.id}, if_slow(grace));
  }

  const PlanInput& input_;
  Assumption assumption_;
  Timestamp start_;
  Timestamp now_;
  State state_;
  std::multimap<Instant, Event> events_;
};

template <class Key>
std::optional<TimeRange> range_of(const Key& key, const std::map<Key, Start>& quick, const std::map<Key, Start>& slow) {
  if (!quick.contains(key)) return std::nullopt;
  TimeRange range{quick.at(key).at, std::nullopt};
  if (slow.contains(key)) range.latest = std::max(range.earliest, slow.at(key).at);
  return range;
}

}  // namespace

Plan plan_drain(const State& state, const PlanInput& input, Timestamp now) {
  const PlayedDrain quick{state, input, Assumption::quick, now};
  const PlayedDrain slow{state, input, Assumption::slow, now};
  const PlayedDrain refusing{state, input, Assumption::refusing, now};

  Plan plan{.context = quick.summary.context};
  if (state.persistent.drain && state.persistent.drain->finished_at)
    plan.warnings.emplace_back("this host is drained already; after `lastcall resume`, the plan shows a whole drain");
  if (input.request && input.request->rehearse == NoticeKind::scale_in && !input.request->within)
    plan.warnings.push_back(
        fmt::format("a real scale-in that our lifecycle hook holds has a deadline, in {} at most; --within plans that",
                    to_text(state.settings.scale_in_timeout)));
  if (const auto& window = quick.summary.script_window) plan.cutoff = std::max(Duration{}, window->cutoff() - now.mono);

  for (const auto& [stage, scripts] : input.scripts) {
    for (const Script& script : scripts) {
      const ScriptKey key{stage, script.name};
      PlannedScript& planned =
          plan.scripts.emplace_back(PlannedScript{stage, script, range_of(key, quick.scripts, slow.scripts)});
      if (planned.starts) planned.stopped = quick.scripts.at(key).at + quick.scripts.at(key).given;
    }
  }

  for (const WorkloadId id : quick.prepared) {
    const auto index = static_cast<std::size_t>(id);
    const Preview& preview = input.workloads.at(index);
    if (!preview.change.empty()) plan.changes.push_back({state.workloads.at(index).traits.name, preview.change});
    if (quick.summary.required.level != DrainLevel::drain) continue;
    std::ranges::copy(preview.warnings, std::back_inserter(plan.warnings));

    const auto first = std::ssize(plan.items);
    for (const Item& item : preview.items) {
      const ItemKey key{id, item.id};
      PlannedItem& planned =
          plan.items.emplace_back(PlannedItem{item, item.let_finish(now.wall), range_of(key, quick.asked, slow.asked)});
      if (planned.asked) planned.asked_grace = quick.asked.at(key).given;
      if (planned.asked && item.fixed_grace && plan.cutoff && planned.asked->earliest + item.grace > *plan.cutoff) {
        plan.warnings.push_back(fmt::format("{} may take {} to stop, but has only {} before waiting ends", item.name,
                                            to_text(item.grace), roughly(*plan.cutoff - planned.asked->earliest)));
      }
      if (const auto forced = refusing.forced.find(key); forced != refusing.forced.end()) {
        planned.forced = forced->second.at;
        planned.forced_grace = forced->second.given;
      }
    }
    std::ranges::sort(plan.items.begin() + first, plan.items.end(), {},
                      [](const PlannedItem& planned) { return std::tie(planned.item.wave, planned.item.name); });
  }
  return plan;
}

}  // namespace lastcall::core

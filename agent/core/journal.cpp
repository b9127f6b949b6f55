#include "lastcall/core/journal.hpp"

#include "lastcall/core/episode.hpp"

namespace lastcall::core {
namespace {

/// How long a notice that can wait does so. After that, repeating its hooks is better than missing it.
constexpr Duration journal_timeout = 30s;

std::optional<Kind> source_of(const Event& event) {
  if (std::holds_alternative<event::SpotPolled>(event)) return Kind::spot;
  if (std::holds_alternative<event::TargetPolled>(event)) return Kind::scale_in;
  if (std::holds_alternative<event::RebalancePolled>(event)) return Kind::rebalance;
  if (std::holds_alternative<event::MaintenancePolled>(event)) return Kind::maintenance;
  return std::nullopt;
}

/// The monotonic clock starts again at each boot, so another boot's times are placed by the wall clock.
void place_in_this_boot(Facts& saved, Moment now) {
  const auto place = Cases{[&](Moment& moment) { moment = now.at(moment.wall); },
                           [&](StageRun& run) { run.began = now.at(run.began.wall); }};
  const auto place_any = [&](auto&... optionals) { ((optionals ? place(*optionals) : void()), ...); };
  for (Notice& notice : saved.notices) {
    notice.boot_id = saved.boot_id;
    place(notice.seen);
    place(notice.hooks);
    place_any(notice.expires);
    if (!notice.deadline) continue;
    place(notice.deadline->at);
    place(notice.deadline->learned);
  }
  place_any(saved.target_since);
  for (auto* episode : {&saved.episode, &saved.last_episode}) {
    if (!*episode) continue;
    place((*episode)->began);
    place_any((*episode)->ended);
  }
  if (auto& drain = saved.drain) {
    place(drain->began);
    place_any(drain->pre_hooks, drain->main_hooks, drain->post_hooks, drain->concluded);
  }
  if (auto& resume = saved.resume) {
    place(resume->began);
    place_any(resume->hooks);
  }
  if (auto& gate = saved.gate) {
    place(gate->began);
    place(gate->hooks);
  }
  for (Report& report : saved.reports) place(report.expires);
}

/// What held only for the boot that wrote it.
void forget_last_boot(Facts& saved) {
  saved.first_start.reset();
  // A launch hook that holds the instance in this boot is a new one, as after its root volume was replaced.
  if (saved.gate && !saved.gate->released.empty()) saved.gate.reset();
  if (saved.gate) saved.gate->registered.clear();
}

/// Nothing has happened in this process yet, so it goes on where the last one stopped.
void restore(Turn& turn, Facts saved) {
  Facts& facts = turn.facts;
  if (!facts.instance_id.empty()) saved.instance_id = facts.instance_id;
  if (facts.pending_time) saved.pending_time = facts.pending_time;
  saved.boot_id = facts.boot_id;
  if (!saved.first_start) saved.first_start = facts.first_start;
  saved.last_serial = std::max(saved.last_serial, facts.last_serial);
  saved.service = std::max(saved.service, facts.service);
  std::erase_if(saved.reports, [&](const Report& report) {
    if (report.sending) {
      turn.warn("webhook {}: the {} report was on its way at the last stop, and may not have arrived",
                report.webhook + 1, report.topic);
    }
    return report.sending || report.webhook >= turn.settings.webhooks;
  });
  facts = std::move(saved);
  turn.state.heard.clear();
}

/// This process has had to act without the journal. Its own progress stays, and it takes over what is still owed.
void merge(Turn& turn, Facts saved) {
  Facts& facts = turn.facts;
  facts.served |= saved.served;
  facts.service = std::max(facts.service, saved.service);
  facts.rebalance_ended |= saved.rebalance_ended;
  facts.ended.insert(facts.ended.begin(), saved.ended.begin(), saved.ended.end());
  if (!facts.last_episode) facts.last_episode = saved.last_episode;
  // The older record knows the state before any change of ours.
  for (auto& [workload, record] : saved.marks) {
    if (!record.empty() || !facts.marks.contains(workload)) facts.marks[workload] = std::move(record);
  }
  // A source gives its notices again at each poll. Only a manual drain would be lost.
  if (Notice* manual = find_notice(saved, Kind::manual); manual && !find_notice(facts, Kind::manual)) {
    manual->hooks.serial = turn.next_serial();
    if (!facts.episode) facts.episode = saved.episode;
    facts.notices.push_back(std::move(*manual));
  }
  if (!facts.drain && !facts.resume && (saved.drain || saved.resume))
    facts.resume = {.began = turn.now, .occasion = saved.drain ? saved.drain->occasion : saved.resume->occasion};
}

YesNo is_this_instances(const Facts& saved, const Facts& live) {
  if (!saved.instance_id.empty() && !live.instance_id.empty())
    return saved.instance_id == live.instance_id ? YesNo::yes : YesNo::no;
  if (saved.boot_id == live.boot_id) return YesNo::yes;
  return saved.instance_id.empty() ? YesNo::no : YesNo::unknown;
}

void adopt(Turn& turn, Facts saved) {
  Facts& live = turn.facts;
  // Only the journal tells a return to the warm pool from a launch into it. The replayed poll decides again.
  if (saved.served && !live.served && in_warm_pool(live.target)) {
    live.target = TargetState::none;
    live.gate.reset();
  }
  turn.state.journal.from_earlier_boot = saved.boot_id != live.boot_id;
  if (turn.state.journal.from_earlier_boot) {
    place_in_this_boot(saved, turn.now);
    forget_last_boot(saved);
  }
  if (live.episode || live.last_episode || live.gate) {
    merge(turn, std::move(saved));
  } else {
    restore(turn, std::move(saved));
  }
}

}  // namespace

void on(Turn& turn, const event::Identified& identified) {
  turn.facts.instance_id = identified.instance_id;
  turn.facts.pending_time = identified.pending_time;
}

void on(Turn& turn, const event::JournalRead& read) {
  turn.state.journal.status = JournalStatus::unverified;
  turn.state.journal.saved = read.saved;
}

bool waits_for_journal(Turn& turn, const Event& event) {
  JournalState& journal = turn.state.journal;
  const std::optional<Kind> source = source_of(event);
  if (journal.status == JournalStatus::in_use || !source) return false;
  journal.polls.insert_or_assign(*source, event);
  const bool can_wait = source == Kind::rebalance || source == Kind::maintenance;
  return can_wait && !turn.reached(turn.state.started + journal_timeout);
}

std::vector<Event> advance_journal(Turn& turn) {
  JournalState& journal = turn.state.journal;
  if (journal.status != JournalStatus::unverified) return {};
  if (journal.saved) {
    const YesNo ours = is_this_instances(*journal.saved, turn.facts);
    if (ours == YesNo::unknown) return {};
    if (ours == YesNo::yes) {
      adopt(turn, std::move(*journal.saved));
    } else if (!journal.saved->instance_id.empty()) {
      turn.info("ignoring the journal of another instance, {}", journal.saved->instance_id);
    }
  }
  journal.saved.reset();
  journal.status = JournalStatus::in_use;
  journal.since = turn.now.mono;
  std::vector<Event> polls;
  for (auto& [source, poll] : std::exchange(journal.polls, {})) polls.push_back(std::move(poll));
  return polls;
}

std::optional<std::string> journal_warning(const State& state) {
  switch (state.journal.status) {
    case JournalStatus::reading:
      return "the journal has not been read yet, as its disk is slow to answer";
    case JournalStatus::unverified:
      return "the journal is from an earlier boot, and is not used until the metadata service gives the instance's id";
    case JournalStatus::in_use:
      break;
  }
  return std::nullopt;
}

}  // namespace lastcall::core

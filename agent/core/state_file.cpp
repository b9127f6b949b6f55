#include "lastcall/core/state_file.hpp"

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/resume.hpp"

namespace lastcall::core {
namespace {

/// How long a rebalance or maintenance notice waits for the state file. After that, repeating its scripts is better
/// than missing it.
constexpr Duration state_file_timeout = 30s;

/// The monotonic clock restarts at each boot, so times from another boot are converted by the wall clock.
void convert_times(PersistentState& saved, Timestamp now) {
  const auto place = Overloaded{[&](Timestamp& moment) { moment = now.at(moment.wall); },
                                [&](StageRun& run) { run.began = now.at(run.began.wall); }};
  const auto place_any = [&](auto&... optionals) { ((optionals ? place(*optionals) : void()), ...); };
  for (Notice& notice : saved.notices) {
    notice.boot_id = saved.boot_id;
    place(notice.seen);
    place(notice.scripts);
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
    place_any(drain->pre_drain_scripts, drain->drain_scripts, drain->post_drain_scripts, drain->finished_at);
  }
  if (auto& resume = saved.resume) {
    place(resume->began);
    place_any(resume->scripts);
  }
  if (auto& gate = saved.gate) {
    place(gate->began);
    place(gate->scripts);
  }
  for (Report& report : saved.reports) place(report.expires);
}

/// Drops what was true only in the boot that saved it.
void drop_boot_state(PersistentState& saved, const PersistentState& live) {
  saved.first_start.reset();
  // A launch goes on through a reboot. After its release, or a stop and a start, a launch hook is a new one.
  const bool was_stopped = saved.pending_time != live.pending_time;
  if (saved.gate && (was_stopped || !saved.gate->released.empty())) saved.gate.reset();
  if (saved.gate) saved.gate->registered.clear();
  if (was_stopped) mark_warm_pool_left(saved);
}

/// Nothing has happened in this process yet, so it continues where the last one stopped.
void restore(StepContext& ctx, PersistentState saved) {
  PersistentState& persistent = ctx.persistent;
  if (!persistent.instance_id.empty()) saved.instance_id = persistent.instance_id;
  if (persistent.pending_time) saved.pending_time = persistent.pending_time;
  saved.boot_id = persistent.boot_id;
  if (!saved.first_start) saved.first_start = persistent.first_start;
  saved.last_serial = std::max(saved.last_serial, persistent.last_serial);
  saved.service_history = std::max(saved.service_history, persistent.service_history);
  std::erase_if(saved.reports, [&](const Report& report) {
    if (report.sending) {
      ctx.warn("{}: the {} report was being sent when the agent stopped, and may not have arrived",
               receiver_name(report.receiver), report.type);
    }
    return report.sending || !ctx.settings.receivers.contains(report.receiver);
  });
  persistent = std::move(saved);
  ctx.state.answered_sources.clear();
}

/// Undoes the last process's drain, unless this one needs as much itself.
void resume_saved_drain(StepContext& ctx, const PersistentState& saved) {
  PersistentState& persistent = ctx.persistent;
  const DrainContext& context = saved.drain ? saved.drain->context : saved.resume->context;
  if (!persistent.drain) {
    if (!persistent.resume) persistent.resume = {.began = ctx.now, .context = context};
    return;
  }
  const bool only_cordons = !persistent.drain->scripts && !find_notice(persistent, NoticeKind::manual);
  if (only_cordons && (saved.resume || saved.drain->scripts)) {
    persistent.drain->context = context;
    begin_resume(ctx);
  }
}

void merge_undo_record(StepContext& ctx, const std::string& name, const std::string& older) {
  std::string& record = ctx.persistent.undo_records[name];
  if (older.empty()) return;
  const auto& workloads = ctx.state.workloads;
  const auto found = std::ranges::find_if(workloads, [&](const auto& each) { return each.traits.name == name; });
  const bool is_list = found != workloads.end() && found->traits.merge_records;
  record = is_list ? found->traits.merge_records(older, record) : older;
}

/// This process has already acted without the state file. It keeps its own progress, and takes over the unfinished
/// undos.
void merge(StepContext& ctx, PersistentState saved) {
  PersistentState& persistent = ctx.persistent;
  persistent.was_in_service |= saved.was_in_service;
  persistent.service_history = std::max(persistent.service_history, saved.service_history);
  persistent.rebalance_ended |= saved.rebalance_ended;
  persistent.ended.insert(persistent.ended.begin(), saved.ended.begin(), saved.ended.end());
  if (!persistent.last_episode) persistent.last_episode = saved.last_episode;
  for (const auto& [workload, older] : saved.undo_records) merge_undo_record(ctx, workload, older);
  // Polled notices come again by themselves. Only a manual drain would be lost.
  if (Notice* manual = find_notice(saved, NoticeKind::manual); manual && !find_notice(persistent, NoticeKind::manual)) {
    manual->scripts.serial = ctx.next_serial();
    if (!persistent.episode) persistent.episode = saved.episode;
    persistent.notices.push_back(std::move(*manual));
  }
  if (saved.drain || saved.resume) resume_saved_drain(ctx, saved);
}

YesNo belongs_to_this_instance(const PersistentState& saved, const PersistentState& live) {
  if (!saved.instance_id.empty() && !live.instance_id.empty())
    return saved.instance_id == live.instance_id ? YesNo::yes : YesNo::no;
  if (saved.boot_id == live.boot_id) return YesNo::yes;
  return saved.instance_id.empty() ? YesNo::no : YesNo::unknown;
}

void adopt(StepContext& ctx, PersistentState saved) {
  PersistentState& live = ctx.persistent;
  // Only the state file can tell a scale-in to the warm pool from a launch into it. The replayed poll decides again.
  if (saved.was_in_service && !live.was_in_service && in_warm_pool(live.target)) {
    live.target = TargetState::none;
    live.gate.reset();
  }
  ctx.state.state_file.from_earlier_boot = saved.boot_id != live.boot_id;
  if (ctx.state.state_file.from_earlier_boot) {
    convert_times(saved, ctx.now);
    drop_boot_state(saved, live);
  }
  if (live.episode || live.last_episode || live.gate) {
    merge(ctx, std::move(saved));
  } else {
    restore(ctx, std::move(saved));
  }
}

}  // namespace

std::optional<NoticeKind> source_of(const Event& event) {
  if (std::holds_alternative<event::SpotPolled>(event)) return NoticeKind::spot;
  if (std::holds_alternative<event::TargetPolled>(event)) return NoticeKind::scale_in;
  if (std::holds_alternative<event::RebalancePolled>(event)) return NoticeKind::rebalance;
  if (std::holds_alternative<event::MaintenancePolled>(event)) return NoticeKind::maintenance;
  return std::nullopt;
}

void on(StepContext& ctx, const event::IdentityRead& identity) {
  ctx.persistent.instance_id = identity.instance_id;
  ctx.persistent.pending_time = identity.pending_time;
  // A look-up that failed for want of the id need not wait out its back-off.
  if (RetryState& lookup = ctx.state.group.instance.retry; lookup.is(Status::unknown) && !lookup.throttled())
    lookup.skip_backoff();
}

void on(StepContext& ctx, const event::StateFileRead& read) {
  ctx.state.state_file.status = StateFileStatus::unverified;
  ctx.state.state_file.saved = read.saved;
}

bool defer_poll(StepContext& ctx, const Event& event) {
  StateFileState& state_file = ctx.state.state_file;
  const std::optional<NoticeKind> source = source_of(event);
  if (state_file.status == StateFileStatus::in_use || !source) return false;
  state_file.polls.insert_or_assign(*source, event);
  const bool can_wait = source == NoticeKind::rebalance || source == NoticeKind::maintenance;
  return can_wait && !ctx.reached(ctx.state.started + state_file_timeout);
}

std::vector<Event> advance_state_file(StepContext& ctx) {
  StateFileState& state_file = ctx.state.state_file;
  if (state_file.status != StateFileStatus::unverified) return {};
  if (state_file.saved) {
    const YesNo ours = belongs_to_this_instance(*state_file.saved, ctx.persistent);
    if (ours == YesNo::unknown) return {};
    if (ours == YesNo::yes) {
      adopt(ctx, std::move(*state_file.saved));
    } else if (!state_file.saved->instance_id.empty()) {
      ctx.info("ignoring the state file (journal.json) of another instance, {}", state_file.saved->instance_id);
    }
  }
  state_file.saved.reset();
  state_file.status = StateFileStatus::in_use;
  state_file.since = ctx.now.mono;
  // A poll that is applied again must not count as a second reply.
  ctx.state.last_target.reset();
  ctx.state.spot.last_time.reset();
  std::vector<Event> polls;
  for (auto& [source, poll] : std::exchange(state_file.polls, {})) polls.push_back(std::move(poll));
  return polls;
}

std::optional<std::string> state_file_warning(const State& state) {
  switch (state.state_file.status) {
    case StateFileStatus::reading:
      return "the state file (journal.json) has not been read yet, because its disk is slow";
    case StateFileStatus::unverified:
      return "the state file (journal.json) is from an earlier boot, and is not used until the metadata service gives "
             "the instance's id";
    case StateFileStatus::in_use:
      break;
  }
  return std::nullopt;
}

}  // namespace lastcall::core

#include "lastcall/core/notices.hpp"

#include "lastcall/core/drain.hpp"
#include "lastcall/core/episode.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/journal.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/standing.hpp"
#include "lastcall/core/workloads.hpp"

// Scale-in, rebalance and manual notices, and what all notices share.
namespace lastcall::core {
namespace {

/// Longer than one failed poll of the target state and its retry.
constexpr Duration sources_timeout = 3s;

void begin_scale_in(Turn& turn, TargetState target) {
  if (Notice* active = find_notice(turn.facts, Kind::scale_in)) {
    if (target == TargetState::terminated) active->deadline_lapsed = false;
    active->detail = name(target);
    return;
  }
  Notice notice{.kind = Kind::scale_in,
                .id = new_notice_id(turn, Kind::scale_in),
                .detail = std::string{name(target)},
                .seen = turn.now};
  follow_hook_limit(turn, notice);
  admit(turn, std::move(notice));
}

/// Nothing ends the host at a manual or scale-in deadline. Once it has done its job, it must not hurry later work.
void drop_lapsed_deadlines(Turn& turn) {
  const auto& drain = turn.facts.drain;
  const bool finished = drain && drain->concluded;
  const Notice* spot = find_notice(turn.facts, Kind::spot);
  const bool scale_in = find_notice(turn.facts, Kind::scale_in) != nullptr;
  for (Notice& notice : turn.facts.notices) {
    if ((notice.kind != Kind::manual && notice.kind != Kind::scale_in) || !notice.deadline) continue;
    const Instant end = Window::of(*notice.deadline, turn.settings).end;
    turn.wake_at(end);
    const bool superseded = (spot && spot->deadline) || (notice.kind == Kind::manual && scale_in);
    const bool passed = turn.reached(end) && (finished || superseded);
    const bool met = notice.kind == Kind::manual && finished && overtaken(turn.facts, *drain);
    if (!passed && !met) continue;
    notice.deadline.reset();
    notice.deadline_lapsed = true;
  }
}

}  // namespace

void on(Turn& turn, const event::TargetPolled& polled) {
  const bool first_answer = turn.state.heard.insert(Kind::scale_in).second;
  const bool repeated = std::exchange(turn.state.last_target, polled.state) == polled.state;
  Facts& facts = turn.facts;
  if (!polled.state || *polled.state == facts.target) return;
  // A termination is all but never called off, so one reply that says so does not undo its drain.
  if (facts.target == TargetState::terminated && !repeated && !first_answer) return;

  const TargetState target = facts.target = *polled.state;
  facts.target_since = turn.now;
  facts.released.clear();
  drop_holds(turn, Transition::terminating);
  if (!first_answer) look_up_afresh(turn);  // the look-up at start-up serves the first

  facts.served |= target == TargetState::in_service;
  if (target == TargetState::terminated || (facts.served && in_warm_pool(target))) {
    begin_scale_in(turn, target);
  } else if (!in_warm_pool(target)) {
    end_kind(turn, Kind::scale_in, fmt::format("the target state is now {}", target));
  }
}

void on(Turn& turn, const event::RebalancePolled& polled) {
  turn.state.heard.insert(Kind::rebalance);
  if (!polled.notice_time) {
    turn.facts.rebalance_ended = false;
    return;
  }
  std::string id = "rebalance/" + to_text(*polled.notice_time);
  if (Notice* active = find_notice(turn.facts, Kind::rebalance)) {
    active->id = std::move(id);  // so that the signal as it reads at the end is the one that stays ended
  } else if (!turn.facts.rebalance_ended) {
    admit(turn, {.kind = Kind::rebalance, .id = std::move(id)});
  }
}

void on(Turn& turn, const event::DrainRequested& requested) {
  std::optional<Deadline> deadline;
  if (requested.within) deadline = {turn.now + *requested.within, turn.now, true};
  // On a host that is staying, an outcome with work still there does not answer this request.
  const bool finished = turn.facts.drain && turn.facts.drain->concluded;
  if (finished && !resume_refusal(turn.state) && has_items(turn.state)) reopen_drain(turn);

  Notice* active = find_notice(turn.facts, Kind::manual);
  if (!active)
    return admit(turn, {.kind = Kind::manual, .id = new_notice_id(turn, Kind::manual), .deadline = deadline});
  const auto& before = active->deadline;
  if (deadline && (!before || turn.reached(before->at.mono) || deadline->at.mono < before->at.mono)) {
    active->deadline = deadline;
    active->deadline_lapsed = false;
  }
}

void on(Turn& turn, const event::ResumeRequested& /*requested*/) {
  if (resume_refusal(turn.state)) return;
  end_notices(turn, "resumed by hand", Ending::final, [&](const Notice& notice) {
    return demand_of(turn.state, notice, turn.now.mono).reach != Reach::notify;
  });
}

bool wait_for_sources(Turn& turn) {
  constexpr std::size_t polled_sources = 4;
  if (turn.state.heard.size() == polled_sources) return true;
  const Instant limit = turn.state.journal.since + sources_timeout;
  turn.wake_at(limit);
  return turn.reached(limit);
}

std::optional<std::string> resume_refusal(const State& state) {
  for (const Kind kind : {Kind::spot, Kind::scale_in}) {
    if (find_notice(state.facts, kind)) {
      return fmt::format("a {} notice is active: this instance is going away, and stays drained", kind);
    }
  }
  if (const auto warning = journal_warning(state); warning && state.facts.notices.empty())
    return *warning + "; try again";
  return std::nullopt;
}

void advance_notices(Turn& turn) {
  advance_spot(turn);
  advance_maintenance(turn);
  advance_shutdown(turn);
  if (Notice* scale_in = find_notice(turn.facts, Kind::scale_in)) follow_hook_limit(turn, *scale_in);
  drop_lapsed_deadlines(turn);
  end_notices(turn, "its time has passed", Ending::final, [&](const Notice& notice) {
    const Course course = course_of(turn.state, notice);
    turn.wake_at(course.from);
    turn.wake_at(course.until);
    return turn.reached(course.until);
  });
  run_notice_hooks(turn);
}

}  // namespace lastcall::core

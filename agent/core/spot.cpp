#include "lastcall/core/episode.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/standing.hpp"

// Spot interruption notices.
namespace lastcall::core {
namespace {

/// A notice stays in the metadata where the interruption fails. This long after its time, the host is staying.
constexpr Duration spot_expiry = 10min;

/// EC2 gives two minutes. A time much further ahead is wrong, so nothing is forced by it.
constexpr Duration spot_horizon = 10min + clock_tolerance;

/// How long the path must stay empty to end a notice whose time is not believed.
constexpr Duration undated_timeout = 1min;

/// How long it must stay empty, past the time of a stop, to show that the instance has been stopped and started.
constexpr Duration return_timeout = 2s;

/// A new time that comes this long after the deadline is another interruption, not the same one running late.
constexpr Duration new_interruption_after = 1min;

bool believable(const Turn& turn, Moment time) { return time.mono <= turn.now.mono + spot_horizon; }

void set_spot_time(Turn& turn, Notice& notice, Moment time) {
  notice.id = "spot/" + to_text(time.wall);
  notice.deadline = {time, notice.deadline ? notice.deadline->learned : turn.now, true};
  notice.expires = time + spot_expiry;
}

/// The instance now runs somewhere else, so what was said of the old place is over.
void end_stop(Turn& turn) {
  const Notice* spot = find_notice(turn.facts, Kind::spot);
  if (!spot || spot->detail == "terminate") return;
  end_notices(turn, "the instance is running again", Ending::final,
              [](const Notice& notice) { return notice.kind == Kind::spot || notice.kind == Kind::rebalance; });
  turn.facts.rebalance_ended = false;
}

void on_empty_path(Turn& turn) {
  SpotState& path = turn.state.spot;
  path.warning.reset();
  if (!path.empty_since) path.empty_since = turn.now.mono;
  const Notice* active = find_notice(turn.facts, Kind::spot);
  if (!active) return;
  if (!active->deadline) {
    if (turn.reached(*path.empty_since + undated_timeout)) end_kind(turn, Kind::spot, "it has been withdrawn");
  } else if (seen_in_earlier_boot(turn, *active) ||
             (turn.reached(active->deadline->at.mono) && turn.reached(*path.empty_since + return_timeout))) {
    end_stop(turn);
  }
}

void begin_spot(Turn& turn, const Interruption& served) {
  const Moment time = turn.now.at(served.time);
  Notice notice{.kind = Kind::spot, .id = "spot/" + to_text(time.wall), .detail = served.action};
  std::optional<std::string>& warning = turn.state.spot.warning;
  if (has_ended(turn.facts, notice.id)) return;
  if (turn.reached(time.mono + spot_expiry)) {
    const bool news = !warning;
    warning = fmt::format("a Spot notice for {} was first seen over {} after its time, so it drains nothing",
                          to_text(time.wall), to_text(spot_expiry));
    if (news) turn.warn("{}", *warning);
    return;
  }
  warning.reset();
  if (believable(turn, time)) {
    set_spot_time(turn, notice, time);
  } else {
    turn.warn("a Spot notice's time, {}, is too far ahead to be right, so it sets no deadline", to_text(time.wall));
  }
  admit(turn, std::move(notice));
}

}  // namespace

void on(Turn& turn, const event::Woke& /*woke*/) {
  end_stop(turn);
  look_up_afresh(turn);
}

void on(Turn& turn, const event::SpotPolled& polled) {
  turn.state.heard.insert(Kind::spot);
  if (!polled.notice) return on_empty_path(turn);
  const std::optional<WallTime> last_time = std::exchange(turn.state.spot.last_time, polled.notice->time);
  turn.state.spot.empty_since.reset();
  Notice* active = find_notice(turn.facts, Kind::spot);
  if (!active) return begin_spot(turn, *polled.notice);

  // A time that has passed or is far off comes from a bad reply or a bad clock. Neither moves a deadline.
  active->detail = polled.notice->action;
  const Moment time = turn.now.at(polled.notice->time);
  if (turn.reached(time.mono) || !believable(turn, time)) return;
  if (!active->deadline) return set_spot_time(turn, *active, time);

  const Moment known = active->deadline->at;
  // A deadline never moves back, so a large step closer takes two replies.
  const bool repeated = last_time && std::chrono::abs(*last_time - time.wall) <= clock_tolerance;
  if (time.wall < known.wall - clock_tolerance && !repeated) return;
  if (time.wall > known.wall && turn.reached(known.mono + new_interruption_after)) {
    end_kind(turn, Kind::spot, "EC2 has given a new time");
    begin_spot(turn, *polled.notice);
  } else if (time.wall < known.wall ||
             (time.wall == known.wall && std::chrono::abs(time.mono - known.mono) > clock_tolerance)) {
    // The time is approximate and may wander, but the deadline only comes closer, or follows a corrected clock.
    set_spot_time(turn, *active, time);
  }
}

void advance_spot(Turn& turn) {
  Notice* spot = find_notice(turn.facts, Kind::spot);
  if (!spot || !spot->deadline) return;
  if (!believable(turn, spot->deadline->at)) {  // from the journal
    spot->deadline.reset();
    spot->expires.reset();
  } else if (seen_in_earlier_boot(turn, *spot) && spot->deadline->at.mono <= turn.state.started) {
    end_stop(turn);
  }
}

}  // namespace lastcall::core

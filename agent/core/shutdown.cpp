#include "lastcall/core/drain.hpp"
#include "lastcall/core/episode.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/standing.hpp"

// Shutdown notices. One usually ends with the boot, but a soft reboot keeps the boot id, and a shutdown can fail.
namespace lastcall::core {
namespace {

constexpr Backoff shutdown_check_backoff{1s, 10s};

// Where systemd cannot be asked, these end the notice.

/// systemd starts no service in a shutdown, so an agent that has started, and lives, is on a running system.
constexpr Duration restarted_timeout = 5s;
/// Long past the time that systemd gives any unit to stop.
constexpr Duration overdue_timeout = 10min;

void end_shutdown(Turn& turn, std::string_view why) {
  const Notice* shutdown = find_notice(turn.facts, Kind::shutdown);
  if (!shutdown) return;
  const bool began_the_drain = turn.facts.drain && turn.facts.drain->began.mono >= shutdown->seen.mono;
  end_kind(turn, Kind::shutdown, why);
  turn.state.shutdown.announced = false;
  turn.state.shutdown.check.start_over();
  // Work has been running since its hook scripts ran, so another notice needs them again.
  if (began_the_drain && outlook(turn.state, turn.now.mono).demand.scripts) restart_drain(turn);
}

/// Whether the system might be running normally again.
bool in_doubt(const Turn& turn, const Notice& shutdown) {
  return !turn.state.shutdown.announced || turn.reached(shutdown.deadline->at.mono);
}

Instant unchecked_end(const Turn& turn, const Notice& shutdown) {
  const Instant deadline = shutdown.deadline->at.mono;
  if (turn.state.shutdown.announced) return deadline + overdue_timeout;
  const bool finished = turn.facts.drain && turn.facts.drain->concluded;
  const Instant settled = turn.state.started + restarted_timeout;
  return finished ? settled : std::max(settled, deadline);
}

}  // namespace

void on(Turn& turn, const event::ShutdownBegan& began) {
  turn.state.shutdown.announced = true;
  const Moment at = turn.now + began.delay;
  if (Notice* active = find_notice(turn.facts, Kind::shutdown)) {
    // The shutdown unit speaks after logind, and knows better.
    if (began.detail != "unknown") active->detail = began.detail;
    active->deadline->at = at;
    return;
  }
  admit(turn, {.kind = Kind::shutdown,
               .id = new_notice_id(turn, Kind::shutdown),
               .detail = began.detail,
               .deadline = Deadline{at, turn.now, false}});
}

void on(Turn& turn, const event::ShutdownCancelled& /*cancelled*/) {
  end_shutdown(turn, "the shutdown was called off");
}

void on(Turn& turn, const event::ShutdownChecked& checked) {
  const Answer answer = checked.stopping == YesNo::unknown ? Answer{} : Answer::not_yet("");
  turn.settle(turn.state.shutdown.check, answer, shutdown_check_backoff);
  const Notice* shutdown = find_notice(turn.facts, Kind::shutdown);
  if (shutdown && checked.stopping == YesNo::no && in_doubt(turn, *shutdown))
    end_shutdown(turn, "the system is running again");
}

void advance_shutdown(Turn& turn) {
  const Notice* shutdown = find_notice(turn.facts, Kind::shutdown);
  if (!shutdown) return;
  if (seen_in_earlier_boot(turn, *shutdown)) return end_shutdown(turn, "the host has booted again");
  turn.wake_at(shutdown->deadline->at.mono);
  if (!in_doubt(turn, *shutdown)) return;

  Attempt& check = turn.state.shutdown.check;
  if (check.is(Status::unknown)) {
    const Instant end = unchecked_end(turn, *shutdown);
    turn.wake_at(end);
    if (turn.reached(end)) return end_shutdown(turn, "the agent is still running");
  }
  if (turn.begin(check)) turn.act(action::CheckShutdown{});
}

}  // namespace lastcall::core

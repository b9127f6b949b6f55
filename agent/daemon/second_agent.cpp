#include "lastcall/daemon/second_agent.hpp"

#include "lastcall/io/clock.hpp"
#include "lastcall/io/dates.hpp"
#include "lastcall/io/pod.hpp"

namespace lastcall::daemon {
namespace {

constexpr const char* record_name = "refused-start";

/// systemd starts the service again every second.
constexpr Duration record_life = 1min;

}  // namespace

Failure already_running(const io::Path& state_dir) {
  return fail(
      Cause::blocked, "another agent is already running with {}; {}", state_dir.native(),
      io::in_pod() ? "if this host has the package, remove that or keep the chart off this node" : "stop it first");
}

void record_refused_start(const io::Path& state_dir) {
  // If it fails, doctor lacks one warning.
  if (!io::in_pod()) static_cast<void>(io::write_file(state_dir / record_name, to_text(io::now().wall), 0600));
}

bool host_agent_is_refused(const io::Path& state_dir) {
  const auto text = io::read_file(state_dir / record_name, 100);
  const auto refused = text ? io::parse_iso_time(*text) : std::nullopt;
  return refused && std::chrono::abs(io::now().wall - *refused) < record_life;
}

}  // namespace lastcall::daemon

#pragma once

#include "lastcall/io/json.hpp"

// What Docker's and Podman's API say about a container.
namespace lastcall::docker {

inline constexpr Duration default_stop_timeout = 10s;
/// After its stop timeout, a container needs this long to be killed.
inline constexpr Duration kill_time = 5s;

/// Who starts and stops a container.
enum class Manager : std::uint8_t { none, ecs, kubernetes, nomad, swarm, podman_pod };

/// One entry of a listing.
struct Container {
  std::string id;
  std::string name;
  Manager manager = Manager::none;
  bool running = false;  ///< a paused or restarting one counts
  bool ignored = false;
  bool let_finish = false;
  std::string service{};                  ///< "PROJECT/SERVICE", if Compose made it
  std::vector<std::string> depends_on{};  ///< likewise
};

/// What only an inspection shows.
struct Details {
  bool running = false;
  std::string started_at{};  ///< it changes with each start
  Duration stop_timeout = default_stop_timeout;
  bool auto_remove = false;
  bool removed = false;  ///< or about to be, so it cannot be started
  bool killed = false;   ///< it has exited by SIGKILL
  bool healthy = true;   ///< false until its health check has passed, if it has one
};

Result<Container> parse_container(const json::Value& entry);
Result<Details> parse_details(std::string_view body);

/// Whether it can stand in a URL as a container's id.
bool is_container_id(std::string_view text);

/// Whether an inspection proves that the container is not running. A failed one proves it only if it is gone.
inline bool has_stopped(const Result<Details>& details) {
  return details ? !details->running : failed_as(details, Cause::absent);
}

}  // namespace lastcall::docker

#pragma once

#include "lastcall/io/bus.hpp"

// What the agent asks of systemd.
namespace lastcall::io::systemd {

/// The `code` of a Failure.
inline constexpr std::string_view no_such_unit = "org.freedesktop.systemd1.NoSuchUnit";
inline constexpr std::string_view unit_masked = "org.freedesktop.systemd1.UnitMasked";

struct Unit {
  std::string name;
  std::string state;  ///< active, activating, deactivating, inactive, failed...
  std::string path;
  std::string job;  ///< the type of its queued job, such as stop

  [[nodiscard]] bool down() const { return (state == "inactive" || state == "failed") && job.empty(); }
};

Member manager(std::string member);

/// All that are loaded.
Task<Result<std::vector<Unit>>> list_units(Bus& bus);

/// The loaded units that match these names or patterns. An alias finds the unit that it stands for.
Task<Result<std::vector<Unit>>> find_units(Bus& bus, std::vector<std::string> patterns);

/// With ".service" where it names no type.
std::string full_name(const std::string& name);

/// `method` is StartUnit or StopUnit. Gives the job's path as soon as it is queued.
Task<Result<std::string>> queue_job(Bus& bus, std::string method, std::string unit);

/// A property of the unit's own type, such as a service's Result.
Task<Result<json::Value>> type_property(Bus& bus, Unit unit, std::string name);

/// None where the unit has no limit.
Task<Result<std::optional<Duration>>> stop_timeout(Bus& bus, Unit unit);

/// Whether a unit file of this name is installed and not masked. It needs no bus.
bool unit_installed(const std::string& name);

/// sd_notify; nothing happens outside systemd.
void notify(const std::string& state);

/// None where no watchdog is set.
std::optional<Duration> watchdog_timeout();

}  // namespace lastcall::io::systemd

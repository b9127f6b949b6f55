#pragma once

#include "lastcall/io/bus.hpp"

// What the agent asks of systemd.
namespace lastcall::io::systemd {

/// The `code` of a Failure.
inline constexpr std::string_view no_such_unit = "org.freedesktop.systemd1.NoSuchUnit";
inline constexpr std::string_view unit_masked = "org.freedesktop.systemd1.UnitMasked";
inline constexpr std::string_view only_by_dependency = "org.freedesktop.systemd1.OnlyByDependency";
inline constexpr std::string_view job_not_applicable = "org.freedesktop.systemd1.JobTypeNotApplicable";

struct Unit {
  std::string name;
  std::string state;  ///< active, activating, deactivating, inactive, failed...
  std::string path;
  std::string job;  ///< the type of its queued job, such as stop
  std::string sub_state{};

  [[nodiscard]] bool down() const { return (state == "inactive" || state == "failed") && job.empty(); }
};

Member manager(std::string member);

/// All that are loaded.
Task<Result<std::vector<Unit>>> list_units(Bus& bus);

/// The loaded units that match these names or patterns. An alias finds the unit that it stands for.
Task<Result<std::vector<Unit>>> find_units(Bus& bus, std::vector<std::string> patterns);
Task<Result<std::vector<Unit>>> find_units(Bus& bus, std::vector<std::string> patterns, std::vector<Unit> loaded);

/// With ".service" where it names no type.
std::string full_name(const std::string& name);

/// `method` is StartUnit or StopUnit. Gives the job's path as soon as it is queued.
Task<Result<std::string>> queue_job(Bus& bus, std::string method, std::string unit);

/// A property that every unit has, such as RequiredBy.
Task<Result<json::Value>> unit_property(Bus& bus, Unit unit, std::string name);

/// The units in one of its lists of dependencies. Empty if this systemd is too old to have that list.
Task<Result<std::vector<std::string>>> dependencies(Bus& bus, Unit unit, std::string name);

/// Only its `name` and `path` are set. Fails as `absent` if it is not loaded.
Task<Result<Unit>> get_unit(Bus& bus, std::string name);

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

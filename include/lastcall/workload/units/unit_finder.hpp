#pragma once

#include "lastcall/io/systemd.hpp"
#include "lastcall/workload/units/units.hpp"

namespace lastcall::workload::units {

/// A unit that the settings name, and everything that stops with it.
struct StopGroup {
  std::string named;
  bool stop_first = false;
  std::vector<std::string> triggers{};  ///< the sockets, timers and paths that would start a member again
  std::set<std::string> members{};      ///< `named`, the triggers, and each unit that systemd stops with one of them

  /// Stopping it would end the drain too.
  [[nodiscard]] bool includes_agent() const { return members.contains("lastcall.service"); }
};

struct FoundUnits {
  std::vector<StopGroup> groups;
  std::map<std::string, io::systemd::Unit> loaded;  ///< every unit, by name
  std::vector<core::Item> items;                    ///< the members that have not stopped
};

/// Finds the units that a drain stops. It reads each stop timeout once, and dependencies again when a unit has started.
class UnitFinder {
 public:
  UnitFinder(io::Bus& bus, Settings settings) : bus_(bus), settings_(std::move(settings)), finding_(bus.loop()) {}

  Task<Result<FoundUnits>> find() { return finding_.run(read()); }

  /// Has everything read again, as unit files may change before the next drain.
  void forget();

 private:
  using Loaded = std::map<std::string, io::systemd::Unit>;

  Task<Result<FoundUnits>> read();
  Task<Result<>> read_groups(std::vector<io::systemd::Unit> units, const Loaded& loaded);
  Task<Result<StopGroup>> read_group(StopGroup group, const Loaded& loaded);
  Task<core::Item> item_for(io::systemd::Unit unit, bool stop_first);

  io::Bus& bus_;
  Settings settings_;
  io::SharedCall<Result<FoundUnits>> finding_;
  std::vector<StopGroup> groups_;
  std::optional<std::set<std::string>> running_;  ///< the units that were running when `groups_` was read
  std::map<std::string, Duration> stop_timeouts_;
};

}  // namespace lastcall::workload::units

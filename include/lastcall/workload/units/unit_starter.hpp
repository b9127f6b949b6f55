#pragma once

#include "lastcall/io/systemd.hpp"
#include "lastcall/workload/units/units.hpp"

namespace lastcall::workload::units {

/// Starts units again for a resume, and follows each until it is active.
class UnitStarter {
 public:
  explicit UnitStarter(io::Bus& bus) : bus_(bus) {}

  /// One answer for each unit: `done` once it is active, `not_yet` while it starts, `failed` from a failed start until
  /// it is active, and `nothing_to_do` if it cannot be started by name. Each call starts those that are down.
  Task<Result<std::map<std::string, Answer>>> advance(std::vector<std::string> units);

  void forget();

 private:
  Task<Answer> advance_unit(io::systemd::Unit unit);
  Task<Answer> advance_socket(io::systemd::Unit socket, const std::vector<io::systemd::Unit>& loaded);
  Task<bool> runs_once(io::systemd::Unit unit);
  Answer record_failure(const std::string& unit, std::string_view why);
  [[nodiscard]] Answer starting(const std::string& unit) const;

  io::Bus& bus_;
  std::shared_ptr<io::Subscription> job_signals_;
  std::map<std::string, std::string> start_jobs_;   ///< the unit of each job that has not ended
  std::map<std::string, std::string> job_results_;  ///< by unit
  std::map<std::string, Answer> failures_;          ///< by unit
};

}  // namespace lastcall::workload::units

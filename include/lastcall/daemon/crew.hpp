#pragma once

#include "lastcall/core/action.hpp"
#include "lastcall/daemon/port.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::daemon {

/// Hands the core's orders to the workloads, and sees that each is answered in time.
class Crew {
 public:
  Crew(io::Scope& scope, Port& port, workload::Workloads workloads);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  [[nodiscard]] std::vector<core::Traits> traits() const;
  [[nodiscard]] bool clustered() const;

  void discover();

  void perform(const core::action::Prepare& prepare);
  void perform(const core::action::Watch& watch);
  void perform(const core::action::Remove& remove);
  void perform(const core::action::Dismiss& dismiss);
  void perform(const core::action::Undo& undo);

  Task<std::vector<workload::Readiness>> ready(bool look_for_work);

  /// One answer for each workload.
  Task<std::vector<Result<std::vector<core::Item>>>> survey();

 private:
  class Member;
  Member& member(core::WorkloadId id);

  io::Scope& scope_;
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace lastcall::daemon

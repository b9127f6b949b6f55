#pragma once

#include "lastcall/nomad/client.hpp"
#include "lastcall/workload/allocations/allocations.hpp"

namespace lastcall::workload::allocations {

/// This host's node in Nomad: its eligibility and its drain, and how to put them back.
class OwnNode {
 public:
  OwnNode(Clients& clients, const config::Config& config);

  struct Reading {
    nomad::Agent agent;
    nomad::Node node;
  };
  /// Fails as denied if Nomad says that the node is another instance.
  Task<Result<Reading>> read();

  /// Makes the node ineligible, if it is not.
  Task<Result<>> cordon(WorkloadEvents& events, Reading reading);
  /// Starts our drain or moves its deadline, to `deadline` from now. An operator's drain is only ever forced.
  Task<Result<>> drain(WorkloadEvents& events, Reading reading, Duration deadline);
  /// Drops the undo record if an operator is draining the node. Once that drain has ended, it can look like ours.
  static void yield_to_operator(WorkloadEvents& events, const nomad::Node& node);
  /// Leaves an operator's drain alone, whether it began before ours or since.
  Task<Answer> undo(WorkloadEvents& events);

  nomad::Client client;

 private:
  const aws::Instance& instance_;
};

}  // namespace lastcall::workload::allocations

#pragma once

#include "lastcall/core/answer.hpp"
#include "lastcall/docker/stopper.hpp"
#include "lastcall/workload/containers/record.hpp"
#include "lastcall/workload/events.hpp"

namespace lastcall::workload::containers {

/// Starts the containers in the undo record again, in the reverse of the order that they were stopped in.
class Starter {
 public:
  Starter(docker::Engine& engine, const docker::Stopper& stopper) : engine_(engine), stopper_(stopper) {}

  /// Goes as far as it can without waiting, and takes the containers that are settled out of the record.
  Task<core::Answer> advance(WorkloadEvents& events);

  /// For the end of an undo.
  void forget() { progress_.clear(); }

 private:
  struct Progress {
    Instant first_seen = io::now().mono;
    std::optional<Instant> started{};
  };

  Task<core::Answer> advance_one(WorkloadEvents& events, docker::Engine& engine, Stopped stopped);
  [[nodiscard]] bool delays_next_wave(const std::string& id, const core::Answer& answer) const;

  docker::Engine& engine_;
  const docker::Stopper& stopper_;
  std::map<std::string, Progress> progress_;
};

}  // namespace lastcall::workload::containers

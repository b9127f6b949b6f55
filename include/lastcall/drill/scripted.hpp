#pragma once

#include "lastcall/workload/workload.hpp"

namespace lastcall::drill {

/// A pod or a task, and how it behaves.
struct Actor {
  core::Item item;
  Duration takes{};       ///< to stop, once it has been told to
  std::string refusal{};  ///< what keeps it from leaving until it is forced
};

struct Cast {
  std::string name;
  std::string prepared;  ///< what the log says once no new work can come
  std::vector<Actor> actors{};
  Duration ready_after{};
};

/// A scheduler that plays its part from a script. An actor that cannot be asked leaves as soon as the host is prepared.
std::unique_ptr<workload::Workload> make_scripted(Cast cast);

}  // namespace lastcall::drill

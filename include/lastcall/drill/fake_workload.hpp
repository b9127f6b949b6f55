#pragma once

#include "lastcall/workload/workload.hpp"

namespace lastcall::drill {

/// A pod, a task or a container, and how it behaves.
struct FakeItem {
  core::Item item;
  Duration takes{};       ///< to stop, once it has been told to
  std::string refusal{};  ///< why it refuses to stop until it is forced
};

struct FakeScheduler {
  std::string name;
  std::string prepared;  ///< the log line for its cordon. Empty if it has none
  std::vector<FakeItem> items{};
  Duration ready_after{};
  core::Role role = core::Role::scheduler;
};

/// A fake scheduler. An item that cannot be asked stops as soon as the host is prepared, as an ECS task does.
std::unique_ptr<workload::Workload> make_fake_workload(FakeScheduler scheduler);

}  // namespace lastcall::drill

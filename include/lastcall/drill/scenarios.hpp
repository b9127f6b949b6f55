#pragma once

#include "lastcall/drill/cloud.hpp"
#include "lastcall/drill/fake_workload.hpp"

namespace lastcall::drill {

/// Something that the cloud does, and its line in the timeline.
struct Step {
  Duration at;
  std::string_view description;
  void (*act)(Cloud&, Duration window);
};

struct Scenario {
  std::string_view name;
  std::string_view summary;
  Duration window;  ///< the time to the deadline, short enough for the whole to end in 10 s
  std::vector<Step> steps;
  core::Phase ends_in;
  std::optional<FakeScheduler> scheduler{};
  bool launching = false;
};

const std::vector<Scenario>& scenarios();

}  // namespace lastcall::drill

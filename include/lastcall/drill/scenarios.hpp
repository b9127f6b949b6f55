#pragma once

#include "lastcall/drill/cloud.hpp"
#include "lastcall/drill/scripted.hpp"

namespace lastcall::drill {

/// Something that the cloud does, and how the timeline tells it.
struct Cue {
  Duration at;
  std::string_view told;
  void (*act)(Cloud&, Duration window);
};

struct Scenario {
  std::string_view name;
  std::string_view summary;
  Duration window;  ///< the time to the deadline, short enough for the whole to end in 10 s
  std::vector<Cue> cues;
  core::Phase ends_in;
  std::optional<Cast> cast{};
  bool launching = false;
};

const std::vector<Scenario>& scenarios();

}  // namespace lastcall::drill

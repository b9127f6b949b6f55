#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/drill/cloud.hpp"
#include "lastcall/drill/fake_workload.hpp"
#include "lastcall/io/files.hpp"

namespace lastcall::drill {

/// What a step can act on.
struct Target {
  Cloud& cloud;
  daemon::EventSink& agent;  ///< for a shutdown, as there is no systemd to announce it
  Duration window;
  const config::Config& config;
  io::Fd& hold;  ///< of the drill's own worker
};

/// Something that happens to the instance, and its line in the timeline.
struct Step {
  Duration at;
  std::string_view description;
  void (*act)(const Target&);
};

struct Scenario {
  std::string_view name;
  std::string_view summary;
  Duration window;  ///< the time to the deadline, short enough for the whole to end in 10 s
  std::vector<Step> steps;
  core::Phase ends_in;
  std::optional<FakeScheduler> scheduler{};
  bool launching = false;
  bool holds = false;
};

const std::vector<Scenario>& scenarios();

}  // namespace lastcall::drill

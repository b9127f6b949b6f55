#pragma once

#include "world.hpp"

namespace lastcall::sim {

struct Broken : std::logic_error {
  Broken(int promise, const std::string& how) : logic_error{fmt::format("promise {}: {}", promise, how)} {}
};

/// Holds the core to the six promises after each step, by what the world knows to be true. It throws Broken.
class Promises {
 public:
  explicit Promises(World& world) : world_(world) {}

  void after_step(const Event& event, const Decision& decision);

  /// Something has happened that the agent may answer with calls.
  void disturb() { at_rest_ = false; }
  /// A fault or a restart, which excuses what needs an unbroken run.
  void trouble() { troubled_at_ = world_.clock.now() + 1ms; }

  /// Once all faults have long been mended, and all notices that can end have.
  void in_the_end() const;

 private:
  void learn(const Event& event);
  void check(const action::Remove& remove);
  void check(const action::SignalHook& signal) const;
  void check(const action::RunScript& run) const;
  void check(const action::Undo& undo) const;
  void check(const action::Deliver& deliver) const;
  void check(const auto& /*other*/) const {}
  void check_spot() const;
  void check_hooks() const;
  void check_silence(const Event& event, const Decision& decision);

  /// A hard deadline that the agent has been told of, in the world's time.
  struct Told {
    Duration at;
    Duration deadline;
    [[nodiscard]] Duration half() const { return at + (deadline - at) / 2; }
  };

  World& world_;
  std::optional<Told> spot_;
  std::optional<Told> manual_;
  std::optional<Duration> scale_in_;
  Duration troubled_at_{};  ///< just after the latest trouble; 0 for none
  bool at_rest_ = false;
};

}  // namespace lastcall::sim

#pragma once

#include "world/servers/elb.hpp"
#include "world/servers/metadata.hpp"

namespace lastcall::sim {

struct GroupHook {
  std::string name;
  core::Transition transition = core::Transition::terminating;
  Duration timeout = 1h;

  bool open = false;
  Duration opened{};
  Duration last_heartbeat{};
  bool timed_out = false;

  [[nodiscard]] Duration global_timeout() const { return std::min<Duration>(48h, 100 * timeout); }
  [[nodiscard]] bool ours() const { return name.starts_with("lastcall"); }
};

/// Auto Scaling, with one group. It also sets the target state in the metadata, and registers the instance.
class AutoScaling final : public QueryServer {
 public:
  AutoScaling(Timeline& timeline, Metadata& metadata, Elb& elb)
      : QueryServer(timeline, "autoscaling"), metadata_(metadata), elb_(elb) {}

  /// The hooks open `delay` after the target state changes.
  void scale_in(std::string target = "Terminated", Duration delay = {});
  void launch(bool warm = false);
  /// Moves the instance with no hook, as to Standby.
  void move_to(const std::string& target);
  /// DescribeAutoScalingInstances leaves the instance out, as it can for a new one.
  void hide_instance(Duration length);

  std::optional<std::string> state = "InService";  ///< none outside a group
  std::vector<GroupHook> hooks;
  bool denies_hook_calls = false;  ///< heartbeats and completions
  std::function<void(const GroupHook&)> on_timeout;

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;
  io::Response signal_hook(const Call& call);
  [[nodiscard]] std::string describe_hooks() const;
  void begin_move(std::string target, std::string first_state);
  void open_hooks(core::Transition transition);
  void expire_later(std::size_t index);
  void close_hook(GroupHook& hook, bool abandon);
  void finish_move();

  Metadata& metadata_;
  Elb& elb_;
  int moves_ = 0;
  Duration hidden_until_ = long_ago;
};

}  // namespace lastcall::sim

#pragma once

#include "world/servers/ecs.hpp"

namespace lastcall::sim {

/// Its name is also its id, and its service in Compose.
struct Container : Work {
  std::string depends_on{};  ///< as Compose's label has it
  bool auto_remove = false;
  bool ignored = false;
  bool let_finish = false;
  bool fails_to_start = false;
  bool dead = false;      ///< its removal has failed
  bool hangs = false;     ///< on an inspection
  bool broken = false;    ///< an inspection gives 500
  Duration healthy_in{};  ///< after a start. It is unhealthy from 30 s until then

  int starts = 1;
  Duration started = long_ago;
  std::vector<CallPtr> stop_calls{};

  [[nodiscard]] bool removed() const { return gone && auto_remove; }
};

/// A container engine. It also runs one container for each task of ECS.
class Docker final : public Server {
 public:
  Docker(Timeline& timeline, Ecs& ecs) : Server(timeline, "docker", 1900ms), ecs_(ecs) { set_latency(1ms); }

  Container& add(std::string container_name);
  /// As an operator would.
  void start(Container& container);
  void stop(Container& container, Duration timeout);
  /// As Podman's service does when it is restarted: the stops under way fail, and no SIGKILL follows.
  void abandon_stops();

  std::deque<Container> containers;
  bool hides_stopping = false;  ///< from its listing, as Podman does

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;
  [[nodiscard]] io::Response error(int status) const override;
  [[nodiscard]] json::Value list(bool all) const;
  [[nodiscard]] json::Value inspect(const Container& container) const;
  std::optional<io::Response> stop_task(const CallPtr& call, const std::string& id);

  Ecs& ecs_;
  int restarts_ = 0;
};

}  // namespace lastcall::sim

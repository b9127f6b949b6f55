#pragma once

#include "world/servers/server.hpp"
#include "world/servers/work.hpp"

namespace lastcall::sim {

struct EcsTask : Work {
  Duration moves_in = 1s;           ///< after DRAINING. `never` for a task that belongs to no service
  Duration deregistration_delay{};  ///< it is DEACTIVATING for this long before its signal, after StopTask too
  bool daemon = false;              ///< DRAINING stops it once the others have gone
  bool restarts = false;            ///< once, by its restart policy, if it exits before ECS has told it to
  bool stop_requested = false;

  [[nodiscard]] std::string container_id() const;
};

/// The ECS API, with one container instance.
class Ecs final : public Server {
 public:
  explicit Ecs(Timeline& timeline) : Server(timeline, "ecs") {}

  EcsTask& add(std::string task_name);
  /// As an operator or another tool would.
  void set_draining(bool on);
  /// Its containers get their signal.
  void signal(EcsTask& task, Duration grace);
  [[nodiscard]] bool draining() const { return active_since == never; }

  std::deque<EcsTask> tasks;
  std::string container_instance = "arn:aws:ecs:eu-west-1:1:container-instance/main/1";
  Duration active_since = long_ago;
  bool drained_by_agent = false;

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;
  [[nodiscard]] io::Response error(int status) const override;
  [[nodiscard]] std::string describe(const Call& call) const override;
  [[nodiscard]] json::Value describe_tasks() const;
  void stop(EcsTask& task);
  void stop_daemons_if_last();
  void move_later(EcsTask& task);
};

/// The introspection API of the ECS agent on the host.
class EcsAgent final : public Server {
 public:
  EcsAgent(Timeline& timeline, const Ecs& ecs) : Server(timeline, "ecs agent", 14s), ecs_(ecs) { set_latency(1ms); }

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;

  const Ecs& ecs_;
};

}  // namespace lastcall::sim

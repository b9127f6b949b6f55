#pragma once

#include "lastcall/io/json.hpp"

// What Nomad's API says about an agent, its node and the node's allocations.
namespace lastcall::nomad {

/// A drain's `Meta` has this key if lastcall began it. Its value is the Deadline that lastcall last sent.
inline constexpr const char* owner_key = "lastcall";

struct Agent {
  std::string node_id;
  Duration max_kill_timeout{};
};

struct Node {
  std::string instance_id;  ///< empty unless Nomad has found that it is on EC2
  std::string status;
  bool eligible = false;
  bool draining = false;
  bool forced = false;  ///< it is draining, and has been told to stop everything at once

  // The present drain, or else the last.
  /// Tells one drain from the next: its start, which is only in whole seconds, and its status.
  std::string last_drain{};
  bool drain_is_ours = false;  ///< lastcall began it, and nobody has changed it
  bool drain_cancelled = false;
};

struct Allocation {
  std::string id;
  std::string name;  ///< "JOB.GROUP[INDEX]", after "NAMESPACE/" unless that is the default
  std::string type;  ///< of its job: service, batch, system or sysbatch
  bool active = false;
  bool lost = false;
  bool leaving = false;
  Duration grace{};  ///< from being told to stop until its last task is killed
  std::int64_t modify_index = 0;

  [[nodiscard]] bool is_system() const { return type.starts_with("sys"); }
};

/// Fails as denied if the agent is no client.
Result<Agent> parse_agent(const json::Value& self);
Result<Node> parse_node(const json::Value& node);
Result<Allocation> parse_allocation(const json::Value& allocation, Duration max_kill_timeout);

}  // namespace lastcall::nomad

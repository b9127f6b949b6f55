#pragma once

#include "world/servers/server.hpp"
#include "world/servers/work.hpp"

namespace lastcall::sim {

struct Pod : Work {
  std::string owner{};
  std::string reused_name{};  ///< as a StatefulSet gives it. `name` is then only its UID
  bool blocked = false;       ///< by a disruption budget
  bool critical = false;
  bool daemon = false;
  bool let_finish = false;
  bool pinned = false;  ///< its template sets nodeName, so its replacement starts here whatever the cordon says
  bool ignores_eviction = false;          ///< the request is accepted, and nothing happens
  bool stuck = false;                     ///< it stays Terminating
  std::optional<Duration> detaches_in{};  ///< it has a volume, which is detached this long after it has gone
};

struct Node {
  bool ready = true;
  Duration schedulable_since = long_ago;  ///< `never` while it is cordoned
  bool cordoned_by_agent = false;
  json::object annotations;
  json::object labels;
  json::array taints;
  bool has_condition = false;

  [[nodiscard]] bool cordoned() const { return schedulable_since == never; }
  [[nodiscard]] bool has_agent_marks() const {
    return cordoned_by_agent || !annotations.empty() || !labels.empty() || !taints.empty() || has_condition;
  }
};

enum class WatchFault : std::uint8_t { none, forbidden, reset, silent };
constexpr auto names_of(WatchFault /*tag*/) { return names("work", "are forbidden", "are reset", "go silent"); }

/// An API server with one Node, and the controllers and kubelet behind it.
class Kubernetes final : public Server {
 public:
  Kubernetes(Timeline& timeline, const std::string& instance_id)
      : Server(timeline, "kubernetes"), instance_id_(instance_id) {}

  /// Watchers hear of it a moment later, so the caller can still fill it in.
  Pod& add(std::string pod_name, Duration grace = 30s);
  Pod& pod(std::string_view pod_name);
  /// As `kubectl cordon` and `uncordon` do.
  void set_cordon(bool on);
  void set_watch_fault(WatchFault fault);
  /// Its process exits by itself.
  void finish(Pod& pod);
  [[nodiscard]] WatchFault watch_fault() const { return watch_fault_; }

  Node node;
  std::deque<Pod> pods;

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;
  [[nodiscard]] io::Response error(int status) const override;
  [[nodiscard]] std::string describe(const Call& call) const override;

  [[nodiscard]] json::Value node_object() const;
  io::Response patch_node(const Call& call);
  [[nodiscard]] io::Response list_pods() const;
  std::optional<io::Response> watch_pods(const CallPtr& call);
  io::Response remove_pod(const Call& call);
  void terminate(Pod& pod, Duration grace);
  void publish(const char* type, const Pod& pod);

  const std::string& instance_id_;
  std::vector<std::string> events_;  ///< the resource version is their number
  std::vector<CallPtr> watches_;
  WatchFault watch_fault_ = WatchFault::none;
  int node_version_ = 0;
};

}  // namespace lastcall::sim

#pragma once

#include "world/servers/server.hpp"
#include "world/servers/work.hpp"

namespace lastcall::sim {

struct Allocation : Work {
  std::string type = "service";
  Duration moves_in = 1s;  ///< after a drain begins, if it is a service's. `never` if its migrate block forbids it
  bool hidden = false;     ///< the token may not read its namespace
  bool lost = false;
  bool told = false;  ///< by the servers. Its signal comes a moment later
  std::int64_t modify_index = 0;
};

/// A Nomad client, with its servers behind it.
class Nomad final : public Server {
 public:
  explicit Nomad(Timeline& timeline) : Server(timeline, "nomad", 14s) {}

  Allocation& add(std::string job, std::string type = "service");
  void mark_lost(Allocation& allocation);

  // As an operator would.
  void make_eligible();
  void make_ineligible();
  /// Starts a drain or changes its deadline. Zero is none.
  void drain(Duration deadline = {}, const std::string& message = "");

  [[nodiscard]] bool eligible() const { return eligible_since != never; }
  [[nodiscard]] bool draining() const { return deadline_.has_value(); }

  std::deque<Allocation> allocations;
  Duration eligible_since = long_ago;
  bool changed_by_agent = false;  ///< it was eligible until the agent changed that
  bool drained_by_agent = false;  ///< the agent began the drain, and no operator has changed it
  bool shows_allocations = true;  ///< the token may read at least one namespace

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;
  [[nodiscard]] io::Response error(int code) const override;
  [[nodiscard]] std::string describe(const Call& call) const override {
    return Server::describe(call) + " " + call.body;
  }
  [[nodiscard]] json::Value node() const;
  [[nodiscard]] io::Response listing() const;
  io::Response update_drain(const Call& call, const json::Value& body);
  io::Response update_eligibility(const Call& call, bool wanted);
  void start_drain(Duration deadline, const json::Value& meta);
  void end_drain(std::string how);
  void complete_if_empty();
  void stop(Allocation& allocation);
  void changed(Allocation& allocation);

  std::optional<Duration> deadline_;
  int drains_ = 0;
  std::string drain_started_;  ///< in whole seconds, as in Nomad
  int deadlines_ = 0;
  std::string drain_status_;
  json::Value drain_meta_;
  std::int64_t index_ = 1;
  std::vector<CallPtr> blocked_;
};

}  // namespace lastcall::sim

#pragma once

#include "lastcall/core/event.hpp"
#include "world/servers/server.hpp"

namespace lastcall::sim {

/// The instance metadata service.
class Metadata final : public Server {
 public:
  static constexpr std::string_view spot_path = "/latest/meta-data/spot/instance-action";
  static constexpr std::string_view target_path = "/latest/meta-data/autoscaling/target-lifecycle-state";
  static constexpr std::string_view rebalance_path = "/latest/meta-data/events/recommendations/rebalance";
  static constexpr std::string_view maintenance_path = "/latest/meta-data/events/maintenance/scheduled";
  static constexpr std::string_view identity_path = "/latest/dynamic/instance-identity/document";
  static constexpr std::string_view role_path = "/latest/meta-data/iam/security-credentials/";
  static constexpr std::string_view credentials_path = "/latest/meta-data/iam/security-credentials/role";

  explicit Metadata(Timeline& timeline);

  void interrupt(Duration in, std::string action = "terminate");
  /// Lists one event, in place of any other.
  void schedule(std::string code, Duration in, std::optional<WallTime> not_after = {});
  /// Serves this body for the next request to the path, and only that one.
  void answer_once(std::string_view path, std::string body);
  /// Answers 404 for the role, as while a new instance's profile is attached.
  void hide_role(Duration length);
  void expire_tokens() { ++token_; }

  static std::string spot_body(const core::Interruption& notice);

  std::string instance_id = "i-1";
  WallTime pending_time = epoch - 1h;
  std::optional<core::Interruption> spot;
  std::optional<std::string> target = "InService";
  std::optional<WallTime> rebalance;
  std::vector<core::ScheduledEvent> maintenance;

  Duration date_error{};  ///< of every reply's Date
  Duration next_date_error{};
  int tokens_issued = 0;

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;
  [[nodiscard]] std::optional<std::string> body_of(std::string_view path) const;
  [[nodiscard]] std::string schedule_body() const;

  int token_ = 0;
  Duration role_hidden_until_ = long_ago;
  std::map<std::string, std::string> once_;
};

}  // namespace lastcall::sim

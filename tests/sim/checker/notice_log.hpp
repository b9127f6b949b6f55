#pragma once

#include "lastcall/core/notice_summary.hpp"
#include "world/world.hpp"

namespace lastcall::sim {

/// A notice that has reached the agent.
struct GivenNotice {
  core::NoticeKind kind = core::NoticeKind::manual;
  std::string id;
  core::RequiredAction action;
  Duration acts_from = long_ago;
  Duration deadline = never;
  Duration expires = never;

  Duration given{};                   ///< to any process
  Duration given_to_process = never;  ///< to the one that is running
  Duration ended = never;             ///< when that process was told that it is over
};

/// The time from learning of a deadline until the deadline.
struct GivenWindow {
  std::string notice;
  Duration start;
  Duration end;
  bool hard = false;
  Duration applies_until = never;  ///< no force is allowed after this
  Duration notice_closed = never;

  [[nodiscard]] Duration quarter() const { return start + (end - start) / 4; }
  [[nodiscard]] Duration half() const { return start + (end - start) / 2; }
};

/// A drain that the running agent cannot be in any doubt about.
struct RequiredDrain {
  Duration since = never;
  core::DrainLevel level = core::DrainLevel::notify;
  bool going_away = false;
  std::optional<GivenWindow> spot{};
};

/// What the agent has been told, going only by the replies that servers delivered and the commands that were sent.
///
/// An agent can be behind: it may be killed before it has saved something, or be unable to poll. So there are two
/// views. A notice is open for as long as the agent *may* take it to be active, and `required` is what it *must* know.
class NoticeLog {
 public:
  explicit NoticeLog(World& world) : world_(world), settings_(world.config().core) {}

  void on_metadata_reply(const Call& call, const io::Response& reply);
  void on_hooks_described();
  void on_agent_exit();
  /// Sends `lastcall drain` or `lastcall resume`.
  void send_drain(std::optional<Duration> within);
  void send_resume();
  /// Closes the notices that the agent has had time to end.
  void update();

  /// From when the running agent can have read its state file, and can write it.
  [[nodiscard]] Duration state_file_ready() const;
  /// Whether the agent has had time to save what it learned then.
  [[nodiscard]] bool saved(Duration learned) const;
  /// When the running agent first, or last, got a usable reply for a metadata path.
  [[nodiscard]] Duration first_reply(std::string_view path) const;
  [[nodiscard]] Duration last_reply(std::string_view path) const;

  /// A move to the warm pool looks like a launch into it, unless the agent has seen the instance in service.
  [[nodiscard]] bool can_tell_scale_in() const { return world_.metadata.target == "Terminated" || in_service_saved_; }

  [[nodiscard]] RequiredDrain required() const;
  [[nodiscard]] const GivenNotice* find(core::NoticeKind kind) const;

  std::vector<GivenNotice> open;
  std::vector<GivenWindow> windows;

  // The last time that an open notice allowed each.
  Duration last_open = long_ago;
  Duration last_cordon = long_ago;
  Duration last_drain = long_ago;
  Duration last_scripts = long_ago;
  Duration episode_began = never;

 private:
  [[nodiscard]] Duration now() const { return world_.timeline.now(); }
  /// Returns the open notice, and whether it is new to the running process.
  std::pair<GivenNotice&, bool> give(GivenNotice notice);
  void end(core::NoticeKind kind, const std::function<bool(const GivenNotice&)>& which = nullptr);
  void add_window(const GivenNotice& notice, Duration end, bool hard);
  [[nodiscard]] Duration known_since(const GivenNotice& notice) const;

  void on_spot(const std::optional<core::Interruption>& spot);
  void on_target(const std::string& target);
  void on_rebalance(bool present);
  void on_maintenance(const core::Schedule& schedule);
  void follow_shutdown();

  World& world_;
  core::Settings settings_;

  // Of the running process.
  std::map<std::string, std::pair<Duration, Duration>, std::less<>> replies_;
  Duration spot_empty_since_ = never;
  Duration in_service_given_ = never;
  std::string last_target_;
  bool rebalance_present_ = false;

  int boot_with_state_file_ = 0;
  bool ever_in_service_ = false;
  bool in_service_saved_ = false;
  Duration last_resume_ = long_ago;
  Duration drain_accepted_ = long_ago;
  bool drain_saved_ = false;
  int drains_sent_ = 0;
  std::map<std::string, Duration> first_given_;
};

}  // namespace lastcall::sim

#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/identity.hpp"
#include "lastcall/daemon/workload_runner.hpp"

namespace lastcall::daemon {

/// Polls the metadata service, each path on its own.
class MetadataPoller {
 public:
  MetadataPoller(const config::Config& config, aws::Instance& instance, EventSink& sink, WorkloadRunner& workloads);

  void start(io::Scope& scope);

  [[nodiscard]] const report::Sources& health() const { return health_; }

 private:
  using Body = aws::Imds::Body;
  using Read = std::function<Result<core::Event>(const Body&)>;

  Task<> poll(core::NoticeKind kind, std::string path, Read read);
  Task<> read_life_cycle();
  Task<> refresh_credentials();
  [[nodiscard]] Duration interval(core::NoticeKind kind) const;
  [[nodiscard]] Duration pause_after(core::NoticeKind kind, const Result<core::Event>& last) const;
  [[nodiscard]] io::SteadyTime next_poll(Duration pause) const;
  std::optional<io::SteadyTime> skip_if_unchanged(core::NoticeKind kind, const Body& last, const io::Response& reply);
  void record(core::NoticeKind kind, std::string_view path, const Result<>& result);
  void detect_wake_up();

  /// Keeps a lasting or recurring error from filling the log.
  struct ErrorLog {
    bool logged = false;                         ///< since the last poll that worked
    std::map<std::string, Instant> last_logged;  ///< by message
  };

  const config::Config& config_;
  aws::Instance& instance_;
  EventSink& sink_;
  WorkloadRunner& workloads_;
  report::Sources health_;
  std::map<core::NoticeKind, ErrorLog> error_logs_;
  bool on_demand_ = false;
  Duration asleep_;
  Instant clock_known_at_ = Instant::min();
  io::SteadyTime origin_ = io::steady_now();
};

}  // namespace lastcall::daemon

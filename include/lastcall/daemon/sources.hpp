#pragma once

#include "lastcall/daemon/workload_runner.hpp"

namespace lastcall::daemon {

/// How long a notice is kept waiting for the instance's identity.
inline constexpr Duration identity_timeout = 250ms;

/// Polls the metadata service, each path on its own.
class Sources {
 public:
  Sources(workload::Host& host, EventSink& sink, WorkloadRunner& workloads);

  void start(io::Scope& scope);

  [[nodiscard]] const report::Sources& health() const { return health_; }

 private:
  using Body = aws::Imds::Body;
  using Read = std::function<Result<core::Event>(const Body&)>;

  Task<> poll(core::Kind kind, std::string path, Read read);
  Task<> learn_life_cycle();
  Task<> keep_credentials_fresh();
  [[nodiscard]] Duration interval(core::Kind kind) const;
  void record(core::Kind kind, std::string_view path, const Result<>& result);
  void notice_waking();

  /// Keeps a fault that lasts, or comes and goes, from filling the log.
  struct Complaints {
    bool standing = false;
    std::map<std::string, Instant> said;
  };

  workload::Host& host_;
  EventSink& sink_;
  WorkloadRunner& workloads_;
  report::Sources health_;
  std::map<core::Kind, Complaints> complaints_;
  bool on_demand_ = false;
  Duration asleep_;
  std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
};

}  // namespace lastcall::daemon

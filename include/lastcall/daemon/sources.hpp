#pragma once

#include "lastcall/daemon/port.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::daemon {

/// Polls the metadata service, each path on its own.
class Sources {
 public:
  /// `clustered` says whether a scheduler could move this host's work.
  Sources(workload::Host& host, Port& port, std::function<bool()> clustered);

  void start(io::Scope& scope);

  [[nodiscard]] const report::Sources& health() const { return health_; }

 private:
  using Body = std::optional<std::string>;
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
  Port& port_;
  std::function<bool()> clustered_;
  report::Sources health_;
  std::map<core::Kind, Complaints> complaints_;
  bool on_demand_ = false;
  Duration asleep_;
  std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
};

}  // namespace lastcall::daemon

#pragma once

#include "lastcall/aws/instance.hpp"
#include "lastcall/config/config.hpp"
#include "lastcall/core/action.hpp"
#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/daemon/hook_folder.hpp"
#include "lastcall/io/scope.hpp"

namespace lastcall::daemon {

/// Runs hook scripts, and logs their output.
class ScriptRunner {
 public:
  ScriptRunner(const config::Config& config, const aws::Instance& instance, io::Scope& scope, EventSink& sink)
      : config_(config), instance_(instance), scope_(scope), sink_(sink) {}

  void perform(const core::action::ListScripts& request);
  void perform(const core::action::RunScript& run);
  void perform(const core::action::StopScript& stop);

  /// Sends SIGTERM to each running script, and waits up to `kill_delay` for them to exit.
  Task<> stop_all();

 private:
  Task<> list(core::action::ListScripts request);
  Task<> until_may_start(core::Stage stage);
  Task<Result<>> start(core::action::RunScript run, const io::AsyncEvent& stop, io::Process& process, io::Pipe& output);
  Task<> supervise(core::action::RunScript run, std::shared_ptr<io::AsyncEvent> stop);
  [[nodiscard]] io::Environment environment_for(const core::action::RunScript& run,
                                                const std::optional<io::Account>& account) const;

  const config::Config& config_;
  const aws::Instance& instance_;
  io::Scope& scope_;
  EventSink& sink_;
  std::map<std::pair<core::Serial, std::string>, std::shared_ptr<io::AsyncEvent>> running_;
};

}  // namespace lastcall::daemon

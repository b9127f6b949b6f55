#pragma once

#include "lastcall/core/action.hpp"
#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::daemon {

io::Path stage_folder(const io::Path& hooks_dir, core::Stage stage);

/// A stage's scripts in order, each with the reason where it will not be run. This is file work.
std::vector<core::Script> list_scripts(const io::Path& hooks_dir, core::Stage stage);

/// Runs hook scripts, and logs their output.
class Hooks {
 public:
  Hooks(workload::Host& host, io::Scope& scope, EventSink& sink, bool drill)
      : host_(host), scope_(scope), sink_(sink), drill_(drill) {}

  void perform(const core::action::ListScripts& request);
  void perform(const core::action::RunScript& run);
  void perform(const core::action::StopScript& stop);

  /// Tells each running script to stop, and waits for that as long as a stage would.
  Task<> stop_all();

 private:
  Task<> list(core::action::ListScripts request);
  Task<> check_before_start(core::action::RunScript run, Result<>& trusted);
  Task<> supervise(core::action::RunScript run, std::shared_ptr<io::Flag> stop);
  [[nodiscard]] io::Environment environment_for(const core::action::RunScript& run) const;

  workload::Host& host_;
  io::Scope& scope_;
  EventSink& sink_;
  bool drill_;
  std::map<core::Serial, std::shared_ptr<io::Flag>> running_;
};

}  // namespace lastcall::daemon

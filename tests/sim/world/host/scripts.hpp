#pragma once

#include <deque>

#include "lastcall/core/types.hpp"
#include "lastcall/io/process.hpp"
#include "world/host/disk.hpp"

namespace lastcall::sim {

struct Script {
  core::Stage stage = core::Stage::drain;
  std::string name;
  Duration takes = 1s;
  bool fails = false;
  bool ignores_sigterm = false;

  /// "drain/save"
  [[nodiscard]] std::string title() const { return fmt::format("{}/{}", stage, name); }
  [[nodiscard]] std::string path() const { return fmt::format("/etc/lastcall/hooks/{}.d/{}", stage, name); }
};

struct ScriptRun {
  Script script;
  io::Environment environment;
  Duration began{};
  std::optional<Result<>> exit{};
  std::function<void()> on_exit{};
};

/// The host's hook scripts, and each time that one was run.
class Scripts {
 public:
  Scripts(Timeline& timeline, Disk& disk) : timeline_(timeline), disk_(disk) {}

  Script& add(core::Stage stage, std::string name, Duration takes = 1s);
  /// No process can be started for this long.
  void exhaust_processes(Duration length);

  Result<ScriptRun*> start(const io::Command& command);
  void signal(ScriptRun& run, int signal);
  void kill_all();

  std::deque<Script> installed;
  std::deque<ScriptRun> runs;
  Duration exhausted_until = long_ago;

 private:
  void exit_after(Duration delay, ScriptRun& run, Result<> result);

  Timeline& timeline_;
  Disk& disk_;
};

}  // namespace lastcall::sim

#pragma once

#include <map>
#include <memory>

#include "lastcall/io/files.hpp"
#include "lastcall/io/task.hpp"
#include "lastcall/io/users.hpp"

namespace lastcall::io {

using Environment = std::map<std::string, std::string>;

/// A variable of this process's environment. Empty if it is not set.
std::string environment(const char* name);

/// The variables of this process whose names start with `prefix`.
Environment environment_with_prefix(std::string_view prefix);

/// The variables that every child inherits: PATH, HOME, LANG, the proxy variables, and those that describe a pod.
Environment basic_environment();

/// The first executable of that name on the environment's PATH, as a shell would find it.
std::optional<Path> find_program(const std::string& name, const Environment& environment);

struct Command {
  Path program;
  std::vector<std::string> arguments{};
  Environment environment{};
  std::optional<Account> account{};  ///< none for this process's own
};

/// A pipe from a child.
class Pipe {
 public:
  explicit Pipe(Loop& loop);

  /// Empty at end of file. The text is valid until the next read.
  Task<std::string_view> read();

  /// Passes the pipe to a small process that discards the rest. The writer then neither blocks nor gets SIGPIPE, and
  /// this process keeps no descriptor.
  void discard_rest();

 private:
  friend class Process;
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

/// A child in a process group of its own, with no shell. Destroying it before it has exited kills the group.
class Process {
 public:
  explicit Process(Loop& loop);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// `out` and `errors` may be the same. It starts in the background; if it cannot be run, `wait` says why.
  Result<> start(const Command& command, Pipe& out, Pipe& errors);

  /// Success is exit status 0. It fails as throttled where a shortage kept the program from starting.
  Task<Result<>> wait();

  /// Safe even after the child has exited: it is reaped only by the destructor, so its id cannot be reused.
  void signal_group(int signal) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// What a command prints. On failure, the start of what it wrote to standard error is in the message.
Task<Result<std::string>> capture(Loop& loop, Command command, std::size_t limit);

}  // namespace lastcall::io

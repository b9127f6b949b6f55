#pragma once

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <map>

#include "lastcall/io/files.hpp"
#include "lastcall/io/task.hpp"

namespace lastcall::io {

using Environment = std::map<std::string, std::string>;

/// What every child gets of ours: PATH, HOME, LANG and the proxy variables.
Environment basic_environment();

/// The first executable of that name on the environment's PATH, as a shell would find it.
std::optional<Path> find_program(const std::string& name, const Environment& environment);

struct Command {
  Path program;
  std::vector<std::string> arguments{};
  Environment environment{};
};

class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t before_{};
};

/// A pipe from a child.
class Pipe {
 public:
  explicit Pipe(Loop& loop);

  /// Empty at the end. The text lasts until the next read.
  Task<std::string_view> read();

  /// Leaves the rest to a small process that reads it to the end and discards it. The writer then neither blocks nor
  /// gets SIGPIPE, and costs this process no descriptor.
  void discard_rest();

 private:
  friend class Process;
  boost::asio::posix::stream_descriptor reader_;
  Fd writer_;
  std::array<char, 4096> buffer_{};
};

/// A child in a process group of its own, with no shell. Destroying it before it has exited kills the group.
class Process {
 public:
  explicit Process(Loop& loop) : children_(loop, SIGCHLD) {}
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// `out` and `errors` may be the same. Where the program cannot be run, `wait` says why.
  Result<> start(const Command& command, Pipe& out, Pipe& errors);

  /// Success is exit status 0. It fails as throttled where a shortage kept the program from starting.
  Task<Result<>> wait();

  /// Safe until destruction: the child is only reaped then, so its id cannot go to another.
  void signal_group(int signal) const;

 private:
  boost::asio::signal_set children_;
  pid_t pid_ = 0;
  Fd report_;
};

/// What a command prints. On failure, the start of what it wrote to standard error is in the message.
Task<Result<std::string>> capture(Loop& loop, Command command, std::size_t limit);

}  // namespace lastcall::io

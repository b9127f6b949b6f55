#pragma once

#include <atomic>
#include <csignal>

#include "lastcall/io/process.hpp"

namespace lastcall::io {

/// The system's side of a Process. A background job starts it, while the loop may already signal it.
class Child {
 public:
  /// `errors` is empty where standard error goes to `out`.
  Child(const Command& command, Fd out, Fd errors);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Reaps the process, now or once it has exited.
  ~Child();

  /// It can block for as long as the program's disk does. The process dies when the calling thread exits.
  Result<> start();

  /// A signal that comes before the process exists is sent as soon as it does.
  void signal_group(int signal);

  [[nodiscard]] bool exited() const { return peek().si_pid != 0; }
  /// Only once it has exited.
  [[nodiscard]] Result<> exit_result() const;

 private:
  struct Streams {
    int out;
    int errors;
    int exec_error;
  };

  void lead_group(pid_t pid);
  [[noreturn]] void exec(char* const* arguments, char* const* environment, Streams streams, pid_t parent);
  [[nodiscard]] siginfo_t peek() const;

  std::vector<std::string> words_;
  std::vector<std::string> variables_;
  std::optional<Account> account_;
  Fd out_;
  Fd errors_;
  Fd exec_error_;  ///< where the process writes errno if it cannot run the program
  std::atomic<pid_t> pid_ = 0;
  std::atomic<int> last_signal_ = 0;
};

/// Starts a process that reads the pipe until its end, and is no child of this one.
void discard_in_orphan(int pipe);

}  // namespace lastcall::io

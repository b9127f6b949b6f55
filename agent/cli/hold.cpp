#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "lastcall/cli/output.hpp"
#include "lastcall/cli/status_watcher.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/locks.hpp"

namespace lastcall::cli {
namespace {

/// The agent has the exclusive lock only for an instant. Any other process that takes it must not stop all work.
constexpr Duration lock_timeout = 1s;

// As a shell has them.
constexpr int cannot_run = 126;
constexpr int not_found = 127;
constexpr int killed_by_signal = 128;

Result<io::Fd> take_hold(const io::Path& path, Duration timeout) {
  auto file = io::open_lock_file(path);
  if (!file) return file;
  for (const Instant limit = io::now().mono + timeout; flock(file->get(), LOCK_SH | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK) return io::system_failure(path.native());
    if (io::now().mono >= limit)
      return fail(Cause::blocked, "another process has an exclusive lock on {}", path.native());
    std::this_thread::sleep_for(1ms);
  }
  return file;
}

/// All that can be caught, except those of job control, which must stop this process too, and those of a crash.
sigset_t signals_to_wait_for() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, number);
  return signals;
}

/// A terminal sends these to the whole process group, so the command has it already.
bool is_from_terminal(const siginfo_t& signal) {
  return signal.si_code == SI_KERNEL &&
         (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT || signal.si_signo == SIGWINCH);
}

/// A shell ends its loop on Ctrl-C only if its child has died of that signal.
void die_of_interrupt() {
  static_cast<void>(signal(SIGINT, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  static_cast<void>(raise(SIGINT));
}

/// The command, from its start to its exit.
class HeldCommand {
 public:
  HeldCommand(const Options& options, StatusWatcher& watcher, Result<io::Fd> hold)
      : options_(options), watcher_(watcher), hold_(std::move(hold)) {}

  /// `mask` is the signal mask that this process began with.
  int run(const sigset_t& mask) {
    static_cast<void>(signal(SIGCHLD, SIG_DFL));  // if it is ignored, the exit status is lost
    const sigset_t signals = signals_to_wait_for();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    if (const int error = start(mask); error != 0) {
      print_error(io::system_failure("cannot run " + options_.command.front(), error).message);
      return error == ENOENT ? not_found : cannot_run;
    }
    for (bool interrupted = false;;) {
      const siginfo_t signal = watcher_.sleep(signals, terminate_at());
      if (signal.si_signo == SIGCHLD) {
        const auto status = exit_status();
        if (status == killed_by_signal + SIGINT && interrupted) die_of_interrupt();
        if (status) return *status;
      } else if (signal.si_signo == SIGIO || signal.si_signo == 0) {
        follow_status();
      } else if (is_from_terminal(signal)) {
        interrupted |= signal.si_signo == SIGINT;
      } else {
        kill(pid_, signal.si_signo);
      }
    }
  }

 private:
  int start(const sigset_t& mask) {
    std::vector<std::string> words = options_.command;
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int error = posix_spawnp(&pid_, arguments.front(), nullptr, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    return error;
  }

  /// As the first process of a container, this one also has orphans to reap.
  [[nodiscard]] std::optional<int> exit_status() const {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == pid_) return WIFEXITED(status) ? WEXITSTATUS(status) : killed_by_signal + WTERMSIG(status);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Instant> terminate_at() const {
    if (!stop_by_ || terminated_) return std::nullopt;
    return *stop_by_ - options_.grace;
  }

  void follow_status() {
    // The agent may have started only now.
    if (!hold_) hold_ = take_hold(watcher_.paths().hold_file(), {});
    if (const auto status = watcher_.read()) {
      const bool drain_begins = std::exchange(accepting_work_, status->accepting_work) && !accepting_work_;
      if (drain_begins && options_.signal) kill(pid_, *options_.signal);
      stop_by_ = status->stop_by;
      terminated_ &= !accepting_work_;
    }
    if (const auto at = terminate_at(); at && io::now().mono >= *at) {
      kill(pid_, SIGTERM);
      terminated_ = true;
    }
  }

  const Options& options_;
  StatusWatcher& watcher_;
  Result<io::Fd> hold_;
  pid_t pid_ = 0;
  bool accepting_work_ = true;
  std::optional<Instant> stop_by_;
  bool terminated_ = false;  ///< it has had its SIGTERM in this drain
};

}  // namespace

Exit hold(const Options& options) {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  StatusWatcher watcher{options.run_dir};
  const config::Config& paths = watcher.paths();
  const auto refuse = [&] {
    return print_error("this host is being drained, so the command is not run", Exit::draining);
  };

  // The check after the lock decides. This earlier one stops a looping worker from taking the lock during a drain.
  if (const auto status = watcher.read(); status && !status->accepting_work) return refuse();
  auto hold = take_hold(paths.hold_file(), lock_timeout);
  if (failed_as(hold, Cause::denied)) {
    return print_error(fmt::format(
        "{}. This user may not take a hold, so the command is not run; see holds.allow in the agent's configuration",
        hold.error().message));
  }
  const auto status = watcher.read();
  if (status && !status->accepting_work) return refuse();

  if (!io::is_in_use(paths.run_dir)) {
    print_error(
        fmt::format("no agent is running with {}; going on, unprotected until one starts", paths.run_dir.native()));
  } else if (!hold || !status) {
    print_error((hold ? status.error() : hold.error()).message + "; going on, unprotected");
  }
  return static_cast<Exit>(HeldCommand{options, watcher, std::move(hold)}.run(mask));
}

}  // namespace lastcall::cli

#include "lastcall/os/child.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mutex>

#include "lastcall/os/signals.hpp"

// Between a fork and its exec, only async-signal-safe calls are allowed. After vfork the child also shares the agent's
// memory, so it must write to nothing but its own stack frames, errno and `pid_`.
namespace lastcall::io {
namespace {

/// Where a child says why it could not run its program.
constexpr int exec_error_fd = STDERR_FILENO + 1;

std::vector<char*> pointers(std::vector<std::string>& strings) {
  std::vector<char*> list;
  list.reserve(strings.size() + 1);
  for (std::string& text : strings) list.push_back(text.data());
  list.push_back(nullptr);
  return list;
}

void put(int fd, std::string_view text) {
  [[maybe_unused]] const ssize_t ignored = write(fd, text.data(), text.size());
}

/// A child must not inherit the agent's protection from the OOM killer.
void reset_oom_score() { put(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "0"); }

void restore_signals() {
  for (int number = 1; number < NSIG; ++number) static_cast<void>(signal(number, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

bool become(const Account& account) {
  if (geteuid() != 0) return setgid(account.gid) == 0 && setuid(account.uid) == 0;
  // Or the program could not open /dev/stdout.
  const bool owns_output = fchown(STDOUT_FILENO, account.uid, account.gid) == 0;
  return owns_output && setgroups(account.groups.size(), account.groups.data()) == 0 && setgid(account.gid) == 0 &&
         setuid(account.uid) == 0;
}

/// An interrupted script is run again after a restart, so its first run must die with the agent. posix_spawn cannot
/// ask for this.
void die_with(pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(127);
}

/// A child that was killed may not have exited yet. A later call reaps it.
void reap(pid_t child) {
  static std::mutex mutex;
  static std::vector<pid_t> unreaped;
  const std::scoped_lock lock{mutex};
  unreaped.push_back(child);
  std::erase_if(unreaped, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
}

Failure exec_failure(int error) {
  const bool first_line = error == ENOENT || error == ENOEXEC;
  const Failure failure = system_failure("cannot be run", error);
  return fail(failure.cause == Cause::throttled ? Cause::throttled : Cause::invalid, "{}{}", failure.message,
              first_line ? "; it needs a #! line that names an installed interpreter, and LF line endings" : "");
}

}  // namespace

Child::Child(const Command& command, Fd out, Fd errors)
    : words_{command.program.native()}, account_(command.account), out_(std::move(out)), errors_(std::move(errors)) {
  words_.insert(words_.end(), command.arguments.begin(), command.arguments.end());
  for (const auto& [name, value] : command.environment) variables_.push_back(fmt::format("{}={}", name, value));
}

Child::~Child() {
  if (pid_ > 0) reap(pid_);
}

Result<> Child::start() {
  const Fd out = std::move(out_);
  const Fd errors = std::move(errors_);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return system_failure("cannot make a pipe");
  exec_error_ = Fd{ends[0]};
  const Fd error_pipe{ends[1]};
  const std::vector<char*> arguments = pointers(words_);
  const std::vector<char*> environment = pointers(variables_);
  const Streams streams{out.get(), errors ? errors.get() : out.get(), error_pipe.get()};

  const SignalsBlocked blocked;  // or the child could run our handlers
  const pid_t parent = getpid();
  // vfork copies no page tables, so it is much quicker. But a process of another user must not share our memory.
  // NOLINTBEGIN(bugprone-unsafe-functions,*.vfork,*.Vfork): only this thread waits, and `exec` never returns
  const pid_t pid = account_ ? fork() : vfork();
  if (pid == 0) exec(arguments.data(), environment.data(), streams, parent);
  // NOLINTEND(bugprone-unsafe-functions,*.vfork,*.Vfork)
  if (pid < 0) return system_failure("cannot start a process");
  lead_group(pid);
  return success;
}

/// Parent and child both call this, so that the group exists and gets its signal whichever runs first.
/// After vfork the child sets our `pid_`, which lets the loop kill a child that is stuck in execve.
void Child::lead_group(pid_t pid) {
  setpgid(pid, pid);
  if (pid_.exchange(pid) == 0 && last_signal_ != 0) kill(-pid, last_signal_);
}

void Child::exec(char* const* arguments, char* const* environment, Streams streams, pid_t parent) {
  lead_group(getpid());
  dup2(streams.out, STDOUT_FILENO);
  dup2(streams.errors, STDERR_FILENO);
  dup2(streams.exec_error, exec_error_fd);
  fcntl(exec_error_fd, F_SETFD, FD_CLOEXEC);
  closefrom(exec_error_fd + 1);
  // Files are opened only now, as the agent may have had no descriptor left.
  if (const int null = open("/dev/null", O_RDONLY | O_CLOEXEC); null >= 0) dup2(null, STDIN_FILENO);
  reset_oom_score();

  if (!account_ || become(*account_)) {
    die_with(parent);  // only now, as a change of user would undo it
    restore_signals();
    execve(*arguments, arguments, environment);
  }
  const char error = static_cast<char>(errno);
  put(exec_error_fd, {&error, 1});
  _exit(127);
}

void Child::signal_group(int signal) {
  last_signal_ = signal;
  if (pid_ > 0) kill(-pid_, signal);
}

siginfo_t Child::peek() const {
  siginfo_t info{};
  if (pid_ > 0) waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  return info;
}

Result<> Child::exit_result() const {
  if (unsigned char error = 0; read(exec_error_.get(), &error, 1) == 1) return exec_failure(error);
  const siginfo_t info = peek();
  if (info.si_code != CLD_EXITED) return fail(Cause::transient, "killed by signal {}", info.si_status);
  if (info.si_status != 0) return fail(Cause::transient, "ended with exit status {}", info.si_status);
  return success;
}

void discard_in_orphan(int pipe) {
  const SignalsBlocked blocked;
  if (const pid_t pid = fork(); pid != 0) {
    if (pid > 0) waitpid(pid, nullptr, 0);  // it only forks and exits
    return;
  }
  dup2(pipe, STDIN_FILENO);
  closefrom(STDOUT_FILENO);   // above all the agent's locks and sockets
  if (fork() != 0) _exit(0);  // so that init reaps the reader
  prctl(PR_SET_NAME, "hook-output");
  reset_oom_score();
  fcntl(STDIN_FILENO, F_SETFL, 0);
  restore_signals();
  std::array<char, 4096> ignored{};
  while (read(STDIN_FILENO, ignored.data(), ignored.size()) > 0) {
  }
  _exit(0);
}

}  // namespace lastcall::io

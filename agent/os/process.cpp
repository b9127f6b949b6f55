#include "lastcall/io/process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "lastcall/io/pod.hpp"
#include "lastcall/os/signals.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;

std::vector<char*> pointers(std::vector<std::string>& strings) {
  std::vector<char*> list;
  list.reserve(strings.size() + 1);
  for (std::string& text : strings) list.push_back(text.data());
  list.push_back(nullptr);
  return list;
}

/// Where a child says why it could not run its program.
constexpr int exec_error_fd = STDERR_FILENO + 1;

void put(int fd, std::string_view text) {
  [[maybe_unused]] const ssize_t ignored = write(fd, text.data(), text.size());
}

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

/// An interrupted script is run again after a restart, so its first run must die with the agent.
void die_with(pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(127);
}

/// Runs between fork and exec, so it makes only async-signal-safe calls. posix_spawn has no parent-death signal.
[[noreturn]] void exec_in_child(char* const* arguments, char* const* environment, int out, int errors, int report,
                                pid_t parent, const std::optional<Account>& account) {
  setpgid(0, 0);
  dup2(out, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  dup2(report, exec_error_fd);
  fcntl(exec_error_fd, F_SETFD, FD_CLOEXEC);
  closefrom(exec_error_fd + 1);
  // Files are opened only now, as the agent may have had no descriptor left.
  if (const int null = open("/dev/null", O_RDONLY | O_CLOEXEC); null >= 0) dup2(null, STDIN_FILENO);
  // A child must not inherit the agent's protection from the OOM killer.
  put(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "0");

  if (!account || become(*account)) {
    die_with(parent);  // only now, as a change of user would undo it
    restore_signals();
    execve(*arguments, arguments, environment);
  }
  const char error = static_cast<char>(errno);
  put(exec_error_fd, {&error, 1});
  _exit(127);
}

/// Runs after a fork, so it makes only async-signal-safe calls. Its own child does the reading, so that init reaps it.
[[noreturn]] void discard_in_orphan(int pipe) {
  dup2(pipe, STDIN_FILENO);
  closefrom(STDOUT_FILENO);  // above all the agent's locks and sockets
  if (fork() != 0) _exit(0);
  prctl(PR_SET_NAME, "hook-output");
  put(open("/proc/self/oom_score_adj", O_WRONLY), "0");
  fcntl(STDIN_FILENO, F_SETFL, 0);
  restore_signals();
  std::array<char, 4096> ignored{};
  while (read(STDIN_FILENO, ignored.data(), ignored.size()) > 0) {
  }
  _exit(0);
}

/// Children that were killed, but had not exited yet when their Process was destroyed.
std::vector<pid_t>& unreaped() {
  static std::vector<pid_t> pids;
  return pids;
}

siginfo_t peek(pid_t pid) {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT);
  return info;
}

}  // namespace

Environment environment_with_prefix(std::string_view prefix) {
  Environment variables;
  for (char** entry = environ; *entry; ++entry) {  // NOLINT(cppcoreguidelines-pro-bounds-pointer-arithmetic)
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (text.starts_with(prefix) && equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

Environment basic_environment() {
  Environment basics{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                     {"HOME", geteuid() == 0 ? "/root" : "/"},
                     {"LANG", "C.UTF-8"}};
  for (const char* name : {"PATH", "HOME", "LANG", "http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY",
                           "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}) {
    if (std::string value = environment(name); !value.empty()) basics[name] = std::move(value);
  }
  if (!in_pod()) return basics;
  for (const char* name : {"KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "NODE_NAME"}) {
    if (std::string value = environment(name); !value.empty()) basics[name] = std::move(value);
  }
  return basics;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): none is set once a thread has started
  return value ? value : "";
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

struct Pipe::Impl {
  explicit Impl(Loop& loop) : reader(loop) {}

  asio::posix::stream_descriptor reader;
  Fd writer;
  std::array<char, 4096> buffer{};
};

struct Process::Impl {
  explicit Impl(Loop& loop) : children(loop, SIGCHLD) {}

  asio::signal_set children;
  pid_t pid = 0;
  Fd exec_error;  ///< where the child writes errno if it cannot run the program
};

Process::Process(Loop& loop) : impl_(std::make_unique<Impl>(loop)) {}

Pipe::Pipe(Loop& loop) : impl_(std::make_shared<Impl>(loop)) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;  // Process::start reports it
  impl_->reader.assign(ends[0]);
  impl_->writer = Fd{ends[1]};
}

Task<std::string_view> Pipe::read() {
  boost::system::error_code error;
  const std::size_t count = co_await impl_->reader.async_read_some(asio::buffer(impl_->buffer),
                                                                   asio::redirect_error(asio::use_awaitable, error));
  if (error == asio::error::operation_aborted) throw boost::system::system_error{error};
  co_return std::string_view{impl_->buffer.data(), count};
}

void Pipe::discard_rest() {
  const SignalsBlocked blocked;
  const pid_t pid = fork();
  if (pid == 0) discard_in_orphan(impl_->reader.native_handle());
  if (pid > 0) waitpid(pid, nullptr, 0);  // it only forks and exits
  impl_->reader.close();
}

Process::~Process() {
  if (impl_->pid == 0) return;
  if (peek(impl_->pid).si_pid == 0) signal_group(SIGKILL);
  unreaped().push_back(impl_->pid);
  std::erase_if(unreaped(), [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
}

Result<> Process::start(const Command& command, Pipe& out, Pipe& errors) {
  std::array<int, 2> ends{};
  if (!out.impl_->writer || !errors.impl_->writer || pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    return system_failure("cannot make a pipe", EMFILE);
  impl_->exec_error = Fd{ends[0]};
  const Fd exec_error_writer{ends[1]};
  std::vector<std::string> words{command.program.native()};
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  std::vector<std::string> variables;
  variables.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment) variables.push_back(fmt::format("{}={}", name, value));
  const std::vector<char*> arguments = pointers(words);
  const std::vector<char*> environment = pointers(variables);

  const SignalsBlocked blocked;  // or the child could run our handlers
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return system_failure("cannot start a process");
  if (pid == 0)
    exec_in_child(arguments.data(), environment.data(), out.impl_->writer.get(), errors.impl_->writer.get(),
                  exec_error_writer.get(), parent, command.account);
  impl_->pid = pid;
  setpgid(pid, pid);  // from both sides, so that the group exists whichever runs first
  out.impl_->writer = {};
  errors.impl_->writer = {};
  return success;
}

Task<Result<>> Process::wait() {
  siginfo_t info = peek(impl_->pid);
  for (; info.si_pid == 0; info = peek(impl_->pid)) co_await impl_->children.async_wait(asio::use_awaitable);
  if (unsigned char error = 0; ::read(impl_->exec_error.get(), &error, 1) == 1) {
    const bool first_line = error == ENOENT || error == ENOEXEC;
    const Failure failure = system_failure("cannot be run", error);
    co_return fail(failure.cause == Cause::throttled ? Cause::throttled : Cause::invalid, "{}{}", failure.message,
                   first_line ? "; it needs a #! line that names an installed interpreter, and LF line endings" : "");
  }
  if (info.si_code != CLD_EXITED) co_return fail(Cause::transient, "killed by signal {}", info.si_status);
  if (info.si_status != 0) co_return fail(Cause::transient, "ended with exit status {}", info.si_status);
  co_return success;
}

void Process::signal_group(int signal) const {
  if (impl_->pid > 0) kill(-impl_->pid, signal);
}

}  // namespace lastcall::io

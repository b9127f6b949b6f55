#include "lastcall/io/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "lastcall/io/text.hpp"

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

/// Where a child says why it could not become its program.
constexpr int report_fd = STDERR_FILENO + 1;

void put(int fd, std::string_view text) {
  [[maybe_unused]] const ssize_t ignored = write(fd, text.data(), text.size());
}

void restore_signals() {
  for (int number = 1; number < NSIG; ++number) static_cast<void>(signal(number, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

/// Runs between fork and exec, so it makes only async-signal-safe calls. posix_spawn has no parent-death signal.
[[noreturn]] void become(char* const* arguments, char* const* environment, int out, int errors, int report,
                         pid_t parent) {
  setpgid(0, 0);
  // An interrupted hook is run again, and must not find itself still running.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(127);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(out, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  put(open("/proc/self/oom_score_adj", O_WRONLY), "0");  // the agent's shelter is not for its children
  dup2(report, report_fd);
  fcntl(report_fd, F_SETFD, FD_CLOEXEC);
  closefrom(report_fd + 1);

  restore_signals();
  execve(*arguments, arguments, environment);
  const char error = static_cast<char>(errno);
  put(report_fd, {&error, 1});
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

/// Children that were killed but had not yet died when they were let go of.
std::vector<pid_t>& unreaped() {
  static std::vector<pid_t> pids;
  return pids;
}

siginfo_t peek(pid_t pid) {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT);
  return info;
}

Task<> collect(Pipe& pipe, std::string& text, std::size_t limit) {
  for (;;) {
    const std::string_view chunk = co_await pipe.read();
    if (chunk.empty()) co_return;
    if (text.size() <= limit) text += chunk;
  }
}

}  // namespace

Environment basic_environment() {
  Environment basics{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                     {"HOME", geteuid() == 0 ? "/root" : "/"},
                     {"LANG", "C.UTF-8"}};
  for (const char* name : {"PATH", "HOME", "LANG", "http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY",
                           "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}) {
    if (std::string value = environment(name); !value.empty()) basics[name] = std::move(value);
  }
  return basics;
}

std::optional<Path> find_program(const std::string& name, const Environment& environment) {
  for (const std::string& folder : split(environment.at("PATH"), ':')) {
    const Path path = Path{folder} / name;
    std::error_code ignored;
    if (path.is_absolute() && is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

Pipe::Pipe(Loop& loop) : reader_(loop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;  // Process::start reports it
  reader_.assign(ends[0]);
  writer_ = Fd{ends[1]};
}

Task<std::string_view> Pipe::read() {
  boost::system::error_code error;
  const std::size_t count =
      co_await reader_.async_read_some(asio::buffer(buffer_), asio::redirect_error(asio::use_awaitable, error));
  if (error == asio::error::operation_aborted) throw boost::system::system_error{error};
  co_return std::string_view{buffer_.data(), count};
}

void Pipe::discard_rest() {
  const SignalsBlocked blocked;
  const pid_t pid = fork();
  if (pid == 0) discard_in_orphan(reader_.native_handle());
  if (pid > 0) waitpid(pid, nullptr, 0);  // it only forks and exits
  reader_.close();
}

Process::~Process() {
  if (pid_ == 0) return;
  if (peek(pid_).si_pid == 0) signal_group(SIGKILL);
  unreaped().push_back(pid_);
  std::erase_if(unreaped(), [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
}

Result<> Process::start(const Command& command, Pipe& out, Pipe& errors) {
  std::array<int, 2> ends{};
  if (!out.writer_ || !errors.writer_ || pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    return system_failure("cannot make a pipe", EMFILE);
  report_ = Fd{ends[0]};
  const Fd reporter{ends[1]};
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
    become(arguments.data(), environment.data(), out.writer_.get(), errors.writer_.get(), reporter.get(), parent);
  pid_ = pid;
  setpgid(pid, pid);  // from both sides, so that the group exists whichever runs first
  out.writer_ = {};
  errors.writer_ = {};
  return success;
}

Task<Result<>> Process::wait() {
  siginfo_t info = peek(pid_);
  for (; info.si_pid == 0; info = peek(pid_)) co_await children_.async_wait(asio::use_awaitable);
  if (unsigned char error = 0; ::read(report_.get(), &error, 1) == 1) {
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
  if (pid_ > 0) kill(-pid_, signal);
}

Task<Result<std::string>> capture(Loop& loop, Command command, std::size_t limit) {
  Pipe out{loop};
  Pipe errors{loop};
  Process process{loop};
  if (const auto started = process.start(command, out, errors); !started) co_return started.error();

  std::string printed;
  std::string complaint;
  co_await all(collect(out, printed, limit), collect(errors, complaint, limit));
  if (const auto exit = co_await process.wait(); !exit) {
    co_return fail(Cause::transient, "{}: {}", exit.error().message, printable(trim(complaint), 300));
  }
  if (printed.size() > limit) co_return fail(Cause::invalid, "printed more than {} KiB", limit / 1024);
  co_return printed;
}

}  // namespace lastcall::io

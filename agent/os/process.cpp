#include "lastcall/io/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "lastcall/io/background.hpp"
#include "lastcall/io/pod.hpp"
#include "lastcall/os/child.hpp"
#include "lastcall/os/signals.hpp"

namespace lastcall::io {

namespace asio = boost::asio;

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
  discard_in_orphan(impl_->reader.native_handle());
  impl_->reader.close();
}

struct Process::Impl {
  explicit Impl(Loop& owner) : loop(owner), children(owner, SIGCHLD) {}

  Loop& loop;
  asio::signal_set children;
  std::shared_ptr<Child> child;
  std::optional<BackgroundJob> starting;
  std::shared_ptr<Result<>> started = std::make_shared<Result<>>(success);
};

Process::Process(Loop& loop) : impl_(std::make_unique<Impl>(loop)) {}

Process::~Process() {
  if (impl_->child && !impl_->child->exited()) signal_group(SIGKILL);
}

Result<> Process::start(const Command& command, Pipe& out, Pipe& errors) {
  if (!out.impl_->writer || !errors.impl_->writer) return system_failure("cannot make a pipe", EMFILE);
  Fd out_writer = std::move(out.impl_->writer);
  impl_->child = std::make_shared<Child>(command, std::move(out_writer), std::move(errors.impl_->writer));
  impl_->starting.emplace(impl_->loop, [child = impl_->child, started = impl_->started] { *started = child->start(); });
  return success;
}

Task<Result<>> Process::wait() {
  co_await impl_->starting->wait();
  if (!*impl_->started) co_return *impl_->started;
  while (!impl_->child->exited()) co_await impl_->children.async_wait(asio::use_awaitable);
  co_return impl_->child->exit_result();
}

void Process::signal_group(int signal) const {
  if (impl_->child) impl_->child->signal_group(signal);
}

}  // namespace lastcall::io

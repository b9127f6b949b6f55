#include "lastcall/io/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "lastcall/io/background.hpp"
#include "lastcall/os/child.hpp"

namespace lastcall::io {

namespace asio = boost::asio;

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
  std::optional<BackgroundCall<Result<>>> starting;
};

Process::Process(Loop& loop) : impl_(std::make_unique<Impl>(loop)) {}

Process::~Process() {
  if (impl_->child && !impl_->child->exited()) signal_group(SIGKILL);
}

Result<> Process::start(const Command& command, Pipe& out, Pipe& errors) {
  if (!out.impl_->writer || !errors.impl_->writer) return system_failure("cannot make a pipe", EMFILE);
  Fd out_writer = std::move(out.impl_->writer);
  impl_->child = std::make_shared<Child>(command, std::move(out_writer), std::move(errors.impl_->writer));
  impl_->starting.emplace(impl_->loop, [child = impl_->child] { return child->start(); });
  return success;
}

Task<Result<>> Process::wait() {
  co_await impl_->starting->wait();
  if (const Result<>& started = impl_->starting->result(); !started) co_return started;
  while (!impl_->child->exited()) co_await impl_->children.async_wait(asio::use_awaitable);
  co_return impl_->child->exit_result();
}

void Process::signal_group(int signal) const {
  if (impl_->child) impl_->child->signal_group(signal);
}

}  // namespace lastcall::io

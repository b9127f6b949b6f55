#include "lastcall/io/task.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace lastcall::io {
namespace {

namespace asio = boost::asio;

/// Unwinds where a cancellation came even just after the timer fired, so that cancelled code never runs on.
Task<> wait_on(asio::steady_timer& timer) {
  const asio::cancellation_state state = co_await asio::this_coro::cancellation_state;
  boost::system::error_code ignored;
  co_await timer.async_wait(asio::redirect_error(asio::use_awaitable, ignored));
  if (state.cancelled() != asio::cancellation_type::none)
    throw boost::system::system_error{asio::error::operation_aborted};
}

void rethrow_unless_cancelled(const std::exception_ptr& error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const boost::system::system_error& system) {
    if (system.code() != asio::error::operation_aborted) throw;
  }
}

/// Makes an exception an ending like any other, which the || operator does not.
Task<> keeping(std::exception_ptr& error, Task<> task) {
  try {
    co_await std::move(task);
  } catch (...) {
    if (!error) error = std::current_exception();
  }
}

Task<> both(Task<> first, Task<> second) {
  using asio::experimental::awaitable_operators::operator&&;
  std::exception_ptr error;
  co_await (keeping(error, std::move(first)) && keeping(error, std::move(second)));
  if (error) std::rethrow_exception(error);
}

}  // namespace

Task<> sleep(Duration duration) {
  constexpr Duration longest = std::chrono::years{100};  // a timer counts nanoseconds, and overflows at 292 years
  co_await sleep_until(std::chrono::steady_clock::now() + std::clamp(duration, Duration{}, longest));
}

Task<> sleep_until(std::chrono::steady_clock::time_point time) {
  const auto executor = co_await asio::this_coro::executor;
  asio::steady_timer timer{executor, time};
  co_await wait_on(timer);
}

Task<> all(std::vector<Task<>> tasks) {
  if (tasks.empty()) co_return;
  for (std::size_t next = 0; next + 1 < tasks.size(); next += 2) {
    tasks.push_back(both(std::move(tasks[next]), std::move(tasks[next + 1])));
  }
  co_await std::move(tasks.back());
}

Task<bool> race(Task<> first, Task<> second) {
  using asio::experimental::awaitable_operators::operator||;
  const asio::cancellation_state state = co_await asio::this_coro::cancellation_state;
  std::array<std::exception_ptr, 2> errors;
  const auto winner = co_await (keeping(errors[0], std::move(first)) || keeping(errors[1], std::move(second)));
  for (const auto& error : errors) rethrow_unless_cancelled(error);
  if (state.cancelled() != asio::cancellation_type::none)
    throw boost::system::system_error{asio::error::operation_aborted};
  co_return winner.index() == 0;
}

Task<> first_of(Task<> first, Task<> second) { co_await race(std::move(first), std::move(second)); }

Task<Result<>> all_succeed(std::vector<Task<Result<>>> tasks) {
  const std::vector<Result<>> results = co_await gather(std::move(tasks));
  const auto failed = std::ranges::find_if(results, &Result<>::has_error);
  co_return failed == results.end() ? Result<>{} : *failed;
}

void block_on(Loop& loop, Task<> task) {
  loop.restart();
  Scope scope{loop};
  const Job job = scope.spawn(std::move(task));
  while (job.running() && loop.run_one() > 0) {
  }
}

Flag::Flag(Loop& loop) : never_(loop, asio::steady_timer::time_point::max()) {}

void Flag::set() {
  set_ = true;
  never_.cancel();
}

Task<> Flag::wait() {
  if (!set_) co_await wait_on(never_);
}

struct Turnstile::Waiter {
  Waiter(Turnstile& at, bool urgent)
      : turnstile(at),
        admitted(at.loop_),
        place(at.queue_.insert(urgent ? at.queue_.begin() : at.queue_.end(), this)) {}
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() {
    if (!admitted.is_set()) turnstile.queue_.erase(place);
  }

  Turnstile& turnstile;
  Flag admitted;
  std::list<Waiter*>::iterator place;
  Pass pass;  ///< held here, so that it is passed on if the waiter is cancelled as it is admitted
};

Task<Turnstile::Pass> Turnstile::enter(bool urgent) {
  if (free_ > 0) {
    --free_;
    co_return Pass{this};
  }
  Waiter waiter{*this, urgent};
  co_await waiter.admitted.wait();
  co_return std::move(waiter.pass);
}

void Turnstile::leave() {
  if (queue_.empty()) {
    ++free_;
    return;
  }
  Waiter& next = *queue_.front();
  queue_.pop_front();
  next.pass.reset(this);
  next.admitted.set();
}

struct Job::Control {
  asio::cancellation_signal signal;
};

void Job::cancel() const {
  if (const auto control = control_.lock()) control->signal.emit(asio::cancellation_type::terminal);
}

Job Scope::spawn(Task<> task) {
  auto control = std::make_shared<Job::Control>();
  Job job;
  job.control_ = control;
  const auto place = jobs_.insert(jobs_.end(), job);
  const auto slot = control->signal.slot();
  auto finish = [this, place, control = std::move(control)](const std::exception_ptr& error) {
    jobs_.erase(place);
    if (jobs_.empty()) idle_.set();
    rethrow_unless_cancelled(error);
  };
  asio::co_spawn(loop_, std::move(task), asio::bind_cancellation_slot(slot, std::move(finish)));
  return job;
}

Task<> Scope::close() {
  while (!jobs_.empty()) {
    idle_.clear();
    for (const Job& job : std::list{jobs_}) job.cancel();
    co_await idle_.wait();
  }
}

}  // namespace lastcall::io

#include "lastcall/io/task.hpp"

#include <boost/asio/experimental/awaitable_operators.hpp>

#include "lastcall/io/scope.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;

/// Stores an exception instead of throwing it. Asio's || operator would otherwise keep waiting for the other task.
Task<> catch_into(std::exception_ptr& error, Task<> task) {
  try {
    co_await std::move(task);
  } catch (...) {
    if (!error) error = std::current_exception();
  }
}

Task<> both(Task<> first, Task<> second) {
  using asio::experimental::awaitable_operators::operator&&;
  std::exception_ptr error;
  co_await (catch_into(error, std::move(first)) && catch_into(error, std::move(second)));
  if (error) std::rethrow_exception(error);
}

}  // namespace

void throw_if_cancelled(const asio::cancellation_state& state) {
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

SteadyTime steady_after(Duration duration) {
  constexpr Duration longest = std::chrono::years{100};  // a timer counts nanoseconds, and overflows at 292 years
  return steady_now() + std::clamp(duration, Duration{}, longest);
}

Task<> sleep(Duration duration) { return sleep_until(steady_after(duration)); }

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
  const auto winner = co_await (catch_into(errors[0], std::move(first)) || catch_into(errors[1], std::move(second)));
  for (const auto& error : errors) rethrow_unless_cancelled(error);
  throw_if_cancelled(state);
  co_return winner.index() == 0;
}

Task<> first_of(Task<> first, Task<> second) { co_await race(std::move(first), std::move(second)); }

Task<Result<>> all_succeed(std::vector<Task<Result<>>> tasks) {
  const std::vector<Result<>> results = co_await gather(std::move(tasks));
  const auto failed = std::ranges::find_if_not(results, &Result<>::has_value);
  co_return failed == results.end() ? Result<>{success} : *failed;
}

void block_on(Loop& loop, Task<> task) {
  loop.restart();
  Scope scope{loop};
  const Job job = scope.spawn(std::move(task));
  while (job.running() && loop.run_one() > 0) {
  }
}

}  // namespace lastcall::io

#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <vector>

#include "lastcall/core/result.hpp"
#include "lastcall/io/clock.hpp"

// Coroutines on the one event loop. A cancelled coroutine unwinds by an exception from its current wait.
//
// g++ 12 destroys a temporary twice if it is an aggregate, or comes from ?:, inside a co_await expression.
// Put such a value in a named variable first.
namespace lastcall {

template <class T = void>
using Task = boost::asio::awaitable<T>;

namespace io {

using Loop = boost::asio::io_context;

/// When a timer of this length, started now, expires.
SteadyTime steady_after(Duration duration);

Task<> sleep(Duration duration);
Task<> sleep_until(SteadyTime time);

/// Runs the tasks concurrently, until all have ended.
Task<> all(std::vector<Task<>> tasks);

template <class... More>
Task<> all(Task<> first, More... more) {
  std::vector<Task<>> tasks;
  tasks.push_back(std::move(first));
  (tasks.push_back(std::move(more)), ...);
  return all(std::move(tasks));
}

/// Runs both until one ends, and cancels the other. True if the first one ended.
Task<bool> race(Task<> first, Task<> second);

/// Like `race`, when it does not matter which one ended.
Task<> first_of(Task<> first, Task<> second);

template <class T, class Variable>
Task<> store(Task<T> task, Variable& variable) {
  variable = co_await std::move(task);
}

/// Runs a task for its side effects alone.
template <class T>
Task<> ignore_result(Task<T> task) {
  [[maybe_unused]] const T result = co_await std::move(task);
}

/// The task's result, or none if `interruption` ends first.
template <class T>
Task<std::optional<T>> unless(Task<> interruption, Task<T> task) {
  std::optional<T> result;
  co_await race(store(std::move(task), result), std::move(interruption));
  co_return result;
}

/// The task's result, or a failure with the code "timeout".
template <class T>
Task<Result<T>> within(Duration timeout, Task<Result<T>> task) {
  std::optional<Result<T>> result = co_await unless(sleep(timeout), std::move(task));
  if (!result) co_return Failure{Cause::transient, "no answer within " + to_text(timeout), "timeout"};
  co_return std::move(*result);
}

/// Runs the tasks concurrently, and returns their results in order.
template <class T>
Task<std::vector<T>> gather(std::vector<Task<T>> tasks) {
  std::vector<std::optional<T>> slots(tasks.size());
  std::vector<Task<>> storing;
  for (std::size_t i = 0; i < tasks.size(); ++i) storing.push_back(store(std::move(tasks[i]), slots[i]));
  co_await all(std::move(storing));
  std::vector<T> results;
  for (std::optional<T>& slot : slots) results.push_back(std::move(*slot));
  co_return results;
}

template <class First, class Second>
Task<std::pair<First, Second>> gather(Task<First> first, Task<Second> second) {
  std::optional<First> one;
  std::optional<Second> two;
  co_await all(store(std::move(first), one), store(std::move(second), two));
  co_return std::pair{std::move(*one), std::move(*two)};
}

/// Runs the tasks concurrently, and returns the first failure among them.
Task<Result<>> all_succeed(std::vector<Task<Result<>>> tasks);

/// Runs the loop until the task has ended.
void block_on(Loop& loop, Task<> task);

template <class T>
T block_on(Loop& loop, Task<T> task) {
  std::optional<T> result;
  block_on(loop, store(std::move(task), result));
  return std::move(result.value());
}

/// Throws if the calling coroutine has been cancelled.
void throw_if_cancelled(const boost::asio::cancellation_state& state);

/// Does nothing for no exception or a cancellation.
void rethrow_unless_cancelled(const std::exception_ptr& error);

}  // namespace io
}  // namespace lastcall

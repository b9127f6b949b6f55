#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "lastcall/core/result.hpp"

// Coroutines on the one loop. A cancelled coroutine unwinds by an exception from the wait that it is in.
//
// g++ 12 destroys a temporary twice if it is an aggregate, or comes from ?:, inside a co_await expression:
// give such a value a name first.
namespace lastcall {

template <class T = void>
using Task = boost::asio::awaitable<T>;

namespace io {

using Loop = boost::asio::io_context;

Task<> sleep(Duration duration);
Task<> sleep_until(std::chrono::steady_clock::time_point time);

/// Runs the tasks side by side, until all have ended.
Task<> all(std::vector<Task<>> tasks);

template <class... More>
Task<> all(Task<> first, More... more) {
  std::vector<Task<>> tasks;
  tasks.push_back(std::move(first));
  (tasks.push_back(std::move(more)), ...);
  return all(std::move(tasks));
}

/// Runs both until one ends, and cancels the other. True where that was the first.
Task<bool> race(Task<> first, Task<> second);

/// As `race`, where it does not matter which.
Task<> first_of(Task<> first, Task<> second);

/// Runs the loop until the task has ended.
void block_on(Loop& loop, Task<> task);

template <class T>
Task<> store(Task<T> task, T& result) {
  result = co_await std::move(task);
}

template <class T>
T block_on(Loop& loop, Task<T> task) {
  T result{};
  block_on(loop, store(std::move(task), result));
  return result;
}

template <class T>
Task<Result<T>> within(Duration limit, Task<Result<T>> task) {
  Result<T> result = Failure{Cause::transient, "no answer within " + to_text(limit), "timeout"};
  co_await race(store(std::move(task), result), sleep(limit));
  co_return result;
}

/// Runs the tasks side by side, and gives their results in order.
template <class T>
Task<std::vector<T>> gather(std::vector<Task<T>> tasks) {
  std::vector<T> results(tasks.size());
  std::vector<Task<>> storing;
  for (std::size_t i = 0; i < tasks.size(); ++i) storing.push_back(store(std::move(tasks[i]), results[i]));
  co_await all(std::move(storing));
  co_return results;
}

/// Runs the tasks side by side, and gives the first failure among them.
Task<Result<>> all_succeed(std::vector<Task<Result<>>> tasks);

/// Something that coroutines can wait for.
class Flag {
 public:
  explicit Flag(Loop& loop);

  void set();
  void clear() { set_ = false; }
  [[nodiscard]] bool is_set() const { return set_; }
  Task<> wait();

 private:
  boost::asio::steady_timer never_;
  bool set_ = false;
};

/// Lets a bounded number of coroutines through at a time, in order of arrival.
class Turnstile {
  struct Leave {
    void operator()(Turnstile* turnstile) const { turnstile->leave(); }
  };

 public:
  using Pass = std::unique_ptr<Turnstile, Leave>;

  Turnstile(Loop& loop, std::size_t width) : loop_(loop), free_(width) {}

  Task<Pass> enter(bool urgent = false);
  [[nodiscard]] bool busy() const { return free_ == 0; }

 private:
  struct Waiter;
  void leave();

  Loop& loop_;
  std::size_t free_;
  std::list<Waiter*> queue_;
};

/// Lets callers that come while a call is in flight share its result, so that none waits out a failure of its own.
template <class T>
class SharedCall {
 public:
  SharedCall(Loop& loop, std::function<Task<T>()> call) : call_(std::move(call)), turn_(loop, 1) {}

  Task<T> run() {
    const unsigned before = finished_;
    const auto pass = co_await turn_.enter();
    // Where the caller in front was cancelled, the next one makes the call.
    if (finished_ == before) {
      Task<T> calling = call_();
      last_.emplace(co_await std::move(calling));
      ++finished_;
    }
    co_return *last_;
  }

 private:
  std::function<Task<T>()> call_;
  Turnstile turn_;
  unsigned finished_ = 0;
  std::optional<T> last_;
};

/// A handle on a running coroutine. Dropping it leaves the coroutine to its Scope.
class Job {
 public:
  void cancel() const;
  [[nodiscard]] bool running() const { return !control_.expired(); }

 private:
  friend class Scope;
  struct Control;
  std::weak_ptr<Control> control_;
};

/// Owns coroutines. Close it before destroying anything that they use.
class Scope {
 public:
  explicit Scope(Loop& loop) : loop_(loop), idle_(loop) {}

  /// On the loop, the task runs up to its first wait before this returns. An exception from it ends the process.
  Job spawn(Task<> task);

  /// Cancels all, and waits until they have unwound.
  Task<> close();

  [[nodiscard]] Loop& loop() const { return loop_; }

 private:
  Loop& loop_;
  std::list<Job> jobs_;
  Flag idle_;
};

}  // namespace io
}  // namespace lastcall

#pragma once

#include <boost/asio/steady_timer.hpp>
#include <list>
#include <memory>

#include "lastcall/io/task.hpp"

// Synchronisation between coroutines on one loop.
namespace lastcall::io {

/// Waits for the timer to expire or be cancelled. It throws if the coroutine itself was cancelled, even just after the
/// timer expired, so that cancelled code never continues.
Task<> wait_for_timer(boost::asio::steady_timer& timer);

/// A flag that coroutines can wait for.
class AsyncEvent {
 public:
  explicit AsyncEvent(Loop& loop);

  void set();
  void clear() { set_ = false; }
  [[nodiscard]] bool is_set() const { return set_; }
  Task<> wait();
  /// Ends when it is set, or after `timeout`. This is much cheaper than a race, which cancels by an exception.
  Task<> wait_for(Duration timeout);

 private:
  /// A timer that `set` cancels.
  std::shared_ptr<boost::asio::steady_timer> add_timed_waiter(SteadyTime expiry);

  boost::asio::steady_timer waiters_;  ///< it never expires, and cancelling it wakes them
  std::vector<std::weak_ptr<boost::asio::steady_timer>> timed_waiters_;
  bool set_ = false;
};

/// Hands out a fixed number of permits, in order of arrival.
class AsyncSemaphore {
  struct Release {
    void operator()(AsyncSemaphore* semaphore) const { semaphore->release(); }
  };

 public:
  using Permit = std::unique_ptr<AsyncSemaphore, Release>;

  AsyncSemaphore(Loop& loop, std::size_t permits) : loop_(loop), free_(permits) {}

  /// An urgent caller goes to the front of the queue.
  Task<Permit> acquire(bool urgent = false);
  [[nodiscard]] bool exhausted() const { return free_ == 0; }

 private:
  struct Waiter;
  void release();

  Loop& loop_;
  std::size_t free_;
  std::list<Waiter*> queue_;
};

/// Callers that arrive while a call is in flight share its result, instead of each making the call in turn.
template <class T>
class SharedCall {
 public:
  explicit SharedCall(Loop& loop) : mutex_(loop, 1) {}

  /// `call` is started only if no other is in flight, or the caller that made that one is cancelled.
  Task<T> run(Task<T> call) {
    const unsigned finished_before = finished_;
    const auto permit = co_await mutex_.acquire();
    if (finished_ == finished_before) {
      last_.emplace(co_await std::move(call));
      ++finished_;
    }
    co_return *last_;
  }

 private:
  AsyncSemaphore mutex_;
  unsigned finished_ = 0;
  std::optional<T> last_;
};

}  // namespace lastcall::io

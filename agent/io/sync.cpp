#include "lastcall/io/sync.hpp"

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace lastcall::io {

namespace asio = boost::asio;

Task<> wait_for_timer(asio::steady_timer& timer) {
  const asio::cancellation_state state = co_await asio::this_coro::cancellation_state;
  boost::system::error_code ignored;
  co_await timer.async_wait(asio::redirect_error(asio::use_awaitable, ignored));
  throw_if_cancelled(state);
}

AsyncEvent::AsyncEvent(Loop& loop) : waiters_(loop, SteadyTime::max()) {}

void AsyncEvent::set() {
  set_ = true;
  waiters_.cancel();
  for (const auto& waiter : std::exchange(timed_waiters_, {})) {
    if (const auto timer = waiter.lock()) timer->cancel();
  }
}

Task<> AsyncEvent::wait() {
  if (!set_) co_await wait_for_timer(waiters_);
}

std::shared_ptr<asio::steady_timer> AsyncEvent::add_timed_waiter(SteadyTime expiry) {
  auto timer = std::make_shared<asio::steady_timer>(waiters_.get_executor(), expiry);
  std::erase_if(timed_waiters_, [](const auto& waiter) { return waiter.expired(); });
  timed_waiters_.push_back(timer);
  return timer;
}

struct AsyncSemaphore::Waiter {
  Waiter(AsyncSemaphore& owner, bool urgent)
      : semaphore(owner),
        granted(owner.loop_),
        position(owner.queue_.insert(urgent ? owner.queue_.begin() : owner.queue_.end(), this)) {}
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() {
    if (!granted.is_set()) semaphore.queue_.erase(position);
  }

  AsyncSemaphore& semaphore;
  AsyncEvent granted;
  std::list<Waiter*>::iterator position;
  Permit permit;  ///< held here, so that it is released if the waiter is cancelled just as it is granted
};

Task<AsyncSemaphore::Permit> AsyncSemaphore::acquire(bool urgent) {
  if (free_ > 0) {
    --free_;
    co_return Permit{this};
  }
  Waiter waiter{*this, urgent};
  co_await waiter.granted.wait();
  co_return std::move(waiter.permit);
}

void AsyncSemaphore::release() {
  if (queue_.empty()) {
    ++free_;
    return;
  }
  Waiter& next = *queue_.front();
  queue_.pop_front();
  next.permit.reset(this);
  next.granted.set();
}

}  // namespace lastcall::io

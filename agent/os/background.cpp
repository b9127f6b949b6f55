#include "lastcall/io/background.hpp"

#include <boost/asio/post.hpp>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "lastcall/os/signals.hpp"

namespace lastcall::io {
namespace {

/// Its threads are never joined: a disk that hangs must not keep the agent from stopping. Nor do they exit: a child
/// process dies with the thread that started it, and a host short of memory may fail to start another.
class ThreadPool {
 public:
  static ThreadPool& shared() {
    static auto* const pool = new ThreadPool;  // never destroyed, as its threads outlive main
    return *pool;
  }

  void submit(std::function<void()> job) {
    {
      const std::scoped_lock lock{mutex_};
      jobs_.push_back(std::move(job));
      if (jobs_.size() > idle_ && threads_ < max_threads) add_thread();
    }
    wanted_.notify_one();
  }

 private:
  /// Each kind of file work can have one job stuck, and so can each script that is starting. Further jobs wait.
  static constexpr std::size_t max_threads = 32;

  void add_thread() {
    const SignalsBlocked blocked;  // the thread inherits this, so signals go to the loop
    try {
      std::thread{[this] { work(); }}.detach();
      ++threads_;
      ++idle_;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the job waits for one of the others
    }
  }

  [[noreturn]] void work() {
    std::unique_lock lock{mutex_};
    for (;;) {
      wanted_.wait(lock, [this] { return !jobs_.empty(); });
      std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      --idle_;
      lock.unlock();
      std::exchange(job, nullptr)();
      lock.lock();
      ++idle_;
    }
  }

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::deque<std::function<void()>> jobs_;
  std::size_t threads_ = 0;
  std::size_t idle_ = 0;
};

}  // namespace

struct BackgroundJob::Shared {
  std::mutex mutex;
  Loop* loop = nullptr;  ///< null once the job's owner is destroyed, after which the loop may be too
  AsyncEvent* done = nullptr;
};

BackgroundJob::BackgroundJob(Loop& loop, std::function<void()> work)
    : done_(loop), shared_(std::make_shared<Shared>()) {
  shared_->loop = &loop;
  shared_->done = &done_;
  ThreadPool::shared().submit([shared = shared_, work = std::move(work)]() mutable {
    std::exchange(work, nullptr)();
    const std::scoped_lock lock{shared->mutex};
    if (!shared->loop) return;
    boost::asio::post(*shared->loop, [shared] {
      if (shared->loop) shared->done->set();
    });
  });
}

BackgroundJob::~BackgroundJob() {
  const std::scoped_lock lock{shared_->mutex};
  shared_->loop = nullptr;
}

}  // namespace lastcall::io

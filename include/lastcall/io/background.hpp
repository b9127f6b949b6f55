#pragma once

#include <functional>

#include "lastcall/io/scope.hpp"

// Runs file operations off the event loop. Any call that takes a path can hang for as long as its disk does.
namespace lastcall::io {

/// The longest that anything waits for a disk, if it can go on without the answer.
inline constexpr Duration disk_timeout = 1s;

/// Runs a function on another thread. The function must own all that it uses, as it may outlive this object.
/// Up to 32 jobs run at once, so a stalled disk holds up only its own jobs until that many are stuck.
class BackgroundJob {
 public:
  BackgroundJob(Loop& loop, std::function<void()> work);
  BackgroundJob(const BackgroundJob&) = delete;
  BackgroundJob& operator=(const BackgroundJob&) = delete;
  ~BackgroundJob();

  [[nodiscard]] bool done() const { return done_.is_set(); }
  Task<> wait() { return done_.wait(); }
  Task<> wait_for(Duration timeout) { return done_.wait_for(timeout); }

  struct Shared;

 private:
  AsyncEvent done_;
  std::shared_ptr<Shared> shared_;
};

/// A job that has a result.
template <class T>
class BackgroundCall : public BackgroundJob {
 public:
  BackgroundCall(Loop& loop, std::function<T()> work)
      : BackgroundCall(loop, std::move(work), std::make_shared<std::optional<T>>()) {}

  /// Only once it is done.
  T& result() { return **result_; }

 private:
  BackgroundCall(Loop& loop, std::function<T()> work, const std::shared_ptr<std::optional<T>>& into)
      : BackgroundJob(loop, [into, work = std::move(work)] { into->emplace(work()); }), result_(into) {}

  std::shared_ptr<std::optional<T>> result_;
};

/// Returns the result of `work`, however long that takes. BackgroundJob says what `work` may use.
template <class T>
Task<T> in_background(Loop& loop, std::function<T()> work) {
  BackgroundCall<T> call{loop, std::move(work)};
  co_await call.wait();
  co_return std::move(call.result());
}

/// Caches a value that is read from files, for `max_age`. While its disk stalls, the last value is used, and no second
/// read is started.
template <class T>
class FileCache {
 public:
  FileCache(Loop& loop, Duration max_age, std::function<T()> read)
      : loop_(loop), max_age_(max_age), read_(std::move(read)) {}

  /// None if it has never been read, and the disk does not answer in time.
  Task<std::optional<T>> get() {
    constexpr Duration first_read_timeout = 30s;
    if (!reading_ && now().mono >= stale_at_) reading_ = std::make_shared<Reading>(loop_, read_);
    if (const auto reading = reading_) {
      const Duration left = reading->began + (value_ ? disk_timeout : first_read_timeout) - now().mono;
      if (!reading->done() && left > Duration{}) co_await reading->wait_for(left);
      if (reading->done() && reading == reading_) {
        value_ = std::move(reading->result());
        stale_at_ = reading->began + max_age_;
        reading_.reset();
      }
    }
    co_return value_;
  }

  void expire() { stale_at_ = Instant::min(); }

 private:
  struct Reading : BackgroundCall<T> {
    using BackgroundCall<T>::BackgroundCall;
    Instant began = now().mono;
  };

  Loop& loop_;
  Duration max_age_;
  std::function<T()> read_;
  std::optional<T> value_;
  Instant stale_at_ = Instant::min();
  std::shared_ptr<Reading> reading_;
};

/// Writes one file again and again, one write at a time. A write that has not begun is replaced by a newer one.
class BackgroundWriter {
 public:
  using Write = std::function<Result<>()>;

  /// `on_result` is called on the loop after each write.
  BackgroundWriter(Scope& scope, std::function<void(const Result<>&)> on_result)
      : scope_(scope), on_result_(std::move(on_result)), progress_(scope.loop()) {}

  void submit(Write write);
  /// No write begins for this long.
  void pause(Duration length) { paused_until_ = now().mono + length; }

  /// Ends when everything submitted is written, or after `limit`. It ends at once if a write has already taken that
  /// long.
  Task<> flushed(Duration limit = disk_timeout);

  /// As `flushed`, and fails unless the latest write has ended well.
  Task<Result<>> written(Duration limit);

  /// How long the present write has taken so far.
  [[nodiscard]] Duration busy_for() const { return began_ ? now().mono - *began_ : Duration{}; }

 private:
  Task<> write_all();

  Scope& scope_;
  std::function<void(const Result<>&)> on_result_;
  Write next_;
  Result<> last_result_ = success;
  std::uint64_t submitted_ = 0;
  std::uint64_t written_ = 0;
  std::optional<Instant> began_;
  Instant paused_until_ = Instant::min();
  AsyncEvent progress_;
};

}  // namespace lastcall::io

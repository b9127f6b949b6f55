#include "lastcall/io/background.hpp"

namespace lastcall::io {

void BackgroundWriter::submit(Write write) {
  next_ = std::move(write);
  ++submitted_;
  if (began_) return;
  began_ = now().mono;
  scope_.spawn(write_all());
}

Task<> BackgroundWriter::write_all() {
  while (next_) {
    if (now().mono < paused_until_) co_await sleep(paused_until_ - now().mono);
    const std::uint64_t covered = submitted_;
    began_ = now().mono;
    last_result_ = co_await in_background(scope_.loop(), std::exchange(next_, nullptr));
    written_ = covered;
    on_result_(last_result_);
    progress_.set();
  }
  began_.reset();
}

Task<> BackgroundWriter::flushed(Duration limit) {
  const std::uint64_t wanted = submitted_;
  const Instant end = now().mono + limit - busy_for();
  while (written_ < wanted && now().mono < end) {
    progress_.clear();
    co_await progress_.wait_for(end - now().mono);
  }
}

Task<Result<>> BackgroundWriter::written(Duration limit) {
  const std::uint64_t wanted = submitted_;
  co_await flushed(limit);
  if (written_ < wanted) co_return fail(Cause::transient, "its disk does not answer");
  co_return last_result_;
}

}  // namespace lastcall::io

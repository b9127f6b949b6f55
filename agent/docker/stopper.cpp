#include "lastcall/docker/stopper.hpp"

namespace lastcall::docker {
namespace {

/// An engine that refuses a request does so within this time.
constexpr Duration refusal_time = 50ms;

/// Each open request holds a descriptor. Past this many, a request is closed once the engine has had time to read it.
constexpr std::size_t max_open = 256;
constexpr Duration hang_up_time = 1s;

}  // namespace

Task<> Stopper::keep_open(std::string id, std::shared_ptr<Stop> stop, StopTimeout timeout,
                          std::shared_ptr<io::AsyncEvent> ended) {
  const Duration limit = open_ < max_open ? Duration::max() : hang_up_time;
  ++open_;
  auto result = co_await io::unless(io::sleep(limit), engine_.stop(std::move(id), timeout));
  --open_;
  stop->ends = result ? io::now().mono : stop->began + stop->timeout + kill_time;
  if (result) stop->result = std::move(*result);
  ended->set();
  if (result) answered_.set();
}

Task<Result<bool>> Stopper::stop(Spawn spawn, std::string id, StopTimeout timeout) {
  if (const auto earlier = stops_.find(id); earlier != stops_.end() && !earlier->second->result)
    co_return stops_.extract(earlier).mapped()->result;
  const Instant now = io::now().mono;
  if (stopping(id, now)) co_return true;

  const auto request = stops_[id] = std::make_shared<Stop>(Stop{now, timeout.length});
  const auto ended = std::make_shared<io::AsyncEvent>(engine_.loop());
  // The caller limits its calls in flight, so waiting for a hang-up limits the descriptors too.
  const Duration wait = open_ < max_open ? refusal_time : Duration::max();
  spawn(keep_open(id, request, timeout, ended));
  co_await ended->wait_for(wait);
  if (!request->result) stops_.erase(id);
  co_return request->result;
}

const Stopper::Stop* Stopper::find(const std::string& id) const {
  const auto found = stops_.find(id);
  return found != stops_.end() && found->second->result ? found->second.get() : nullptr;
}

bool Stopper::stopping(const std::string& id, Instant time) const {
  const Stop* stop = find(id);
  return stop && stop->ends > time;
}

Task<> Stopper::wait_for_answer() {
  co_await answered_.wait();
  answered_.clear();
}

}  // namespace lastcall::docker

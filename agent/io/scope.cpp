#include "lastcall/io/scope.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>

namespace lastcall::io {

namespace asio = boost::asio;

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

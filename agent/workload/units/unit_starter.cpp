#include "lastcall/workload/units/unit_starter.hpp"

namespace lastcall::workload::units {

namespace systemd = io::systemd;

void UnitStarter::forget() {
  job_signals_.reset();
  start_jobs_.clear();
  job_results_.clear();
  failures_.clear();
}

Answer UnitStarter::record_failure(const std::string& unit, std::string_view why) {
  return failures_[unit] =
             Answer::failed(fmt::format("{} did not start ({}); see journalctl -u {}", title(unit), why, unit));
}

Answer UnitStarter::starting(const std::string& unit) const {
  return failures_.contains(unit) ? failures_.at(unit) : Answer::not_yet(title(unit) + " is starting");
}

/// Such a service, often a timer's, is never active. It is `activating` for as long as its work takes.
Task<bool> UnitStarter::runs_once(systemd::Unit unit) {
  if (!unit.name.ends_with(".service")) co_return false;
  const auto type = co_await systemd::type_property(bus_, unit, "Type");
  if (!type || json::text(*type) != "oneshot") co_return false;
  const auto remains = co_await systemd::type_property(bus_, unit, "RemainAfterExit");
  co_return remains && !json::flag(*remains);
}

Task<Answer> UnitStarter::advance_unit(systemd::Unit unit) {
  if ((unit.state == "active" || unit.state == "reloading") && unit.job != "stop") co_return Answer::done();
  if (unit.sub_state.starts_with("auto-restart")) co_return record_failure(unit.name, "it keeps restarting");
  if (unit.job != "stop" && (unit.state == "activating" || !unit.job.empty())) {
    const bool once = co_await runs_once(unit);
    co_return once ? Answer::done() : starting(unit.name);
  }
  if (const auto result = job_results_.extract(unit.name)) {
    // It has run to its end, or one of its conditions is not met.
    if (result.mapped() == "done" && unit.state == "inactive") co_return Answer::done();
    co_return record_failure(unit.name,
                             result.mapped() == "done" ? "it failed at once" : "its job ended as " + result.mapped());
  }

  const auto job = co_await systemd::queue_job(bus_, "StartUnit", unit.name);
  if (failed_with(job, systemd::no_such_unit) || failed_with(job, systemd::unit_masked) ||
      failed_with(job, systemd::only_by_dependency) || failed_with(job, systemd::job_not_applicable)) {
    co_return Answer::nothing_to_do(job.error().message);
  }
  if (!job) co_return job.error().about(title(unit.name));
  start_jobs_[*job] = unit.name;
  co_return starting(unit.name);
}

Task<Answer> UnitStarter::advance_socket(systemd::Unit socket, const std::vector<systemd::Unit>& loaded) {
  if (socket.down() && !socket.path.empty()) {
    const auto services = co_await systemd::dependencies(bus_, socket, "Triggers");
    if (!services) co_return services.error();
    for (const systemd::Unit& unit : loaded) {
      if (unit.down() || std::ranges::count(*services, unit.name) == 0) continue;
      if (unit.job == "stop") co_return Answer::not_yet(title(unit.name) + " is still stopping");
      co_return Answer::nothing_to_do(title(unit.name) + " has been started without it");
    }
  }
  co_return co_await advance_unit(socket);
}

Task<Result<std::map<std::string, Answer>>> UnitStarter::advance(std::vector<std::string> units) {
  if (!job_signals_ || job_signals_->lost()) {
    auto subscribed = bus_.subscribe(systemd::manager("JobRemoved"));
    if (!subscribed) co_return subscribed.error();
    job_signals_ = std::move(*subscribed);
  }
  const std::shared_ptr<io::Subscription> signals = job_signals_;
  const auto loaded = co_await systemd::list_units(bus_);
  if (!loaded) co_return loaded.error();
  // Read the signals after the listing, so that a job's result is known if the listing shows it ended.
  while (auto signal = co_await signals->take()) {
    if (const auto job = start_jobs_.extract(json::text(signal->body, "/1")))
      job_results_[job.mapped()] = json::text(signal->body, "/3");
  }

  // systemd refuses to start a socket while its service runs, so sockets are started first.
  const auto is_socket = [](const std::string& name) { return name.ends_with(".socket"); };
  std::ranges::stable_partition(units, is_socket);
  std::map<std::string, Answer> answers;
  std::optional<Answer> socket_pending;
  for (const std::string& name : units) {
    const auto listed = std::ranges::find(*loaded, name, &systemd::Unit::name);
    const systemd::Unit unit = listed == loaded->end() ? systemd::Unit{name, "inactive"} : *listed;
    Answer& answer = answers[name];
    if (is_socket(name)) {
      answer = co_await advance_socket(unit, *loaded);
      if (answer.is(core::Status::not_yet)) socket_pending = answer;
    } else if (socket_pending) {
      answer = *socket_pending;
    } else {
      answer = co_await advance_unit(unit);
    }
  }
  co_return answers;
}

}  // namespace lastcall::workload::units

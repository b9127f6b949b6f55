#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::workload {
namespace {

namespace systemd = io::systemd;

constexpr Duration unit_poll_interval = 1s;
constexpr Duration endless_grace = std::chrono::days{365};

std::string title(const std::string& unit) { return "unit " + unit; }

/// The undo record is the units that were stopped, one a line.
std::vector<std::string> stopped_units(const Link& link) {
  std::vector<std::string> units = io::split(link.record(), '\n');
  std::erase(units, "");
  return units;
}

void amend_record(Link& link, const std::string& unit, bool stopped) {
  std::vector<std::string> units = stopped_units(link);
  std::erase(units, unit);
  if (stopped) units.push_back(unit);
  link.remember(io::join(units, "\n"));
}

class Units final : public Workload {
 public:
  explicit Units(Host& host) : bus_(host.bus), patterns_(host.config.units) {}

  [[nodiscard]] core::Traits traits() const override { return {"systemd", core::Role::local}; }
  [[nodiscard]] bool present() const override { return !patterns_.empty(); }

  Task<Result<>> prepare(Link& /*link*/, core::Brief /*brief*/) override { co_return success; }

  Task<Result<>> watch(Link& link) override {
    const auto jobs = bus_.subscribe(systemd::manager("JobRemoved"));
    if (!jobs) co_return jobs.error();
    while (!(*jobs)->lost()) {
      auto items = co_await survey();
      if (!items) co_return items.error();
      // After the listing, so that no unit is seen gone before the result of its job is known.
      while (auto signal = (*jobs)->take()) co_await on_job_removed(link, std::move(*signal));
      link.list(std::move(*items));
      co_await io::race((*jobs)->wait(), io::sleep(unit_poll_interval));
    }
    co_return fail(Cause::transient, "the system bus was lost");
  }

  /// A unit is stopped as it is configured to be, and never killed.
  Task<Result<>> remove(Link& link, std::string id, core::Manner /*manner*/, Duration /*grace*/) override {
    amend_record(link, id, true);
    const auto job = co_await systemd::queue_job(bus_, "StopUnit", id);
    if (job) stop_jobs_.insert(*job);
    if (failed_as(job, Cause::denied) || failed_as(job, Cause::absent)) amend_record(link, id, false);
    co_return without_value(job);
  }

  Task<Result<>> undo(Link& link) override {
    stop_jobs_.clear();
    graces_.clear();
    Result<> result;
    for (const std::string& unit : stopped_units(link)) {
      const auto job = co_await systemd::queue_job(bus_, "StartUnit", unit);
      if (job) log::info("{}: started again", title(unit));
      if (job || failed_as(job, Cause::absent) || job.error().code.ends_with("UnitMasked")) {
        amend_record(link, unit, false);
      } else {
        result = job.error().about(title(unit));
      }
    }
    co_return result;
  }

  Task<Result<std::vector<core::Item>>> survey() override {
    const auto units = co_await systemd::find_units(bus_, patterns_);
    if (!units) co_return units.error().as(failed_as(units, Cause::denied) ? Cause::denied : Cause::transient);
    std::vector<core::Item> items;
    for (const systemd::Unit& unit : *units) {
      if (unit.down() || unit.name == "lastcall.service" || unit.name == "lastcall-shutdown.service") continue;
      if (!graces_.contains(unit.name)) {
        const auto timeout = co_await systemd::stop_timeout(bus_, unit);
        if (!timeout) co_return timeout.error();
        graces_[unit.name] = timeout->value_or(endless_grace);
      }
      // One that is only deactivating may be on its way to a restart, and still has to be asked.
      items.push_back({.id = unit.name,
                       .name = title(unit.name),
                       .grace = graces_[unit.name],
                       .askable = true,
                       .leaving = unit.job == "stop"});
    }
    co_return items;
  }

  Task<Findings> examine() override {
    const auto items = co_await survey();
    Finding finding{"units", Grade::ok, ""};
    if (!items) {
      finding = {"units", Grade::fail, items.error().message + "; no unit would be stopped", "systemctl status dbus"};
    } else if (items->empty()) {
      finding = {"units", Grade::warn, "nothing that systemd.units names is running",
                 "systemctl list-units --state=active"};
    } else {
      finding.message = fmt::format("{} would be stopped", items->size());
    }
    co_return Findings(1, finding);
  }

 private:
  Task<> on_job_removed(Link& link, io::Message signal) {
    signal.u32();
    const std::string job = signal.text('o');
    const std::string unit = signal.text();
    const std::string result = signal.text();
    if (stop_jobs_.erase(job) == 0) co_return;

    std::optional<core::Problem> problem;
    if (result != "done") {
      problem = {title(unit), fmt::format("its stop job ended as {}", result), core::Effect::failed};
    } else if (co_await timed_out(unit)) {
      problem = {title(unit), "killed by systemd at its TimeoutStopSec", core::Effect::forced};
    }
    // If it is up again, the next listing brings it back, to be asked again.
    link.gone(unit, std::move(problem));
  }

  /// A stop job is "done" even where it took a SIGKILL.
  Task<bool> timed_out(std::string name) {
    const std::vector<std::string> just{name};
    const auto units = co_await systemd::find_units(bus_, just);
    if (!units || units->empty() || units->front().state != "failed") co_return false;
    auto result = co_await systemd::type_property(bus_, units->front(), "Result");
    co_return result && result->text() == "timeout";
  }

  io::Bus& bus_;
  const std::vector<std::string>& patterns_;
  std::map<std::string, Duration> graces_;
  std::set<std::string> stop_jobs_;
};

}  // namespace

std::unique_ptr<Workload> make_units(Host& host) { return std::make_unique<Units>(host); }

}  // namespace lastcall::workload

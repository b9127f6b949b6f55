#include "lastcall/daemon/workload_runner.hpp"

#include "lastcall/core/backoff.hpp"
#include "lastcall/core/group.hpp"

namespace lastcall::daemon {
namespace {

namespace action = core::action;
namespace event = core::event;
using core::Answer;
using core::YesNo;

/// Each call has its own timeout. This one is for a step that makes very many slow calls.
constexpr Duration step_timeout = 10min;

/// Shorter than the time that the launch gate waits after its own timeout.
constexpr Duration readiness_timeout = 90s;

/// Shorter than `lastcall drain --dry-run` waits.
constexpr Duration dry_run_timeout = 2min;

/// Discovery is local, and goes on for as long as a scheduler might still be installed.
constexpr Backoff discovery_backoff{250ms, 30s};

constexpr const char* presence_unknown = "cannot tell whether it is installed, as the disk does not answer";

Task<Answer> bounded(Task<Answer> step) {
  Answer answer;
  co_await io::race(io::store(std::move(step), answer), io::sleep(step_timeout));
  co_return answer;
}

using WorkloadPtr = std::shared_ptr<workload::Workload>;

/// A reload can replace a workload at any wait. This keeps it alive for a task that uses it.
Task<> with_workloads_alive(std::vector<WorkloadPtr> workloads, Task<> task) {
  co_await std::move(task);
  workloads.clear();
}

}  // namespace

/// One workload, and its link to the core.
class WorkloadRunner::Slot final : public workload::WorkloadEvents {
 public:
  Slot(io::Scope& scope, EventSink& sink, core::WorkloadId id, std::unique_ptr<workload::Workload> work)
      : workload(std::move(work)), scope_(scope), sink_(sink), id_(id), name_(workload->traits().name) {}

  [[nodiscard]] std::string undo_record() const override {
    const auto& undo_records = sink_.state().persistent.undo_records;
    return undo_records.contains(name_) ? undo_records.at(name_) : "";
  }
  void set_undo_record(std::string record) override { sink_.feed(event::UndoRecorded{id_, std::move(record)}); }
  Task<> saved() override { return sink_.until_saved(); }
  Task<Result<>> status_written() override {
    co_await sink_.until_saved();
    co_return co_await sink_.status_written();
  }
  void list(std::vector<core::Item> items) override { sink_.feed(event::ItemsListed{id_, std::move(items)}); }
  void changed(core::Item item) override { sink_.feed(event::ItemChanged{id_, std::move(item)}); }
  void gone(std::string id) override { sink_.feed(event::ItemGone{id_, std::move(id)}); }
  void report(core::Problem problem) override { sink_.feed(event::ProblemSeen{std::move(problem)}); }
  void spawn(Task<> task) override { scope_.spawn(keep_alive(std::move(task))); }

  Task<Result<std::optional<std::string>>> group() override {
    if (!core::group_name(sink_.state())) {
      sink_.feed(event::GroupNeeded{});
      while (sink_.state().group.instance.retry.in_flight) co_await sink_.next_group_reply();
    }
    co_return core::group_name(sink_.state());
  }

  Task<> wait_for_group() override {
    while (!core::group_name(sink_.state())) co_await sink_.next_group_reply();
  }

  Task<> discover(std::function<void()> on_end) {
    for (int tries = 0;; ++tries) {
      const Answer answer = co_await workload->discover(*this);
      if (!answer.is(core::Status::not_yet)) co_return on_end();
      co_await io::sleep(discovery_backoff.pause(tries));
    }
  }

  Task<> prepare(action::Prepare prepare) {
    co_await sink_.until_saved();
    const Answer answer = co_await if_present(bounded(workload->prepare(*this, prepare.request, prepare.recheck)));
    sink_.feed(event::Prepared{id_, answer});
  }

  Task<> watch(action::Watch watch) {
    // Nothing is removed before this anyway, and a TLS handshake now would delay the `notice` scripts.
    co_await sink_.until_saved();
    const Answer answer = co_await if_present(workload->watch(*this, watch.may_have_work));
    sink_.feed(event::WatchEnded{id_, answer});
  }

  Task<> remove(core::RemoveRequest request) {
    co_await sink_.until_saved();
    const Answer answer = co_await bounded(workload->remove(*this, request));
    sink_.feed(event::ItemAnswered{id_, request.id, request.mode, answer});
  }

  Task<> undo() {
    co_await sink_.until_saved();
    Answer answer = co_await bounded(undo_after_earlier_writes());
    // New settings may no longer reach the server that was changed.
    if (replaced_ && !answer.is(core::Status::done) && !answer.is(core::Status::not_yet)) {
      const Answer second = co_await bounded(replaced_->undo(*this));
      // `nothing_to_do` from the wrong server proves nothing, so the old one's answer is awaited.
      if (second.succeeded() || (answer.succeeded() && !second.is(core::Status::failed))) answer = second;
    }
    if (answer.succeeded()) replaced_.reset();
    sink_.feed(event::Undone{id_, answer});
  }

  // A reload does not cancel the next three, so each holds on to the workload that it began with.

  [[nodiscard]] Task<core::Readiness> ready(bool look_for_work) const {
    const WorkloadPtr current = workload;
    const YesNo present = co_await current->present();
    if (present == YesNo::no) co_return core::Readiness{};
    core::Readiness readiness{core::Wait{name_, present == YesNo::yes ? "no answer" : presence_unknown}, false,
                              YesNo::unknown};
    if (present == YesNo::yes)
      co_await io::race(io::store(current->ready(look_for_work), readiness), io::sleep(readiness_timeout));
    co_return readiness;
  }

  Task<Result<core::Preview>> dry_run() {
    const WorkloadPtr current = workload;
    const YesNo present = co_await current->present();
    if (present == YesNo::no) co_return core::Preview{};
    if (present == YesNo::unknown) co_return Failure{Cause::transient, presence_unknown};
    co_return co_await io::within(dry_run_timeout, current->dry_run(*this));
  }

  Task<report::WorkloadSummary> summarise() {
    const WorkloadPtr current = workload;
    const YesNo present = co_await current->present();
    workload::Summary summary;
    if (present == YesNo::unknown) summary.problem = presence_unknown;
    if (present == YesNo::yes) summary = co_await current->summarise(*this);
    co_return report::WorkloadSummary{name_, std::move(summary.drains), std::move(summary.problem)};
  }

  /// Starts a step that a reload cancels.
  void start(Task<> task) { add(steps_, std::move(task)); }

  void start_discovery(std::function<void()> on_end) {
    discovery_.cancel();
    discovery_ = scope_.spawn(keep_alive(discover(std::move(on_end))));
  }

  /// Starts a watch or a removal, which a Cancel action also ends.
  void start_for_items(Task<> task) { add(item_jobs_, std::move(task)); }

  void cancel() {
    for (const io::Job& job : std::exchange(item_jobs_, {})) job.cancel();
  }

  void replace(std::unique_ptr<workload::Workload> next) {
    cancel();
    for (const io::Job& job : std::exchange(steps_, {})) job.cancel();
    if (!replaced_ && !undo_record().empty()) replaced_ = workload;
    std::erase_if(earlier_, [](const auto& each) { return each.expired(); });
    earlier_.push_back(std::exchange(workload, std::move(next)));
  }

  WorkloadPtr workload;

 private:
  Task<> keep_alive(Task<> task) { return with_workloads_alive({workload, replaced_}, std::move(task)); }

  Task<Answer> undo_after_earlier_writes() {
    for (const auto& each : earlier_) {
      if (const WorkloadPtr earlier = each.lock()) co_await earlier->until_writes_finish();
    }
    co_return co_await workload->undo(*this);
  }

  void add(std::vector<io::Job>& jobs, Task<> task) {
    std::erase_if(jobs, [](const io::Job& job) { return !job.running(); });
    const io::Job job = scope_.spawn(keep_alive(std::move(task)));
    jobs.push_back(job);
  }

  [[nodiscard]] Task<Answer> if_present(Task<Answer> step) const {
    const YesNo present = co_await workload->present();
    if (present == YesNo::no) co_return Answer::nothing_to_do();  // it may still be installed later
    if (present == YesNo::unknown) co_return Answer::unknown(presence_unknown);
    co_return co_await std::move(step);
  }

  io::Scope& scope_;
  EventSink& sink_;
  core::WorkloadId id_;
  std::string name_;
  io::Job discovery_;
  std::vector<io::Job> steps_;
  std::vector<io::Job> item_jobs_;
  WorkloadPtr replaced_;  ///< the one that made the changes in the undo record, if it has been replaced
  std::vector<std::weak_ptr<workload::Workload>> earlier_;  ///< those replaced, which live on until their tasks end
};

WorkloadRunner::WorkloadRunner(io::Scope& scope, EventSink& sink, workload::Workloads workloads) {
  for (auto& workload : workloads) {
    const auto id = static_cast<core::WorkloadId>(slots_.size());
    slots_.push_back(std::make_unique<Slot>(scope, sink, id, std::move(workload)));
  }
}

WorkloadRunner::~WorkloadRunner() = default;

WorkloadRunner::Slot& WorkloadRunner::slot(core::WorkloadId id) { return *slots_.at(static_cast<std::size_t>(id)); }

std::vector<core::Traits> WorkloadRunner::traits() const {
  std::vector<core::Traits> all;
  all.reserve(slots_.size());
  for (const auto& each : slots_) all.push_back(each->workload->traits());
  return all;
}

Task<bool> WorkloadRunner::clustered() {
  for (const auto& each : slots_) {
    const WorkloadPtr workload = each->workload;
    if (workload->traits().role != core::Role::scheduler) continue;
    const YesNo present = co_await workload->present();
    if (present == YesNo::yes) co_return true;
  }
  co_return false;
}

Task<core::ClusterNames> WorkloadRunner::cluster_names() {
  for (const auto& each : slots_) {
    const WorkloadPtr workload = each->workload;
    if (workload->traits().role != core::Role::scheduler) continue;
    const YesNo present = co_await workload->present();
    if (present != YesNo::yes) continue;
    core::ClusterNames found = co_await workload->cluster_names();
    if (!found.node.empty()) co_return found;
  }
  co_return core::ClusterNames{};
}

void WorkloadRunner::discover(std::function<void()> on_end) {
  on_discovered_ = std::move(on_end);
  discover_again();
}

core::Traits WorkloadRunner::replace(core::WorkloadId id, std::unique_ptr<workload::Workload> workload) {
  slot(id).replace(std::move(workload));
  return slot(id).workload->traits();
}

void WorkloadRunner::discover_again() {
  for (const auto& each : slots_) each->start_discovery(on_discovered_);
}

void WorkloadRunner::perform(const action::Prepare& prepare) {
  Slot& preparer = slot(prepare.workload);
  preparer.start(preparer.prepare(prepare));
}

void WorkloadRunner::perform(const action::Undo& undo) {
  Slot& undoer = slot(undo.workload);
  undoer.start(undoer.undo());
}

void WorkloadRunner::perform(const action::Announce& announce) {
  Slot& announcer = slot(announce.workload);
  announcer.spawn(announcer.workload->announce(announce.outcome, announce.summary));
}

void WorkloadRunner::perform(const action::Watch& watch) {
  Slot& watcher = slot(watch.workload);
  watcher.start_for_items(watcher.watch(watch));
}

void WorkloadRunner::perform(const action::Remove& remove) {
  Slot& remover = slot(remove.workload);
  remover.start_for_items(remover.remove(remove.request));
}

void WorkloadRunner::perform(const action::Cancel& cancel) { slot(cancel.workload).cancel(); }

Task<std::vector<core::Readiness>> WorkloadRunner::ready(bool look_for_work) {
  std::vector<Task<core::Readiness>> checks;
  checks.reserve(slots_.size());
  for (const auto& each : slots_) checks.push_back(each->ready(look_for_work));
  return io::gather(std::move(checks));
}

Task<std::vector<report::WorkloadSummary>> WorkloadRunner::summarise() {
  std::vector<report::WorkloadSummary> summaries;
  for (const auto& each : slots_) {
    report::WorkloadSummary summary = co_await each->summarise();
    if (!summary.drains.empty() || !summary.problem.empty()) summaries.push_back(std::move(summary));
  }
  co_return summaries;
}

Task<std::vector<Result<core::Preview>>> WorkloadRunner::dry_run() {
  std::vector<Task<Result<core::Preview>>> dry_runs;
  dry_runs.reserve(slots_.size());
  for (const auto& each : slots_) dry_runs.push_back(each->dry_run());
  return io::gather(std::move(dry_runs));
}

}  // namespace lastcall::daemon

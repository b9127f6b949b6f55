#include "lastcall/daemon/crew.hpp"

namespace lastcall::daemon {
namespace {

namespace action = core::action;
namespace event = core::event;

/// Each call has a shorter limit of its own. This is for an order made of many, or one that waits for a connection.
constexpr Duration order_limit = 30s;

}  // namespace

class Crew::Member final : public workload::Link {
 public:
  Member(Port& port, core::WorkloadId id, std::unique_ptr<workload::Workload> work)
      : workload(std::move(work)), port_(port), id_(id), name_(workload->traits().name) {}

  [[nodiscard]] std::string record() const override {
    const auto& marks = port_.state().facts.marks;
    return marks.contains(name_) ? marks.at(name_) : "";
  }
  void remember(std::string record) override { port_.feed(event::Remembered{id_, std::move(record)}); }
  void list(std::vector<core::Item> items) override { port_.feed(event::ItemsListed{id_, std::move(items)}); }
  void changed(core::Item item) override { port_.feed(event::ItemChanged{id_, std::move(item)}); }
  void gone(std::string id, std::optional<core::Problem> problem) override {
    port_.feed(event::ItemGone{id_, std::move(id), std::move(problem)});
  }

  Task<> prepare(core::Brief brief) {
    Result<> result;
    if (workload->present()) result = co_await io::within(order_limit, workload->prepare(*this, brief));
    port_.feed(event::Prepared{id_, result});
  }

  Task<> watch() {
    Result<> result;
    if (workload->present()) result = co_await workload->watch(*this);
    port_.feed(event::WatchEnded{id_, result});
  }

  Task<> remove(action::Remove order) {
    const Result<> result =
        co_await io::within(order_limit, workload->remove(*this, order.id, order.manner, order.grace));
    port_.feed(event::ItemAnswered{id_, order.id, order.manner, result});
  }

  Task<> undo() {
    const Result<> result = co_await io::within(order_limit, workload->undo(*this));
    port_.feed(event::Undone{id_, result});
  }

  [[nodiscard]] Task<workload::Readiness> ready(bool look_for_work) const {
    if (!workload->present()) co_return workload::Readiness{};
    workload::Readiness readiness{core::Wait{name_, "no answer"}};
    co_await io::race(io::store(workload->ready(look_for_work), readiness), io::sleep(order_limit));
    co_return readiness;
  }

  [[nodiscard]] Task<Result<std::vector<core::Item>>> survey() const {
    if (!workload->present()) co_return success;
    co_return co_await io::within(order_limit, workload->survey());
  }

  std::unique_ptr<workload::Workload> workload;
  std::deque<io::Job> jobs;  ///< its watch and its removals

 private:
  Port& port_;
  core::WorkloadId id_;
  std::string name_;
};

Crew::Crew(io::Scope& scope, Port& port, workload::Workloads workloads) : scope_(scope) {
  for (auto& workload : workloads) {
    members_.push_back(
        std::make_unique<Member>(port, static_cast<core::WorkloadId>(members_.size()), std::move(workload)));
  }
}

Crew::~Crew() = default;

Crew::Member& Crew::member(core::WorkloadId id) { return *members_.at(static_cast<std::size_t>(id)); }

std::vector<core::Traits> Crew::traits() const {
  std::vector<core::Traits> all;
  all.reserve(members_.size());
  for (const auto& each : members_) all.push_back(each->workload->traits());
  return all;
}

bool Crew::clustered() const {
  return std::ranges::any_of(members_, [](const auto& each) {
    return each->workload->traits().role == core::Role::scheduler && each->workload->present();
  });
}

void Crew::discover() {
  for (const auto& each : members_) scope_.spawn(each->workload->discover());
}

void Crew::perform(const action::Prepare& prepare) { scope_.spawn(member(prepare.workload).prepare(prepare.brief)); }

void Crew::perform(const action::Undo& undo) { scope_.spawn(member(undo.workload).undo()); }

void Crew::perform(const action::Watch& watch) {
  Member& watcher = member(watch.workload);
  std::erase_if(watcher.jobs, [](const io::Job& job) { return !job.running(); });
  watcher.jobs.push_front(scope_.spawn(watcher.watch()));
}

void Crew::perform(const action::Remove& remove) {
  Member& remover = member(remove.workload);
  std::erase_if(remover.jobs, [](const io::Job& job) { return !job.running(); });
  remover.jobs.push_back(scope_.spawn(remover.remove(remove)));
}

void Crew::perform(const action::Dismiss& dismiss) {
  for (const io::Job& job : std::exchange(member(dismiss.workload).jobs, {})) job.cancel();
}

Task<std::vector<workload::Readiness>> Crew::ready(bool look_for_work) {
  std::vector<Task<workload::Readiness>> checks;
  checks.reserve(members_.size());
  for (const auto& each : members_) checks.push_back(each->ready(look_for_work));
  return io::gather(std::move(checks));
}

Task<std::vector<Result<std::vector<core::Item>>>> Crew::survey() {
  std::vector<Task<Result<std::vector<core::Item>>>> surveys;
  surveys.reserve(members_.size());
  for (const auto& each : members_) surveys.push_back(each->survey());
  return io::gather(std::move(surveys));
}

}  // namespace lastcall::daemon

#include "lastcall/drill/fake_workload.hpp"

#include "lastcall/io/log.hpp"

namespace lastcall::drill {
namespace {

using core::Answer;
using workload::WorkloadEvents;

class FakeWorkload final : public workload::Workload {
 public:
  explicit FakeWorkload(FakeScheduler scheduler)
      : scheduler_(std::move(scheduler)), ready_at_(io::now().mono + scheduler_.ready_after) {}

  [[nodiscard]] core::Traits traits() const override { return {scheduler_.name, scheduler_.role}; }
  Task<core::YesNo> present() override { co_return core::YesNo::yes; }

  Task<Answer> prepare(WorkloadEvents& /*events*/, core::PrepareRequest /*request*/, bool /*recheck*/) override {
    if (!std::exchange(prepared_, true) && !scheduler_.prepared.empty())
      log::info("{}: {}", scheduler_.name, scheduler_.prepared);
    for (const FakeItem& fake : scheduler_.items) {
      if (!fake.item.askable && fake.refusal.empty()) leave(fake);
    }
    co_return Answer::done();
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    for (;;) {
      events.list(remaining());
      co_await io::sleep(50ms);
    }
  }

  Task<Answer> remove(WorkloadEvents& /*events*/, core::RemoveRequest request) override {
    const FakeItem& fake = find(request.id);
    if (request.mode == core::RemovalMode::ask && !fake.refusal.empty()) co_return Answer::not_yet(fake.refusal);
    leave(fake);
    co_return Answer::done();
  }

  Task<Answer> undo(WorkloadEvents& /*events*/) override {
    prepared_ = false;
    gone_at_.clear();
    co_return Answer::done();
  }

  Task<core::Readiness> ready(bool /*look_for_work*/) override {
    core::Readiness readiness;
    if (io::now().mono < ready_at_) readiness.awaited = {scheduler_.name, "the Node is not Ready"};
    co_return readiness;
  }

  Task<Result<core::Preview>> dry_run(WorkloadEvents& /*events*/) override {
    core::Preview preview{scheduler_.prepared, remaining()};
    for (core::Item& item : preview.items) item.blocker = find(item.id).refusal;
    co_return preview;
  }

  Task<workload::Summary> summarise(WorkloadEvents& /*events*/) override {
    co_return workload::Summary{"the drill's own"};
  }

 private:
  [[nodiscard]] const FakeItem& find(const std::string& id) const {
    return *std::ranges::find(scheduler_.items, id, [](const FakeItem& each) { return each.item.id; });
  }

  void leave(const FakeItem& fake) { gone_at_.try_emplace(fake.item.id, io::now().mono + fake.takes); }

  [[nodiscard]] std::vector<core::Item> remaining() const {
    std::vector<core::Item> items;
    for (const FakeItem& fake : scheduler_.items) {
      const auto gone_at = gone_at_.find(fake.item.id);
      const bool leaving = gone_at != gone_at_.end();
      if (!leaving || io::now().mono < gone_at->second) items.emplace_back(fake.item).leaving = leaving;
    }
    return items;
  }

  FakeScheduler scheduler_;
  Instant ready_at_;
  bool prepared_ = false;
  std::map<std::string, Instant> gone_at_;
};

}  // namespace

std::unique_ptr<workload::Workload> make_fake_workload(FakeScheduler scheduler) {
  return std::make_unique<FakeWorkload>(std::move(scheduler));
}

}  // namespace lastcall::drill

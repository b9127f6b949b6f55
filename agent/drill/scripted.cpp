#include "lastcall/drill/scripted.hpp"

#include "lastcall/io/clock.hpp"

namespace lastcall::drill {
namespace {

using core::Answer;
using workload::WorkloadEvents;

class Scripted final : public workload::Workload {
 public:
  explicit Scripted(Cast cast) : cast_(std::move(cast)), ready_at_(io::now().mono + cast_.ready_after) {}

  [[nodiscard]] core::Traits traits() const override { return {cast_.name, core::Role::scheduler}; }
  Task<core::YesNo> present() override { co_return core::YesNo::yes; }

  Task<Answer> prepare(WorkloadEvents& /*events*/, core::PrepareRequest /*request*/, bool /*recheck*/) override {
    if (!std::exchange(prepared_, true)) log::info("{}: {}", cast_.name, cast_.prepared);
    for (const Actor& actor : cast_.actors) {
      if (!actor.item.askable && actor.refusal.empty()) leave(actor);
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
    const Actor& actor = *std::ranges::find(cast_.actors, request.id, [](const Actor& each) { return each.item.id; });
    if (request.mode == core::RemovalMode::ask && !actor.refusal.empty()) co_return Answer::not_yet(actor.refusal);
    leave(actor);
    co_return Answer::done();
  }

  Task<Answer> undo(WorkloadEvents& /*events*/) override {
    prepared_ = false;
    gone_at_.clear();
    co_return Answer::done();
  }

  Task<core::Readiness> ready(bool /*look_for_work*/) override {
    core::Readiness readiness;
    if (io::now().mono < ready_at_) readiness.awaited = {cast_.name, "the Node is not Ready"};
    co_return readiness;
  }

  Task<Result<std::vector<core::Item>>> survey() override { co_return remaining(); }

 private:
  void leave(const Actor& actor) { gone_at_.try_emplace(actor.item.id, io::now().mono + actor.takes); }

  [[nodiscard]] std::vector<core::Item> remaining() const {
    std::vector<core::Item> items;
    for (const Actor& actor : cast_.actors) {
      const auto gone_at = gone_at_.find(actor.item.id);
      const bool leaving = gone_at != gone_at_.end();
      if (!leaving || io::now().mono < gone_at->second) items.emplace_back(actor.item).leaving = leaving;
    }
    return items;
  }

  Cast cast_;
  Instant ready_at_;
  bool prepared_ = false;
  std::map<std::string, Instant> gone_at_;
};

}  // namespace

std::unique_ptr<workload::Workload> make_scripted(Cast cast) { return std::make_unique<Scripted>(std::move(cast)); }

}  // namespace lastcall::drill

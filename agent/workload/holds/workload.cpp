#include "lastcall/io/background.hpp"
#include "lastcall/io/locks.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/holds/holds.hpp"

namespace lastcall::workload::holds {
namespace {

/// A lock cannot be waited for without taking it, which would keep new holders waiting.
constexpr Duration probe_interval = 100ms;

/// Names are only for people, and cost far more to read.
constexpr Duration naming_interval = 1s;

/// Any user can start holders, and each name goes into the status and the state file.
constexpr std::size_t max_named = 2'000;

using OpenFile = Result<std::shared_ptr<io::Fd>>;
/// It reads one list at a time, so that a host with very many locks does not use up the threads.
using Holders = io::FileCache<std::vector<io::LockHolder>>;

OpenFile open_shared(const io::Path& path) {
  auto file = io::open_lock_file(path);
  if (!file) return file.error();
  return std::make_shared<io::Fd>(std::move(*file));
}

core::Item hold_item(const std::string& name) {
  return {.id = name, .name = name, .let_finish_until = WallTime::max()};
}

/// For a file that is known to be locked.
std::vector<core::Item> items_for(const std::vector<io::LockHolder>& holders) {
  const auto as_text = [](const std::string& command) { return io::printable(io::valid_utf8(command)); };
  std::vector<core::Item> items;
  for (const io::LockHolder& holder : holders) {
    core::Item& item = items.emplace_back(hold_item(fmt::format("hold {} ({})", holder.pid, as_text(holder.command))));
    if (!holder.child_command.empty()) item.blocker = "still running " + as_text(holder.child_command);
  }
  if (items.empty()) items.push_back(hold_item("hold (unknown)"));
  return items;
}

class Holds final : public Workload {
 public:
  Holds(io::Loop& loop, const config::Config& config)
      : loop_(loop),
        allow_(config.origins.contains(allow_key) ? config.section<Settings>().allow : ""),
        opener_(loop, Duration{}, [path = config.hold_file()] { return open_shared(path); }) {}

  [[nodiscard]] core::Traits traits() const override { return {workload_name, core::Role::application}; }

  Task<YesNo> present() override { co_return YesNo::yes; }

  /// With the file open, a drain needs neither the disk nor a free descriptor.
  Task<Answer> discover(WorkloadEvents& /*events*/) override {
    co_await open();
    co_return Answer::done();
  }

  /// The status file's `accepting_work` is what keeps new work away.
  Task<Answer> prepare(WorkloadEvents& /*events*/, core::PrepareRequest /*request*/, bool /*recheck*/) override {
    co_return Answer::done();
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    // An application takes its lock and then reads the status. In the opposite order here, one of us sees the other.
    const Result<> told = co_await events.status_written();
    if (!file_) co_await open();
    if (!file_)
      co_return !told || failed_as(file_, Cause::absent) ? Answer::nothing_to_do()
                                                         : Answer::unknown(file_.error().message);
    if (!told) {
      // Most hosts have no application that reads the status, and their drain is not the worse for this.
      const auto locked = io::is_locked(**file_);
      const bool in_use = !allow_.empty() || !locked || *locked;
      events.report({workload_name, "applications could not be told to take no new work: " + told.error().message,
                     in_use ? core::Effect::failed : core::Effect::noted});
    }

    std::optional<std::vector<core::Item>> listed;
    for (Instant named_at;;) {
      if (listed) co_await io::sleep(probe_interval);
      const auto locked = io::is_locked(**file_);
      if (!locked) co_return Answer::unknown(locked.error().message);
      std::vector<core::Item> items;
      if (*locked) {
        if (listed && !listed->empty() && io::now().mono < named_at + naming_interval) continue;
        items = co_await name_holders();
        named_at = io::now().mono;
      }
      if (std::exchange(listed, items) != items) events.list(std::move(items));
    }
  }

  Task<Answer> remove(WorkloadEvents& /*events*/, core::RemoveRequest request) override {
    co_return Answer::failed(request.id + " can only be waited for");
  }

  Task<Answer> undo(WorkloadEvents& /*events*/) override { co_return Answer::nothing_to_do(); }

  Task<Result<core::Preview>> dry_run(WorkloadEvents& /*events*/) override {
    if (!file_) co_await open();
    core::Preview preview;
    if (!file_) co_return preview;
    const auto locked = io::is_locked(**file_);
    if (!locked) co_return locked.error();
    if (*locked) preview.items = co_await name_holders();
    for (core::Item& item : preview.items) item.blocker.clear();  // nothing is refusing to leave
    co_return preview;
  }

  /// Looking for holds would cost something at rest, so only the setting says that this host has them.
  Task<Summary> summarise(WorkloadEvents& /*events*/) override {
    co_return Summary{allow_.empty() ? "" : "those taken by " + allow_};
  }

 private:
  /// Opens the file, or opens it again. If that fails, a file that is already open is kept.
  Task<> open() {
    const auto opened = co_await io::unless(io::sleep(io::disk_timeout), opener_.get());
    if (!opened || !*opened) co_return;  // the disk did not answer
    const auto& file = **opened;
    if (!file && file_) co_return;
    file_ = file;
    if (file_)
      holders_ =
          std::make_shared<Holders>(loop_, Duration{}, [file = *file_] { return io::lock_holders(*file, max_named); });
  }

  Task<std::vector<core::Item>> name_holders() {
    const std::shared_ptr<Holders> holders = holders_;  // a reload can open the file again meanwhile
    const auto found = co_await io::unless(io::sleep(io::disk_timeout), holders->get());
    co_return items_for(found && *found ? **found : std::vector<io::LockHolder>{});
  }

  io::Loop& loop_;
  std::string allow_;  ///< empty unless it is set
  io::FileCache<OpenFile> opener_;
  std::shared_ptr<Holders> holders_;
  OpenFile file_ = fail(Cause::transient, "the disk of the hold file does not answer");
};

}  // namespace

std::unique_ptr<Workload> make_workload(io::Loop& loop, const config::Config& config) {
  return std::make_unique<Holds>(loop, config);
}

}  // namespace lastcall::workload::holds

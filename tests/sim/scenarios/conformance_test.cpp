// The contract in workload/workload.hpp, checked on every workload in the registry.
#include "lastcall/workload/registry.hpp"
#include "scenario.hpp"

namespace lastcall::workload {
// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Descriptor& descriptor, std::ostream* out) { *out << descriptor.name; }
}  // namespace lastcall::workload

namespace lastcall::sim {
namespace {

using core::Answer;
using core::Status;

/// How the simulation plays one workload's servers. A new workload needs an entry in `backends`.
struct Backend {
  /// Puts the workload on the host, with one item that takes 5 s to go.
  std::function<void(World&)> install;
  /// A line of configuration. Empty if it is off by default, and none if it is always on.
  std::optional<std::string_view> disable;
  std::function<std::vector<Server*>(World&)> servers;
  std::function<bool(const World&)> has_item;
  std::function<bool(const World&)> in_service{};  ///< null if a drain changes nothing, and so has no undo
  /// As another tool would undo `prepare`. Null if that changes nothing.
  std::function<void(World&)> revert{};
  /// Ends an item that no request can end.
  std::function<void(World&)> finish{};
};

const std::map<std::string_view, Backend>& backends() {
  static const std::map<std::string_view, Backend> all{
      {"kubernetes",
       {.install =
            [](World& world) {
              world.install_kubernetes();
              world.kube.add("web").stops_in = 5s;
            },
        .disable = "kubernetes.enabled = false",
        .servers = [](World& world) { return std::vector<Server*>{&world.kube}; },
        .has_item = [](const World& world) { return !world.kube.pods.front().gone; },
        .in_service = [](const World& world) { return !world.kube.node.has_agent_marks(); },
        .revert = [](World& world) { world.kube.set_cordon(false); }}},
      {"ecs",
       {.install =
            [](World& world) {
              world.install_ecs();
              world.ecs.add("web").stops_in = 5s;
            },
        .disable = "ecs.enabled = false",
        .servers = [](World& world) { return std::vector<Server*>{&world.ecs, &world.ecs_agent}; },
        .has_item = [](const World& world) { return !world.ecs.tasks.front().gone; },
        .in_service = [](const World& world) { return !world.ecs.draining(); },
        .revert = [](World& world) { world.ecs.set_draining(false); }}},
      {"nomad",
       {.install =
            [](World& world) {
              world.install_nomad();
              world.nomad.add("web").stops_in = 5s;
            },
        .disable = "",
        .servers = [](World& world) { return std::vector<Server*>{&world.nomad}; },
        .has_item = [](const World& world) { return !world.nomad.allocations.front().gone; },
        .in_service = [](const World& world) { return world.nomad.eligible(); },
        .revert = [](World& world) { world.nomad.make_eligible(); }}},
      {"docker",
       {.install =
            [](World& world) {
              world.install_engine();
              world.configure("docker.enabled = true");
              world.docker.add("web").stops_in = 5s;
            },
        .disable = "",
        .servers = [](World& world) { return std::vector<Server*>{&world.docker}; },
        .has_item = [](const World& world) { return !world.docker.containers.front().gone; },
        .in_service = [](const World& world) { return !world.docker.containers.front().stopping(); }}},
      {"load balancer",
       {.install =
            [](World& world) {
              world.elb.groups.push_back({.name = "web"});
              world.configure(fmt::format("load_balancer.target_groups = ['{}']", world.elb.groups.front().arn()));
            },
        .disable = "load_balancer.enabled = false",
        .servers = [](World& world) { return std::vector<Server*>{&world.elb}; },
        .has_item = [](const World& world) { return world.timeline.now() < world.elb.groups.front().unused_from; },
        .in_service = [](const World& world) { return world.elb.groups.front().registered(); },
        .revert = [](World& world) { world.elb.register_target(world.elb.groups.front()); }}},
      {"systemd",
       {.install =
            [](World& world) {
              world.configure("systemd.units = ['web.service']");
              world.systemd.add("web.service").stops_in = 5s;
            },
        .disable = "",
        .servers = [](World& world) { return std::vector<Server*>{&world.systemd}; },
        .has_item = [](const World& world) { return !world.systemd.units.front().gone; },
        .in_service = [](const World& world) { return !world.systemd.units.front().stopping(); }}},
      {"holds",
       {.install =
            [](World& world) {
              world.configure("holds.allow = 'anyone'");
              world.host.disk.files[hold_path] = {};
              world.host.disk.files[status_path].content = R"({"accepting_work": true})";
              world.host.jobs.offer(1h);
            },
        .disable = std::nullopt,
        .servers = [](World& /*world*/) { return std::vector<Server*>{}; },
        .has_item = [](const World& world) { return world.host.jobs.any_hold(); },
        .finish = [](World& world) { world.timeline.after(5s, [&world] { world.host.jobs.end_all(); }); }}},
  };
  return all;
}

/// Stands in for the core, and keeps what it is told.
class RecordedEvents final : public workload::WorkloadEvents {
 public:
  [[nodiscard]] std::string undo_record() const override { return record; }
  void set_undo_record(std::string text) override { record = std::move(text); }
  Task<> saved() override {
    record_on_disk = record;
    co_return;
  }
  Task<Result<>> status_written() override { co_return success; }
  void list(std::vector<core::Item> all) override {
    items.emplace();
    for (core::Item& item : all) changed(std::move(item));
  }
  void changed(core::Item item) override { items.value()[item.id] = item; }
  void gone(std::string id) override { items.value().erase(id); }
  void report(core::Problem problem) override { problems.push_back(std::move(problem)); }
  Task<Result<std::optional<std::string>>> group() override { co_return std::optional<std::string>{"web"}; }
  Task<> wait_for_group() override { co_return; }
  void spawn(Task<> task) override { scope->spawn(std::move(task)); }

  io::Scope* scope = nullptr;
  std::string record;
  std::string record_on_disk;
  std::optional<std::map<std::string, core::Item>> items;  ///< none until they are listed
  std::vector<core::Problem> problems;
};

class Conformance : public testing::TestWithParam<workload::Descriptor> {
 protected:
  void SetUp() override {
    ASSERT_TRUE(backends().contains(GetParam().name)) << "add this workload to backends()";
    backend = backends().at(GetParam().name);
  }

  void TearDown() override {
    world.host.kill_agent();
    if (!HasFailure()) return;
    for (const std::string& line : world.timeline.lines) std::cout << line << '\n';
  }

  void install_and_start() {
    backend.install(world);
    start();
  }
  /// Starts a process that has only this workload.
  void start() {
    world.host.start_agent([this](AgentProcess& started) { return host_workload(started); });
    world.run_for(1s);
  }

  /// Runs one call to its end. It fails the test if that takes over two minutes.
  template <class T>
  T call(Task<T> task) {
    T result{};
    const io::Job job = events.scope->spawn(io::store(std::move(task), result));
    for (const Duration end = world.timeline.now() + 2min; job.running() && world.timeline.now() < end;)
      world.run_for(10ms);
    EXPECT_FALSE(job.running()) << "the call does not end";
    job.cancel();
    world.run_for({});
    return result;
  }

  Answer prepare(core::PrepareRequest request = {}, bool recheck = false) {
    return call(subject->prepare(events, std::move(request), recheck));
  }
  /// As the core does, it asks again while the answer is `not_yet`.
  Answer undo() {
    Answer answer = call(subject->undo(events));
    for (int tries = 0; answer.is(Status::not_yet) && tries < 10; ++tries) {
      world.run_for(2s);
      answer = call(subject->undo(events));
    }
    return answer;
  }
  io::Job start_watch() {
    const io::Job job = events.scope->spawn(io::store(subject->watch(events, true), watch_answer));
    world.run_for(100ms);
    return job;
  }
  void remove_items() {
    if (backend.finish) backend.finish(world);
    for (const auto& [id, item] : std::map{events.items.value()}) {
      if (!item.askable && !item.forceable) continue;
      const auto mode = item.askable ? core::RemovalMode::ask : core::RemovalMode::force;
      EXPECT_EQ(call(subject->remove(events, {id, mode, item.grace})).status, Status::done);
    }
  }
  /// A whole drain, as the core would run it.
  void drain(core::PrepareRequest request = {}) {
    ASSERT_EQ(prepare(std::move(request)).status, Status::done);
    const io::Job watch = start_watch();
    remove_items();
    world.run_for(20s);
    watch.cancel();
  }
  void set_fault(Fault fault) {
    for (Server* server : backend.servers(world)) server->set_fault(fault);
  }
  [[nodiscard]] int calls() {
    int total = 0;
    for (const Server* server : backend.servers(world)) total += server->calls;
    return total;
  }
  [[nodiscard]] std::vector<Op> changes() const {
    std::vector<Op> ops;
    for (const Change& change : world.timeline.changes) ops.push_back(change.op);
    return ops;
  }

  RecordedEvents events;
  Answer watch_answer;
  World world;
  Backend backend;
  AgentProcess* process = nullptr;
  workload::Workload* subject = nullptr;

 private:
  Task<> host_workload(AgentProcess& started) {
    const std::unique_ptr<workload::Workload> created = GetParam().create(started.clients, started.config);
    io::Scope scope{started.loop};
    process = &started;
    subject = created.get();
    events.scope = &scope;
    co_await started.stop.wait();
    co_await scope.close();
  }
};

TEST_P(Conformance, ItHasItsDescriptorsNameAndIsPresentOnceInstalled) {
  install_and_start();
  EXPECT_EQ(subject->traits().name, GetParam().name);
  EXPECT_EQ(call(subject->present()), core::YesNo::yes);
}

TEST_P(Conformance, WhenDisabledItIsAbsentAndCallsNothing) {
  if (!backend.disable) GTEST_SKIP() << "it is always on";
  world.configure(*backend.disable);
  start();
  EXPECT_EQ(call(subject->present()), core::YesNo::no);
  EXPECT_NE(call(subject->discover(events)).status, Status::not_yet);
  EXPECT_THAT(undo().status, testing::AnyOf(Status::done, Status::nothing_to_do));
  EXPECT_EQ(calls(), 0);
}

TEST_P(Conformance, LookingChangesNothing) {
  install_and_start();
  call(subject->discover(events));
  call(subject->ready(true));
  const workload::Summary summary = call(subject->summarise(events));
  EXPECT_NE(summary.drains, "");
  EXPECT_EQ(summary.problem, "");
  call(GetParam().check(process->clients, process->config));
  std::size_t found = 0;
  call([](workload::Workload& work, RecordedEvents& sink, std::size_t& count) -> Task<bool> {
    const auto items = co_await work.dry_run(sink);
    count = items ? items->items.size() : 0;
    co_return true;
  }(*subject, events, found));
  EXPECT_EQ(found, 1);
  EXPECT_EQ(events.record, "");
  start_watch();
  world.run_for(1min);
  EXPECT_THAT(changes(), IsEmpty());
  EXPECT_TRUE(backend.has_item(world));
}

TEST_P(Conformance, AnItemIsListedUntilItHasReallyGone) {
  install_and_start();
  ASSERT_EQ(prepare().status, Status::done);
  const io::Job watch = start_watch();
  ASSERT_THAT(events.items.value(), SizeIs(1));
  remove_items();
  for (; backend.has_item(world); world.run_for(100ms)) {
    ASSERT_THAT(*events.items, SizeIs(1));
    ASSERT_LT(world.timeline.now(), 1min);
  }
  world.run_for(3s);
  EXPECT_THAT(*events.items, IsEmpty());
  EXPECT_THAT(events.problems, IsEmpty());
  EXPECT_TRUE(watch.running()) << "more work can arrive";
}

TEST_P(Conformance, ACancelledWatchEndsAtOnceAndCallsNoMore) {
  install_and_start();
  prepare();
  const io::Job watch = start_watch();
  watch.cancel();
  world.run_for({});
  EXPECT_FALSE(watch.running());
  const int before = calls();
  world.run_for(1min);
  EXPECT_EQ(calls(), before);
}

TEST_P(Conformance, TheUndoRecordIsSavedBeforeAChange) {
  install_and_start();
  world.timeline.on_change = [this](const Change& change) {
    EXPECT_TRUE(subject->traits().undoes_without_record || !events.record_on_disk.empty()) << name(change.op);
  };
  drain();
  EXPECT_EQ(changes().empty(), !backend.in_service);
  EXPECT_TRUE(backend.in_service || events.record.empty());
}

TEST_P(Conformance, AnotherProcessUndoesTheDrainFromItsRecord) {
  if (!backend.in_service) GTEST_SKIP() << "it changes nothing";
  install_and_start();
  drain();
  ASSERT_FALSE(backend.in_service(world));
  world.host.kill_agent();
  start();
  EXPECT_EQ(undo().status, Status::done);
  EXPECT_TRUE(backend.in_service(world));
}

TEST_P(Conformance, AnUndoWithNothingToUndoChangesNothing) {
  install_and_start();
  EXPECT_THAT(undo().status, testing::AnyOf(Status::done, Status::nothing_to_do));
  EXPECT_THAT(changes(), IsEmpty());
}

TEST_P(Conformance, ASecondDrainAfterAnUndoWorksAsTheFirstDid) {
  if (!backend.in_service) GTEST_SKIP() << "it changes nothing";
  install_and_start();
  drain();
  undo();
  events.record.clear();
  drain();
  EXPECT_FALSE(backend.in_service(world));
  EXPECT_NE(events.record, "");
}

TEST_P(Conformance, ARevertedChangeIsMadeAgainOnlyWhenEnforced) {
  install_and_start();
  ASSERT_EQ(subject->traits().recheck_interval.has_value(), backend.revert != nullptr);
  if (!backend.revert) return;
  drain();
  backend.revert(world);
  world.run_for(subject->traits().recheck_interval.value());
  EXPECT_EQ(prepare({}, true).status, Status::not_yet);
  const std::vector<Op> before = changes();
  EXPECT_EQ(prepare({.enforce = true}, true).status, Status::done);
  EXPECT_THAT(changes(), SizeIs(before.size() + 1));
  EXPECT_FALSE(backend.in_service(world));
}

TEST_P(Conformance, ANewDrainWithNoUndoBeforeItMakesItsChangeAgain) {
  if (!backend.in_service) GTEST_SKIP() << "it changes nothing";
  install_and_start();
  drain();
  if (backend.revert) backend.revert(world);
  drain({.context = {.episode = "next"}, .drain_began = Instant{1min}});
  EXPECT_FALSE(backend.in_service(world));
}

TEST_P(Conformance, TheKindOfNoticeChangesNothing) {
  install_and_start();
  std::set<std::vector<Op>> different;
  for (const core::NoticeKind kind : all_of<core::NoticeKind>()) {
    world.timeline.changes.clear();
    EXPECT_EQ(prepare({.context = {.episode = "e", .kind = kind}}).status, Status::done);
    undo();
    events.record.clear();
    different.insert(changes());
  }
  EXPECT_THAT(different, SizeIs(1));
}

TEST_P(Conformance, AFailingServerGivesUnknownAndNoRetry) {
  if (backend.servers(world).empty()) GTEST_SKIP() << "it has no server";
  install_and_start();
  const bool prepare_calls = subject->traits().recheck_interval.has_value();
  for (const Fault fault : {Fault::errors, Fault::throttles, Fault::refuses, Fault::hangs, Fault::loses_replies}) {
    SCOPED_TRACE(name(fault));
    set_fault(fault);
    const int before = calls();
    // A workload whose items come from `prepare` keeps them listed. Any other ends its watch.
    EXPECT_EQ(prepare().status, prepare_calls ? Status::unknown : Status::done);
    const io::Job watch = start_watch();
    world.run_for(2min);
    EXPECT_TRUE(watch.running() || watch_answer.is(Status::unknown));
    EXPECT_TRUE(events.items ? !events.items->empty() : !watch.running()) << "unknown is shown as empty";
    EXPECT_LE(calls() - before, 3);
    watch.cancel();
  }
}

TEST_P(Conformance, AnUndoThatFailsSaysSoAndKeepsItsRecord) {
  if (!backend.in_service) GTEST_SKIP() << "it changes nothing";
  install_and_start();
  drain();
  const std::string record = events.record;
  for (const Fault fault : {Fault::errors, Fault::refuses, Fault::hangs, Fault::denies}) {
    SCOPED_TRACE(name(fault));
    backend.servers(world).front()->set_fault(fault);
    EXPECT_EQ(undo().status, fault == Fault::denies ? Status::failed : Status::unknown);
    EXPECT_EQ(events.record, record);
  }
  set_fault(Fault::none);
  EXPECT_EQ(undo().status, Status::done);
  EXPECT_TRUE(backend.in_service(world));
}

TEST_P(Conformance, ASlowServerIsWaitedFor) {
  install_and_start();
  for (Server* server : backend.servers(world)) server->set_latency(6s);
  EXPECT_EQ(prepare().status, Status::done);
  const io::Job watch = start_watch();
  world.run_for(30s);
  remove_items();
  world.run_for(1min);
  EXPECT_TRUE(watch.running());
  EXPECT_FALSE(backend.has_item(world));
  EXPECT_THAT(*events.items, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Workloads, Conformance, testing::ValuesIn(workload::descriptors()), [](const auto& each) {
  std::string title{each.param.name};
  std::ranges::replace(title, ' ', '_');
  return title;
});

}  // namespace
}  // namespace lastcall::sim

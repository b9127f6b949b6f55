#include "scenario.hpp"

namespace lastcall::sim {
namespace {

using Restart = Scenario;

TEST_F(Restart, ACordonIsUndoneEvenIfTheStateFileIsLost) {
  start_and_settle();
  drain();
  pass(5s);
  script(Stage::resume, "back");
  host.disk.files.erase(state_path);
  restart();
  pass(1s);
  EXPECT_FALSE(kube.node.has_agent_marks());
  EXPECT_FALSE(ever(Op::run_script));
  const int calls = kube.calls;
  pass(10min);
  EXPECT_EQ(kube.calls, calls);
}

TEST_F(Restart, WithNoStateFileACordonIsUndoneOnceADenialHasPassed) {
  start_and_settle();
  drain();
  pass(5s);
  host.disk.files.erase(state_path);
  kube.set_fault(Fault::denies);
  restart();
  pass(1min);
  kube.set_fault(Fault::none);
  pass(1min);
  EXPECT_FALSE(kube.node.has_agent_marks());
}

TEST_F(Restart, TheSearchForAnOldCordonEndsIfItIsAlwaysDenied) {
  kube.set_fault(Fault::denies);
  start();
  pass(5min);
  const int calls = kube.calls;
  pass(1h);
  EXPECT_EQ(kube.calls, calls);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Restart, AfterWakingADrainDoesNotWaitForSilentMetadata) {
  world.install_ecs();
  start_and_settle();
  metadata.set_fault(Fault::hangs);
  host.hibernate();
  pass(1min);
  host.wake();
  pass(1min);
  drain();
  pass(5s);
  EXPECT_TRUE(kube.node.cordoned());
  EXPECT_TRUE(world.ecs.draining());
}

TEST_F(Restart, EachMetadataPathDoesNotHaveToLearnThatTheServiceIsSlow) {
  metadata.set_latency(6s, 6s);
  start();
  pass(90s);
  EXPECT_GT(group.calls, 0);
}

TEST_F(Restart, TheGroupIsLookedUpAsSoonAsTheIdentityIsKnown) {
  metadata.set_fault(Fault::refuses);
  start();
  pass(1h);
  metadata.set_fault(Fault::none);
  pass(15s);
  EXPECT_GT(group.calls, 0);
}

class LateStateFile : public Scenario {
 protected:
  LateStateFile() {
    world.configure("rebalance.action = 'cordon'");
    world.install_ecs();
    script(Stage::resume, "back");
    start_and_settle();
  }

  /// The rebalance recommendation gives up waiting for the file, and cordons the host first.
  void restart_into_a_cordon() {
    host.kill_agent();
    metadata.rebalance = world.timeline.wall();
    host.disk.stall(Volume::state, 1min);
    start();
    pass(2min);
  }
};

TEST_F(LateStateFile, ACordonDoesNotKeepADrainThatIsOver) {
  metadata.interrupt(2min, "stop");
  pass(3min);
  ASSERT_TRUE(world.ecs.draining());
  metadata.spot.reset();
  restart_into_a_cordon();
  EXPECT_FALSE(world.ecs.draining());
  EXPECT_THAT(runs("resume/back"), SizeIs(1));
  EXPECT_TRUE(kube.node.cordoned());
}

TEST_F(LateStateFile, ACordonDoesNotUndoAManualDrain) {
  drain();
  pass(1min);
  restart_into_a_cordon();
  EXPECT_FALSE(ever(Op::set_active) || ever(Op::uncordon));
  EXPECT_EQ(logged("resuming"), 0);
}

/// Two processes each drain a part of the host, the second before it can read what the first has done.
class TwoUndoRecords : public Scenario {
 protected:
  void drain_twice(const std::function<void()>& in_between) {
    start_and_settle();
    metadata.interrupt(2min, "stop");
    pass(20s);
    host.kill_agent();
    in_between();
    host.disk.stall(Volume::state, 1min);
    start();
    pass(3min);
    metadata.spot.reset();
    restart();
    pass(5min);
  }
};

TEST_F(TwoUndoRecords, TheContainersOfBothAreStartedAgain) {
  world.install_engine();
  world.configure("docker.enabled = true");
  world.docker.add("first");
  Container& twice = world.docker.add("twice");
  drain_twice([&] {
    world.docker.start(twice);
    world.docker.add("second");
  });
  EXPECT_THAT(times(Op::stop_container, "twice"), SizeIs(2));
  for (const char* container : {"first", "twice", "second"})
    EXPECT_THAT(times(Op::start_container, container), SizeIs(1)) << container;
}

TEST_F(TwoUndoRecords, TheUnitsOfBothAreStartedAgain) {
  world.configure("systemd.units = ['first.service', 'second.service']");
  world.systemd.add("first.service");
  drain_twice([&] { world.systemd.add("second.service"); });
  EXPECT_TRUE(ever(Op::start_unit, "first.service"));
  EXPECT_TRUE(ever(Op::start_unit, "second.service"));
}

TEST_F(TwoUndoRecords, TheTargetsOfBothAreRegisteredAgain) {
  std::vector<TargetGroup>& groups = world.elb.groups;
  groups = {{.name = "first"}, {.name = "second", .registered_since = never, .unused_from = long_ago}};
  world.configure(fmt::format("load_balancer.target_groups = ['{}', '{}']", groups[0].arn(), groups[1].arn()));
  drain_twice([&] { world.elb.register_target(groups[1]); });
  EXPECT_TRUE(ever(Op::register_target, "first"));
  EXPECT_TRUE(ever(Op::register_target, "second"));
}

}  // namespace
}  // namespace lastcall::sim

#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class Launch : public Scenario {
 protected:
  Launch() {
    lifecycle_hook("lastcall-launch", 30s, Transition::launching);
    lifecycle_hook("lastcall-terminate", 30s);
    kube.node.ready = false;
  }

  void launch(bool warm = false) {
    group.launch(warm);
    start();
  }
  [[nodiscard]] std::vector<Duration> passed() const { return times(Op::proceed, "lastcall-launch"); }
};

TEST_F(Launch, ItSendsHeartbeatsUntilTheHostIsReady) {
  launch();
  pass(180s);
  EXPECT_EQ(phase(), "launching");
  EXPECT_THAT(waiting(), ElementsAre("kubernetes"));
  kube.node.ready = true;
  pass(3s);
  EXPECT_THAT(passed(), SizeIs(1));
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Launch, ItAbandonsAtTheTimeoutAcrossARestart) {
  launch();
  pass(10min);
  restart();
  pass(6min);
  EXPECT_THAT(times(Op::abandon), ElementsAre(At(15min)));
}

TEST_F(Launch, AHostThatRunsWorkIsNeverAbandoned) {
  kube.add("web");
  launch();
  pass(16min);
  EXPECT_THAT(passed(), ElementsAre(At(15min)));
}

TEST_F(Launch, IfWorkIsUnknownItAsksForTwoMinutesAndThenContinues) {
  launch();
  pass(10min);
  kube.set_fault(Fault::errors);
  pass(10min);
  EXPECT_THAT(passed(), ElementsAre(At(17min)));
}

TEST_F(Launch, AHostThatItsSchedulerNeverKnewHasNoWork) {
  kube.set_fault(Fault::errors);
  launch();
  pass(20min);
  EXPECT_THAT(times(Op::abandon), ElementsAre(At(15min)));
}

TEST_F(Launch, ASlowStateFileDoesNotTurnAReturnToTheWarmPoolIntoALaunch) {
  blocked_pod("db");
  start_and_settle();
  group.scale_in("Warmed:Stopped");
  pass(5s);
  host.disk.stall(Volume::state, 20s);
  restart();
  pass(1min);
  EXPECT_EQ(phase(), "draining");
  EXPECT_TRUE(kube.node.cordoned());
  EXPECT_TRUE(group.hooks[1].open);
}

TEST_F(Launch, IfHeartbeatsAreDeniedItStillSeesTheInstanceEnterService) {
  group.denies_hook_calls = true;
  launch();
  pass(10s);
  group.move_to("InService");
  pass(1min);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Launch, ItAnswersBeforeTheHooksGlobalTimeout) {
  world.configure("launch.timeout = '2h'");
  kube.add("web");
  launch();
  pass(1h);
  EXPECT_THAT(passed(), ElementsAre(At(45min)));
}

TEST_F(Launch, ALaterLaunchOfTheSameHostIsGatedAgain) {
  kube.node.ready = true;
  launch();
  pass(1min);
  group.launch();  // as when its root volume is replaced
  reboot();
  pass(1min);
  EXPECT_THAT(passed(), SizeIs(2));
  group.move_to("Standby");
  pass(1min);
  group.launch();
  pass(1min);
  EXPECT_THAT(passed(), SizeIs(3));
}

TEST_F(Launch, OnlyTheScriptsThatFailedAreRetried) {
  kube.node.ready = true;
  script(Stage::launch, "1-passes");
  Script& second = script(Stage::launch, "2-fails");
  second.fails = true;
  launch();
  pass(20s);
  EXPECT_THAT(waiting(), ElementsAre("hook launch/2-fails"));
  second.fails = false;
  pass(5s);
  EXPECT_THAT(runs("launch/1-passes"), SizeIs(1));
  EXPECT_THAT(passed(), SizeIs(1));
}

TEST_F(Launch, AHostInServiceGatesNothingEvenWithNoTargetState) {
  start_and_settle();
  metadata.target.reset();
  reboot();
  pass(1min);
  EXPECT_EQ(phase(), "watching");
  EXPECT_THAT(world.timeline.changes, IsEmpty());
}

TEST_F(Launch, EachWarmPoolCycleIsNew) {
  script(Stage::drain, "out");
  script(Stage::resume, "in");
  launch(true);
  pass(5s);
  EXPECT_THAT(passed(), SizeIs(1));  // although the Node is not Ready
  EXPECT_FALSE(ever(Op::run_script));
  kube.node.ready = true;
  for (std::size_t cycle = 1; cycle <= 2; ++cycle) {
    group.launch();
    reboot();
    pass(10s);
    EXPECT_THAT(passed(), SizeIs(1 + cycle));
    EXPECT_FALSE(kube.node.cordoned());
    group.scale_in("Warmed:Stopped");
    pass(10s);
    EXPECT_THAT(times(Op::proceed, "lastcall-terminate"), SizeIs(cycle));
    EXPECT_THAT(runs("drain/out"), SizeIs(cycle));
    EXPECT_THAT(runs("resume/in"), SizeIs(cycle - 1));
  }
}

TEST_F(Launch, TerminationFromTheWarmPoolNeedsNoDrain) {
  launch(true);
  pass(5s);
  group.scale_in("Warmed:Terminated");
  pass(5s);
  EXPECT_TRUE(ever(Op::proceed, "lastcall-terminate"));
  EXPECT_FALSE(ever(Op::cordon));
}

TEST_F(Launch, AtTheTimeoutItContinuesWhereConfigured) {
  world.configure("launch.on_timeout = 'continue'");
  launch();
  pass(16min);
  EXPECT_THAT(passed(), ElementsAre(At(15min)));
}

TEST_F(Launch, WithABadConfigurationItNeverAbandons) {
  world.configure("spot.intervall = '1s'");
  launch();
  pass(16min);
  EXPECT_THAT(passed(), ElementsAre(At(15min)));
}

TEST_F(Launch, AnEcsAgentThatIsDownAtTheTimeoutIsAskedAgain) {
  world.install_ecs();
  world.ecs.add("serving");
  launch();
  pass(15min - 1s);
  world.ecs_agent.set_fault(Fault::errors);
  pass(30s);
  EXPECT_FALSE(ever(Op::abandon) || ever(Op::proceed));
  world.ecs_agent.set_fault(Fault::none);
  pass(3s);
  EXPECT_THAT(passed(), SizeIs(1));
}

TEST_F(Launch, ANomadTokenThatSeesNoAllocationDoesNotProveThatThereIsNoWork) {
  world.install_nomad();
  world.nomad.add("serving").hidden = true;
  world.nomad.shows_allocations = false;
  launch();
  pass(20min);
  EXPECT_THAT(passed(), SizeIs(1));
}

TEST_F(Launch, ARestartLateInTheLaunchLooksUntilTheGroupListsTheInstance) {
  group.hooks.front().timeout = 1min;
  launch();
  pass(14min + 50s);
  host.kill_agent();
  pass(15s);
  group.hide_instance(2s);
  kube.node.ready = true;
  start();
  pass(5s);
  EXPECT_THAT(passed(), SizeIs(1));
}

TEST_F(Launch, ARebootDoesNotRestartTheTimeout) {
  launch();
  pass(10min);
  reboot();
  pass(6min);
  EXPECT_THAT(times(Op::abandon), ElementsAre(At(15min)));
}

TEST_F(Launch, ALaunchAfterAStopHasItsOwnTimeoutThoughTheLastOneWasNeverSeenToEnd) {
  launch();
  pass(1min);
  host.power_off();
  group.move_to("Warmed:Stopped");
  pass(1h);
  metadata.pending_time = world.timeline.wall();
  host.boot();
  launch();
  pass(1min);
  EXPECT_EQ(phase(), "launching");
  kube.node.ready = true;
  pass(3s);
  EXPECT_FALSE(ever(Op::abandon));
  EXPECT_THAT(passed(), SizeIs(1));
}

class WarmPool : public Launch {
 protected:
  void enter(const std::string& pool) {
    start_and_settle();
    group.scale_in(pool);
    pass(10s);
    ASSERT_THAT(released(), SizeIs(1));
  }
  [[nodiscard]] std::vector<Duration> released() const { return times(Op::proceed, "lastcall-terminate"); }
};

TEST_F(WarmPool, AReturnIsReleasedThoughTheStartBetweenWasNeverSeen) {
  enter("Warmed:Stopped");
  host.power_off();
  pass(72h);
  metadata.pending_time = world.timeline.wall();
  group.move_to("InService");
  host.boot();
  group.scale_in("Warmed:Stopped");
  start();
  pass(10s);
  EXPECT_THAT(released(), SizeIs(2));
}

TEST_F(WarmPool, AReturnIsReleasedThoughTheWakingBetweenWasNeverSeen) {
  enter("Warmed:Hibernated");
  host.hibernate();
  pass(72h);
  group.move_to("InService");
  group.scale_in("Warmed:Hibernated");
  host.wake();
  pass(10s);
  EXPECT_THAT(released(), SizeIs(2));
}

}  // namespace
}  // namespace lastcall::sim

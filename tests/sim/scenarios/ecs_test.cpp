#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class EcsHost : public Scenario {
 protected:
  EcsHost() { world.install_ecs(); }

  Ecs& ecs = world.ecs;
};

TEST_F(EcsHost, AnOperatorsDrainingThatTheAgentHadToSetAgainIsUndone) {
  ecs.set_draining(true);
  start_and_settle();
  group.scale_in("Warmed:Running");
  pass(10s);
  ecs.set_draining(false);
  pass(20s);
  ASSERT_TRUE(ecs.draining());
  group.launch();
  pass(10s);
  EXPECT_FALSE(ecs.draining());
}

TEST_F(EcsHost, AnOperatorsDrainingThatWasRemovedWhileTheAgentWasDownIsSetAgainAndUndone) {
  ecs.set_draining(true);
  start_and_settle();
  drain();
  pass(10s);
  host.kill_agent();
  ecs.set_draining(false);
  start();
  pass(10s);
  ASSERT_TRUE(ecs.draining());
  resume();
  pass(10s);
  EXPECT_FALSE(ecs.draining());
}

TEST_F(EcsHost, OneDeniedReadDoesNotEndTheRechecks) {
  start_and_settle();
  group.scale_in();
  pass(5s);
  ecs.set_fault(Fault::denies);
  pass(20s);
  ecs.set_fault(Fault::none);
  ecs.set_draining(false);
  pass(80s);
  EXPECT_TRUE(ecs.draining());
}

TEST_F(EcsHost, AForcedTaskThatOutlastsTheDeadlineKeepsALaterOutcomeFromBeingClean) {
  EcsTask& task = ecs.add("job");
  task.moves_in = never;
  task.stops_in = 20s;
  start_and_settle();
  drain(5s);
  pass(30s);
  ASSERT_EQ(outcome(), "incomplete");
  const std::string owner = status("/problems/0/owner");
  ASSERT_NE(owner, "");
  restart();
  metadata.interrupt(2min);
  pass(5s);
  EXPECT_THAT(problems(), ElementsAre("task job forced"));
  EXPECT_EQ(status("/problems/0/owner"), owner);
  EXPECT_EQ(outcome(), "forced");
}

TEST_F(EcsHost, WithNoDeadlineNoTaskIsStopped) {
  ecs.add("job").moves_in = never;
  start_and_settle();
  drain();
  pass(10min);
  EXPECT_THAT(waiting(), ElementsAre("task job"));
  EXPECT_FALSE(ever(Op::stop_task));
}

TEST_F(EcsHost, TroubleWithEcsDelaysNothingElseAndIsNamed) {
  script(Stage::drain, "save");
  world.elb.groups.push_back({.name = "web", .delay = 0s});
  start_and_settle();
  for (const Fault fault : {Fault::hangs, Fault::denies}) {
    ecs.set_fault(fault);
    world.timeline.changes.clear();
    drain(2min);
    pass(2s);
    EXPECT_TRUE(ever(Op::cordon) && ever(Op::deregister) && ever(Op::run_script));
    pass(2min);
    EXPECT_THAT(problems(), ElementsAre("ecs remained"));
    ecs.set_fault(Fault::none);
    resume();
    pass(1min);
  }
}

TEST_F(EcsHost, AnEarlierBootsDrainingIsUndoneThoughItsRecordArrivesInMidCall) {
  start_and_settle();
  drain();
  pass(5s);
  metadata.set_latency(1500ms);
  reboot();
  pass(1s);
  drain();
  pass(1min);
  resume();
  pass(10s);
  EXPECT_FALSE(ecs.draining());
}

TEST_F(EcsHost, ATaskThatIsStillDeregisteringIsStoppedThroughTheEngineWithItsWholeGrace) {
  world.install_engine();
  EcsTask& task = ecs.add("web");
  task.deregistration_delay = 300s;
  task.stops_in = 29s;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(times(Op::stop_task), ElementsAre(At(77s)));
  EXPECT_THAT(times(Op::stop_task_locally), ElementsAre(At(80s)));
  EXPECT_EQ(task.grace_given, 30s);
  EXPECT_THAT(problems(), ElementsAre("task web forced"));
}

TEST_F(EcsHost, AContainerThatItsRestartPolicyBringsBackIsStoppedAgain) {
  world.install_engine();
  EcsTask& task = ecs.add("web");
  task.deregistration_delay = 300s;
  task.restarts = true;
  start_and_settle();
  metadata.interrupt(2min);
  pass(100s);
  EXPECT_TRUE(task.gone);
}

TEST_F(EcsHost, ATaskThatStopTaskSignalsIsLeftToEcs) {
  world.install_engine();
  EcsTask& task = ecs.add("job");
  task.moves_in = never;
  task.stops_in = 20s;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_TRUE(task.gone);
  EXPECT_EQ(world.docker.calls, 0);
}

TEST_F(EcsHost, TheEngineStopsATaskWhenBothEcsAndItsAgentAreDown) {
  world.install_engine();
  ecs.add("job").moves_in = never;
  start_and_settle();
  metadata.interrupt(2min);
  pass(10s);
  ecs.set_fault(Fault::hangs);
  world.ecs_agent.set_fault(Fault::refuses);
  pass(110s);
  EXPECT_THAT(times(Op::stop_task_locally), ElementsAre(testing::Le(81s)));
}

TEST_F(EcsHost, TheLocalStopCanBeTurnedOff) {
  world.install_engine();
  world.configure("ecs.stop_locally = false");
  ecs.add("web").deregistration_delay = 300s;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_EQ(world.docker.calls, 0);
  EXPECT_THAT(problems(), ElementsAre("task web remained"));
}

TEST_F(EcsHost, DaemonsAreStoppedAfterTheOtherTasksHaveHadTheirGrace) {
  EcsTask& job = ecs.add("job");
  job.moves_in = job.stops_in = never;
  EcsTask& logs = ecs.add("logs");
  logs.daemon = true;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::stop_task, "job"), At(50s));
  EXPECT_GE(logs.signalled + 100ms, job.signalled + 30s);
  EXPECT_EQ(outcome(), "forced");
}

TEST_F(EcsHost, TasksAreDescribedLessOftenAsADrainGoesOn) {
  ecs.add("job").moves_in = never;
  int described = 0;
  ecs.on_request = [&](const Call& call) {
    described += call.header("x-amz-target").ends_with("DescribeTasks") ? 1 : 0;
  };
  start_and_settle();
  drain();
  pass(1h);
  EXPECT_THAT(described, testing::AllOf(testing::Gt(0), testing::Lt(80)));
}

}  // namespace
}  // namespace lastcall::sim

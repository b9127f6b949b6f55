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

TEST_F(EcsHost, SoIsOneThatWasRemovedWhileTheAgentWasDown) {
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
  restart();
  metadata.interrupt(2min);
  pass(5s);
  EXPECT_THAT(problems(), ElementsAre("task job forced"));
  EXPECT_EQ(outcome(), "forced");
}

}  // namespace
}  // namespace lastcall::sim

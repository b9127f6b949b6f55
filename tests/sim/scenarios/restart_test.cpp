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

}  // namespace
}  // namespace lastcall::sim

#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class Rebalance : public Scenario {
 protected:
  Rebalance() {
    script(Stage::notice, "tell");
    metadata.rebalance = epoch;
  }
};

TEST_F(Rebalance, ByDefaultItOnlyNotifies) {
  start();
  pass(29min);
  EXPECT_EQ(phase(), "warned");
  pass(2min);
  EXPECT_EQ(phase(), "watching");
  EXPECT_THAT(world.timeline.changes, SizeIs(1));
}

TEST_F(Rebalance, AnotherRecommendationCountsOnlyAfterThePathWasEmpty) {
  world.configure("rebalance.expire = '1m'");
  start();
  for (int round = 0; round < 5; ++round) {
    metadata.rebalance = world.timeline.wall();
    pass(2min);
    if (round == 2) restart();
  }
  EXPECT_THAT(runs("notice/tell"), SizeIs(1));
  metadata.rebalance.reset();
  pass(5s);
  metadata.rebalance = world.timeline.wall();
  pass(5s);
  EXPECT_THAT(runs("notice/tell"), SizeIs(2));
}

TEST_F(Rebalance, ACordonWaitsForTheMinimumAgeExpiresAndDoesNotReturn) {
  world.configure("rebalance.action = 'cordon'");
  metadata.pending_time = epoch - 3min;
  kube.add("web");
  start();
  pass(38min);
  restart();
  pass(5min);
  EXPECT_THAT(times(Op::cordon), ElementsAre(At(7min)));
  EXPECT_THAT(times(Op::uncordon), ElementsAre(At(37min)));
  EXPECT_FALSE(ever(Op::evict));
}

TEST_F(Rebalance, TheMinimumAgeNeverDelaysASpotNotice) {
  world.configure("rebalance.action = 'drain'");
  metadata.pending_time = epoch;
  start();
  pass(1min);
  metadata.interrupt(2min);
  pass(1s);
  EXPECT_THAT(first(Op::cordon), At(1min));
}

TEST_F(Rebalance, ADrainExpiresAndARestartDoesNotBringItBack) {
  world.configure("rebalance.action = 'drain'");
  world.install_ecs();
  world.elb.groups.push_back({.name = "web"});
  start();
  pass(31min);
  restart();
  pass(1min);
  EXPECT_THAT(times(Op::set_draining), ElementsAre(At(0s)));
  EXPECT_THAT(times(Op::set_active), ElementsAre(At(30min)));
  EXPECT_THAT(times(Op::register_target), ElementsAre(At(30min)));
  EXPECT_THAT(runs("notice/tell"), SizeIs(1));
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Rebalance, ACordonRunsNoDrainScripts) {
  world.configure("rebalance = {action = 'cordon', expire = '1m'}");
  for (const Stage stage : {Stage::pre_drain, Stage::drain, Stage::post_drain, Stage::resume}) script(stage, "a");
  start();
  pass(2min);
  EXPECT_THAT(times(Op::run_script), ElementsAre(At(0s), At(1min)));
  EXPECT_THAT(runs("resume/a"), SizeIs(1));
}

TEST_F(Rebalance, ItsExpiryDoesNotUndoTheDrainOfAnotherNotice) {
  world.configure("rebalance = {action = 'drain', expire = '1m'}");
  world.install_ecs();
  start();
  pass(30s);
  drain();
  pass(1min);
  EXPECT_THAT(notices(), ElementsAre("manual"));
  EXPECT_FALSE(ever(Op::uncordon) || ever(Op::set_active));
}

TEST_F(Rebalance, OneThatOnlyNotifiesReportsNoOutcome) {
  world.install_webhook();
  start();
  pass(31min);
  EXPECT_THAT(times(Op::report), SizeIs(1));
  EXPECT_TRUE(ever(Op::report, "notice"));
}

}  // namespace
}  // namespace lastcall::sim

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

}  // namespace
}  // namespace lastcall::sim

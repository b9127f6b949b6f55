#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class NomadHost : public Scenario {
 protected:
  NomadHost() { world.install_nomad(); }

  Nomad& nomad = world.nomad;
};

TEST_F(NomadHost, AllThatRemainIsStoppedInTimeForTheLongestGrace) {
  Allocation& quick = nomad.add("quick", "batch");
  quick.grace = 5s;
  nomad.add("slow", "batch").stops_in = never;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(times(Op::force_node), ElementsAre(At(77s)));
  EXPECT_THAT(problems(), ElementsAre("allocation quick forced", "allocation slow forced"));
}

TEST_F(NomadHost, NomadsDeadlineIsTakenBackWithOurs) {
  Allocation& job = nomad.add("job", "batch");
  lifecycle_hook("lastcall-terminate", 5min);
  start_and_settle();
  drain();
  group.scale_in();
  pass(10s);
  group.move_to("InService");
  pass(10s);
  skip(3h);
  EXPECT_TRUE(nomad.draining());
  EXPECT_FALSE(job.told);
}

TEST_F(NomadHost, AnOperatorsDrainIsForcedByASpotNoticeButNeverUndone) {
  Allocation& job = nomad.add("job", "batch");
  nomad.drain(1h);
  start_and_settle();
  metadata.interrupt(2min, "stop");
  pass(115s);
  EXPECT_TRUE(job.gone);
  metadata.spot.reset();
  pass(10s);
  reboot();
  pass(1min);
  EXPECT_EQ(phase(), "watching");
  EXPECT_FALSE(nomad.eligible());
}

TEST_F(NomadHost, ADrainThatAnOperatorBeginsDuringOurCordonIsLeftAlone) {
  world.configure("rebalance.action = 'cordon'");
  start_and_settle();
  metadata.rebalance = world.timeline.wall();
  pass(10s);
  ASSERT_FALSE(nomad.eligible());
  nomad.drain();
  pass(10s);
  resume();
  pass(10s);
  EXPECT_EQ(phase(), "watching");
  EXPECT_FALSE(nomad.eligible());
}

TEST_F(NomadHost, AnAllocationThatNomadHasLostIsNotClean) {
  Allocation& job = nomad.add("job", "batch");
  start_and_settle();
  drain();
  pass(10s);
  nomad.mark_lost(job);
  pass(10s);
  EXPECT_THAT(problems(), ElementsAre("allocation job failed"));
}

TEST_F(NomadHost, AHiddenAllocationHoldsAScaleIn) {
  nomad.add("job", "batch").hidden = true;
  lifecycle_hook("lastcall-terminate", 5min);
  start_and_settle();
  group.scale_in();
  pass(10min);
  EXPECT_FALSE(ever(Op::proceed));
}

TEST_F(NomadHost, AFinishedDrainIsNotSentAgain) {
  nomad.add("web");
  start_and_settle();
  drain();
  pass(10min);
  EXPECT_EQ(outcome(), "clean");
  EXPECT_THAT(times(Op::drain_node), SizeIs(1));
}

TEST_F(NomadHost, AHiddenAllocationThatTheDeadlineStopsGetsItsGraceAndIsNotClean) {
  Allocation& job = nomad.add("job", "batch");
  job.hidden = true;
  job.stops_in = 25s;
  start_and_settle();
  metadata.interrupt(2min);
  pass(100s);
  EXPECT_EQ(phase(), "draining");
  pass(15s);
  EXPECT_THAT(problems(), ElementsAre("Nomad's drain forced"));
}

TEST_F(NomadHost, AnOperatorsTakeoverIsLeftAloneAfterItHasEnded) {
  nomad.add("job", "batch");
  start_and_settle();
  drain();
  pass(10s);
  nomad.drain(20s);
  pass(2min);
  resume();
  pass(10s);
  EXPECT_EQ(phase(), "watching");
  EXPECT_FALSE(nomad.eligible());
}

TEST_F(NomadHost, ATakeoverIsSeenEvenIfTheDrainBeforeBeganInTheSameSecond) {
  nomad.add("job", "batch");
  start_and_settle();
  drain();
  pass(200ms);
  resume();
  pass(200ms);
  drain();
  pass(1s);
  nomad.drain(1s, "bad disk");  // it is over before the agent next checks the node
  pass(2min);
  resume();
  pass(10s);
  EXPECT_EQ(phase(), "watching");
  EXPECT_FALSE(nomad.eligible());
}

}  // namespace
}  // namespace lastcall::sim

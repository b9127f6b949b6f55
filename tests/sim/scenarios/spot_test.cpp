#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class Spot : public Scenario {
 protected:
  void answer_once(Duration in) {
    metadata.answer_once(Metadata::spot_path, Metadata::spot_body({"terminate", world.timeline.wall() + in}));
  }
};

TEST_F(Spot, ATimeThatVariesIsOneNoticeWhoseDeadlineOnlyComesCloser) {
  script(Stage::notice, "tell");
  start_and_settle();
  metadata.interrupt(2min);
  pass(1s);
  metadata.interrupt(3min);
  pass(2s);
  EXPECT_EQ(deadline(), 2min);
  metadata.interrupt(114s);
  pass(2s);
  EXPECT_EQ(deadline(), 117s);
  EXPECT_THAT(runs("notice/tell"), SizeIs(1));
}

TEST_F(Spot, AFullNodeIsAskedInOneRoundOnASlowServer) {
  for (int number = 0; number < 110; ++number) kube.add(fmt::format("web-{}", number), 30s);
  kube.set_latency(1s, 1s);
  start_and_settle();
  metadata.interrupt(2min);
  pass(20s);
  const std::vector<Duration> evictions = times(Op::evict);
  ASSERT_THAT(evictions, SizeIs(110));
  EXPECT_LT(std::ranges::max(evictions) - std::ranges::min(evictions), 1s);
}

TEST_F(Spot, AWrongHostClockChangesNeitherTheForceTimeNorTheTimeTold) {
  script(Stage::notice, "tell");
  blocked_pod("db");
  host.clock_error = -3h;
  start_and_settle();
  metadata.interrupt(2min);
  pass(1s);
  host.clock_error = 5h;
  pass(2min);
  EXPECT_NEAR(first(Op::delete_pod) / 1ms, 80'000, 1000);
  EXPECT_EQ(variable("LASTCALL_DEADLINE"), to_text(epoch + 3min));
}

TEST_F(Spot, ANoticeThatComesToNothingEndsAndStaysEnded) {
  start_and_settle();
  metadata.interrupt(2min);
  pass(13min);
  restart();
  pass(1min);
  EXPECT_THAT(times(Op::cordon), SizeIs(1));
  EXPECT_THAT(times(Op::uncordon), ElementsAre(At(12min)));
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Spot, ATimeFarAheadSetsNoDeadlineAndEndsAfterAMinuteWithoutIt) {
  blocked_pod("db");
  start_and_settle();
  answer_once(std::chrono::days{3650});
  pass(55s);
  EXPECT_EQ(phase(), "draining");
  EXPECT_EQ(deadline(), never);
  pass(10s);
  EXPECT_EQ(phase(), "watching");
  EXPECT_FALSE(kube.node.cordoned() || ever(Op::delete_pod));
}

TEST_F(Spot, ATimeFarAheadAlsoEndsWhileAnExpiredNoticeIsServed) {
  metadata.interrupt(-1h);
  start_and_settle();
  answer_once(std::chrono::days{3650});
  pass(65s);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Spot, ATimeFarAheadBecomesADeadlineAsItNears) {
  blocked_pod("db");
  start_and_settle();
  metadata.interrupt(20min);
  pass(20min);
  EXPECT_THAT(first(Op::delete_pod), At(20min - 40s));
}

TEST_F(Spot, OneReplyWithATimeInThePastMovesNothing) {
  script(Stage::drain, "save", 1min);
  start_and_settle();
  metadata.interrupt(2min);
  pass(1s);
  answer_once(-1h);
  pass(70s);
  EXPECT_THAT(runs("drain/save"), SizeIs(1));
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Spot, OneReplyWithANearTimeMovesNothingButTwoDo) {
  start_and_settle();
  metadata.interrupt(2min);
  pass(1s);
  answer_once(3s);
  pass(1s);
  EXPECT_EQ(deadline(), 2min);
  metadata.interrupt(1min);
  pass(1s);
  EXPECT_EQ(deadline(), 62s);
}

TEST_F(Spot, ASecondNoticeAfterOneThatCameToNothingHasItsOwnWindow) {
  start_and_settle();
  metadata.interrupt(2min);
  pass(5min);
  metadata.interrupt(2min);
  pass(1s);
  const Pod& late = kube.add("late");
  pass(5s);
  EXPECT_EQ(late.grace_given, 30s);
}

TEST_F(Spot, AClockThatIsCorrectedWronglyEndsNoNotice) {
  script(Stage::drain, "save", 1min);
  metadata.schedule("system-reboot", 1h, epoch + 2h);
  start_and_settle();
  metadata.interrupt(2min);
  pass(1s);
  metadata.date_error = 5h;
  pass(70s);
  EXPECT_EQ(outcome(), "clean");
  EXPECT_THAT(notices(), ElementsAre("maintenance", "spot"));
}

TEST_F(Spot, AHibernationWithNoWarningStillRunsScriptsAndIsUndoneOnWaking) {
  script(Stage::drain, "quick");
  script(Stage::resume, "back");
  start_and_settle();
  metadata.interrupt(0s, "hibernate");
  pass(5s);
  EXPECT_EQ(outcome(), "clean");
  host.hibernate();
  metadata.spot.reset();
  pass(1h);
  host.wake();
  pass(5s);
  EXPECT_THAT(runs("resume/back"), SizeIs(1));
  EXPECT_FALSE(kube.node.cordoned());
}

TEST_F(Spot, WakingWithAWrongClockDoesNotEndADrainForMaintenance) {
  host.clock_error = -3h;
  start();
  pass(100ms);
  metadata.schedule("instance-stop", 20min);
  metadata.interrupt(2min, "hibernate");
  pass(2min - 100ms);  // a poll for maintenance is under way
  host.hibernate();
  metadata.spot.reset();
  pass(15s);
  host.wake();
  pass(2min);
  EXPECT_FALSE(ever(Op::uncordon));
}

TEST_F(Spot, ComingBackFromAStopResumesAndEvictsNothing) {
  start_and_settle();
  metadata.interrupt(2min, "stop");
  pass(2min);
  host.power_off();
  metadata.spot.reset();
  pass(1min);
  kube.add("new");
  host.boot();
  start();
  pass(5s);
  EXPECT_EQ(phase(), "watching");
  EXPECT_FALSE(ever(Op::evict));
}

TEST_F(Spot, ItIsSeenWhileTheTokenIsRenewedEarly) {
  start_and_settle();
  skip(5h);
  metadata.interrupt(2min);
  pass(1s);
  EXPECT_EQ(metadata.tokens_issued, 2);
  EXPECT_TRUE(kube.node.cordoned());
}

TEST_F(Spot, ItIsSeenSoonAfterAStallThoughThePollInFlightIsLost) {
  start_and_settle();
  metadata.set_fault(Fault::hangs);
  pass(11s);
  metadata.set_fault(Fault::none);
  metadata.interrupt(2min);
  pass(6s);
  EXPECT_THAT(notices(), ElementsAre("spot"));
}

TEST_F(Spot, AReplyThatOmitsTheInstanceDoesNotKeepItInItsTargetGroups) {
  world.elb.groups.push_back({.name = "web"});
  group.hide_instance(3s);
  start();
  pass(100ms);
  metadata.interrupt(2min);
  pass(25s);
  EXPECT_TRUE(ever(Op::deregister));
}

TEST_F(Spot, QuickRepliesThatAllOmitTheInstanceDoNotShowThatItHasNoGroup) {
  world.elb.groups.push_back({.name = "web"});
  group.hide_instance(5s);
  metadata.interrupt(2min);
  start();
  pass(4s);
  EXPECT_EQ(outcome(), "");
  pass(21s);
  EXPECT_TRUE(ever(Op::deregister));
  EXPECT_EQ(logged("is in no Auto Scaling group"), 0);
}

TEST_F(Spot, ANoticeAtStartUpWaitsForASlowGroupToNameItsTargetGroups) {
  world.elb.groups.push_back({.name = "web"});
  group.set_latency(2s, 2s);
  metadata.interrupt(2min);
  start();
  pass(3s);
  EXPECT_EQ(outcome(), "");
  pass(25s);
  EXPECT_TRUE(ever(Op::deregister));
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Spot, AnInstanceThatIsNeverListedStillDrainsCleanly) {
  group.hide_instance(1h);
  metadata.interrupt(2min);
  start();
  pass(25s);
  EXPECT_EQ(outcome(), "clean");
  EXPECT_EQ(logged("is in no Auto Scaling group"), 1);
}

TEST_F(Spot, ABadReplyDoesNotTurnAHibernationIntoATermination) {
  start_and_settle();
  metadata.interrupt(2min, "hibernate");
  pass(2min);
  host.hibernate();
  metadata.spot.reset();
  host.kill_agent();
  pass(1min);
  host.wake();
  answer_once(-1h);
  start();
  pass(5s);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Spot, RetryAfterFromTheMetadataDoesNotHoldBackTheCordon) {
  metadata.retry_after = 30s;
  metadata.set_fault(Fault::throttles);
  start();
  pass(1s);
  drain();
  pass(1s);
  metadata.set_fault(Fault::none);
  metadata.interrupt(2min);
  pass(5s);
  EXPECT_TRUE(kube.node.cordoned());
}

TEST_F(Spot, AHostWithAWrongClockResumesAtOnceAfterAStop) {
  host.clock_error = -3h;
  start_and_settle();
  metadata.interrupt(2min, "stop");
  pass(2min);
  metadata.spot.reset();
  metadata.set_fault(Fault::hangs);  // so the state file is taken up before the clock is corrected
  reboot();
  pass(30s);
  metadata.set_fault(Fault::none);
  pass(10s);
  EXPECT_FALSE(kube.node.has_agent_marks());
}

}  // namespace
}  // namespace lastcall::sim

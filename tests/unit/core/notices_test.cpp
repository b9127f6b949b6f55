#include "host.hpp"

namespace lastcall::sim {
namespace {

using std::chrono::days;

class Notices : public Host {
 protected:
  Notices() { world.hooks = {{Stage::notice, {{"tell"}}}, {Stage::resume, {{"back"}}}}; }

  [[nodiscard]] Duration time_left() const { return world.shown().time_left.value(); }

  void schedule(std::string code, Duration in) {
    world.maintenance = {
        {"event-1", std::move(code), std::chrono::floor<std::chrono::seconds>(world.true_time() + in), std::nullopt}};
    skip(0s);
  }
};

TEST_F(Notices, ASpotTimeThatWandersIsOneNoticeWhoseDeadlineOnlyComesCloser) {
  world.start();
  world.interrupt(2min);
  world.interrupt(3min);
  EXPECT_EQ(time_left(), 2min);
  world.interrupt(117s);
  EXPECT_EQ(time_left(), 117s);
  pass(5s);
  EXPECT_THAT(world.runs, SizeIs(1));
}

TEST_F(Notices, AWrongHostClockChangesNeitherTheTimeLeftNorTheTimeTold) {
  world.clock_error = -3h;
  world.start();
  world.interrupt(2min);
  world.clock_error = 5h;
  pass(20s);
  EXPECT_NEAR(time_left() / 1ms, 100'000, 1000);
  EXPECT_EQ(world.runs.at(0).order.occasion.deadline, World::epoch + 2min);
}

TEST_F(Notices, ASpotNoticeThatComesToNothingEndsAndStaysEnded) {
  world.start();
  world.interrupt(2min);
  skip(11min);
  EXPECT_EQ(world.phase(), Phase::drained);
  skip(2min);
  world.restart();
  skip(1min);
  EXPECT_EQ(world.phase(), Phase::watching);
  EXPECT_FALSE(scheduler().marked);
}

TEST_F(Notices, ASpotTimeFarAheadSetsNoDeadlineAndEndsAfterAMinuteWithoutIt) {
  scheduler().things = {pod("db", 30s, true)};
  world.start();
  world.interrupt(days{3650});
  world.spot.reset();
  pass(55s);
  EXPECT_TRUE(scheduler().marked);
  EXPECT_FALSE(world.shown().time_left);
  pass(10s);
  EXPECT_FALSE(scheduler().marked || thing().forced_at);
}

TEST_F(Notices, ASpotTimeFarAheadBecomesADeadlineAsItNears) {
  scheduler().things = {pod("db", 30s, true)};
  world.start();
  world.interrupt(20min);
  pass(20min);
  EXPECT_THAT(thing().forced_at, At(20min - 40s));
}

TEST_F(Notices, OneSpotReplyWithATimeInThePastMovesNothing) {
  world.hooks[Stage::drain] = {{"save", 1min}};
  world.start();
  world.interrupt(2min);
  const Interruption right = world.spot.value();
  world.interrupt(-1h);
  world.spot = right;
  pass(70s);
  EXPECT_THAT(world.runs_of(Stage::drain), SizeIs(1));
  EXPECT_EQ(world.outcome(), Outcome::clean);
}

TEST_F(Notices, OneSpotReplyWithANearTimeMovesNothingButTwoDo) {
  world.start();
  world.interrupt(2min);
  const Interruption right = world.spot.value();
  world.interrupt(3s);
  world.spot = right;
  pass(1s);
  EXPECT_EQ(time_left(), 119s);
  world.interrupt(1min);
  pass(1s);
  EXPECT_EQ(time_left(), 59s);
}

TEST_F(Notices, ASecondSpotNoticeAfterOneThatCameToNothingHasItsOwnWindow) {
  world.start();
  world.interrupt(2min);
  skip(5min - 1s);
  world.interrupt(2min);
  world.land(WorkloadId{0}, pod("late"));
  pass(5s);
  EXPECT_EQ(thing().grace_given, 30s);
}

TEST_F(Notices, AClockThatIsCorrectedWronglyEndsNoNotice) {
  world.hooks[Stage::drain] = {{"save", 1min}};
  world.start();
  world.maintenance = {{"event-1", "system-reboot", World::epoch + 1h, World::epoch + 2h}};
  world.interrupt(2min);
  world.date_error = 5h;
  pass(70s);
  EXPECT_EQ(world.outcome(), Outcome::clean);
  EXPECT_THAT(world.shown().notices, SizeIs(2));
}

TEST(Clock, MovesOnlyWhenSeveralPromptRepliesAgree) {
  const Moment host{Instant{1h}, World::epoch};
  ClockCorrection clock;
  for (const Duration error : {1h, 1h, 0h, 1h, 2h, 1h}) clock.add_reading(host.wall + error, host.mono, 1ms);
  for (int slow = 0; slow < 5; ++slow) clock.add_reading(host.wall + 1h, host.mono, 10s);
  EXPECT_EQ(clock.apply(host), host);
  for (int prompt = 0; prompt < 3; ++prompt) clock.add_reading(host.wall + 1h, host.mono, 1ms);
  EXPECT_EQ(clock.apply(host).wall, host.wall + 1h + 500ms);
}

TEST_F(Notices, AnEventWithNoEndStaysWhileItIsListed) {
  world.start();
  for (const char* code : {"instance-stop", "system-reboot"}) {
    schedule(code, 1min);
    skip(days{2});
    EXPECT_TRUE(scheduler().marked) << code;
  }
}

TEST_F(Notices, AStopOutlastsItsNotAfter) {
  world.maintenance = {{"event-1", "instance-retirement", World::epoch + 1min, World::epoch + 1h}};
  world.start();
  skip(days{2});
  EXPECT_TRUE(scheduler().marked);
}

TEST_F(Notices, AnEventThatIsListedAgainIsANoticeAgain) {
  world.start();
  schedule("instance-stop", 10min);
  const auto listed = std::exchange(world.maintenance, {});
  skip(1min);
  world.maintenance = listed;
  skip(1min);
  EXPECT_EQ(world.phase(), Phase::drained);
}

TEST_F(Notices, AnotherRecommendationCountsOnlyAfterThePathWasEmpty) {
  world.start();
  for (int hour = 0; hour < 5; ++hour) {
    world.rebalance = world.true_time();
    skip(1h);
    if (hour == 2) world.restart();
  }
  EXPECT_THAT(world.runs, SizeIs(1));
  world.rebalance.reset();
  skip(1min);
  world.rebalance = world.true_time();
  skip(1min);
  EXPECT_THAT(world.runs, SizeIs(2));
}

TEST_F(Notices, AShutdownThatFailsEndsOnceTheSystemRunsAgain) {
  world.start();
  world.feed(event::ShutdownBegan{"poweroff", 90s});
  skip(5min);
  EXPECT_EQ(world.phase(), Phase::drained);
  world.shutting_down = false;
  skip(1min);
  EXPECT_EQ(world.phase(), Phase::watching);
}

TEST_F(Notices, ASpotNoticeRightAfterASoftRebootRunsEveryStageAgain) {
  world.hooks[Stage::drain] = {{"save"}};
  world.start();
  world.feed(event::ShutdownBegan{"reboot", 90s});
  pass(5s);
  world.kill();
  world.shutting_down = false;
  world.interrupt(2min);
  world.start();
  pass(10s);
  ASSERT_THAT(world.runs_of(Stage::drain), SizeIs(2));
  EXPECT_EQ(world.runs_of(Stage::drain)[1].order.occasion.kind, Kind::spot);
}

TEST_F(Notices, AHibernationWithNoWarningStillRunsHooksAndIsUndoneOnWaking) {
  world.hooks[Stage::drain] = {{"quick"}};
  world.start();
  world.interrupt(0s, "hibernate");
  pass(5s);
  EXPECT_EQ(world.outcome(), Outcome::clean);
  world.spot.reset();
  world.feed(event::Woke{});
  pass(5s);
  EXPECT_THAT(world.runs_of(Stage::resume), SizeIs(1));
  EXPECT_FALSE(scheduler().marked);
}

TEST_F(Notices, ComingBackFromAStopResumesAndEvictsNothing) {
  world.start();
  world.interrupt(2min, "stop");
  pass(2min);
  world.power_off();
  world.spot.reset();
  clock.run_for(1min);
  scheduler().things = {pod("new")};
  world.start();
  pass(5s);
  EXPECT_EQ(world.phase(), Phase::watching);
  EXPECT_FALSE(thing().asked_at);
}

TEST_F(Notices, R1ByDefaultARecommendationOnlyNotifies) {
  world.rebalance = World::epoch;
  world.start();
  pass(5s);
  EXPECT_EQ(world.phase(), Phase::warned);
  skip(5h);
  EXPECT_EQ(world.phase(), Phase::watching);
  EXPECT_FALSE(scheduler().marked_at);
  EXPECT_THAT(world.runs, SizeIs(1));
}

TEST_F(Notices, R1R2ACordonWaitsForTheMinimumAgeExpiresAndDoesNotReturn) {
  world.settings.rebalance_action = Reach::cordon;
  world.pending_time = World::epoch - 3min;
  world.rebalance = World::epoch;
  scheduler().things = {pod("web")};
  world.start();
  skip(36min);
  EXPECT_THAT(scheduler().marked_at, At(7min));
  EXPECT_TRUE(scheduler().marked);
  skip(2min);
  world.restart();
  skip(5h);
  EXPECT_FALSE(scheduler().marked);
  EXPECT_FALSE(thing().asked_at);
}

TEST_F(Notices, R2E2TheMinimumAgeNeverHoldsBackASpotNotice) {
  world.settings.rebalance_action = Reach::drain;
  world.pending_time = World::epoch;
  world.rebalance = World::epoch;
  world.start();
  pass(1min);
  world.interrupt(2min);
  pass(1s);
  EXPECT_THAT(scheduler().marked_at, At(1min));
}

TEST_F(Notices, M1MaintenanceDrainsItsLeadAheadAndFollowsRescheduling) {
  world.settings.maintenance_lead_by_code["instance-stop"] = 2h;
  world.start();
  schedule("instance-stop", days{14});
  skip(days{14} - 2h - 1min);
  EXPECT_EQ(world.phase(), Phase::warned);
  skip(1min);
  EXPECT_EQ(world.phase(), Phase::drained);
  schedule("instance-stop", days{3});
  pass(5s);
  EXPECT_FALSE(scheduler().marked);
  EXPECT_THAT(world.runs_of(Stage::notice), SizeIs(2));
  world.maintenance.clear();
  skip(0s);
  EXPECT_EQ(world.phase(), Phase::watching);
}

TEST_F(Notices, APlainHostAndSystemMaintenanceOnlyNotify) {
  world.start();
  schedule("system-maintenance", 1min);
  EXPECT_EQ(world.phase(), Phase::warned);
  world.kill();
  world.works.clear();
  world.start();
  schedule("system-reboot", 2min);
  EXPECT_EQ(world.phase(), Phase::warned);
}

TEST_F(Notices, ASoftDeadlineForcesNothing) {
  scheduler().things = {pod("db", 1h, true)};
  world.start();
  schedule("system-reboot", 5min);
  skip(10min);
  EXPECT_FALSE(thing().forced_at);
  EXPECT_EQ(world.outcome(), Outcome::incomplete);
}

TEST_F(Notices, M3ARebootWithinTheLeadEndsTheEventThoughItStaysActive) {
  world.start();
  schedule("system-reboot", 2h);
  world.power_off();  // too early to count
  world.start();
  skip(100min);
  world.restart();  // no reboot at all
  pass(5s);
  EXPECT_TRUE(scheduler().marked);
  world.power_off();
  world.start();
  pass(5s);
  EXPECT_FALSE(scheduler().marked);
  EXPECT_EQ(world.phase(), Phase::watching);
}

TEST_F(Notices, AnUnreadableEntryDoesNotCancelItsEvent) {
  world.start();
  schedule("system-reboot", days{1});
  world.feed(event::MaintenancePolled{{{}, {"event-1"}}, true});
  EXPECT_EQ(world.phase(), Phase::warned);
  world.feed(event::MaintenancePolled{{{}, {"event-2"}}, true});
  EXPECT_EQ(world.phase(), Phase::watching);
}

TEST_F(Notices, H4AShutdownRunsOnlyHooksAndResumesAtTheNextBoot) {
  world.hooks[Stage::drain] = {{"save", 10s}};
  world.start();
  world.feed(event::ShutdownBegan{"poweroff", 90s});
  pass(5s);
  EXPECT_TRUE(delays_shutdown(world.state(), world.host_time().mono));
  pass(6s);
  EXPECT_FALSE(delays_shutdown(world.state(), world.host_time().mono));
  EXPECT_FALSE(scheduler().marked_at);
  world.power_off();
  world.start();
  pass(5s);
  EXPECT_THAT(world.runs_of(Stage::resume), SizeIs(1));
}

TEST_F(Notices, AfterAFinishedDrainAShutdownIsNotDelayed) {
  world.start();
  world.interrupt(2min);
  pass(1min);
  world.feed(event::ShutdownBegan{"poweroff", 90s});
  EXPECT_FALSE(delays_shutdown(world.state(), world.host_time().mono));
}

TEST_F(Notices, AShutdownInMidDrainBringsTheLastHooksForward) {
  world.hooks = {{Stage::drain, {{"long", never}}}, {Stage::post_drain, {{"flush"}}}};
  world.start();
  world.feed(event::DrainRequested{1h});
  world.feed(event::ShutdownBegan{"poweroff", 60s});
  pass(1min);
  EXPECT_THAT(world.runs_of(Stage::post_drain).at(0).began, At(50s));
}

TEST_F(Notices, SignedMarksAreUndoneWithNoJournal) {
  scheduler().traits.signed_marks = true;
  scheduler().marked = true;
  world.start();
  pass(1s);
  EXPECT_FALSE(scheduler().marked);
  EXPECT_THAT(world.runs, IsEmpty());
  EXPECT_FALSE(world.busy());
}

}  // namespace
}  // namespace lastcall::sim

#include "host.hpp"
#include "lastcall/core/plan.hpp"

namespace lastcall::sim {
namespace {

using Draining = Host;

TEST_F(Draining, StagesRunInOrderAndNeverWaitForNoticeHooks) {
  world.hooks = {{Stage::notice, {{"slow", never}}},
                 {Stage::pre_drain, {{"a", 2s}, {"b", 3s}}},
                 {Stage::drain, {{"c", 4s}}},
                 {Stage::post_drain, {{"d"}}}};
  scheduler().things = {pod("web")};
  thing().stops_in = 20s;
  world.start();
  world.interrupt(2min);
  pass(30s);
  EXPECT_THAT(scheduler().marked_at, At(0s));
  EXPECT_THAT(world.runs_of(Stage::pre_drain).at(1).began, At(2s));
  EXPECT_THAT(world.runs_of(Stage::drain).at(0).began, At(5s));
  EXPECT_THAT(thing().asked_at, At(5s));
  EXPECT_THAT(world.runs_of(Stage::post_drain).at(0).began, At(25s));
  EXPECT_EQ(world.outcome(), Outcome::clean);
  EXPECT_EQ(world.phase(), Phase::drained);
}

TEST_F(Draining, H1HungHooksAreStoppedAndTheLastOneStillRuns) {
  world.hooks = {{Stage::pre_drain, {{"hangs", never}, {"next"}}},
                 {Stage::drain, {{"deaf", never, false, true}}},
                 {Stage::post_drain, {{"last"}}}};
  world.start();
  world.interrupt(2min);
  pass(2min);
  EXPECT_THAT(world.runs.at(0).stopped, At(30s));
  EXPECT_THAT(world.runs.at(1).stopped, At(110s));
  EXPECT_THAT(world.runs.at(2).began, At(112s));
  EXPECT_TRUE(world.runs.at(2).finished);
  EXPECT_THAT(problems(),
              ElementsAre("hook pre-drain/hangs failed", "hook pre-drain/next failed", "hook drain/deaf failed"));
  EXPECT_EQ(world.outcome(), Outcome::incomplete);
}

TEST_F(Draining, H2TimesCountBackFromTheDeadline) {
  scheduler().things = {pod("job", 30s, true)};
  world.hooks[Stage::drain] = {{"job"}};
  world.start();
  world.interrupt(108s);
  pass(108s);
  EXPECT_THAT(world.runs.at(0).order.time_left, At(98s));
  EXPECT_THAT(thing().forced_at, At(68s));
  EXPECT_EQ(thing().grace_given, 30s);
}

TEST_F(Draining, K1ABudgetGetsHalfTheWindowAndTheGraceThatStillFits) {
  scheduler().things = {pod("db", 60s, true), pod("web")};
  world.start();
  world.interrupt(2min);
  pass(2min);
  EXPECT_THAT(thing().asked_at, At(0s));
  EXPECT_THAT(thing().forced_at, At(60s));
  EXPECT_EQ(thing().grace_given, 50s);
  EXPECT_EQ(world.outcome(), Outcome::forced);
  EXPECT_THAT(problems(), ElementsAre("pod db forced"));
}

TEST_F(Draining, APodThatUsesItsWholeGraceIsForcedNotLeftOver) {
  scheduler().things = {pod("db", 30s, true)};
  thing().stops_in = never;
  world.start();
  world.interrupt(2min);
  pass(2min);
  EXPECT_EQ(world.outcome(), Outcome::forced);
}

TEST_F(Draining, K2WithNoDeadlineNothingIsForcedOrShortened) {
  scheduler().things = {pod("db", 30s, true), pod("slow", 10min)};
  world.start();
  world.feed(event::DrainRequested{});
  skip(3h);
  EXPECT_FALSE(thing().forced_at);
  EXPECT_EQ(thing(1).grace_given, 10min);
  EXPECT_THAT(waiting(), ElementsAre("pod db"));
  EXPECT_EQ(logged("budget"), 1);
}

TEST_F(Draining, K10LetFinishIsWaitedForUntilASpotNoticeShortensTheWait) {
  world.add_hook("lastcall", Transition::terminating, 5min);
  scheduler().things = {pod("job")};
  thing().item.let_finish_until = WallTime::max();
  world.start();
  world.scale_in();
  pass(3min);
  EXPECT_FALSE(thing().asked_at);
  world.interrupt(2min);
  pass(2min);
  EXPECT_THAT(thing().asked_at, At(3min + 80s));
  EXPECT_EQ(world.outcome(), Outcome::forced);
  EXPECT_EQ(world.phase(), Phase::released);
}

TEST_F(Draining, AnItemThatIsOnlyBlockedHoldsTheNextWaveForTenSeconds) {
  scheduler().things = {pod("storage", 30s, true), pod("critical", 30s)};
  thing(1).item.wave = 1;
  world.start();
  world.feed(event::DrainRequested{});
  pass(1min);
  EXPECT_THAT(thing(1).asked_at, At(10s));
}

TEST_F(Draining, ALaterWaveWaitsButGoesInTime) {
  scheduler().things = {pod("slow", 100s), pod("critical", 30s)};
  thing().stops_in = never;
  thing(1).item.wave = 1;
  world.start();
  world.interrupt(2min);
  pass(2min);
  EXPECT_THAT(thing(1).asked_at, At(80s));
  EXPECT_FALSE(thing(1).forced_at);
  EXPECT_EQ(thing(1).grace_given, 30s);
}

TEST_F(Draining, K4AVolumeIsWaitedForOnlySoLong) {
  scheduler().things = {pod("app"),
                        {.item = {.id = "v", .name = "volume v", .wave = 2, .timeout = 1min}, .blocked = true}};
  thing().stops_in = 10s;
  world.start();
  world.feed(event::DrainRequested{});
  pass(69s);
  EXPECT_EQ(world.phase(), Phase::draining);
  pass(2s);
  EXPECT_THAT(problems(), ElementsAre("volume v remained"));
}

TEST_F(Draining, R3AHardDeadlineCutsThePauseShort) {
  scheduler().traits.ask_delay = 10min;
  scheduler().things = {pod("web"), pod("slow", 100s)};
  world.start();
  world.feed(event::DrainRequested{});
  pass(1min);
  world.interrupt(2min);
  pass(1min);
  EXPECT_THAT(thing().asked_at, At(90s));
  EXPECT_THAT(thing(1).asked_at, At(70s));
}

TEST_F(Draining, K3LocalWorkWaitsForTrafficForHalfTheWindow) {
  world.works.push_back({{"traffic", Role::traffic},
                         Health::ok,
                         {{.item = {.id = "t", .name = "target", .harmless = true}, .stops_in = 300s}}});
  world.works.push_back({{"units", Role::local}, Health::ok, {pod("unit")}});
  scheduler().things = {pod("web")};
  world.hooks[Stage::drain] = {{"stop"}};
  world.start();
  world.interrupt(2min);
  pass(2min);
  EXPECT_THAT(thing().asked_at, At(0s));
  EXPECT_THAT(world.works[2].things[0].asked_at, At(60s));
  EXPECT_THAT(world.runs.at(0).began, At(60s));
  EXPECT_EQ(world.outcome(), Outcome::clean);
}

TEST_F(Draining, AWorkloadThatHangsDelaysNoOtherAndIsNamed) {
  world.works.push_back({{"hung", Role::scheduler}, Health::hung});
  scheduler().things = {pod("web")};
  world.start();
  world.interrupt(2min);
  pass(2min);
  EXPECT_THAT(thing().asked_at, At(0s));
  EXPECT_THAT(problems(), ElementsAre("hung remained"));
}

TEST_F(Draining, L4AnUnreachableWorkloadHoldsTheDrainForFiveMinutes) {
  scheduler().health = Health::failing;
  world.start();
  world.feed(event::DrainRequested{});
  pass(299s);
  EXPECT_EQ(world.phase(), Phase::draining);
  pass(2s);
  EXPECT_EQ(world.outcome(), Outcome::incomplete);
}

TEST_F(Draining, ASpotNoticeAfterAFinishedDrainRunsOnlyPostDrainAgain) {
  world.hooks = {{Stage::drain, {{"once"}}}, {Stage::post_drain, {{"flush"}}}};
  world.start();
  world.feed(event::DrainRequested{});
  pass(1min);
  world.interrupt(2min);
  pass(1min);
  EXPECT_THAT(world.runs_of(Stage::drain), SizeIs(1));
  EXPECT_THAT(world.runs_of(Stage::post_drain), SizeIs(2));
  EXPECT_EQ(world.runs.back().order.occasion.kind, Kind::spot);
}

TEST_F(Draining, AManualDeadlineThatPassedWhileTheAgentWasDownForcesNothing) {
  scheduler().things = {pod("db", 30s, true)};
  world.start();
  world.feed(event::DrainRequested{5min});
  pass(5s);
  world.kill();
  clock.run_for(1h);
  world.start();
  pass(1min);
  EXPECT_FALSE(thing().forced_at);
  EXPECT_EQ(world.outcome(), Outcome::incomplete);
}

TEST_F(Draining, ASecondManualDrainHasItsOwnDeadlineAndItsOwnOutcome) {
  world.start();
  world.feed(event::DrainRequested{3s});
  pass(1min);
  world.land(WorkloadId{0}, pod("db", 30s, true));
  world.feed(event::DrainRequested{2min});
  pass(2min);
  EXPECT_THAT(thing().forced_at, At(1min + 80s));
  EXPECT_EQ(world.outcome(), Outcome::forced);
}

TEST_F(Draining, AManualDeadlineThatWasMetDoesNotShortenASpotNotice) {
  world.hooks[Stage::post_drain] = {{"flush"}};
  world.start();
  world.feed(event::DrainRequested{30s});
  pass(20s);
  world.interrupt(2min);
  pass(5s);
  EXPECT_THAT(world.runs.at(1).order.time_left, At(117s));
}

TEST_F(Draining, AnAcceptedRequestThatDoesNothingIsRepeatedAndThenForced) {
  scheduler().things = {pod("deaf")};
  thing().deaf = true;
  world.start();
  world.interrupt(2min);
  pass(2min);
  EXPECT_GT(thing().asks, 1);
  EXPECT_LE(thing().forced_at.value_or(never), 81s);
}

TEST_F(Draining, AnItemThatIsStuckLeavingIsWaitedForOnlySoLong) {
  scheduler().things = {pod("stuck")};
  thing().item.leaving = true;
  thing().item.leave_timeout = 3min;
  world.start();
  world.feed(event::DrainRequested{});
  skip(4min);
  EXPECT_THAT(problems(), ElementsAre("pod stuck remained"));
}

TEST_F(Draining, AVolumesWaitDoesNotRunWhileABlockedPodStillUsesIt) {
  scheduler().things = {pod("db", 30s, true),
                        {.item = {.id = "v", .name = "volume v", .wave = 2, .timeout = 1min}, .blocked = true}};
  world.start();
  world.feed(event::DrainRequested{});
  pass(10min);
  thing().blocked = false;
  pass(30s);
  EXPECT_THAT(waiting(), ElementsAre("volume v"));
  EXPECT_EQ(world.phase(), Phase::draining);
}

TEST_F(Draining, AServerThatFailsForAWhileDoesNotOpenTheNextWave) {
  scheduler().things = {pod("web"), pod("critical")};
  thing(1).item.wave = 1;
  world.hooks[Stage::pre_drain] = {{"prepare", 1s}};
  world.start();
  world.feed(event::DrainRequested{});
  pass(500ms);
  scheduler().health = Health::throttled;
  pass(1min);
  EXPECT_FALSE(thing(1).asked_at);
}

TEST_F(Draining, AnItemThatWasForcedStaysSoWhenARepeatFindsItGone) {
  scheduler().things = {pod("db", 30s, true)};
  world.start();
  world.interrupt(2min);
  pass(79s);
  scheduler().health = Health::hung;
  pass(2s);
  const auto answer = [&](Answer what) {
    world.feed(event::ItemAnswered{WorkloadId{0}, thing().item.id, RemovalMode::force, std::move(what)});
  };
  answer(Answer::unknown("timed out"));
  pass(500ms);
  answer(Answer::nothing_to_do());
  EXPECT_THAT(problems(), ElementsAre("pod db forced"));
}

TEST_F(Draining, ALongRetryAfterStillLeavesATryBeforeForce) {
  scheduler().things = {pod("web")};
  thing().blocked = true;
  world.start();
  world.interrupt(2min);
  for (int tick = 0; tick < 100 && thing().asks == 0; ++tick) clock.run_for(5ms);
  Answer later = Answer::unknown("too many requests");
  later.retry_after = 2min;
  world.feed(event::ItemAnswered{WorkloadId{0}, thing().item.id, RemovalMode::ask, later});
  thing().blocked = false;
  pass(1min);
  EXPECT_EQ(thing().asks, 1);
  pass(1min);
  EXPECT_EQ(world.outcome(), Outcome::clean);
}

TEST_F(Draining, ADenialThatPassesCostsNothing) {
  scheduler().things = {pod("web")};
  world.start();
  scheduler().health = Health::denied;
  world.interrupt(2min);
  pass(2s);
  scheduler().health = Health::ok;
  pass(30s);
  EXPECT_EQ(world.outcome(), Outcome::clean);
  EXPECT_TRUE(thing().gone);
}

TEST_F(Draining, AnItemThatCanNoLongerBeSeenStillGetsItsGrace) {
  scheduler().things = {pod("slow", 10min)};
  thing().stops_in = never;
  scheduler().watch_fails = true;
  world.start();
  world.feed(event::DrainRequested{});
  pass(5s);
  scheduler().health = Health::denied;
  pass(9min);
  EXPECT_EQ(world.phase(), Phase::draining);
  pass(2min);
  EXPECT_EQ(world.outcome(), Outcome::incomplete);
}

TEST_F(Draining, OnASlowServerForceComesEarlierByAsMuch) {
  scheduler().latency = 8s;
  for (int number = 0; number < 200; ++number) scheduler().things.push_back(pod(std::to_string(number), 30s, true));
  world.start();
  world.interrupt(2min);
  pass(2min);
  for (const Thing& each : scheduler().things) {
    ASSERT_THAT(each.forced_at, At(72s));
    ASSERT_EQ(each.grace_given, 30s);
  }
}

TEST_F(Draining, H3ARestartRepeatsOnlyTheInterruptedHookAndKeepsTheDeadline) {
  world.hooks[Stage::drain] = {{"a"}, {"b", never}};
  world.start();
  world.interrupt(2min);
  pass(20s);
  world.restart();
  pass(100s);
  ASSERT_THAT(world.runs, SizeIs(3));
  EXPECT_EQ(world.runs[2].order.name, "b");
  EXPECT_THAT(world.runs[2].stopped, At(110s));
}

TEST_F(Draining, ARestartDuringTheLastHookLooksAgainBeforeItsOutcome) {
  world.hooks[Stage::post_drain] = {{"flush", 10s}};
  world.start();
  world.feed(event::DrainRequested{});
  pass(5s);
  world.hooks.clear();
  world.restart();
  pass(5s);
  EXPECT_EQ(world.outcome(), Outcome::clean);
}

TEST_F(Draining, WithABadConfigurationOnlySpotForces) {
  world.settings.cautious = true;
  scheduler().things = {pod("db", 30s, true)};
  world.start();
  world.feed(event::DrainRequested{1min});
  pass(2min);
  EXPECT_FALSE(thing().forced_at);
  world.interrupt(2min);
  pass(2min);
  EXPECT_THAT(thing().forced_at, At(2min + 80s));
}

TEST_F(Draining, ThePlanGivesTheTimesThatADrainKeeps) {
  scheduler().things = {pod("db", 45s, true)};
  world.start();
  const Plan plan = plan_drain(world.state(), {{thing().item}}, 2min, world.host_time());
  EXPECT_EQ(world.phase(), Phase::watching);
  world.feed(event::DrainRequested{2min});
  pass(2min);
  EXPECT_THAT(thing().forced_at, At(plan.items.at(0).forced.value()));
  EXPECT_EQ(thing().grace_given, plan.items.at(0).forced_grace);
}

TEST_F(Draining, ResumingUndoesThenRunsHooksThenLetsTrafficBack) {
  world.works.push_back({{"traffic", Role::traffic}});
  world.hooks[Stage::resume] = {{"start", 10s}};
  world.start();
  world.feed(event::DrainRequested{});
  pass(5s);
  world.feed(event::ResumeRequested{});
  pass(5s);
  EXPECT_FALSE(scheduler().marked);
  EXPECT_TRUE(world.works[1].marked);
  pass(6s);
  EXPECT_FALSE(world.works[1].marked);
  EXPECT_EQ(world.phase(), Phase::watching);
  EXPECT_EQ(world.state().facts.last_episode.value().outcome, Outcome::clean);
}

TEST_F(Draining, ASpotNoticeCutsAResumeShort) {
  world.hooks = {{Stage::resume, {{"slow", never}}}, {Stage::drain, {{"again"}}}};
  world.start();
  world.feed(event::DrainRequested{});
  pass(5s);
  world.feed(event::ResumeRequested{});
  pass(5s);
  world.interrupt(2min);
  world.feed(event::ResumeRequested{});
  pass(5s);
  EXPECT_THAT(world.runs_of(Stage::resume).at(0).stopped, At(10s));
  EXPECT_THAT(world.runs_of(Stage::drain), SizeIs(2));
  EXPECT_TRUE(scheduler().marked);
}

TEST_F(Draining, N1AWebhookThatHangsDelaysOnlyTheReleaseAndByFiveSeconds) {
  world.settings.webhooks = 1;
  world.webhook = Health::hung;
  world.add_hook("lastcall", Transition::terminating, 1h);
  world.hooks[Stage::drain] = {{"work", 20s}};
  world.start();
  pass(1s);
  world.scale_in();
  pass(1min);
  EXPECT_THAT(world.runs.at(0).began, At(1s));
  EXPECT_THAT(group_hook().completed_at, At(26s));
}

}  // namespace
}  // namespace lastcall::sim

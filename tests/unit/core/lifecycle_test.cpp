#include "host.hpp"

namespace lastcall::sim {
namespace {

class ScaleIn : public Host {
 protected:
  void begin(Duration timeout, Duration hook_delay = {}) {
    world.add_hook("lastcall-terminate", Transition::terminating, timeout);
    world.start();
    skip(0s);
    world.scale_in("Terminated", hook_delay);
  }
};

TEST_F(ScaleIn, L1TheHookIsReleasedOnceAsSoonAsTheDrainEnds) {
  world.hooks[Stage::drain] = {{"work", 20s}};
  begin(1h);
  pass(1min);
  EXPECT_THAT(group_hook().completed_at, At(21s));
  world.restart();
  pass(1min);
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::proceed));
  EXPECT_EQ(world.phase(), Phase::released);
}

TEST_F(ScaleIn, L1WithNoHookItSaysSoAndHasNoDeadline) {
  world.start();
  skip(0s);
  world.scale_in();
  pass(5s);
  EXPECT_GE(logged("has no lifecycle hook of ours"), 1);
  EXPECT_FALSE(world.shown().time_left);
  EXPECT_EQ(world.phase(), Phase::drained);
}

TEST_F(ScaleIn, L2NotYetIsTriedAgainAtMost15SecondsApart) {
  begin(1h, 300s);
  pass(299s);
  EXPECT_EQ(world.phase(), Phase::drained);
  pass(17s);
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::proceed));
  EXPECT_EQ(logged("not open yet"), 1);
}

TEST_F(ScaleIn, L3ABlockedPodIsForcedAheadOfTheGlobalLimit) {
  scheduler().things = {pod("db", 30s, true)};
  begin(30s);
  skip(3100s);
  EXPECT_THAT(thing().forced_at, At(1s + 2960s));
  EXPECT_FALSE(group_hook().timed_out);
  EXPECT_GE(group_hook().heartbeats, 296);
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::proceed));
}

TEST_F(ScaleIn, TheConfiguredTimeoutWinsWhereItIsSooner) {
  begin(1h);
  EXPECT_EQ(world.shown().time_left, 2h);
}

TEST_F(ScaleIn, L7AwsHooksAreNotOursWhateverThePatternSays) {
  world.settings.lifecycle_hooks = {"*"};
  world.add_hook("ecs-managed-draining-termination-hook", Transition::terminating, 1h);
  world.add_hook("Terminate-LC-Hook", Transition::terminating, 1h);
  begin(1h);
  pass(1min);
  for (const std::size_t theirs : {0U, 1U}) EXPECT_TRUE(group_hook(theirs).open && group_hook(theirs).heartbeats == 0);
  EXPECT_THAT(group_hook(2).completions, SizeIs(1));
}

TEST_F(ScaleIn, L9AnIncompleteDrainAbandonsWhereConfigured) {
  world.settings.on_failure = Verdict::abandon;
  world.hooks[Stage::drain] = {{"fails", 1s, true}};
  begin(1h);
  pass(5s);
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::abandon));
}

TEST_F(ScaleIn, I6ThreeHundredPollsAndARestartAreOneEpisode) {
  world.settings.webhooks = 1;
  world.hooks = {{Stage::notice, {{"n"}}}, {Stage::drain, {{"d"}}}};
  begin(1h);
  pass(75s);
  world.restart();
  pass(75s);
  EXPECT_THAT(world.runs, SizeIs(2));
  ASSERT_THAT(world.reports, SizeIs(2));
  EXPECT_EQ(world.reports[0].second.occasion.episode, world.reports[1].second.occasion.episode);
}

TEST_F(ScaleIn, AHookThatHasMovedOnIsNoLongerCalled) {
  world.works.clear();
  world.hooks[Stage::drain] = {{"work", 10min}};
  begin(30s);
  world.api = Health::failing;
  pass(1min);
  world.api = Health::ok;
  pass(1min);
  const int calls = world.api_calls;
  skip(1h);
  EXPECT_EQ(world.api_calls, calls);
}

TEST_F(ScaleIn, P1ALookUpIsRetriedThroughAnOutageAndThenItIsSilent) {
  world.api = Health::failing;
  begin(1h);
  skip(10min);
  world.api = Health::ok;
  pass(31s);
  EXPECT_THAT(group_hook().completions, SizeIs(1));
  EXPECT_EQ(logged("cannot look up"), 1);
  const int calls = world.api_calls;
  skip(1h);
  EXPECT_EQ(world.api_calls, calls);
}

TEST_F(ScaleIn, ADeniedLookUpIsRepeatedUntilTheLaunchTimeoutAndThenOnlyAtAChange) {
  world.api = Health::denied;
  world.start();
  for (Duration passed{}; passed < 14min; passed += passed < 2min ? 16s : 61s) {
    const int calls = world.api_calls;
    clock.run_for(passed < 2min ? 16s : 61s);
    EXPECT_GT(world.api_calls, calls) << to_text(passed);
  }
  skip(2min);
  const int calls = world.api_calls;
  EXPECT_LT(calls, 50);
  skip(24h);
  EXPECT_EQ(world.api_calls, calls);
  world.restart();  // in the same boot
  skip(24h);
  EXPECT_EQ(world.api_calls, calls + 1);
  world.target = "Standby";
  skip(0s);
  EXPECT_GT(world.api_calls, calls + 1);
}

TEST_F(ScaleIn, OneReplyThatOmitsTheInstanceDoesNotEndTheHold) {
  begin(1h, 1min);
  const auto state = std::exchange(world.lifecycle_state, std::nullopt);
  pass(1500ms);
  world.lifecycle_state = state;
  pass(90s);
  EXPECT_THAT(group_hook().completions, SizeIs(1));
}

TEST_F(ScaleIn, OneReplyThatSaysInServiceDoesNotUndoTheDrain) {
  world.hooks[Stage::drain] = {{"work", 1min}};
  begin(1h);
  pass(5s);
  world.target = "InService";
  world.poll();
  world.target = "Terminated";
  pass(2min);
  EXPECT_THAT(world.runs, SizeIs(1));
}

TEST_F(ScaleIn, ItEndsWhereTheInstanceIsDetachedInstead) {
  begin(1h, 1h);
  pass(5s);
  world.target = "Detached";
  pass(10s);
  EXPECT_FALSE(scheduler().marked);
}

TEST_F(ScaleIn, WorkThatLandsAfterTheOutcomeStillHoldsTheHook) {
  begin(1h, 30s);
  pass(25s);
  Thing late = pod("late", 5min);
  late.stops_in = 1min;
  world.land(WorkloadId{0}, late);
  pass(50s);
  EXPECT_THAT(group_hook().completions, IsEmpty());
  pass(30s);
  EXPECT_THAT(group_hook().completions, SizeIs(1));
}

TEST_F(ScaleIn, ItsDeadlineDoesNotHurryWorkOnAHostThatOutlivesIt) {
  world.settings.scale_in_timeout = 1min;
  begin(1h);
  skip(10min);
  world.land(WorkloadId{0}, pod("late", 5min, true));
  pass(1min);
  EXPECT_FALSE(thing().forced_at);
}

TEST_F(ScaleIn, AManualDeadlineThatPassedWhileTheAgentWasDownDoesNotReleaseTheHook) {
  scheduler().things = {pod("db", 5min, true)};
  world.add_hook("lastcall-terminate", Transition::terminating, 1h);
  world.start();
  world.feed(event::DrainRequested{5min});
  pass(5s);
  world.kill();
  clock.run_for(10min);
  world.scale_in();
  world.start();
  pass(1min);
  EXPECT_THAT(group_hook().completions, IsEmpty());
}

TEST_F(ScaleIn, ARestartStillWaitsForWorkThatLandedAfterTheOutcome) {
  begin(1h, 30s);
  pass(25s);
  Thing late = pod("late", 5min);
  late.stops_in = 1min;
  world.land(WorkloadId{0}, late);
  pass(10s);
  scheduler().latency = 3s;
  world.restart();
  pass(40s);
  EXPECT_THAT(group_hook().completions, IsEmpty());
  pass(30s);
  EXPECT_THAT(group_hook().completions, SizeIs(1));
}

TEST_F(ScaleIn, AShutdownFromBeforeASoftRebootDoesNotCutItShort) {
  world.hooks[Stage::drain] = {{"save", 20s}};
  world.add_hook("lastcall-terminate", Transition::terminating, 1h);
  world.start();
  world.feed(event::ShutdownBegan{"reboot", 30s});
  pass(25s);
  world.kill();
  clock.run_for(1min);
  world.shutting_down = false;
  world.bus_latency = 10s;
  world.scale_in();
  world.start();
  pass(25s);
  EXPECT_THAT(group_hook().completions, IsEmpty());
  pass(10s);
  EXPECT_THAT(group_hook().completions, SizeIs(1));
  EXPECT_THAT(world.runs_of(Stage::drain), SizeIs(2));
}

class Launch : public Host {
 protected:
  Launch() {
    world.add_hook("lastcall-launch", Transition::launching, 30s);
    world.add_hook("lastcall-terminate", Transition::terminating, 30s);
    scheduler().ready = false;
  }
};

TEST_F(Launch, L5ItHeartbeatsUntilTheHostIsReady) {
  world.launch();
  world.start();
  pass(180s);
  EXPECT_EQ(world.phase(), Phase::launching);
  EXPECT_THAT(waiting(), ElementsAre("scheduler"));
  scheduler().ready = true;
  pass(3s);
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::proceed));
  EXPECT_EQ(world.phase(), Phase::watching);
}

TEST_F(Launch, ItAbandonsAtTheTimeoutAcrossARestart) {
  world.launch();
  world.start();
  skip(10min);
  world.restart();
  skip(6min);
  EXPECT_THAT(group_hook().completed_at, At(15min + 100ms));
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::abandon));
}

TEST_F(Launch, AHostThatRunsWorkIsNeverAbandoned) {
  scheduler().things = {pod("web")};
  world.launch();
  world.start();
  skip(16min);
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::proceed));
}

TEST_F(Launch, WhereWorkIsUnknownItAsksForTwoMinutesAndThenContinues) {
  world.launch();
  world.start();
  skip(10min);
  scheduler().health = Health::failing;
  skip(10min);
  EXPECT_THAT(group_hook().completed_at, At(17min + 100ms));
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::proceed));
}

TEST_F(Launch, AHostThatItsSchedulerNeverKnewHasNoWork) {
  scheduler().health = Health::failing;
  world.launch();
  world.start();
  skip(20min);
  EXPECT_THAT(group_hook().completed_at, At(15min + 100ms));
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::abandon));
}

TEST_F(Launch, ASlowJournalDoesNotTurnAReturnToTheWarmPoolIntoALaunch) {
  scheduler().things = {pod("db", 30s, true)};
  world.start();
  pass(1s);
  world.scale_in("Warmed:Stopped");
  pass(5s);
  world.journal_latency = 20s;
  world.restart();
  pass(1min);
  EXPECT_EQ(world.phase(), Phase::draining);
  EXPECT_TRUE(scheduler().marked);
  EXPECT_FALSE(group_hook(1).timed_out);
}

TEST_F(Launch, WhereHeartbeatsAreDeniedItStillSeesTheInstanceEnterService) {
  world.signals_denied = true;
  world.launch();
  world.start();
  pass(10s);
  group_hook().open = false;
  world.lifecycle_state = "InService";
  pass(1min);
  EXPECT_EQ(world.phase(), Phase::watching);
}

TEST_F(Launch, ItAnswersBeforeTheHooksOwnLimit) {
  world.settings.launch_timeout = 2h;
  scheduler().things = {pod("web")};
  world.launch();
  world.start();
  skip(2h);
  EXPECT_FALSE(group_hook().timed_out);
  EXPECT_THAT(group_hook().completions, ElementsAre(Verdict::proceed));
}

TEST_F(Launch, ALaterLaunchOfTheSameHostIsGatedAgain) {
  scheduler().ready = true;
  for (std::size_t launches = 1; launches <= 3; ++launches) {
    if (launches == 2) world.power_off();  // as when its root volume is replaced
    world.launch();
    if (launches < 3) world.start();
    pass(1min);
    EXPECT_THAT(group_hook().completions, SizeIs(launches));
    if (launches < 2) continue;
    world.target = world.lifecycle_state = "Standby";
    pass(1min);
  }
}

TEST_F(Launch, OnlyTheHooksThatFailedAreRetried) {
  scheduler().ready = true;
  world.hooks[Stage::launch] = {{"passes"}, {"fails", 1s, true}};
  world.launch();
  world.start();
  pass(20s);
  EXPECT_THAT(waiting(), ElementsAre("hook launch/fails"));
  world.hooks[Stage::launch][1].fails = false;
  pass(5s);
  EXPECT_EQ(std::ranges::count(world.runs, "passes", [](const HookRun& run) { return run.order.name; }), 1);
  EXPECT_THAT(group_hook().completions, SizeIs(1));
}

TEST_F(Launch, I4AHostInServiceGatesNothingAnd404ChangesNothing) {
  world.start();
  pass(5s);
  world.power_off();
  world.target.reset();
  world.start();
  pass(1min);
  EXPECT_EQ(world.phase(), Phase::watching);
  EXPECT_EQ(group_hook().heartbeats, 0);
}

TEST_F(Launch, E5EachWarmPoolCycleIsNew) {
  world.hooks = {{Stage::drain, {{"out"}}}, {Stage::resume, {{"in"}}}};
  world.launch(true);
  world.start();
  pass(5s);
  EXPECT_THAT(group_hook().completions, SizeIs(1));  // with the scheduler not ready
  EXPECT_THAT(world.runs, IsEmpty());
  scheduler().ready = true;
  for (std::size_t cycle = 1; cycle <= 2; ++cycle) {
    world.power_off();
    world.launch();
    world.start();
    pass(10s);
    EXPECT_THAT(group_hook().completions, SizeIs(1 + cycle));
    EXPECT_FALSE(scheduler().marked);
    world.scale_in("Warmed:Stopped");
    pass(10s);
    EXPECT_THAT(group_hook(1).completions, SizeIs(cycle));
    EXPECT_THAT(world.runs_of(Stage::drain), SizeIs(cycle));
    EXPECT_THAT(world.runs_of(Stage::resume), SizeIs(cycle - 1));
  }
}

TEST_F(Launch, WarmedTerminatedReleasesWithNoDrain) {
  world.launch(true);
  world.start();
  pass(5s);
  world.scale_in("Warmed:Terminated");
  pass(5s);
  EXPECT_THAT(group_hook(1).completions, ElementsAre(Verdict::proceed));
  EXPECT_FALSE(scheduler().marked);
}

}  // namespace
}  // namespace lastcall::sim

#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class ScaleIn : public Scenario {
 protected:
  void begin(Duration hook_timeout, Duration opens_after = {}) {
    lifecycle_hook("lastcall-terminate", hook_timeout);
    start_and_settle();
    group.scale_in("Terminated", opens_after);
  }
};

TEST_F(ScaleIn, TheHookIsCompletedOnceAsSoonAsTheDrainEnds) {
  script(Stage::drain, "work", 20s);
  begin(1h);
  pass(1min);
  restart();
  const int calls = group.calls;
  pass(1min);
  EXPECT_THAT(times(Op::proceed), ElementsAre(At(20s)));
  EXPECT_LE(group.calls, calls + 3);
  EXPECT_EQ(phase(), "released");
}

TEST_F(ScaleIn, WithNoHookItSaysSoAndHasNoDeadline) {
  start_and_settle();
  group.scale_in();
  pass(5s);
  EXPECT_GE(logged("has no lifecycle hook of ours"), 1);
  EXPECT_EQ(deadline(), never);
  EXPECT_EQ(phase(), "drained");
}

TEST_F(ScaleIn, AHookThatIsNotOpenYetIsTriedAgainAtMost15SecondsApart) {
  begin(1h, 300s);
  pass(299s);
  EXPECT_EQ(phase(), "drained");
  pass(17s);
  EXPECT_TRUE(ever(Op::proceed));
  EXPECT_EQ(logged("waiting for Auto Scaling to open it"), 1);
}

TEST_F(ScaleIn, ABlockedPodIsForcedAheadOfTheGlobalTimeout) {
  blocked_pod("db");
  begin(30s);
  pass(3100s);
  EXPECT_THAT(first(Op::delete_pod), At(2960s));
  EXPECT_FALSE(group.hooks[0].timed_out);
  EXPECT_TRUE(ever(Op::proceed));
}

TEST_F(ScaleIn, TheConfiguredTimeoutWinsWhereItIsSooner) {
  blocked_pod("db");
  begin(1h);
  pass(1s);
  EXPECT_EQ(deadline(), 2h);
}

TEST_F(ScaleIn, AwsHooksAreNotOursWhateverThePatternSays) {
  world.configure("autoscaling.lifecycle_hooks = ['*']");
  lifecycle_hook("ecs-managed-draining-termination-hook", 1h);
  lifecycle_hook("Terminate-LC-Hook", 1h);
  begin(1h);
  pass(1min);
  EXPECT_EQ(times(Op::heartbeat), times(Op::heartbeat, "lastcall-terminate"));
  EXPECT_TRUE(group.hooks[0].open && group.hooks[1].open && !group.hooks[2].open);
}

TEST_F(ScaleIn, AnIncompleteDrainAbandonsWhereConfigured) {
  world.configure("autoscaling.on_failure = 'abandon'");
  script(Stage::drain, "fails").fails = true;
  begin(1h);
  pass(5s);
  EXPECT_TRUE(ever(Op::abandon));
}

TEST_F(ScaleIn, ManyPollsAndARestartAreOneEpisode) {
  world.install_webhook();
  script(Stage::notice, "tell");
  script(Stage::drain, "work");
  begin(1h);
  pass(75s);
  restart();
  pass(75s);
  EXPECT_THAT(times(Op::run_script), SizeIs(2));
  ASSERT_THAT(world.webhook.reports, SizeIs(2));
  EXPECT_EQ(json::text(world.webhook.reports[0], "/episode"), json::text(world.webhook.reports[1], "/episode"));
}

TEST_F(ScaleIn, AHookThatHasTimedOutIsNoLongerCalled) {
  script(Stage::drain, "work", 10min);
  begin(30s);
  group.set_fault(Fault::errors);
  pass(1min);
  group.set_fault(Fault::none);
  pass(1min);
  const int calls = group.calls;
  pass(15min);
  EXPECT_EQ(group.calls, calls);
}

TEST_F(ScaleIn, ALookUpIsRetriedThroughAnOutageAndThenItIsSilent) {
  group.set_fault(Fault::errors);
  begin(1h);
  pass(10min);
  group.set_fault(Fault::none);
  pass(31s);
  EXPECT_TRUE(ever(Op::proceed));
  EXPECT_EQ(logged("cannot look up"), 1);
  const int calls = group.calls;
  pass(10min);
  EXPECT_EQ(group.calls, calls);
}

TEST_F(ScaleIn, ADeniedLookUpIsRepeatedUntilTheLaunchTimeoutAndThenOnlyAtAChange) {
  group.set_fault(Fault::denies);
  start();
  while (world.timeline.now() < 14min) {
    const int before = group.calls;
    pass(world.timeline.now() < 2min ? 16s : 61s);
    EXPECT_GT(group.calls, before) << to_text(world.timeline.now());
  }
  pass(2min);
  const int calls = group.calls;
  EXPECT_LT(calls, 50);
  skip(24h);
  EXPECT_EQ(group.calls, calls);
  restart();  // in the same boot
  pass(10min);
  EXPECT_EQ(group.calls, calls + 1);
  group.move_to("Standby");
  pass(3s);
  EXPECT_GT(group.calls, calls + 1);
}

TEST_F(ScaleIn, OneReplyThatOmitsTheInstanceDoesNotEndTheHold) {
  begin(1h, 1min);
  group.hide_instance(1500ms);
  pass(90s);
  EXPECT_TRUE(ever(Op::proceed));
}

TEST_F(ScaleIn, OneReplyThatSaysInServiceDoesNotUndoTheDrain) {
  script(Stage::drain, "work", 1min);
  begin(1h);
  pass(5s);
  metadata.answer_once(Metadata::target_path, "InService");
  pass(2min);
  EXPECT_THAT(runs("drain/work"), SizeIs(1));
}

TEST_F(ScaleIn, OneInServiceReplyBeforeASlowStateFileIsReadDoesNotUndoTheDrain) {
  lifecycle_hook("lastcall-terminate", 1h);
  script(Stage::drain, "work", 1min);
  group.scale_in();
  host.disk.stall(Volume::state, 11s);
  start();
  pass(9s);
  metadata.answer_once(Metadata::target_path, "InService");
  pass(2min);
  EXPECT_THAT(runs("drain/work"), SizeIs(1));
}

TEST_F(ScaleIn, ItEndsIfTheInstanceIsDetachedInstead) {
  begin(1h, 1h);
  pass(5s);
  group.move_to("Detached");
  pass(10s);
  EXPECT_TRUE(ever(Op::uncordon));
}

TEST_F(ScaleIn, WorkThatArrivesAfterTheOutcomeStillHoldsTheHook) {
  begin(1h, 30s);
  pass(25s);
  kube.add("late", 5min).stops_in = 1min;
  pass(80s);
  EXPECT_THAT(first(Op::proceed), At(85s));
}

TEST_F(ScaleIn, ARestartStillWaitsForWorkThatArrivedAfterTheOutcome) {
  begin(1h, 30s);
  pass(25s);
  kube.add("late", 5min).stops_in = 1min;
  pass(10s);
  kube.set_latency(3s);
  restart();
  pass(49s);
  EXPECT_FALSE(ever(Op::proceed));
  pass(10s);
  EXPECT_TRUE(ever(Op::proceed));
}

TEST_F(ScaleIn, ItsDeadlineDoesNotHurryWorkOnAHostThatOutlivesIt) {
  world.configure("scale_in.timeout = '1m'");
  begin(1h);
  pass(10min);
  blocked_pod("late", 5min);
  pass(1min);
  EXPECT_FALSE(ever(Op::delete_pod));
}

TEST_F(ScaleIn, AManualDeadlineThatPassedWhileTheAgentWasDownDoesNotCompleteTheHook) {
  blocked_pod("db", 5min);
  lifecycle_hook("lastcall-terminate", 1h);
  start_and_settle();
  drain(5min);
  pass(5s);
  host.kill_agent();
  pass(10min);
  group.scale_in();
  start();
  pass(1min);
  EXPECT_TRUE(group.hooks[0].open);
}

TEST_F(ScaleIn, AShutdownFromBeforeASoftRebootDoesNotCutItShort) {
  script(Stage::drain, "save", 20s);
  lifecycle_hook("lastcall-terminate", 1h);
  world.systemd.inhibit_delay = 30s;
  start_and_settle();
  world.systemd.begin_shutdown("soft-reboot");
  pass(25s);
  host.soft_reboot();
  pass(1min);
  world.systemd.set_latency(5s);
  group.scale_in();
  start();
  pass(25s);
  EXPECT_FALSE(ever(Op::proceed));
  pass(10s);
  EXPECT_TRUE(ever(Op::proceed));
  EXPECT_THAT(runs("drain/save"), SizeIs(2));
}

TEST_F(ScaleIn, HeartbeatsGoOnUntilTheHookOpensInMidDrain) {
  script(Stage::drain, "work", 3min);
  begin(30s, 1min);
  pass(4min);
  EXPECT_FALSE(group.hooks.front().timed_out);
  EXPECT_THAT(times(Op::proceed), ElementsAre(At(3min)));
}

TEST_F(ScaleIn, AScriptThatHangsIsStoppedAheadOfTheGlobalTimeout) {
  script(Stage::drain, "work", never);
  script(Stage::post_drain, "flush");
  begin(30s);
  pass(50min);
  EXPECT_FALSE(group.hooks.front().timed_out);
  EXPECT_THAT(runs("post-drain/flush"), ElementsAre(At(50min - 10s)));
  EXPECT_THAT(problems(), ElementsAre("hook drain/work failed"));
  EXPECT_EQ(phase(), "released");
}

TEST_F(ScaleIn, TheHookIsHeldAcrossAKillAndWhileHalfTheHeartbeatsAreThrottled) {
  script(Stage::drain, "work", 5min);
  begin(30s);
  pass(1min);
  const Duration before = deadline();
  restart();
  pass(1s);
  EXPECT_EQ(deadline(), before);
  group.set_fault(Fault::throttles, 50);
  pass(6min);
  EXPECT_FALSE(group.hooks.front().timed_out);
  EXPECT_THAT(times(Op::proceed), SizeIs(1));
}

TEST_F(ScaleIn, TheHookIsHeldUntilANamedTargetGroupHasDrained) {
  world.elb.groups.push_back({.name = "web", .delay = 5min, .attached = false});
  world.configure(fmt::format("load_balancer.target_groups = ['{}']", world.elb.groups.front().arn()));
  begin(30s);
  pass(5min);
  EXPECT_FALSE(ever(Op::proceed) || group.hooks.front().timed_out);
  pass(6s);
  EXPECT_EQ(phase(), "released");
}

TEST_F(ScaleIn, ACompletionThatFailsUntilPastTheDeadlineIsStillSent) {
  world.configure("scale_in.timeout = '2m'\nkubernetes.force = false");
  blocked_pod("db");
  begin(5min);
  pass(100s);
  group.set_fault(Fault::errors);
  pass(1min);
  group.set_fault(Fault::none);
  pass(15s);
  EXPECT_EQ(phase(), "released");
}

}  // namespace
}  // namespace lastcall::sim

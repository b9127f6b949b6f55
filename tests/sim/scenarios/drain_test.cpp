#include "scenario.hpp"

namespace lastcall::sim {
namespace {

using testing::AllOf;
using testing::Each;

using Draining = Scenario;

TEST_F(Draining, StagesRunInOrderAndNeverWaitForNoticeScripts) {
  script(Stage::notice, "slow", never);
  script(Stage::pre_drain, "a", 2s);
  script(Stage::pre_drain, "b", 3s);
  script(Stage::drain, "c", 4s);
  script(Stage::post_drain, "d");
  kube.add("web").stops_in = 20s;
  start_and_settle();
  metadata.interrupt(2min);
  pass(30s);
  EXPECT_THAT(first(Op::cordon), At(0s));
  EXPECT_THAT(runs("pre-drain/b"), ElementsAre(At(2s)));
  EXPECT_THAT(runs("drain/c"), ElementsAre(At(5s)));
  EXPECT_THAT(first(Op::evict), At(5s));
  EXPECT_THAT(runs("post-drain/d"), ElementsAre(At(25s)));
  EXPECT_EQ(outcome(), "clean");
  EXPECT_EQ(phase(), "drained");
}

TEST_F(Draining, HungScriptsAreStoppedAndTheLastOneStillRuns) {
  script(Stage::pre_drain, "hangs", never);
  script(Stage::pre_drain, "next");
  script(Stage::drain, "stubborn", never).ignores_sigterm = true;
  script(Stage::post_drain, "last");
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(times(Op::stop_script), ElementsAre(At(30s), At(110s)));
  EXPECT_THAT(runs("post-drain/last"), ElementsAre(At(112s)));
  EXPECT_THAT(problems(),
              ElementsAre("hook pre-drain/hangs failed", "hook pre-drain/next failed", "hook drain/stubborn failed"));
  EXPECT_EQ(outcome(), "incomplete");
}

TEST_F(Draining, TimesCountBackFromTheDeadline) {
  const Pod& job = blocked_pod("job");
  script(Stage::drain, "job");
  start_and_settle();
  metadata.interrupt(108s);
  pass(108s);
  EXPECT_EQ(variable("LASTCALL_SECONDS_LEFT"), "97");
  EXPECT_THAT(first(Op::delete_pod), At(68s));
  EXPECT_EQ(job.grace_given, 30s);
}

TEST_F(Draining, ABudgetGetsHalfTheWindowAndItsPodTheGraceThatStillFits) {
  const Pod& db = blocked_pod("db", 60s);
  kube.add("web");
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::evict, "db"), At(0s));
  EXPECT_THAT(times(Op::delete_pod), ElementsAre(At(60s)));
  EXPECT_EQ(db.grace_given, 50s);
  EXPECT_EQ(outcome(), "forced");
  EXPECT_THAT(problems(), ElementsAre("pod default/db forced"));
}

TEST_F(Draining, AFullNodeSendsAFastServerEightEvictionsAtATime) {
  for (int pod = 0; pod < 110; ++pod) kube.add("web-" + std::to_string(pod));
  start_and_settle();
  kube.set_latency(20ms);
  metadata.interrupt(2min);
  pass(1min);
  const std::vector<Duration> sent = times(Op::evict);
  ASSERT_EQ(sent.size(), 110U);
  // Requests sent less than one latency apart were in flight together.
  EXPECT_LT(sent[7] - sent[0], 20ms);
  for (std::size_t next = 8; next < sent.size(); ++next) EXPECT_GE(sent[next] - sent[next - 8], 20ms) << next;
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Draining, APodThatUsesItsWholeGraceIsForcedNotLeftOver) {
  blocked_pod("db").stops_in = never;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_EQ(outcome(), "forced");
}

TEST_F(Draining, WithNoDeadlineNothingIsForcedOrShortened) {
  blocked_pod("db");
  const Pod& slow = kube.add("slow", 10min);
  start_and_settle();
  drain();
  pass(10min);
  skip(3h);
  EXPECT_FALSE(ever(Op::delete_pod));
  EXPECT_EQ(slow.grace_given, 10min);
  EXPECT_THAT(waiting(), ElementsAre("pod default/db"));
  EXPECT_EQ(logged("budget"), 1);
}

TEST_F(Draining, LetFinishIsWaitedForUntilASpotNoticeShortensTheWait) {
  lifecycle_hook("lastcall", 5min);
  kube.add("job").let_finish = true;
  start_and_settle();
  group.scale_in();
  pass(3min);
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::evict), At(3min + 80s));
  EXPECT_EQ(outcome(), "forced");
  EXPECT_EQ(phase(), "released");
}

TEST_F(Draining, APodThatIsOnlyBlockedDelaysTheNextWaveByTenSeconds) {
  blocked_pod("storage");
  kube.add("critical").critical = true;
  start_and_settle();
  drain();
  pass(1min);
  EXPECT_THAT(first(Op::evict, "critical"), At(10s));
}

TEST_F(Draining, ALaterWaveWaitsButGoesInTime) {
  kube.add("slow", 100s).stops_in = never;
  kube.add("critical").critical = true;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::evict, "critical"), At(80s));
  EXPECT_FALSE(ever(Op::delete_pod));
  EXPECT_EQ(kube.pod("critical").grace_given, 30s);
}

TEST_F(Draining, AVolumeIsWaitedForOnlySoLong) {
  Pod& app = kube.add("app");
  app.stops_in = 10s;
  app.detaches_in = never;
  start_and_settle();
  drain();
  pass(69s);
  EXPECT_EQ(phase(), "draining");
  pass(2s);
  EXPECT_THAT(problems(), ElementsAre("volume app remained"));
}

TEST_F(Draining, AVolumesTimeoutDoesNotRunWhileABlockedPodStillUsesIt) {
  Pod& db = blocked_pod("db");
  db.detaches_in = never;
  start_and_settle();
  drain();
  pass(10min);
  db.blocked = false;
  pass(30s);
  EXPECT_THAT(waiting(), ElementsAre("volume db"));
  EXPECT_EQ(phase(), "draining");
}

TEST_F(Draining, AHardDeadlineCutsTheEvictionDelayShort) {
  world.configure("kubernetes.eviction_delay = '10m'");
  kube.add("web");
  kube.add("slow", 100s);
  start_and_settle();
  drain();
  pass(1min);
  metadata.interrupt(2min);
  pass(1min);
  EXPECT_THAT(first(Op::evict, "web"), At(90s));
  EXPECT_THAT(first(Op::evict, "slow"), At(70s));
}

TEST_F(Draining, UnitsAndScriptsWaitForALoadBalancerForHalfTheWindow) {
  world.elb.groups.push_back({"web", 300s});
  unit("app.service");
  kube.add("web");
  script(Stage::drain, "stop");
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::deregister), At(0s));
  EXPECT_THAT(first(Op::evict), At(0s));
  EXPECT_THAT(first(Op::stop_unit), At(60s));
  EXPECT_THAT(runs("drain/stop"), ElementsAre(At(60s)));
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Draining, TheTimelineInTheManualIsTrue) {
  world.elb.groups.push_back({"web", 30s});
  unit("web.service").stops_in = 8s;
  kube.add("web").stops_in = 5s;
  blocked_pod("db").stops_in = 5s;
  script(Stage::pre_drain, "a", 5s);
  script(Stage::drain, "b", 20s);
  script(Stage::post_drain, "c", 2s);
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::cordon), At(0s));
  EXPECT_THAT(first(Op::deregister), At(0s));
  EXPECT_THAT(runs("pre-drain/a"), ElementsAre(At(0s)));
  EXPECT_THAT(first(Op::evict), At(5s));
  EXPECT_NEAR(first(Op::stop_unit) / 1ms, 33'000, 500);
  EXPECT_THAT(runs("drain/b"), ElementsAre(At(first(Op::stop_unit))));
  EXPECT_THAT(first(Op::delete_pod), At(80s));
  EXPECT_THAT(runs("post-drain/c"), ElementsAre(At(85s)));
  EXPECT_THAT(problems(), ElementsAre("pod default/db forced"));
}

TEST_F(Draining, AWorkloadThatHangsDelaysNoOtherAndIsNamed) {
  world.install_ecs();
  world.ecs.set_fault(Fault::hangs);
  kube.add("web");
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::evict), At(0s));
  EXPECT_THAT(problems(), ElementsAre("ecs remained"));
}

TEST_F(Draining, AnUnreachableWorkloadIsWaitedForForFiveMinutes) {
  start_and_settle();
  kube.set_fault(Fault::errors);
  drain();
  pass(299s);
  EXPECT_EQ(phase(), "draining");
  pass(2s);
  EXPECT_EQ(outcome(), "incomplete");
}

TEST_F(Draining, ASpotNoticeAfterAFinishedDrainRunsOnlyPostDrainAgain) {
  script(Stage::drain, "once");
  script(Stage::post_drain, "flush");
  start_and_settle();
  drain();
  pass(1min);
  metadata.interrupt(2min);
  pass(1min);
  EXPECT_THAT(runs("drain/once"), SizeIs(1));
  EXPECT_THAT(runs("post-drain/flush"), SizeIs(2));
  EXPECT_EQ(variable("LASTCALL_NOTICE"), "spot");
}

TEST_F(Draining, AManualDeadlineThatPassedWhileTheAgentWasDownForcesNothing) {
  blocked_pod("db");
  start_and_settle();
  drain(5min);
  pass(5s);
  host.kill_agent();
  pass(1h);
  start();
  pass(1min);
  EXPECT_FALSE(ever(Op::delete_pod));
  EXPECT_EQ(outcome(), "incomplete");
}

TEST_F(Draining, ASecondManualDrainHasItsOwnDeadlineAndItsOwnOutcome) {
  start_and_settle();
  drain(3s);
  pass(59s);
  blocked_pod("db");
  pass(1s);
  drain(2min);
  pass(2min);
  EXPECT_THAT(first(Op::delete_pod), At(1min + 80s));
  EXPECT_EQ(outcome(), "forced");
}

TEST_F(Draining, AManualDeadlineThatWasMetDoesNotShortenASpotNotice) {
  script(Stage::post_drain, "flush");
  start_and_settle();
  drain(30s);
  pass(20s);
  metadata.interrupt(2min);
  pass(5s);
  EXPECT_EQ(variable("LASTCALL_SECONDS_LEFT"), "116");
}

TEST_F(Draining, AnAcceptedEvictionThatDoesNothingIsRepeatedAndThenForced) {
  kube.add("stubborn").ignores_eviction = true;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_GT(times(Op::evict).size(), 1);
  EXPECT_LE(first(Op::delete_pod), 81s);
}

TEST_F(Draining, OnASlowServerAnEvictionThatDoesNothingIsStillForcedInTime) {
  kube.add("stubborn").ignores_eviction = true;
  start_and_settle();
  kube.set_latency(15s, 15s);
  metadata.interrupt(2min);
  pass(3min);
  EXPECT_LE(first(Op::delete_pod), 95s);
}

TEST_F(Draining, APodThatIsStuckTerminatingIsWaitedForOnlySoLong) {
  kube.add("stuck").stuck = true;
  start_and_settle();
  drain();
  pass(149s);
  EXPECT_EQ(phase(), "draining");
  pass(2s);
  EXPECT_THAT(problems(), ElementsAre("pod default/stuck remained"));
}

TEST_F(Draining, AServerThatFailsForAWhileDoesNotOpenTheNextWave) {
  kube.add("web");
  kube.add("critical").critical = true;
  script(Stage::pre_drain, "prepare");
  start_and_settle();
  drain();
  pass(500ms);
  kube.set_fault(Fault::throttles);
  int evictions = 0;
  kube.on_request = [&](const Call& call) { evictions += call.path.ends_with("critical/eviction") ? 1 : 0; };
  pass(1min);
  EXPECT_EQ(evictions, 0);
}

TEST_F(Draining, APodWhoseDeletionGotNoReplyStillCountsAsForced) {
  blocked_pod("db");
  start_and_settle();
  metadata.interrupt(2min);
  pass(79s);
  kube.set_fault(Fault::loses_replies);
  pass(2s);
  kube.set_fault(Fault::none);
  pass(39s);
  EXPECT_THAT(problems(), ElementsAre("pod default/db forced"));
}

TEST_F(Draining, ALongRetryAfterIsObeyedButLeavesATryBeforeForce) {
  kube.add("web");
  script(Stage::pre_drain, "prepare");
  start_and_settle();
  metadata.interrupt(2min);
  pass(500ms);
  kube.retry_after = 2min;
  kube.set_fault(Fault::throttles);
  pass(1s);
  kube.set_fault(Fault::none);
  pass(2min);
  EXPECT_THAT(times(Op::evict), ElementsAre(At(75s)));
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Draining, ADenialThatPassesCostsNothing) {
  const Pod& web = kube.add("web");
  start_and_settle();
  kube.set_fault(Fault::denies);
  metadata.interrupt(2min);
  pass(2s);
  kube.set_fault(Fault::none);
  pass(30s);
  EXPECT_EQ(outcome(), "clean");
  EXPECT_TRUE(web.gone);
}

TEST_F(Draining, APodThatCanNoLongerBeSeenStillGetsItsGrace) {
  kube.add("slow", 10min).stops_in = never;
  kube.set_watch_fault(WatchFault::forbidden);
  start_and_settle();
  drain();
  pass(5s);
  kube.set_fault(Fault::denies);
  pass(9min);
  EXPECT_EQ(phase(), "draining");
  pass(2min);
  EXPECT_EQ(outcome(), "incomplete");
}

TEST_F(Draining, OnASlowServerForceComesEarlierByAsMuch) {
  for (int number = 0; number < 200; ++number) blocked_pod(std::to_string(number));
  start_and_settle();
  kube.set_latency(8s);
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(times(Op::delete_pod), AllOf(SizeIs(200), Each(At(72s))));
  for (const Pod& pod : kube.pods) ASSERT_EQ(pod.grace_given, 30s);
}

TEST_F(Draining, ARestartRepeatsOnlyTheInterruptedScriptAndKeepsTheDeadline) {
  script(Stage::drain, "a");
  script(Stage::drain, "b", never);
  start_and_settle();
  metadata.interrupt(2min);
  pass(20s);
  restart();
  pass(100s);
  EXPECT_THAT(runs("drain/a"), SizeIs(1));
  EXPECT_THAT(runs("drain/b"), SizeIs(2));
  EXPECT_THAT(times(Op::stop_script), ElementsAre(At(110s)));
}

TEST_F(Draining, ARestartDuringTheLastScriptListsAgainBeforeItsOutcome) {
  const Script& flush = script(Stage::post_drain, "flush", 10s);
  start_and_settle();
  drain();
  pass(5s);
  host.disk.files.erase(flush.path());
  restart();
  pass(5s);
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Draining, WithABadConfigurationOnlySpotForces) {
  world.configure("no.such_key = 1");
  blocked_pod("db");
  start_and_settle();
  drain(1min);
  pass(2min);
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::delete_pod), At(2min + 80s));
}

TEST_F(Draining, ThePlanGivesTheTimesThatADrainKeeps) {
  const Pod& db = blocked_pod("db", 45s);
  start_and_settle();
  json::Value plan;
  host.command(daemon::control::Plan{{2min}}, [&](const io::Reply& reply) { plan = *json::parse(reply.body); });
  pass(1s);
  EXPECT_THAT(world.timeline.changes, IsEmpty());
  drain(2min);
  pass(2min);
  EXPECT_THAT(first(Op::delete_pod), At(1s + 1s * json::integer(plan, "/items/0/force_at").value()));
  EXPECT_EQ(db.grace_given / 1s, json::integer(plan, "/items/0/force_grace"));
}

TEST_F(Draining, AResumeUncordonsThenRunsScriptsThenLetsTrafficBack) {
  world.elb.groups.push_back({"web", 1s});
  script(Stage::resume, "start", 10s);
  start_and_settle();
  drain();
  pass(5s);
  resume();
  pass(11s);
  EXPECT_THAT(first(Op::uncordon), At(5s));
  EXPECT_THAT(first(Op::register_target), At(15s));
  EXPECT_EQ(phase(), "watching");
  EXPECT_EQ(status("/last_episode/outcome"), "clean");
}

TEST_F(Draining, ASpotNoticeCutsAResumeShort) {
  script(Stage::resume, "slow", never);
  script(Stage::drain, "again");
  start_and_settle();
  drain();
  pass(5s);
  resume();
  pass(5s);
  metadata.interrupt(2min);
  pass(1s);
  resume();
  pass(5s);
  EXPECT_THAT(first(Op::stop_script, "resume/slow"), At(10s));
  EXPECT_THAT(runs("drain/again"), SizeIs(2));
  EXPECT_TRUE(kube.node.cordoned());
}

TEST_F(Draining, AWebhookThatHangsDelaysOnlyTheReleaseAndByFiveSeconds) {
  world.install_webhook();
  world.webhook.set_fault(Fault::hangs);
  lifecycle_hook("lastcall", 1h);
  script(Stage::drain, "work", 20s);
  start_and_settle();
  group.scale_in();
  pass(1min);
  EXPECT_THAT(runs("drain/work"), ElementsAre(At(0s)));
  EXPECT_THAT(first(Op::proceed), At(25s));
}

TEST_F(Draining, AForcedPodStaysForcedWhenItsReplacementHasTheSameName) {
  Pod& pod = blocked_pod("uid");
  pod.pinned = true;
  pod.owner = "set";
  pod.reused_name = "db-0";
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(problems(), ElementsAre("pod default/db-0 forced"));
}

TEST_F(Draining, ALetFinishPodThatRefusesEvictionAndThenFinishesIsClean) {
  world.configure("kubernetes.force = false");
  Pod& pod = blocked_pod("job");
  pod.let_finish = true;
  start_and_settle();
  metadata.interrupt(2min);
  pass(95s);
  ASSERT_TRUE(ever(Op::evict));
  kube.finish(pod);
  pass(1s);
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Draining, ALetFinishPodThatWasEvictedIsForcedEvenIfItsDeletionFindsNothing) {
  Pod& pod = kube.add("job");
  pod.let_finish = true;
  pod.stops_in = 100ms;
  start_and_settle();
  metadata.interrupt(2min);
  pass(70s);
  kube.set_watch_fault(WatchFault::silent);
  // The eviction's reply is lost, and the deletion's is not.
  kube.on_request = [this](const Call& call) {
    kube.set_fault(call.path.ends_with("/eviction") ? Fault::loses_replies : Fault::none);
  };
  pass(15s);
  kube.set_watch_fault(WatchFault::none);
  pass(35s);
  EXPECT_THAT(problems(), ElementsAre("pod default/job forced"));
}

TEST_F(Draining, ADrainThatCutsAResumeShortDeregistersAgain) {
  world.elb.groups.push_back({.name = "web"});
  script(Stage::resume, "slow", 1min);
  start_and_settle();
  drain();
  pass(30s);
  resume();
  pass(1s);
  world.elb.register_target(world.elb.groups.front());
  drain();
  pass(1s);
  EXPECT_FALSE(world.elb.groups.front().registered());
}

}  // namespace
}  // namespace lastcall::sim

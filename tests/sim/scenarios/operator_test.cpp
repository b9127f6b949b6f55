// Reloads, rehearsals and observe-only.
#include "scenario.hpp"

namespace lastcall::sim {
namespace {

using core::NoticeKind;

class Operator : public Scenario {
 protected:
  void reload(std::string drop_in) {
    host.disk.files["/etc/lastcall/config.d/new.toml"].content = std::move(drop_in);
    ASSERT_TRUE(host.command(daemon::control::Reload{}));
  }
  void rehearse(NoticeKind kind) { ASSERT_TRUE(host.command(core::event::DrainRequested{.rehearse = kind})); }
  [[nodiscard]] bool flag(std::string_view pointer) const { return json::flag(world.status(), pointer); }
};

TEST_F(Operator, AReloadInADrainIsAppliedAfterTheOutcome) {
  blocked_pod("db");
  start_and_settle();
  metadata.interrupt(2min);
  pass(5s);
  reload("kubernetes.force = false");
  pass(1min);
  EXPECT_TRUE(flag("/config_stale"));
  pass(50s);
  EXPECT_EQ(outcome(), "forced");
  EXPECT_FALSE(flag("/config_stale"));
}

TEST_F(Operator, AWorkloadThatAReloadTurnsOffIsStillUndone) {
  start_and_settle();
  drain();
  pass(5s);
  reload("kubernetes.enabled = false");
  pass(5s);
  resume();
  pass(10s);
  EXPECT_FALSE(kube.node.has_agent_marks());
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Operator, AnUndoWaitsForATaintThatWasSentBeforeAReload) {
  world.configure("kubernetes.taint = true");
  start_and_settle();
  kube.set_latency(1s);
  drain();
  pass(2500ms);
  ASSERT_TRUE(kube.node.cordoned());
  resume();
  reload("kubernetes.daemonsets = true");
  pass(1min);
  EXPECT_EQ(logged("reloaded"), 1);
  EXPECT_FALSE(kube.node.has_agent_marks());
}

TEST_F(Operator, AReloadOnAStalledDiskIsRefusedAndDelaysNoNotice) {
  kube.add("web");
  start_and_settle();
  host.disk.stall(Volume::root, 1min);
  reload("kubernetes.enabled = false");
  metadata.interrupt(2min);
  pass(10s);
  EXPECT_LT(first(Op::cordon), 3s);
  EXPECT_EQ(logged("reload refused"), 1);
}

TEST_F(Operator, ASpotRehearsalForcesAtTheTimeOfARealOneAndMakesNoLifecycleCall) {
  lifecycle_hook("lastcall-terminate", 5min);
  blocked_pod("db");
  script(Stage::drain, "save");
  start_and_settle();
  rehearse(NoticeKind::spot);
  pass(1s);
  EXPECT_THAT(deadline(), At(2min));
  pass(10min);
  EXPECT_THAT(first(Op::delete_pod), At(80s));
  EXPECT_EQ(variable("LASTCALL_NOTICE") + variable("LASTCALL_REHEARSAL"), "spot1");
  EXPECT_EQ(phase(), "drained");
  EXPECT_FALSE(ever(Op::proceed));
}

TEST_F(Operator, ARealNoticeEndsARehearsalAndEveryScriptRunsAgain) {
  script(Stage::drain, "save");
  start_and_settle();
  rehearse(NoticeKind::scale_in);
  pass(30s);
  const std::string rehearsed = status("/episode");
  metadata.interrupt(2min);
  pass(10s);
  EXPECT_NE(status("/episode"), rehearsed);
  EXPECT_FALSE(flag("/rehearsal"));
  EXPECT_THAT(runs("drain/save"), SizeIs(2));
  EXPECT_FALSE(ever(Op::uncordon));
}

TEST_F(Operator, ARehearsalSurvivesARestart) {
  start_and_settle();
  rehearse(NoticeKind::spot);
  pass(5s);
  restart();
  pass(5s);
  EXPECT_TRUE(flag("/rehearsal"));
  EXPECT_THAT(deadline(), At(2min));
}

TEST_F(Operator, TheEndOfARehearsalLeavesARealCordon) {
  world.configure("rebalance.action = 'cordon'\nrebalance.min_age = 0");
  start_and_settle();
  metadata.rebalance = world.timeline.wall();
  pass(5s);
  rehearse(NoticeKind::spot);
  pass(5s);
  resume();
  pass(10s);
  EXPECT_THAT(notices(), ElementsAre("rebalance"));
  EXPECT_TRUE(kube.node.cordoned());
}

TEST_F(Operator, TurningToObservingWaitsForTheReleaseOfAScaleIn) {
  world.configure("autoscaling.on_failure = 'abandon'");
  world.install_webhook();
  lifecycle_hook("lastcall-terminate", 5min);
  script(Stage::drain, "save", 20s).fails = true;
  start_and_settle();
  group.scale_in();
  pass(10s);
  reload("agent.observe_only = true");
  pass(1min);
  EXPECT_TRUE(ever(Op::abandon) && flag("/observe_only"));
  EXPECT_THAT(times(Op::report), SizeIs(2)) << "the notice and the outcome";
}

TEST_F(Operator, AnUndoOnTheWrongNodeAfterAReloadIsNotTakenForTheRealOne) {
  start_and_settle();
  drain();
  pass(5s);
  reload("kubernetes.node = 'another'");
  pass(5s);
  bool failed = false;
  kube.on_request = [&](const Call& call) {
    const bool fails = call.path.find("node-1") != std::string::npos && !std::exchange(failed, true);
    kube.set_fault(fails ? Fault::errors : Fault::none);
  };
  resume();
  pass(10s);
  kube.on_request = nullptr;
  EXPECT_TRUE(failed);
  EXPECT_FALSE(kube.node.has_agent_marks());
}

TEST_F(Operator, AnObserverOnlyCompletesItsOwnLifecycleHook) {
  world.configure("agent.observe_only = true\nautoscaling.lifecycle_hooks = ['lastcall*', 'old-handler']");
  lifecycle_hook("lastcall-terminate", 5min);
  lifecycle_hook("old-handler", 5min);
  kube.add("web");
  script(Stage::notice, "log");
  start_and_settle();
  group.scale_in();
  pass(4min);
  ASSERT_THAT(world.timeline.changes, SizeIs(1));
  EXPECT_LT(first(Op::proceed, "lastcall-terminate"), 10s);
}

}  // namespace
}  // namespace lastcall::sim

#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class Holds : public Scenario {
 protected:
  Holds() {
    lifecycle_hook("lastcall-terminate", 5min);
    script(Stage::post_drain, "last");
  }
  [[nodiscard]] bool accepting() const { return json::flag(world.status(), "/accepting_work"); }

  Jobs& jobs = host.jobs;
};

TEST_F(Holds, AScaleInWaitsForAJobPastTheTimeoutOfHooks) {
  start_and_settle();
  ASSERT_TRUE(jobs.offer(90min));
  group.scale_in();
  pass(10s);
  EXPECT_FALSE(jobs.offer(1s));
  EXPECT_THAT(waiting(), ElementsAre("hold 1 (job-1)"));
  pass(91min);
  EXPECT_THAT(first(Op::run_script, "post-drain/last"), At(90min));
  EXPECT_THAT(first(Op::proceed), At(90min + 1s));
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Holds, NoneOutlastsAHardDeadline) {
  start_and_settle();
  jobs.offer(1h)->hidden = true;
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_EQ(*io::parse_iso_time(status("/deadline")) - *io::parse_iso_time(status("/stop_by")), 10s);
  EXPECT_THAT(first(Op::run_script, "post-drain/last"), At(110s));
  EXPECT_THAT(problems(), ElementsAre("hold (unknown) remained"));
}

TEST_F(Holds, WithNoDeadlineTheWaitEndsAtTheTimeoutOfHooksAndASpotNoticeRenewsIt) {
  world.configure("hooks.timeout = '5m'");
  start_and_settle();
  jobs.offer(7min);
  drain();
  pass(3min);
  restart();
  pass(3min);
  EXPECT_EQ(status("/stop_by"), "");
  EXPECT_EQ(outcome(), "incomplete");
  metadata.interrupt(2min);
  pass(90s);
  EXPECT_THAT(runs("post-drain/last"), ElementsAre(At(5min), At(7min)));
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(Holds, TheyDelayNeitherPodsNorDrainScripts) {
  kube.add("web");
  script(Stage::drain, "save");
  start_and_settle();
  jobs.offer(1h);
  drain();
  pass(1min);
  EXPECT_LT(first(Op::evict), 1s);
  EXPECT_LT(first(Op::run_script, "drain/save"), 2s);
}

TEST_F(Holds, TheyNeverDelayAShutdown) {
  world.configure("shutdown.action = 'drain'");
  world.systemd.inhibit_delay = 2min;
  start_and_settle();
  jobs.offer(1h);
  metadata.interrupt(2min);
  pass(10s);
  world.systemd.begin_shutdown("poweroff");
  pass(2s);
  EXPECT_TRUE(world.systemd.shutdown_may_proceed());
}

TEST_F(Holds, ACordonTurnsNoWorkAway) {
  world.configure("rebalance.action = 'cordon'\nrebalance.min_age = 0");
  start_and_settle();
  metadata.rebalance = world.timeline.wall();
  pass(10s);
  EXPECT_TRUE(kube.node.cordoned() && accepting());
}

TEST_F(Holds, WorkIsAcceptedAgainBeforeUnitsAreStarted) {
  unit("worker.service");
  start_and_settle();
  drain();
  pass(10s);
  world.timeline.on_change = [this](const Change& change) { EXPECT_TRUE(change.op != Op::start_unit || accepting()); };
  resume();
  pass(10s);
  EXPECT_TRUE(ever(Op::start_unit));
}

TEST_F(Holds, NoWorkIsAcceptedWhileARestartedAgentWaitsForItsStateFile) {
  start_and_settle();
  drain();
  pass(10s);
  host.disk.stall(Volume::state, 1min);
  host.disk.on_write = [this](const std::string& /*path*/, const Disk::Job& /*job*/) { EXPECT_FALSE(accepting()); };
  restart();
  pass(2min);
  EXPECT_EQ(phase(), "drained");
}

TEST_F(Holds, AfterARebootOnlyADrainByHandTurnsWorkAwayBeforeTheMetadataAnswers) {
  for (const bool by_hand : {false, true}) {
    metadata.set_fault(Fault::none);
    host.kill_agent();
    start_and_settle();
    if (by_hand) drain();
    world.systemd.begin_shutdown("reboot");
    pass(5s);
    metadata.set_fault(Fault::refuses);
    reboot();
    pass(5s);
    EXPECT_EQ(accepting(), !by_hand);
  }
}

TEST_F(Holds, AStatusThatCannotBeWrittenFailsTheDrainAndAHoldIsStillWaitedFor) {
  start_and_settle();
  jobs.offer(30s);
  host.disk.stall(Volume::run, 1min);
  group.scale_in();
  pass(70s);
  EXPECT_THAT(first(Op::run_script, "post-drain/last"), At(30s));
  EXPECT_THAT(problems(), ElementsAre("holds failed"));
}

}  // namespace
}  // namespace lastcall::sim

#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class Shutdown : public Scenario {
 protected:
  Systemd& systemd = world.systemd;
};

TEST_F(Shutdown, ItRunsOnlyScriptsAndResumesAtTheNextBoot) {
  script(Stage::drain, "save", 10s);
  script(Stage::resume, "back");
  start_and_settle();
  systemd.begin_shutdown("poweroff");
  pass(9s);
  EXPECT_FALSE(systemd.shutdown_may_proceed());
  pass(2s);
  EXPECT_TRUE(systemd.shutdown_may_proceed());
  EXPECT_FALSE(ever(Op::cordon));
  reboot();
  pass(5s);
  EXPECT_THAT(runs("resume/back"), SizeIs(1));
}

TEST_F(Shutdown, ScriptsArePromisedThreeMinutesAtMost) {
  systemd.inhibit_delay = 10min;
  script(Stage::drain, "save", never);
  start_and_settle();
  systemd.begin_shutdown("poweroff");
  pass(5s);
  EXPECT_THAT(deadline(), At(3min));
  pass(3min);
  EXPECT_TRUE(systemd.shutdown_may_proceed());
}

TEST_F(Shutdown, OneThatFailsEndsOnceTheSystemRunsAgain) {
  start_and_settle();
  systemd.begin_shutdown("poweroff");
  pass(5min);
  EXPECT_EQ(phase(), "drained");
  systemd.shutdown.clear();  // with no signal
  pass(1min);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Shutdown, ASpotNoticeRightAfterASoftRebootRunsEveryStageAgain) {
  script(Stage::drain, "save");
  start_and_settle();
  systemd.begin_shutdown("soft-reboot");
  pass(5s);
  host.soft_reboot();
  metadata.interrupt(2min);
  start();
  pass(10s);
  EXPECT_THAT(runs("drain/save"), SizeIs(2));
  EXPECT_EQ(variable("LASTCALL_NOTICE"), "spot");
}

TEST_F(Shutdown, AKindThatCannotBeReadIsNotTakenForAPoweroff) {
  world.configure("shutdown.action = 'drain'");
  systemd.on_request = [this](const Call& call) {
    systemd.set_fault(call.body.find("ScheduledShutdown") == std::string::npos ? Fault::none : Fault::errors);
  };
  start_and_settle();
  systemd.begin_shutdown("reboot");
  pass(5s);
  EXPECT_EQ(status("/detail"), "unknown");
  EXPECT_FALSE(ever(Op::cordon));
}

TEST_F(Shutdown, ItIsNotDelayedAfterAFinishedDrain) {
  start_and_settle();
  metadata.interrupt(2min);
  pass(1min);
  systemd.begin_shutdown("poweroff");
  pass(100ms);
  EXPECT_TRUE(systemd.shutdown_may_proceed());
}

TEST_F(Shutdown, InMidDrainItBringsTheLastScriptsForward) {
  script(Stage::drain, "long", never);
  script(Stage::post_drain, "flush");
  systemd.inhibit_delay = 60s;
  start_and_settle();
  drain(1h);
  systemd.begin_shutdown("poweroff");
  pass(1min);
  EXPECT_THAT(runs("post-drain/flush"), ElementsAre(At(50s)));
}

TEST_F(Shutdown, ARebootThatIsCalledOffAtOnceIsNotTakenForAPoweroff) {
  world.configure("shutdown.action = 'drain'");
  start_and_settle();
  systemd.set_latency(100ms);
  systemd.begin_shutdown("reboot");
  pass(10ms);
  systemd.cancel_shutdown();
  pass(5s);
  EXPECT_EQ(logged("poweroff"), 0);
  EXPECT_EQ(phase(), "watching");
}

}  // namespace
}  // namespace lastcall::sim

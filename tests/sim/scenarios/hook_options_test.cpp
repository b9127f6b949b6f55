#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class HookOptions : public Scenario {
 protected:
  Script& hook(Stage stage, const std::string& name, std::string_view options, Duration takes = 1s) {
    world.configure(fmt::format("hook.{} = {{stage = '{}', {}}}", name, stage, options));
    return script(stage, name, takes);
  }
  [[nodiscard]] Duration start_of(std::string_view title) const { return first(Op::run_script, title); }
  void drain_for_rebalance() {
    world.configure("rebalance.action = 'drain'\nrebalance.min_age = 0");
    start_and_settle();
    metadata.rebalance = world.timeline.wall();
  }
};

TEST_F(HookOptions, ATimeoutStopsOnlyItsOwnScript) {
  hook(Stage::drain, "a", "timeout = '5s'", never);
  script(Stage::drain, "b");
  start_and_settle();
  drain();
  pass(1s);
  EXPECT_EQ(variable("LASTCALL_SECONDS_LEFT"), "5");
  pass(1min);
  EXPECT_THAT(start_of("drain/b"), At(5s));
  EXPECT_THAT(problems(), ElementsAre("hook drain/a failed"));
}

TEST_F(HookOptions, ATimeoutDoesNotLengthenAStage) {
  hook(Stage::pre_drain, "a", "timeout = '10m'", never);
  start_and_settle();
  drain(2min);
  pass(2min);
  EXPECT_THAT(first(Op::stop_script), At(30s));
}

TEST_F(HookOptions, TheNextDoesNotWaitForAParallelScriptAndTheStageDoes) {
  script(Stage::drain, "a", 2s);
  hook(Stage::drain, "b", "parallel = true", 30s);
  script(Stage::drain, "c", 5s);
  script(Stage::drain, "d");
  script(Stage::post_drain, "last");
  start_and_settle();
  drain();
  pass(4s);
  EXPECT_THAT(waiting(), ElementsAre("hook drain/b", "hook drain/c"));
  pass(1min);
  EXPECT_THAT((std::array{start_of("drain/b"), start_of("drain/c"), start_of("drain/d"), start_of("post-drain/last")}),
              ElementsAre(At(2s), At(2s), At(7s), At(32s)));
}

TEST_F(HookOptions, ARestartRunsOnlyTheInterruptedOneAgainAndAResumeStopsAll) {
  hook(Stage::drain, "a", "parallel = true", never);
  hook(Stage::drain, "b", "parallel = true");
  script(Stage::drain, "c", never);
  start_and_settle();
  drain();
  pass(10s);
  restart();
  pass(10s);
  resume();
  pass(10s);
  EXPECT_THAT((std::array{runs("drain/a").size(), runs("drain/b").size(), times(Op::stop_script).size()}),
              ElementsAre(2, 1, 2));
}

TEST_F(HookOptions, ASpotScriptRunsInOrderWhenSpotFollowsAFinishedDrainAndARestart) {
  hook(Stage::pre_drain, "first", "notices = ['spot']", 3s);
  hook(Stage::drain, "spot", "notices = ['spot']", 5s);
  script(Stage::drain, "any");
  hook(Stage::post_drain, "once", "notices = ['spot', 'rebalance']").fails = true;
  script(Stage::post_drain, "zz");
  drain_for_rebalance();
  pass(1min);
  EXPECT_EQ(phase(), "drained");
  restart();
  pass(1min);
  metadata.interrupt(2min);
  pass(1min);
  const Duration spot = start_of("pre-drain/first");
  EXPECT_GT(spot, 2min);
  EXPECT_THAT(runs("drain/spot"), ElementsAre(At(spot + 3s)));
  EXPECT_THAT(runs("post-drain/zz"), ElementsAre(testing::Lt(1min), At(spot + 8s)));
  EXPECT_THAT(runs("drain/any"), SizeIs(1));
  EXPECT_THAT(runs("post-drain/once"), SizeIs(1));
  EXPECT_THAT(problems(), ElementsAre("hook post-drain/once failed"));
}

TEST_F(HookOptions, AScriptThatWasPassedOverDoesNotWaitForOneAfterIt) {
  hook(Stage::drain, "a", "notices = 'spot'");
  script(Stage::drain, "b", never);
  drain_for_rebalance();
  pass(1min);
  metadata.interrupt(2min);
  pass(2s);
  EXPECT_THAT(runs("drain/a"), SizeIs(1));
}

TEST_F(HookOptions, TheLifecycleHookWaitsForALateScript) {
  lifecycle_hook("lastcall-terminate", 5min);
  hook(Stage::drain, "save", "notices = ['scale-in']", 20s);
  drain_for_rebalance();
  pass(1min);
  group.scale_in();
  pass(1min);
  EXPECT_THAT(first(Op::proceed), At(start_of("drain/save") + 20s));
}

TEST_F(HookOptions, ANoticeScriptRunsOnceForItsNotices) {
  hook(Stage::notice, "page", "notices = ['spot', 'maintenance']", 10s);
  start_and_settle();
  metadata.rebalance = world.timeline.wall();
  pass(5s);
  EXPECT_FALSE(ever(Op::run_script));
  metadata.schedule("system-maintenance", 48h);
  pass(2min);
  metadata.schedule("system-reboot", 49h);
  pass(2min);
  metadata.interrupt(2min);
  pass(1min);
  EXPECT_THAT(runs("notice/page"), SizeIs(1));
}

TEST_F(HookOptions, ARehearsalCountsAsItsNoticeAndAResumeLetsAScriptRunAgain) {
  hook(Stage::drain, "spot", "notices = ['spot']");
  hook(Stage::drain, "manual", "notices = ['manual']");
  hook(Stage::resume, "back", "notices = ['spot']");
  metadata.schedule("system-maintenance", 48h);  // it keeps the episode open
  start_and_settle();
  for (const bool rehearses : {true, false, false}) {
    host.command(
        core::event::DrainRequested{.rehearse = rehearses ? std::optional{core::NoticeKind::spot} : std::nullopt});
    pass(10s);
    resume();
    pass(10s);
  }
  EXPECT_THAT((std::array{runs("drain/spot").size(), runs("resume/back").size(), runs("drain/manual").size()}),
              ElementsAre(1, 1, 2));
}

}  // namespace
}  // namespace lastcall::sim

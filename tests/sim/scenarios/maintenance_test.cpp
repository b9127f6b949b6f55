#include "scenario.hpp"

namespace lastcall::sim {
namespace {

using std::chrono::days;

class Maintenance : public Scenario {
 protected:
  /// It returns after the next poll.
  void schedule(std::string code, Duration in) {
    metadata.schedule(std::move(code), in);
    pass(1min);
  }
};

TEST_F(Maintenance, AnEventWithNoEndStaysWhileItIsListed) {
  start_and_settle();
  for (const char* code : {"instance-stop", "system-reboot"}) {
    schedule(code, 1min);
    skip(days{2});
    EXPECT_TRUE(kube.node.cordoned()) << code;
  }
}

TEST_F(Maintenance, AStopOutlastsItsNotAfter) {
  metadata.schedule("instance-retirement", 1min, epoch + 1h);
  start_and_settle();
  skip(days{2});
  EXPECT_TRUE(kube.node.cordoned());
}

TEST_F(Maintenance, AnEventThatIsListedAgainIsANoticeAgain) {
  start_and_settle();
  schedule("instance-stop", 10min);
  metadata.answer_once(Metadata::maintenance_path, "[]");
  pass(3min);
  EXPECT_EQ(phase(), "drained");
  EXPECT_THAT(times(Op::cordon), SizeIs(2));
}

TEST_F(Maintenance, ItDrainsItsLeadAheadAndFollowsRescheduling) {
  world.configure("maintenance.lead_by_code.instance-stop = '2h'");
  script(Stage::notice, "tell");
  start_and_settle();
  schedule("instance-stop", days{14});
  skip(days{14} - 2h - 2min);
  pass(2min);
  EXPECT_THAT(first(Op::cordon), At(days{14} - 2h));
  schedule("instance-stop", days{3});
  EXPECT_FALSE(kube.node.cordoned());
  EXPECT_THAT(runs("notice/tell"), SizeIs(2));
  metadata.maintenance.clear();
  pass(1min);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Maintenance, SystemMaintenanceOnlyNotifies) {
  start_and_settle();
  schedule("system-maintenance", 2min);
  EXPECT_EQ(phase(), "warned");
}

TEST_F(Maintenance, AHostWithNoSchedulerIsOnlyNotified) {
  world.configure("kubernetes.enabled = false");
  start_and_settle();
  schedule("system-reboot", 2min);
  EXPECT_EQ(phase(), "warned");
}

TEST_F(Maintenance, ItsDeadlineForcesNothing) {
  blocked_pod("db", 1h);
  start_and_settle();
  schedule("system-reboot", 5min);
  pass(10min);
  EXPECT_FALSE(ever(Op::delete_pod));
  EXPECT_EQ(outcome(), "incomplete");
}

TEST_F(Maintenance, ARebootWithinTheLeadEndsTheEventThoughItStaysListed) {
  start_and_settle();
  schedule("system-reboot", 2h);
  reboot();  // too early to count
  pass(1min);
  skip(100min);
  restart();
  pass(5s);
  EXPECT_TRUE(kube.node.cordoned());
  reboot();
  pass(5s);
  EXPECT_FALSE(kube.node.cordoned());
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Maintenance, AMalformedEntryDoesNotCancelItsEvent) {
  start_and_settle();
  schedule("system-reboot", days{1});
  pass(1s);
  metadata.answer_once(Metadata::maintenance_path, R"([{"EventId": "event-1", "State": "active"}])");
  pass(1min);
  EXPECT_EQ(phase(), "warned");
  metadata.answer_once(Metadata::maintenance_path, R"([{"EventId": "event-2", "State": "active"}])");
  pass(1min);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Maintenance, ACancellationIsSeenAtTheNextPoll) {
  start_and_settle();
  schedule("system-reboot", 10min);
  pass(1s);
  ASSERT_TRUE(kube.node.cordoned());
  metadata.maintenance.clear();
  pass(1min);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(Maintenance, ARebootEventEndsWithItsWindow) {
  metadata.schedule("system-reboot", 2min, epoch + 5min);
  start();
  pass(6min);
  EXPECT_THAT(times(Op::uncordon), ElementsAre(At(5min)));
}

TEST_F(Maintenance, AnEventFollowsAChangeOfItsCode) {
  metadata.schedule("instance-stop", 10min);
  start_and_settle();
  metadata.maintenance.front().code = "system-maintenance";
  pass(1min);
  EXPECT_EQ(phase(), "warned");
}

}  // namespace
}  // namespace lastcall::sim

#include "scenario.hpp"

namespace lastcall::sim {
namespace {

class DockerHost : public Scenario {
 protected:
  DockerHost() {
    world.install_engine();
    world.configure("docker.enabled = true");
  }

  Docker& docker = world.docker;
};

TEST_F(DockerHost, AStopTimeoutIsCutOnlyToFitAHardDeadline) {
  Container& slow = docker.add("slow");
  slow.grace = 10min;
  start_and_settle();
  drain();
  pass(5s);
  EXPECT_EQ(slow.grace_given, 10min);
  resume();
  pass(5s);
  metadata.interrupt(2min);
  pass(5s);
  EXPECT_THAT(slow.grace_given, testing::AllOf(testing::Ge(108s), testing::Le(110s)));
}

TEST_F(DockerHost, ADependencyDoesNotWaitPastItsForceTime) {
  docker.add("db").grace = 30s;
  Container& web = docker.add("web");
  web.depends_on = "db:service_started:false";
  web.grace = web.stops_in = 10min;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::stop_container, "db"), At(80s));
  EXPECT_THAT(problems(), ElementsAre("container web forced"));
}

TEST_F(DockerHost, OnlyItsOwnDependenciesWaitForAContainerThatIsLeftToFinish) {
  docker.add("db");
  docker.add("cache");
  docker.add("web").depends_on = "cache";
  Container& job = docker.add("job");
  job.let_finish = true;
  job.depends_on = "db";
  start_and_settle();
  drain();
  pass(1h);
  EXPECT_THAT(waiting(), ElementsAre("container db", "container job"));
  docker.stop(job, 1s);
  pass(5s);
  EXPECT_EQ(outcome(), "clean");
  resume();
  pass(5s);
  EXPECT_FALSE(ever(Op::start_container, "job"));
}

TEST_F(DockerHost, ACycleOfDependenciesDoesNotHoldTheDrain) {
  docker.add("a").depends_on = "b";
  docker.add("b").depends_on = "a";
  start_and_settle();
  drain();
  pass(5s);
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(DockerHost, AResumeInMidStopStartsTheContainerOnceItHasExited) {
  Container& slow = docker.add("slow");
  slow.stops_in = 8s;
  start_and_settle();
  for (const bool restarted : {false, true}) {
    drain();
    pass(1s);
    if (restarted) restart();
    pass(100ms);
    resume();
    pass(20s);
    EXPECT_FALSE(slow.stopping());
    EXPECT_EQ(phase(), "watching");
  }
}

TEST_F(DockerHost, OneThatAnOperatorHasStartedAndStoppedSinceStaysStopped) {
  Container& web = docker.add("web");
  start_and_settle();
  drain();
  pass(5s);
  host.kill_agent();
  docker.start(web);
  docker.stop(web, 1s);
  pass(5s);
  start();
  pass(1s);
  resume();
  pass(10s);
  EXPECT_TRUE(web.gone);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(DockerHost, TrafficWaitsForAHealthCheckButNotForEver) {
  world.elb.groups.push_back({.name = "web", .delay = 0s});
  docker.add("web").healthy_in = 1h;
  start_and_settle();
  drain();
  pass(20s);
  resume();
  pass(3min);
  ASSERT_TRUE(ever(Op::register_target));
  EXPECT_GE(first(Op::register_target), 20s + 2min);
  EXPECT_GT(logged("has not become healthy"), 0);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(DockerHost, OneThatDoesNotStartKeepsTrafficAwayButNotTheOthersDown) {
  world.elb.groups.push_back({.name = "web", .delay = 0s});
  Container& db = docker.add("db");
  db.fails_to_start = true;
  docker.add("web").depends_on = "db";
  start_and_settle();
  drain();
  pass(20s);
  resume();
  pass(5min);
  EXPECT_TRUE(ever(Op::start_container, "web"));
  EXPECT_FALSE(ever(Op::register_target));
  EXPECT_GT(logged("port is already allocated"), 0);
  docker.start(db);
  pass(2min);
  EXPECT_TRUE(ever(Op::register_target));
}

TEST_F(DockerHost, OneThatPodmanNoLongerListsIsWaitedForAcrossARestart) {
  docker.hides_stopping = true;
  docker.add("slow").stops_in = 9s;
  start_and_settle();
  drain();
  pass(2s);
  restart();
  pass(5s);
  EXPECT_THAT(waiting(), ElementsAre("container slow"));
  pass(5s);
  EXPECT_EQ(outcome(), "clean");
}

TEST_F(DockerHost, OneWhoseStopPodmanHasAbandonedIsStoppedAgain) {
  docker.hides_stopping = true;
  docker.add("deaf").stops_in = never;
  start_and_settle();
  drain();
  pass(2s);
  docker.abandon_stops();
  pass(1min);
  EXPECT_THAT(problems(), ElementsAre("container deaf forced"));
}

TEST_F(DockerHost, OneThatHangsDoesNotDelayTheOthers) {
  docker.add("stuck").hangs = true;
  docker.add("db");
  docker.add("web").depends_on = "db";
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_LT(first(Op::stop_container, "web"), 2s);
  EXPECT_THAT(problems(), ElementsAre("container stuck remained"));
}

TEST_F(DockerHost, OneThatCannotBeInspectedStillGetsItsSignalAndItsResume) {
  Container& odd = docker.add("odd");
  odd.broken = true;
  start_and_settle();
  metadata.interrupt(2min, "stop");
  pass(115s);
  EXPECT_EQ(odd.grace_given, 10s);
  odd.broken = false;
  metadata.spot.reset();
  reboot();
  pass(1min);
  EXPECT_FALSE(odd.stopping());
}

TEST_F(DockerHost, OneBadContainerDoesNotKeepItsDependentsDown) {
  Container& db = docker.add("db");
  Container& cache = docker.add("cache");
  docker.add("web").depends_on = "db,cache";
  start_and_settle();
  drain();
  pass(20s);
  db.dead = cache.broken = true;
  resume();
  pass(5min);
  EXPECT_TRUE(ever(Op::start_container, "web"));
  cache.broken = false;
  pass(2min);
  EXPECT_EQ(phase(), "watching");
}

TEST_F(DockerHost, OneThatIsLeftToFinishStillStopsBeforeItsDependency) {
  docker.add("db").grace = 20s;
  Container& job = docker.add("job");
  job.let_finish = true;
  job.depends_on = "db";
  job.stops_in = 9s;
  start_and_settle();
  metadata.interrupt(2min);
  pass(2min);
  EXPECT_THAT(first(Op::stop_container, "job"), At(80s));
  ASSERT_TRUE(ever(Op::stop_container, "db"));
  EXPECT_GE(first(Op::stop_container, "db"), 89s);
}

TEST_F(DockerHost, AResumeUsesTheEngineThatStoppedTheContainer) {
  Docker other{world.timeline, world.ecs};
  host.servers["/run/other.sock"] = &other;
  host.disk.files["/run/other.sock"] = {};
  Container& web = docker.add("web");
  start_and_settle();
  drain();
  pass(20s);
  world.configure("docker.socket = '/run/other.sock'");
  restart();
  pass(10s);
  resume();
  pass(10s);
  EXPECT_FALSE(web.stopping());
  host.kill_agent();
}

}  // namespace
}  // namespace lastcall::sim

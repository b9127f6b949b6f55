#include <gmock/gmock.h>

#include "lastcall/docker/container.hpp"
#include "lastcall/nomad/objects.hpp"
#include "lastcall/workload/containers/record.hpp"

namespace lastcall {
namespace {

Duration stop_timeout(std::string_view config) {
  return docker::parse_details(
             fmt::format(R"({{"State": {{"Status": "running", "StartedAt": "1"}}, "Config": {}}})", config))
      ->stop_timeout;
}

Duration allocation_grace(std::string_view group) {
  const std::string text = fmt::format(
      R"({{"ID": "a", "ClientStatus": "running", "TaskGroup": "g", "Job": {{"TaskGroups": [{{"Name": "other"}}, {{"Name": "g", {}}}]}}}})",
      group);
  return nomad::parse_allocation(*json::parse(text), 30s)->grace;
}

TEST(Container, ItsStopTimeoutHasTheEnginesDefaultAndAnEnd) {
  EXPECT_EQ(stop_timeout("{}"), 10s);
  EXPECT_EQ(stop_timeout(R"({"StopTimeout": 0})"), 0s);
  EXPECT_EQ(stop_timeout(R"({"StopTimeout": -1})"), 24h);
  EXPECT_EQ(stop_timeout(R"({"StopTimeout": 9223372036854775807})"), 24h);
}

TEST(Container, ItIsNotNamedAfterALink) {
  const auto entry = json::parse(R"({"Id": "a", "State": "paused", "Names": ["/web/db", "/shop-db"]})");
  EXPECT_EQ(docker::parse_container(*entry)->name, "shop-db");
  EXPECT_TRUE(docker::parse_container(*entry)->running);
}

TEST(Container, APodsInfraContainerIsKnownWithOrWithoutAnImage) {
  const auto manager = [](const char* name, const char* image) {
    const json::Value entry{{"Id", "a"}, {"State", "running"}, {"Names", json::array(1, name)}, {"Image", image}};
    return docker::parse_container(entry)->manager;
  };
  EXPECT_EQ(manager("/net", "localhost/podman-pause:4.3.1-0"), docker::Manager::podman_pod);
  EXPECT_EQ(manager("/3f2a-infra", ""), docker::Manager::podman_pod);
  EXPECT_EQ(manager("/shop-infra", "terraform"), docker::Manager::none);
}

TEST(ContainerRecord, ANewContainerReplacesOneOfItsName) {
  using namespace workload::containers;
  const Stopped db{0, "b2", "t2", "my db", "/s"};
  const Stopped web{0, "c3", "t3", "web", "/s"};
  const std::string record = merge("", {{1, "a1", "t1", "web", "/s"}, db});
  EXPECT_THAT(parse_record(merge(record, {web})), testing::ElementsAre(db, web));
  EXPECT_THAT(parse_record(merge(record, {db})), testing::SizeIs(2));
}

TEST(ContainerRecord, OnlyTheLatestAreKept) {
  using namespace workload::containers;
  std::vector<Stopped> many;
  many.reserve(5001);
  for (int index = 0; index <= 5000; ++index) many.push_back({0, "a", "t", std::to_string(index), "/s"});
  EXPECT_EQ(parse_record(merge("", many)), std::vector(many.begin() + 1, many.end()));
}

TEST(Allocation, ItsGraceCoversEachPhaseOfItsStop) {
  EXPECT_EQ(allocation_grace(R"("Tasks": [{"KillTimeout": 5000000000}, {"KillTimeout": 7000000000}])"), 7s);
  EXPECT_EQ(allocation_grace(R"("Tasks": [{"KillTimeout": 600000000000}])"), 30s);
  EXPECT_EQ(allocation_grace(R"("ShutdownDelay": 1000000000, "Tasks": [
      {"KillTimeout": 2000000000, "Leader": true},
      {"KillTimeout": 4000000000, "ShutdownDelay": 8000000000},
      {"KillTimeout": 16000000000, "Lifecycle": {"Hook": "prestart", "Sidecar": true}},
      {"KillTimeout": 30000000000, "Lifecycle": {"Hook": "prestart"}}])"),
            31s);
}

}  // namespace
}  // namespace lastcall

#pragma once

#include <gmock/gmock.h>

#include <iostream>

#include "lastcall/io/dates.hpp"
#include "world/world.hpp"

namespace lastcall::sim {

using core::Stage;
using core::Transition;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// One written story, played to the real agent on a Kubernetes node in an Auto Scaling group. Times count from 0.
/// A test that fails prints its trace.
class Scenario : public testing::Test {
 protected:
  Scenario() { world.install_kubernetes(); }

  void TearDown() override {
    if (!HasFailure()) return;
    for (const std::string& line : world.timeline.lines) std::cout << line << '\n';
  }

  void start() { host.start_agent(); }
  /// Lets the agent come to rest. Times then count from the end of that.
  void start_and_settle() {
    start();
    pass(1min);
    zero_ = world.timeline.now();
  }
  void restart() {
    host.kill_agent();
    start();
  }
  void reboot() {
    host.power_off();
    host.boot();
    start();
  }
  void pass(Duration length) { world.run_for(length); }
  /// For days in which nothing should happen: the agent does not run, and then gets a second to catch up.
  void skip(Duration length) {
    host.pause_agent(length);
    pass(length + 1s);
  }
  void drain(std::optional<Duration> within = {}) { ASSERT_TRUE(host.command(core::event::DrainRequested{within})); }
  void resume() { ASSERT_TRUE(host.command(core::event::ResumeRequested{})); }

  Pod& blocked_pod(std::string name, Duration grace = 30s) {
    Pod& pod = kube.add(std::move(name), grace);
    pod.blocked = true;
    return pod;
  }
  Script& script(Stage stage, std::string name, Duration takes = 1s) {
    return host.scripts.add(stage, std::move(name), takes);
  }
  void lifecycle_hook(std::string name, Duration timeout, Transition transition = Transition::terminating) {
    group.hooks.push_back({std::move(name), transition, timeout});
  }
  Unit& unit(const std::string& name) {
    world.configure(fmt::format("systemd.units = ['{}']", name));
    return world.systemd.add(name);
  }

  /// When the agent sent each such request. An empty `object` matches any.
  [[nodiscard]] std::vector<Duration> times(Op op, std::string_view object = "") const {
    std::vector<Duration> found;
    for (const Change& change : world.timeline.changes) {
      if (change.op == op && (object.empty() || change.object == object)) found.push_back(change.sent - zero_);
    }
    return found;
  }
  [[nodiscard]] Duration first(Op op, std::string_view object = "") const {
    const std::vector<Duration> all = times(op, object);
    return all.empty() ? never : all.front();
  }
  [[nodiscard]] bool ever(Op op, std::string_view object = "") const { return first(op, object) != never; }
  [[nodiscard]] std::vector<Duration> runs(std::string_view title) const { return times(Op::run_script, title); }
  /// A variable that the latest script was given.
  [[nodiscard]] std::string variable(const std::string& name) const {
    return host.scripts.runs.back().environment.at(name);
  }

  [[nodiscard]] std::string status(std::string_view pointer) const { return json::text(world.status(), pointer); }
  [[nodiscard]] std::string phase() const { return status("/phase"); }
  [[nodiscard]] std::string outcome() const { return status("/outcome"); }
  [[nodiscard]] Duration deadline() const {
    const auto time = io::parse_iso_time(status("/deadline"));
    return time ? *time - epoch - zero_ : never;
  }
  /// "pod default/db forced"
  [[nodiscard]] std::vector<std::string> problems() const { return listed("/problems", "/name", "/effect"); }
  [[nodiscard]] std::vector<std::string> waiting() const { return listed("/waiting", "/name"); }
  [[nodiscard]] std::vector<std::string> notices() const { return listed("/notices", "/kind"); }
  [[nodiscard]] std::ptrdiff_t logged(std::string_view text) const {
    return std::ranges::count_if(world.timeline.lines, [&](const std::string& line) {
      return line.find(" agent ") != std::string::npos && line.find(text) != std::string::npos;
    });
  }

  World world;
  Host& host = world.host;
  Metadata& metadata = world.metadata;
  AutoScaling& group = world.group;
  Kubernetes& kube = world.kube;

 private:
  [[nodiscard]] std::vector<std::string> listed(std::string_view list, std::string_view field,
                                                std::string_view second = "") const {
    std::vector<std::string> all;
    const json::Value shown = world.status();
    for (const json::Value& entry : json::list(shown, list))
      all.push_back(json::text(entry, field) + (second.empty() ? "" : " " + json::text(entry, second)));
    return all;
  }

  Duration zero_{};
};

/// At that time, give or take the latency of a few calls.
MATCHER_P(At, time, "is about " + to_text(Duration{time})) {
  *result_listener << (arg == never ? "never" : to_text(arg));
  return arg >= time - 100ms && arg <= time + 300ms;
}

}  // namespace lastcall::sim

#include "scenario.hpp"

namespace lastcall::sim {
namespace {

using Restart = Scenario;

TEST_F(Restart, ACordonIsUndoneEvenIfTheStateFileIsLost) {
  start_and_settle();
  drain();
  pass(5s);
  script(Stage::resume, "back");
  host.disk.files.erase(state_path);
  restart();
  pass(1s);
  EXPECT_FALSE(kube.node.has_agent_marks());
  EXPECT_FALSE(ever(Op::run_script));
  const int calls = kube.calls;
  pass(10min);
  EXPECT_EQ(kube.calls, calls);
}

}  // namespace
}  // namespace lastcall::sim

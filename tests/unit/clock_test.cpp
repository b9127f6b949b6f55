#include "lastcall/core/clock.hpp"

#include <gtest/gtest.h>

namespace lastcall {
namespace {

TEST(ClockCorrection, MovesOnlyWhenSeveralPromptRepliesAgree) {
  const Timestamp host{Instant{1h}, WallTime{500'000h}};
  ClockCorrection clock;
  for (const Duration error : {1h, 1h, 0h, 1h, 2h, 1h}) clock.add_reading(host.wall + error, host.mono, 1ms);
  for (int slow = 0; slow < 5; ++slow) clock.add_reading(host.wall + 1h, host.mono, 10s);
  EXPECT_EQ(clock.apply(host), host);
  for (int prompt = 0; prompt < 3; ++prompt) clock.add_reading(host.wall + 1h, host.mono, 1ms);
  EXPECT_EQ(clock.apply(host).wall, host.wall + 1h + 500ms);
}

}  // namespace
}  // namespace lastcall

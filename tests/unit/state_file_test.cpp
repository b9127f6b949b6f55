#include <gmock/gmock.h>

#include "lastcall/core/step.hpp"
#include "lastcall/core/view.hpp"
#include "lastcall/daemon/state_format.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::daemon {
namespace {

constexpr Timestamp next_boot{Instant{20s}, WallTime{std::chrono::sys_days{std::chrono::year{2027} / 1 / 5}} + 1min};

json::Value stored() { return *json::parse(*io::read_file(FIXTURES "/journal-1.json", SIZE_MAX)); }

/// Whether all that `then` held is still in `now`, which may have more.
bool keeps(const json::Value& now, const json::Value& then) {
  if (const json::object* fields = then.if_object()) {
    bool all = true;
    for (const auto& field : *fields) all &= keeps(json::at(now, "/" + std::string{field.key()}), field.value());
    return all;
  }
  return then.is_array() ? std::ranges::equal(json::list(now), then.get_array(), keeps) : now == then;
}

TEST(StateFile, EachStoredFormatStillOpensWhole) {
  const auto persistent = decode_state(json::write(stored()));
  ASSERT_TRUE(persistent) << persistent.error().message;
  EXPECT_TRUE(keeps(*json::parse(encode_state(*persistent)), stored())) << encode_state(*persistent);
}

TEST(StateFile, UnknownFieldsAreIgnoredAndNonsenseIsNot) {
  const auto with = [](const char* key, const json::Value& value) {
    json::Value changed = stored();
    changed.as_object()[key] = value;
    return decode_state(json::write(changed));
  };
  EXPECT_TRUE(with("from_a_later_release", 1));
  EXPECT_THAT(with("served", "yes").error().message, testing::HasSubstr("served"));
  EXPECT_FALSE(with("version", 2));
  EXPECT_FALSE(with("episode", nullptr));
  EXPECT_FALSE(with("reports", json::array(100'000, json::object{})));
}

/// A core that has just started, with the stored state file: a Spot drain that has finished, and four undo records.
class Ownership : public testing::Test {
 protected:
  void start(const char* boot_id) {
    state = core::start({}, {{"ecs", core::Role::scheduler}}, boot_id, 1, next_boot);
    feed(core::event::StateFileRead{*decode_state(json::write(stored()))});
  }

  void feed(const core::Event& event, Duration after = {}) {
    for (const core::Action& action : core::step(state, event, next_boot + after).actions) {
      changes +=
          std::holds_alternative<core::action::Prepare>(action) || std::holds_alternative<core::action::Undo>(action);
    }
  }

  static core::event::IdentityRead same_instance() { return {"i-0123456789abcdef0"}; }

  core::State state;
  int changes = 0;
};

TEST_F(Ownership, ThisBootsStateFileIsUsedWithNoInstanceId) {
  start("boot-1");
  EXPECT_EQ(state.persistent.undo_records.at("ecs"), "ACTIVE");
}

TEST_F(Ownership, AfterARebootDeadlinesFollowTheWallClock) {
  start("boot-2");
  feed(same_instance());
  EXPECT_EQ(state.persistent.notices.at(0).deadline.value().at.mono - next_boot.mono, 1min);
}

TEST_F(Ownership, NothingRestsOnAnotherBootsStateFileUntilTheInstanceIdMatches) {
  start("boot-2");
  feed(core::event::Tick{}, 1h);
  EXPECT_THAT(core::view(state, next_boot).warnings, testing::ElementsAre(testing::HasSubstr("earlier boot")));
  feed(core::event::IdentityRead{"i-another"}, 1h);
  feed(core::event::Tick{}, 2h);
  EXPECT_EQ(changes, 0);
  EXPECT_TRUE(state.persistent.undo_records.empty() && state.persistent.notices.empty());
}

TEST_F(Ownership, ASpotNoticeDoesNotWaitAndTheUndoRecordsAreTakenOverLater) {
  start("boot-2");
  feed(core::event::SpotPolled{core::Interruption{"stop", next_boot.wall + 2min}});
  EXPECT_EQ(changes, 1);
  const std::string episode = state.persistent.episode.value().id;
  feed(core::event::UndoRecorded{core::WorkloadId{0}, "DRAINING"});
  feed(same_instance(), 5s);
  EXPECT_EQ(state.persistent.episode.value().id, episode);
  EXPECT_EQ(state.persistent.undo_records.at("ecs"), "ACTIVE");
}

TEST_F(Ownership, ANoticeThatTheStateFileMayHaveEndedWaitsForItButNotForEver) {
  start("boot-2");
  feed(core::event::RebalancePolled{next_boot.wall});
  EXPECT_TRUE(state.persistent.notices.empty());
  feed(core::event::RebalancePolled{next_boot.wall}, 31s);
  EXPECT_EQ(state.persistent.notices.size(), 1);
}

}  // namespace
}  // namespace lastcall::daemon

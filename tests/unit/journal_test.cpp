#include <gmock/gmock.h>

#include "lastcall/daemon/journal_format.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::daemon {
namespace {

constexpr Moment next_boot{Instant{20s}, WallTime{std::chrono::sys_days{std::chrono::year{2027} / 1 / 5}} + 1min};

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

TEST(Journal, EachStoredFormatStillOpensWhole) {
  const auto entry = decode_journal(json::write(stored()), "boot-1", next_boot);
  ASSERT_TRUE(entry) << entry.error().message;
  EXPECT_TRUE(keeps(*json::parse(encode_journal(*entry)), stored())) << encode_journal(*entry);
}

TEST(Journal, AfterARebootDeadlinesFollowTheWallClock) {
  const auto entry = decode_journal(json::write(stored()), "boot-2", next_boot);
  EXPECT_EQ(entry->facts.notices.at(0).deadline.value().at.mono - next_boot.mono, 1min);
}

TEST(Journal, UnknownFieldsAreIgnoredAndNonsenseIsNot) {
  const auto with = [](const char* key, const json::Value& value) {
    json::Value changed = stored();
    changed.as_object()[key] = value;
    return decode_journal(json::write(changed), "boot-1", next_boot);
  };
  EXPECT_TRUE(with("from_a_later_release", 1));
  EXPECT_THAT(with("served", "yes").error().message, testing::HasSubstr("served"));
  EXPECT_FALSE(with("version", 2));
  EXPECT_FALSE(with("episode", nullptr));
}

}  // namespace
}  // namespace lastcall::daemon

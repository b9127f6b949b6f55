#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "lastcall/config/report_template.hpp"
#include "lastcall/history/output.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/report/body.hpp"

namespace lastcall::history {
namespace {

std::string summary_of_pieces(std::string_view text, const std::function<std::size_t()>& piece_size) {
  Episodes episodes;
  Skipped skipped;
  const auto source = [&](std::span<char> buffer) -> Result<std::size_t> {
    const std::size_t count = text.copy(buffer.data(), std::min(buffer.size(), piece_size()));
    text.remove_prefix(count);
    return count;
  };
  Reader reader{"file", source, episodes, skipped};
  {
    const std::jthread helper{[&reader] { reader.work(); }};
    reader.work();
  }
  EXPECT_TRUE(reader.finish());
  EXPECT_EQ(skipped.first, "file:10: not one JSON object in UTF-8");
  return json::write(to_json(summarise(episodes, skipped, WallTime::min())));
}

TEST(ReportReader, TheSizeOfThePiecesMakesNoDifference) {
  const std::string text = "\xef\xbb\xbf" + *io::read_file(FIXTURES "/reports-1.jsonl", SIZE_MAX) + "\r\nno report";
  const std::string whole = summary_of_pieces(text, [] { return SIZE_MAX; });
  EXPECT_THAT(whole, testing::AllOf(testing::HasSubstr(R"("episodes":4)"), testing::HasSubstr(R"("skipped_lines":1)")));
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random{seed};
    EXPECT_EQ(summary_of_pieces(text, [&] { return 1 + (random() % (1 + (seed * seed * 9))); }), whole) << seed;
  }
}

TEST(RecordParser, TakesOnlyTheReportsOwnFields) {
  RecordParser parser;
  Record record;
  ASSERT_TRUE(parser.parse(
      R"({"last_episode":{"outcome":"forced","rehearsal":true,"problems":[{"name":"old"}]},"labels":{"event":"x"},)"
      R"("problems":[{"name":"a\"\u00e9\n"},7,[{"name":"b"}]],"notices":{"kind":"spot"},"event":"notice"})",
      record));
  EXPECT_EQ(record.event + record.outcome, "notice");
  EXPECT_FALSE(record.rehearsal);
  EXPECT_THAT(record.problems, testing::ElementsAre(testing::Field(&Record::Problem::name, "a\"é\n")));
  EXPECT_THAT(record.notices, testing::IsEmpty());
  EXPECT_FALSE(parser.parse(R"({"problems":[{"name":)", record));
  ASSERT_TRUE(parser.parse("{}", record));
  EXPECT_EQ(record.event, "");
}

TEST(ReportTemplate, AFieldsValueIsNotReadAgain) {
  const auto filled = config::fill_template("{{{node}}} } {node}", [](std::string_view) { return "{summary}"; });
  ASSERT_TRUE(filled);
  EXPECT_EQ(*filled, "{{summary}} } {summary}");
}

TEST(ReportSize, ACutReportFitsAndKeepsTheProblemsThatCount) {
  report::Snapshot snapshot;
  std::vector<core::Problem>& problems = snapshot.view.episode.emplace().problems;
  problems.assign(500, {"pod a/b", std::string(2000, '"'), core::Effect::noted});
  problems.push_back({"hook drain/save", "it failed", core::Effect::failed});
  const json::Value whole = report::make_report({.type = core::ReportType::outcome}, snapshot, {});
  for (std::size_t size = 4096; size < 1'000'000; size = size * 3) {
    const std::string text = report::write_to_fit(whole, size);
    EXPECT_LE(text.size(), size);
    EXPECT_TRUE(json::flag(*json::parse(text), "/truncated"));
    EXPECT_EQ(json::text(*json::parse(text), "/problems/0/name"), "hook drain/save");
  }
}

}  // namespace
}  // namespace lastcall::history

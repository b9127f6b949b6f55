#include <gmock/gmock.h>
#include <sys/stat.h>

#include <latch>

#include "lastcall/io/background.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/dates.hpp"
#include "lastcall/io/http.hpp"
#include "lastcall/io/http_server.hpp"
#include "lastcall/io/json.hpp"
#include "lastcall/io/process.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"
#include "scratch.hpp"

namespace lastcall::io {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Dates, EachOfAwsFormsReads) {
  const WallTime want = std::chrono::sys_days{std::chrono::year{2019} / 1 / 2} + 9h + 43s;
  EXPECT_EQ(parse_iso_time("2019-01-02T09:00:43Z"), want);
  EXPECT_EQ(parse_iso_time("2019-01-02T10:00:43.25+01:00"), want + 250ms);
  EXPECT_EQ(parse_http_time("2 Jan 2019 09:00:43 GMT"), want);
  EXPECT_EQ(parse_http_time("Wed, 02 Jan 2019 09:00:43 GMT"), want);
  for (const char* bad : {"", "soon", "2019-02-30T09:00:43Z", "2019-01-02T09:00:43", "2019-01-02T09:00:43Zx"})
    EXPECT_FALSE(parse_iso_time(bad)) << bad;
}

TEST(Text, ACharacterThatIsCutShortDoesNotTakeTheNextOne) {
  for (const std::string cut : {"\xc3", "\xe2", "\xe2\x82", "\xf0\x9f\x98"}) {
    for (const std::string next : {"", "\"", "\\", "\n", "a", "\u00e9"}) {
      const auto read = json::parse(json::write(json::array(1, json::Value(cut + next))));
      ASSERT_TRUE(read);
      EXPECT_EQ(json::text(*read, "/0"), "\uFFFD" + next);
    }
  }
}

TEST(Text, OutsideTextCannotForgeALineOrBreakJson) {
  EXPECT_EQ(printable("a\nb\033[2J\xff"), "a b [2J\xef\xbf\xbd");
  EXPECT_EQ(printable("abcdef", 3), "abc...");
  EXPECT_EQ(url_encode("a b/../?&"), "a%20b%2F..%2F%3F%26");
  EXPECT_EQ(base64_decode("aGVs\nbG8="), "hello");
  EXPECT_FALSE(base64_decode("a$b="));
}

TEST(Trust, EveryFolderAndLinkOnTheWayCounts) {
  const Scratch folder;
  const Path file = folder.write("real/file", "");
  std::filesystem::create_symlink("real/../real/file", folder.path / "link");
  std::filesystem::create_symlink("loop", folder.path / "loop");
  EXPECT_TRUE(check_trust(folder.path / "link"));
  EXPECT_FALSE(check_trust(folder.path / "loop"));

  chmod(file.parent_path().c_str(), 0775);
  EXPECT_THAT(check_trust(folder.path / "link").error().message,
              HasSubstr(file.parent_path().native() + " is writable"));
  chmod(file.parent_path().c_str(), 01777);
  EXPECT_TRUE(check_trust(file));
  EXPECT_FALSE(check_trust(file.parent_path()));
}

TEST(Trust, NoFixChangesADevice) { EXPECT_EQ(check_trust("/dev/null").error().fix, ""); }

TEST(Files, OnlyARegularFileWithinItsLimitIsRead) {
  const Scratch folder;
  mkfifo((folder.path / "fifo").c_str(), 0600);
  EXPECT_THAT(read_file(folder.path / "fifo", 10).error().message, HasSubstr("not a regular file"));
  EXPECT_THAT(read_file(folder.write("big", std::string(2049, 'x')), 2048).error().message, HasSubstr("2 KiB"));
  EXPECT_TRUE(failed_as(read_file(folder.path / "none", 10), Cause::absent));
}

Task<> pass_through(AsyncSemaphore& semaphore, bool urgent, AsyncEvent& go, std::string& order, char name) {
  const auto permit = co_await semaphore.acquire(urgent);
  order += name;
  co_await go.wait();
}

Task<std::string> queue_up(Loop& loop) {
  Scope scope{loop};
  AsyncSemaphore semaphore{loop, 1};
  AsyncEvent go{loop};
  std::string order;
  scope.spawn(pass_through(semaphore, false, go, order, 'a'));
  scope.spawn(pass_through(semaphore, false, go, order, 'x')).cancel();
  const Job last = scope.spawn(pass_through(semaphore, false, go, order, 'c'));
  scope.spawn(pass_through(semaphore, true, go, order, 'b'));
  go.set();
  while (last.running()) co_await sleep(1ms);
  co_await scope.close();
  co_return order;
}

TEST(Tasks, ASemaphoreSkipsTheCancelledAndLetsTheUrgentAhead) {
  Loop loop;
  EXPECT_EQ(block_on(loop, queue_up(loop)), "abc");
}

Task<> set_soon(AsyncEvent& event) {
  co_await sleep(1ms);
  event.set();
}

TEST(Tasks, ATimedWaitEndsWithItsEventOrItsTimeout) {
  Loop loop;
  AsyncEvent event{loop};
  block_on(loop, event.wait_for(1ms));
  EXPECT_FALSE(event.is_set());
  EXPECT_FALSE(block_on(loop, race(event.wait_for(Duration::max()), sleep(1ms))));
  block_on(loop, all(event.wait_for(Duration::max()), event.wait_for(1h), set_soon(event)));
  EXPECT_TRUE(event.is_set());
}

TEST(Tasks, ASleepPastWhatATimerCanCountDoesNotEnd) {
  Loop loop;
  EXPECT_FALSE(block_on(loop, race(sleep(std::chrono::years{8000}), sleep(20ms))));
}

Task<std::vector<int>> read_while_the_disk_stalls(Loop& loop) {
  const auto disk = std::make_shared<std::latch>(1);
  const auto reads = std::make_shared<std::atomic<int>>(0);
  FileCache<int> cache{loop, Duration{}, [disk, reads] {
                         const int count = ++*reads;
                         if (count == 2) disk->wait();
                         return count;
                       }};
  std::vector<int> values;
  for (int tries = 0; tries < 3; ++tries) values.push_back((co_await cache.get()).value());
  disk->count_down();
  while (values.back() == 1) {
    co_await sleep(1ms);
    values.back() = (co_await cache.get()).value();
  }
  co_return values;
}

TEST(Files, WhileADiskStallsTheLastValueServesAndNoSecondReadStarts) {
  Loop loop;
  EXPECT_THAT(block_on(loop, read_while_the_disk_stalls(loop)), ElementsAre(1, 1, 2));
}

TEST(Json, AListsElementsAreHandedOverAndNotKeptHoweverItIsCut) {
  const std::string text =
      R"({"kind": "L", "other": [0], "items": [{"items": [1]}, 2, ["x"]], "last": {"items": [3]}})";
  for (const std::size_t piece : {1U, 3U, 1000U}) {
    json::array elements;
    json::StreamParser list{"items", [&](const json::Value& element) { elements.push_back(element); }};
    for (std::size_t at = 0; at < text.size(); at += piece) ASSERT_TRUE(list.feed(text.substr(at, piece)));
    EXPECT_EQ(json::write(elements), R"([{"items":[1]},2,["x"]])");
    EXPECT_EQ(json::write(*list.finish()), R"({"kind":"L","other":[0],"items":[],"last":{"items":[3]}})");
  }
  EXPECT_FALSE(json::parse("{} x"));
}

Result<std::string> shell(const std::string& script, Duration limit = 1min) {
  Loop loop;
  return block_on(loop, within(limit, capture(loop, {"/bin/sh", {"-c", script}, basic_environment()}, 1024)));
}

TEST(Processes, OutputStatusAndLimits) {
  EXPECT_EQ(*shell("echo hello; ls /proc/self/fd"), "hello\n0\n1\n2\n3\n");  // the last is that of ls itself
  EXPECT_EQ(shell("echo oops >&2; exit 3").error().message, "ended with exit status 3: oops");
  EXPECT_THAT(shell("head -c 100000 /dev/zero").error().message, HasSubstr("more than 1 KiB"));
  EXPECT_EQ(shell("sleep 600", 50ms).error().code, "timeout");
}

Task<Reply> echo(Incoming request) { co_return Reply{200, request.body}; }

Task<std::vector<std::string>> talk(Loop& loop, Path socket) {
  Scope scope{loop};
  HttpClient http{loop};
  serve(scope, std::move(*listen_at(socket)), echo);
  const SocketName name{socket};
  const Request usual{
      .method = "POST", .url = "http://x/", .body = "hello", .direct = true, .unix_socket = name.text()};
  std::vector requests{usual, usual, usual};
  requests[1].limit = 2;
  requests[2].headers.emplace_back("X: a\r\nY: b");
  std::vector<std::string> answers;
  for (const Request& request : requests) {
    const auto response = co_await http.send(request);
    answers.push_back(response ? response->body : response.error().message);
  }
  co_await scope.close();
  co_return answers;
}

TEST(Http, ASocketInADeepFolderServesWithinItsLimits) {
  const Scratch folder;
  Loop loop;
  const Path socket = folder.write(std::string(150, 'd') + "/sock", "");
  EXPECT_THAT(block_on(loop, talk(loop, socket)),
              ElementsAre("hello", HasSubstr("larger than"), HasSubstr("control character")));
}

}  // namespace
}  // namespace lastcall::io

#include <gmock/gmock.h>

#include "lastcall/config/environment_file.hpp"
#include "lastcall/config/keys.hpp"
#include "lastcall/config/load.hpp"
#include "lastcall/workload/registry.hpp"
#include "lastcall/workload/units/units.hpp"
#include "scratch.hpp"

namespace lastcall::config {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using workload::config_keys;

Config read(std::string_view text) {
  Config config;
  apply_text(config_keys(), config, text, "f");
  return config;
}

std::string shown(const Config& config) {
  std::string text;
  for (const Key& key : config_keys()) text += fmt::format("{} = {}\n", key.name, json::write(key.get(config)));
  return text;
}

TEST(Durations, ReadAsPeopleWriteThem) {
  const std::map<std::string, Duration> cases{{"500ms", 500ms}, {"90s", 90s},    {"1h30m", 90min}, {"45", 45s},
                                              {"1.5m", 90s},    {"2 H", 120min}, {"1m 30s", 90s},  {"0", 0s}};
  for (const auto& [text, want] : cases) EXPECT_EQ(*parse_duration(text), want) << text;
  for (const char* bad : {"", "s", "-1s", "1x", "1m30", "inf", "1e3", "366d", "99999999999999999999h"})
    EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Configuration, AFileFromWindowsInAnyCaseReadsLikeACleanOne) {
  const Config messy = read(
      "\xef\xbb\xbf[rebalance]\r\naction = \"Drain\"\r\n[kubernetes]\r\nforce = FALSE # no\r\nenabled = \"True\"\r\n");
  EXPECT_THAT(messy.errors, IsEmpty());
  EXPECT_EQ(shown(messy),
            shown(read("rebalance.action = 'drain'\nkubernetes.force = false\nkubernetes.enabled = true")));
}

TEST(Configuration, ABadKeyIsNamedAndTheRestIsKept) {
  const Config config = read("[agent]\nreserv = 5\n[hooks]\ntimeout = \"soon\"\ndir = \"/h\"\n[spot]\nmin_age = 1\n");
  EXPECT_THAT(config.errors, ElementsAre(AllOf(HasSubstr("f:2:"), HasSubstr("agent.reserve?")),
                                         AllOf(HasSubstr("f:4:"), HasSubstr("90s")), HasSubstr("rebalance.min_age?")));
  EXPECT_EQ(config.hooks_dir, "/h");
  EXPECT_EQ(config.core.script_timeout, 1h);
}

TEST(Configuration, LimitsAreRefusedByName) {
  EXPECT_THAT(read("a = " + std::string(100, '[') + std::string(100, ']')).errors, ElementsAre(HasSubstr("nested")));
  EXPECT_THAT(read("\n" + std::string(5000, 'a')).errors, ElementsAre(HasSubstr("f:2: longer than")));
  EXPECT_THAT(read(std::string_view{"\xff\xfe[\0a\0", 6}).errors, ElementsAre(HasSubstr("UTF-8")));
}

TEST(Configuration, AWebhookUrlIsNeverShown) {
  const Config config = read(
      "[[webhook]]\nurl = 'https://x/secret'\n[[webhook]]\nurl = 'ftp://secret'\n[[webhook]]\nurl = "
      "'https://secret'\nformat = 'teams'");
  EXPECT_EQ(config.webhooks.size(), 1);
  EXPECT_THAT(config.errors, ElementsAre(Not(HasSubstr("secret")), Not(HasSubstr("secret"))));
  EXPECT_THAT(shown(config), Not(HasSubstr("secret")));
}

TEST(Configuration, LaterWinsAndTablesMerge) {
  const Scratch folder;
  const auto main =
      folder.write("config.toml", "agent.reserve = 1\nhooks.timeout = 1\nspot.interval = 1\nhooks.env.A = 'a'");
  const auto drop_in = folder.write("config.d/10.toml", "hooks.timeout = 2\nspot.interval = 2\nhooks.env.B = 'b'");
  static_cast<void>(folder.write("config.d/10.toml.rpmsave", "broken"));
  const Config config =
      load(config_keys(), {main, {"spot.interval=3", R"(systemd.units=["a", "b"])", "hooks.env.C=007"}});
  EXPECT_THAT(config.errors, IsEmpty());
  EXPECT_EQ(std::tuple(config.core.reserve, config.core.script_timeout, config.spot_interval), std::tuple(1s, 2s, 3s));
  EXPECT_EQ(config.origins.at("hooks.timeout"), drop_in.native() + ":1");
  EXPECT_THAT(config.section<workload::units::Settings>().units, ElementsAre("a", "b"));
  EXPECT_EQ(json::write(find_key(config_keys(), "hooks.env")->get(config)), R"({"A":"a","B":"b","C":"007"})");
}

TEST(Configuration, OnlyAKeyThatIsNearIsSuggested) {
  EXPECT_THAT(read("kubernetes.froce = true").errors, ElementsAre(HasSubstr("did you mean kubernetes.force")));
  EXPECT_THAT(read("kubernetes.dry_run = true").errors, ElementsAre(Not(HasSubstr("did you mean"))));
}

TEST(EnvironmentFile, LinesThatSystemdSkipsAreNamed) {
  const EnvironmentFile file = parse_environment_file("# note\r\nA=1\r\nexport B=2\n\nC='x\ny'\nD\n");
  EXPECT_EQ(file.variables, (io::Environment{{"A", "1"}, {"C", "x\ny"}}));
  EXPECT_THAT(file.ignored_lines, ElementsAre(3, 7));
}

TEST(HookTables, TheyMergeByFieldAcrossFilesAndOverrides) {
  const Scratch folder;
  const auto main = folder.write("config.toml", "[hook.'a.sh']\nrun = ['/bin/echo', '', 'a b']\ntimeout = 5");
  static_cast<void>(folder.write("config.d/10.toml", "[hook]\n'a.sh' = {stage = 'Drain', notices = 'SPOT'}"));
  const Config config = load(config_keys(), {main, {"hook.a.sh.timeout=9s", "hook.a.sh.user=7:8"}});
  EXPECT_THAT(config.errors, IsEmpty());
  EXPECT_EQ(config.hook_tables.at("a.sh").options,
            (core::HookOptions{{"/bin/echo", "", "a b"}, "7:8", 9s, {core::NoticeKind::spot}}));
}

TEST(HookTables, AnyErrorDisablesTheHookAndNoOther) {
  for (const char* text : {"[hook.a]\nstage = 'drain'\nusr = 'app'",
                           "[hook.a]\nuser = 'root'",
                           "[hook.a]\nstage = 'drian'",
                           "[hook.a]\nstage = 'drain'\nuser = 1000",
                           "[hook.a]\nstage = 'drain'\nuser = ''",
                           "[hook.a]\nstage = 'drain'\nuser = '1:-1'",
                           "[hook.a]\nstage = 'drain'\nuser = '4294967295:1'",
                           "[hook.a]\nstage = 'drain'\nrun = ['true']",
                           "[hook.a]\nstage = 'drain'\nrun = '/bin/echo a'",
                           "[hook.a]\nstage = 'drain'\nrun = []",
                           "[hook.a]\nstage = 'drain'\ntimeout = 0",
                           "[hook.a]\nstage = 'drain'\nnotices = []",
                           "[hook.a]\nstage = 'launch'\nnotices = ['spot']",
                           "[[hook.a]]\nstage = 'drain'",
                           "hook.a = 1",
                           "[hooks.a]\nuser = 'app'",
                           "[[hook]]\nname = 'a'",
                           "[Hook.a]\nuser = 'app'",
                           "[hook.a]\nuser = app",
                           "[ hook . \"a\" \nuser = 'app'",
                           "hook.a.user = app",
                           "[hook]\n# b\na.user = app"}) {
    SCOPED_TRACE(text);
    const Scratch folder;
    const auto main = folder.write("config.toml", "[hook.b]\nstage = 'drain'");
    static_cast<void>(folder.write("config.d/10.toml", text));
    const Config config = load(config_keys(), {main});
    EXPECT_THAT(config.errors, testing::Contains(HasSubstr("10.toml:")));
    EXPECT_NE(config.hook_tables.at("a").error, "");
    EXPECT_EQ(config.hook_tables.at("b").error, "");
  }
}

TEST(HookTables, ANameWithADotAndNoQuotesDisablesTheScriptThatWasMeant) {
  const Config config = read("[hook.save.sh]\nuser = 'app'");
  EXPECT_THAT(config.hook_tables.at("save.sh").error, HasSubstr(R"([hook."save.sh"])"));
  EXPECT_NE(read("[hooks.'save.sh']\nuser = 'app'").hook_tables.at("save.sh").error, "");
}

TEST(Configuration, EachStoredFormatStillOpensWhole) {
  const Config config = read(*io::read_file(FIXTURES "/config-1.toml", SIZE_MAX));
  EXPECT_THAT(config.errors, IsEmpty());
  const std::string now = shown(config);
  std::istringstream then{*io::read_file(FIXTURES "/config-1.values", SIZE_MAX)};
  int lines = 0;
  for (std::string line; std::getline(then, line); ++lines) EXPECT_THAT(now, HasSubstr(line + "\n"));
  EXPECT_EQ(lines, 36);
}

}  // namespace
}  // namespace lastcall::config

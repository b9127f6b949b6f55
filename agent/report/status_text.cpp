#include "lastcall/report/status_text.hpp"

#include "lastcall/io/pod.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::report {
namespace {

/// Rows under one heading, which only the first of them shows.
class Section {
 public:
  Section(std::string& out, const Terminal& terminal, std::string_view heading)
      : out_(out), terminal_(terminal), heading_(heading) {}
  void add(std::string_view text, Colour colour = Colour::plain) {
    out_ += terminal_.row(fmt::format("{:10}", std::exchange(heading_, "")), text, colour);
  }

 private:
  std::string& out_;
  const Terminal& terminal_;
  std::string_view heading_;
};

Colour outcome_colour(std::string_view outcome) {
  return outcome == "clean" ? Colour::green : outcome == "forced" ? Colour::yellow : Colour::red;
}

void add_problems(Section section, const json::Value& episode) {
  for (const json::Value& problem : json::list(episode, "/problems")) {
    section.add(fmt::format("{} ({}): {}", json::text(problem, "/name"), json::text(problem, "/effect"),
                            json::text(problem, "/cause")));
  }
}

/// Each member of an object, as `describe` words it.
std::vector<std::string> describe_members(const json::Value& object, auto describe) {
  std::vector<std::string> texts;
  if (const json::object* members = object.if_object()) {
    for (const auto& member : *members) texts.push_back(describe(std::string{member.key()}, member.value()));
  }
  return texts;
}

void add_protection(std::string& out, const Terminal& terminal, const json::Value& protection) {
  Section answer{out, terminal, "protected"};
  if (json::at(protection, "/protected").is_null()) answer.add("not known yet");
  if (json::flag(protection, "/protected"))
    answer.add("yes. Permissions are not tried at rest; `lastcall doctor` does that", Colour::green);
  for (const json::Value& gap : json::list(protection, "/gaps"))
    answer.add("no: " + json::text(gap, "/message"), Colour::red);

  const auto pair = [](const std::string& key, const json::Value& value) {
    return fmt::format("{}: {}", key, json::text(value));
  };
  if (const auto notices = describe_members(json::at(protection, "/notices"), pair); !notices.empty())
    Section{out, terminal, "on notice"}.add(io::join_nonempty(notices));

  Section drains{out, terminal, "drains"};
  for (const std::string& workload : describe_members(json::at(protection, "/workloads"), pair)) drains.add(workload);
  const auto count = [](const std::string& stage, const json::Value& value) {
    return fmt::format("{} {}", json::write(value), stage);
  };
  if (const auto scripts = describe_members(json::at(protection, "/hook_scripts"), count); !scripts.empty())
    drains.add("hook scripts: " + io::join_nonempty(scripts));

  Section lifecycle{out, terminal, "lifecycle"};
  for (const json::Value& hook : json::list(protection, "/lifecycle_hooks"))
    lifecycle.add(fmt::format("{} hook {}", json::text(hook, "/transition"), json::text(hook, "/name")));
}

void add_sources(Section section, const json::Value& status) {
  const json::object* sources = json::at(status, "/sources").if_object();
  if (!sources) return;
  std::vector<std::string> healthy;
  for (const auto& source : *sources) {
    const std::string kind = source.key();
    const std::string error = json::text(source.value(), "/error");
    if (json::flag(source.value(), "/healthy")) {
      healthy.push_back(kind);
    } else {
      section.add(io::join_nonempty({fmt::format("{}: {}", kind, error.empty() ? "no answer yet" : error),
                                     io::prefixed("last read ", json::text(source.value(), "/last_success"))}),
                  Colour::red);
    }
  }
  if (!healthy.empty()) section.add(io::join_nonempty(healthy) + ": healthy");
}

}  // namespace

std::string restart_fix() {
  return io::in_pod() ? "# delete this pod, so that a new one starts" : "systemctl start lastcall-restart";
}

std::string stale_config_fix(const json::Value& status) {
  return json::flag(status, "/needs_restart") ? restart_fix() : "lastcall reload";
}

std::string render_outcome(const json::Value& status, const Terminal& terminal) {
  std::string out;
  if (const std::string outcome = json::text(status, "/outcome"); !outcome.empty())
    Section{out, terminal, "outcome"}.add(outcome, outcome_colour(outcome));
  add_problems({out, terminal, "problems"}, status);
  return out;
}

std::string render_status(const json::Value& status, const Terminal& terminal, std::size_t max_rows) {
  std::string out;
  const auto section = [&](std::string_view heading) { return Section{out, terminal, heading}; };
  const auto field = [&](std::string_view pointer) { return json::text(status, pointer); };

  section("phase").add(io::join_nonempty({field("/phase"), json::flag(status, "/observe_only") ? "observe only" : ""}),
                       field("/phase") == "watching" ? Colour::green : Colour::yellow);
  Section notices = section("notices");
  for (const json::Value& notice : json::list(status, "/notices")) {
    notices.add(io::join_nonempty(
        {json::text(notice, "/kind") + io::prefixed(": ", json::text(notice, "/detail")),
         json::flag(notice, "/rehearsal") ? "a rehearsal until `lastcall resume`" : "",
         "action " + json::text(notice, "/action"), io::prefixed("due ", json::text(notice, "/deadline")),
         io::prefixed("by ", json::text(notice, "/user")), io::prefixed("reason: ", json::text(notice, "/reason"))}));
  }
  if (const auto left = json::integer(status, "/seconds_left")) {
    section("time left")
        .add(fmt::format("{}, until {}", roughly(std::chrono::seconds{*left}), field("/deadline")), Colour::bold);
  }
  Section waiting = section("waiting");
  const json::array& waits = json::list(status, "/waiting");
  for (std::size_t i = 0; i < std::min(waits.size(), max_rows); ++i) {
    waiting.add(fmt::format("{}: {}", json::text(waits[i], "/name"), json::text(waits[i], "/reason")));
  }
  if (waits.size() > max_rows) waiting.add(fmt::format("and {} more", waits.size() - max_rows));
  out += render_outcome(status, terminal);
  if (field("/drain_began").empty()) add_protection(out, terminal, json::at(status, "/protection"));

  const std::string instance =
      io::join_nonempty({field("/instance/id"), field("/instance/type"), field("/instance/zone"),
                         io::prefixed("group ", field("/instance/group"))});
  section("instance").add(instance.empty() ? "not known yet" : instance);
  add_sources(section("sources"), status);
  if (!field("/agent_version").empty()) section("version").add(field("/agent_version"));
  if (json::flag(status, "/config_invalid")) {
    section("config").add("the files have a new error, which a restart would skip; see: lastcall config", Colour::red);
  } else if (json::flag(status, "/config_stale")) {
    section("config").add("the running agent has other settings than the files; run: " + stale_config_fix(status),
                          Colour::yellow);
  }
  Section skipped = section("skipped");
  for (const json::Value& error : json::list(status, "/config_errors")) skipped.add(json::text(error), Colour::red);
  Section warnings = section("warnings");
  for (const json::Value& warning : json::list(status, "/warnings")) warnings.add(json::text(warning), Colour::yellow);
  if (const json::Value& last = json::at(status, "/last_episode"); last.is_object()) {
    section("last").add(io::join_nonempty(
        {json::text(last, "/notice"), json::flag(last, "/rehearsal") ? "a rehearsal" : "",
         io::prefixed("outcome ", json::text(last, "/outcome")), "ended " + json::text(last, "/ended")}));
    add_problems(section(""), last);
  }
  return out;
}

}  // namespace lastcall::report

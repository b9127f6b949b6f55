#include "lastcall/daemon/journal_format.hpp"

#include <boost/json/serialize.hpp>

#include "lastcall/io/json.hpp"

namespace lastcall::daemon {
namespace {

using namespace core;

// The schema. These names are stored on hosts: add to them, but never change what one means.

void fields(auto&& field, StageRun& run) {
  field("serial", run.serial)("began", run.began)("done", run.done)("finished", run.finished);
}
void fields(auto&& field, Deadline& deadline) {
  field("at", deadline.at)("learned", deadline.learned)("hard", deadline.hard);
}
void fields(auto&& field, Notice& notice) {
  field("kind", notice.kind)("id", notice.id)("detail", notice.detail)("boot_id", notice.boot_id)("seen", notice.seen);
  field("deadline", notice.deadline)("expires", notice.expires)("clustered", notice.clustered)("hooks", notice.hooks);
  field("deadline_lapsed", notice.deadline_lapsed);
}
void fields(auto&& field, Problem& problem) {
  field("name", problem.name)("cause", problem.cause)("effect", problem.effect);
}
void fields(auto&& field, Episode& episode) {
  field("id", episode.id)("began", episode.began)("ended", episode.ended)("notice", episode.kind);
  field("outcome", episode.outcome)("problems", episode.problems);
}
void fields(auto&& field, Occasion& occasion) {
  field("episode", occasion.episode)("notice", occasion.kind)("detail", occasion.detail)("deadline_ms",
                                                                                         occasion.deadline);
}
void fields(auto&& field, Drain& drain) {
  field("began", drain.began)("reach", drain.reach)("scripts", drain.scripts)("occasion", drain.occasion);
  field("pre_drain", drain.pre_hooks)("drain", drain.main_hooks)("post_drain", drain.post_hooks)("concluded",
                                                                                                 drain.concluded);
}
void fields(auto&& field, Resume& resume) {
  field("began", resume.began)("occasion", resume.occasion)("hooks", resume.hooks);
}
void fields(auto&& field, Gate& gate) {
  field("began", gate.began)("warm", gate.warm)("hooks", gate.hooks)("verdict", gate.verdict)("released",
                                                                                              gate.released);
  field("registered", gate.registered);
}
void fields(auto&& field, Report& report) {
  field("serial", report.serial)("webhook", report.webhook)("event", report.topic)("occasion", report.occasion);
  field("expires", report.expires)("sending", report.sending);
}
void fields(auto&& field, Facts& facts) {
  field("instance_id", facts.instance_id)("boot_id", facts.boot_id)("last_serial", facts.last_serial);
  field("notices", facts.notices)("ended", facts.ended)("rebalance_ended", facts.rebalance_ended);
  field("first_start", facts.first_start)("service", facts.service)("pending_ms", facts.pending_time);
  field("target", facts.target)("target_since", facts.target_since)("served", facts.served)("released", facts.released);
  field("episode", facts.episode)("last_episode", facts.last_episode)("drain", facts.drain)("resume", facts.resume);
  field("gate", facts.gate)("undo", facts.marks)("reports", facts.reports);
}

template <class T>
concept Whole = std::same_as<T, Serial> || std::same_as<T, std::size_t>;

struct Writer {
  json::object object;

  Writer& operator()(std::string_view key, auto& value) {
    object[key] = write(value);
    return *this;
  }

  static json::Value write(bool value) { return json::Value(value); }
  static json::Value write(const std::string& value) { return json::Value(value); }
  static json::Value write(WallTime time) { return json::Value(time.time_since_epoch().count()); }
  static json::Value write(Moment moment) {
    return {{"wall_ms", write(moment.wall)}, {"uptime_ms", moment.mono.time_since_epoch().count()}};
  }
  static json::Value write(Named auto value) { return json::from(value); }
  static json::Value write(Whole auto value) { return json::Value(static_cast<std::int64_t>(value)); }
  static json::Value write(std::map<std::string, std::string>& map) {
    json::object entries;
    for (const auto& [key, value] : map) entries[key] = value;
    return entries;
  }
  static json::Value write(std::set<std::string>& set) { return json::array(set.begin(), set.end()); }
  template <class T>
  static json::Value write(std::optional<T>& value) {
    return value ? write(*value) : nullptr;
  }
  template <class T>
  static json::Value write(std::vector<T>& values) {
    json::array list;
    for (T& value : values) list.push_back(write(value));
    return list;
  }
  template <class T>
    requires requires(Writer& writer, T& record) { fields(writer, record); }
  static json::Value write(T& record) {
    Writer writer;
    fields(writer, record);
    return std::move(writer.object);
  }
};

/// An empty record is three bytes of text and hundreds in memory, so the size of the file is no bound on that.
constexpr std::size_t longest_list = 20'000;

struct Reader {
  const json::Value* object;
  std::string& fault;  ///< the first key that made no sense

  Reader& operator()(const char* key, auto& value) {
    const json::Value* found = object->get_object().if_contains(key);
    if (found && !read(*found, value) && fault.empty()) fault = key;
    return *this;
  }

  /// Bounded, so that no sum of them overflows.
  static bool read(const json::Value& in, std::int64_t& out) {
    constexpr std::int64_t limit = 1'000'000'000'000'000;
    out = json::integer(in).value_or(limit);
    return out > -limit && out < limit;
  }
  static bool read(const json::Value& in, bool& out) { return out = json::flag(in), in.is_bool(); }
  static bool read(const json::Value& in, std::string& out) { return out = json::text(in), in.is_string(); }
  template <class Clock>
  static bool read(const json::Value& in, std::chrono::time_point<Clock, Duration>& out) {
    std::int64_t count = 0;
    const bool good = read(in, count);
    out = std::chrono::time_point<Clock, Duration>{Duration{count}};
    return good;
  }
  template <Whole T>
  static bool read(const json::Value& in, T& out) {
    std::int64_t count = 0;
    const bool good = read(in, count) && count >= 0;
    out = static_cast<T>(count);
    return good;
  }
  template <Named E>
  static bool read(const json::Value& in, E& out) {
    const auto value = from_name<E>(json::text(in));
    out = value.value_or(out);
    return value.has_value();
  }
  static bool read(const json::Value& in, Moment& out) {
    return read(json::at(in, "/wall_ms"), out.wall) && read(json::at(in, "/uptime_ms"), out.mono);
  }
  static bool read(const json::Value& in, std::map<std::string, std::string>& out) {
    return in.is_object() && std::ranges::all_of(in.get_object(), [&](const auto& entry) {
             return read(entry.value(), out[entry.key()]);
           });
  }
  bool read(const json::Value& in, std::set<std::string>& out) {
    std::vector<std::string> list;
    const bool good = read(in, list);
    out = {list.begin(), list.end()};
    return good;
  }
  template <class T>
  bool read(const json::Value& in, std::optional<T>& out) {
    return in.is_null() || read(in, out.emplace(T{}));
  }
  template <class T>
  bool read(const json::Value& in, std::vector<T>& out) {
    return in.is_array() && in.get_array().size() <= longest_list &&
           std::ranges::all_of(in.get_array(),
                               [&](const json::Value& element) { return read(element, out.emplace_back()); });
  }
  template <class T>
    requires requires(Writer& writer, T& record) { fields(writer, record); }
  bool read(const json::Value& in, T& record) {
    if (in.is_object()) fields(Reader{&in, fault}, record);
    return in.is_object();
  }
};

/// What the core takes for granted of its facts.
bool coherent(const Facts& facts) {
  const auto whole = [](const Notice& notice) {
    if (notice.kind == Kind::spot) return notice.deadline.has_value() == notice.expires.has_value();
    return notice.deadline || (notice.kind != Kind::maintenance && notice.kind != Kind::shutdown);
  };
  if (!std::ranges::all_of(facts.notices, whole)) return false;
  if (!facts.episode && (facts.drain || !facts.notices.empty())) return false;
  const auto& drain = facts.drain;
  return !drain || ((!drain->concluded || drain->post_hooks) && (!drain->post_hooks || drain->main_hooks));
}

}  // namespace

std::string encode_journal(const Facts& facts) {
  Facts copy = facts;
  Writer writer{{{"version", journal_version}}};
  fields(writer, copy);
  return boost::json::serialize(writer.object) + "\n";
}

Result<Facts> decode_journal(std::string_view text) {
  const auto value = json::parse(text);
  if (!value) return value.error();
  if (json::integer(*value, "/version") != journal_version)
    return fail(Cause::invalid, "not a journal of version {}", journal_version);

  std::string fault;
  Facts facts;
  fields(Reader{&*value, fault}, facts);
  if (!fault.empty()) return fail(Cause::invalid, "its field \"{}\" makes no sense", fault);
  if (!coherent(facts)) return fail(Cause::invalid, "its parts contradict each other");
  return facts;
}

}  // namespace lastcall::daemon

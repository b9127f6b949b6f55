#include "lastcall/daemon/state_format.hpp"

#include <boost/json/serialize.hpp>

#include "lastcall/io/json.hpp"

namespace lastcall::daemon {
namespace {

using namespace core;

// The schema. These names are stored on hosts: add to them, but never change what one means.

void fields(auto&& field, StageRun& run) {
  field("serial", run.serial);
  field("began", run.began);
  field("done", run.done);
  field("finished", run.finished);
  field("skipped_for", run.skipped_for);
}

void fields(auto&& field, Deadline& deadline) {
  field("at", deadline.at);
  field("learned", deadline.learned);
  field("hard", deadline.hard);
}

void fields(auto&& field, Notice& notice) {
  field("kind", notice.kind);
  field("id", notice.id);
  field("detail", notice.detail);
  field("boot_id", notice.boot_id);
  field("seen", notice.seen);
  field("deadline", notice.deadline);
  field("expires", notice.expires);
  field("clustered", notice.clustered);
  field("hooks", notice.scripts);
  field("deadline_lapsed", notice.deadline_dropped);
  field("rehearses", notice.rehearses);
  field("reason", notice.reason);
  field("user", notice.user);
}

void fields(auto&& field, Problem& problem) {
  field("name", problem.name);
  field("cause", problem.cause);
  field("effect", problem.effect);
  field("was_forced", problem.was_forced);
  field("owner", problem.owner);
}

void fields(auto&& field, Episode& episode) {
  field("id", episode.id);
  field("began", episode.began);
  field("ended", episode.ended);
  field("notice", episode.kind);
  field("outcome", episode.outcome);
  field("problems", episode.problems);
  field("rehearsal", episode.rehearsal);
  field("ran_once", episode.ran_once);
}

void fields(auto&& field, DrainContext& context) {
  field("episode", context.episode);
  field("notice", context.kind);
  field("detail", context.detail);
  field("deadline_ms", context.deadline);
  field("rehearsal", context.rehearsal);
  field("reason", context.reason);
  field("user", context.user);
}

void fields(auto&& field, Drain& drain) {
  field("began", drain.began);
  field("reach", drain.level);
  field("scripts", drain.scripts);
  field("occasion", drain.context);
  field("pre_drain", drain.pre_drain_scripts);
  field("drain", drain.drain_scripts);
  field("post_drain", drain.post_drain_scripts);
  field("concluded", drain.finished_at);
}

void fields(auto&& field, Resume& resume) {
  field("began", resume.began);
  field("occasion", resume.context);
  field("hooks", resume.scripts);
}

void fields(auto&& field, Gate& gate) {
  field("began", gate.began);
  field("warm", gate.warm);
  field("hooks", gate.scripts);
  field("verdict", gate.action_result);
  field("released", gate.released);
  field("registered", gate.registered);
}

void fields(auto&& field, DrainResult& result) {
  field("outcome", result.outcome);
  field("began_ms", result.began);
  field("ended_ms", result.ended);
}

void fields(auto&& field, Report& report) {
  field("serial", report.serial);
  field("webhook", report.receiver);
  field("event", report.type);
  field("occasion", report.context);
  field("expires", report.expires);
  field("sending", report.sending);
  field("result", report.result);
}

void fields(auto&& field, PersistentState& persistent) {
  field("instance_id", persistent.instance_id);
  field("boot_id", persistent.boot_id);
  field("last_serial", persistent.last_serial);
  field("notices", persistent.notices);
  field("ended", persistent.ended);
  field("rebalance_ended", persistent.rebalance_ended);
  field("first_start", persistent.first_start);
  field("service", persistent.service_history);
  field("pending_ms", persistent.pending_time);
  field("target", persistent.target);
  field("target_since", persistent.target_since);
  field("served", persistent.was_in_service);
  field("released", persistent.released);
  field("episode", persistent.episode);
  field("last_episode", persistent.last_episode);
  field("drain", persistent.drain);
  field("resume", persistent.resume);
  field("gate", persistent.gate);
  field("undo", persistent.undo_records);
  field("reports", persistent.reports);
}

template <class T>
concept Counter = std::same_as<T, Serial> || std::same_as<T, std::size_t>;

struct Writer {
  json::object object;

  void operator()(std::string_view key, auto& value) { object[key] = write(value); }

  static json::Value write(bool value) { return json::Value(value); }
  static json::Value write(const std::string& value) { return json::Value(value); }
  static json::Value write(WallTime time) { return json::Value(time.time_since_epoch().count()); }
  static json::Value write(Timestamp moment) {
    return {{"wall_ms", write(moment.wall)}, {"uptime_ms", moment.mono.time_since_epoch().count()}};
  }
  static json::Value write(Named auto value) { return json::from(value); }
  static json::Value write(Counter auto value) { return json::Value(static_cast<std::int64_t>(value)); }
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

/// An empty record is three bytes of text but hundreds in memory, so the file's size limit is not enough.
constexpr std::size_t max_list = 20'000;

struct Reader {
  const json::Value* object;
  std::string& bad_key;  ///< the first key with a bad value

  void operator()(const char* key, auto& value) {
    const json::Value* found = object->get_object().if_contains(key);
    if (found && !read(*found, value) && bad_key.empty()) bad_key = key;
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
  template <Counter T>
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
  static bool read(const json::Value& in, Timestamp& out) {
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
    return in.is_array() && in.get_array().size() <= max_list &&
           std::ranges::all_of(in.get_array(),
                               [&](const json::Value& element) { return read(element, out.emplace_back()); });
  }
  template <class T>
    requires requires(Writer& writer, T& record) { fields(writer, record); }
  bool read(const json::Value& in, T& record) {
    if (in.is_object()) fields(Reader{&in, bad_key}, record);
    return in.is_object();
  }
};

/// Checks the invariants that the core relies on.
bool is_consistent(const PersistentState& persistent) {
  const auto complete = [](const Notice& notice) {
    if (notice.kind == NoticeKind::spot) return notice.deadline.has_value() == notice.expires.has_value();
    return notice.deadline || (notice.kind != NoticeKind::maintenance && notice.kind != NoticeKind::shutdown);
  };
  if (!std::ranges::all_of(persistent.notices, complete)) return false;
  if (!persistent.episode && (persistent.drain || !persistent.notices.empty())) return false;
  const auto& drain = persistent.drain;
  return !drain ||
         ((!drain->finished_at || drain->post_drain_scripts) && (!drain->post_drain_scripts || drain->drain_scripts));
}

}  // namespace

std::string encode_state(const PersistentState& persistent) {
  PersistentState copy = persistent;
  Writer writer{{{"version", state_version}}};
  fields(writer, copy);
  return boost::json::serialize(writer.object) + "\n";
}

Result<PersistentState> decode_state(std::string_view text) {
  const auto value = json::parse(text);
  if (!value) return value.error();
  if (json::integer(*value, "/version") != state_version)
    return fail(Cause::invalid, "not a state file of version {}", state_version);

  std::string bad_key;
  PersistentState persistent;
  fields(Reader{&*value, bad_key}, persistent);
  if (!bad_key.empty()) return fail(Cause::invalid, "its field \"{}\" has a bad value", bad_key);
  if (!is_consistent(persistent)) return fail(Cause::invalid, "its parts contradict each other");
  return persistent;
}

}  // namespace lastcall::daemon

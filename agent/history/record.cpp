#include "lastcall/history/record.hpp"

#include <boost/json/basic_parser_impl.hpp>

#include "lastcall/io/json.hpp"

namespace lastcall::history {
namespace {

template <class Object>
using TextField = std::pair<std::string_view, std::string Object::*>;

constexpr auto report_texts = std::to_array<TextField<Record>>({{"event", &Record::event},
                                                                {"time", &Record::time},
                                                                {"episode", &Record::episode},
                                                                {"notice", &Record::notice},
                                                                {"outcome", &Record::outcome},
                                                                {"began", &Record::began},
                                                                {"drain_began", &Record::drain_began},
                                                                {"drain_ended", &Record::drain_ended}});
constexpr auto instance_texts = std::to_array<TextField<Record>>(
    {{"id", &Record::instance}, {"type", &Record::type}, {"zone", &Record::zone}, {"group", &Record::group}});
constexpr auto notice_texts = std::to_array<TextField<Record::Notice>>(
    {{"kind", &Record::Notice::kind}, {"action", &Record::Notice::action}, {"seen", &Record::Notice::seen}});
constexpr auto problem_texts = std::to_array<TextField<Record::Problem>>({{"name", &Record::Problem::name},
                                                                          {"cause", &Record::Problem::cause},
                                                                          {"effect", &Record::Problem::effect},
                                                                          {"owner", &Record::Problem::owner}});

template <class Object, std::size_t Count>
std::string* find_text(Object& object, const std::array<TextField<Object>, Count>& fields, std::string_view key) {
  for (const auto& [name, member] : fields) {
    if (name == key) return &(object.*member);
  }
  return nullptr;
}

/// Fills a Record from Boost.JSON's parse events.
class SaxHandler {
  using Error = boost::json::error_code;
  using Text = boost::json::string_view;

 public:
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  Record record;

  bool on_document_begin(Error& /*error*/) {
    clear_record();
    places_.assign(1, Place::other);
    expect(Place::report);
    return true;
  }

  bool on_object_begin(Error& /*error*/) {
    Place place = next_;
    if (places_.back() == Place::notices) {
      record.notices.emplace_back();
      place = Place::notice;
    } else if (places_.back() == Place::problems) {
      record.problems.emplace_back();
      place = Place::problem;
    } else if (place == Place::detail) {
      // This is the report, and what surrounds it is an envelope, which has a `time` of its own.
      clear_record();
      places_.back() = Place::other;
      place = Place::report;
    }
    return enter(place == Place::notices || place == Place::problems ? Place::other : place);
  }
  bool on_array_begin(Error& /*error*/) {
    return enter(next_ == Place::notices || next_ == Place::problems ? next_ : Place::other);
  }
  bool on_object_end(std::size_t /*size*/, Error& /*error*/) { return leave(); }
  bool on_array_end(std::size_t /*size*/, Error& /*error*/) { return leave(); }

  /// Only a key with an escape comes in parts, and no key of a report has one.
  bool on_key(Text text, std::size_t size, Error& /*error*/) {
    expect(Place::other);
    if (places_.back() != Place::other && size == text.size()) choose_target({text.data(), text.size()});
    return true;
  }
  bool on_string_part(Text text, std::size_t size, Error& /*error*/) {
    if (!text_) return true;
    if (size == text.size()) text_->clear();
    text_->append(text.data(), text.size());
    return true;
  }
  bool on_string(Text text, std::size_t size, Error& error) { return on_string_part(text, size, error); }
  bool on_bool(bool value, Error& /*error*/) {
    if (flag_) *flag_ = value;
    return true;
  }

  static bool on_document_end(Error& /*error*/) { return true; }
  static bool on_key_part(Text /*text*/, std::size_t /*size*/, Error& /*error*/) { return true; }
  static bool on_number_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_int64(std::int64_t /*value*/, Text /*text*/, Error& /*error*/) { return true; }
  static bool on_uint64(std::uint64_t /*value*/, Text /*text*/, Error& /*error*/) { return true; }
  static bool on_double(double /*value*/, Text /*text*/, Error& /*error*/) { return true; }
  static bool on_null(Error& /*error*/) { return true; }
  static bool on_comment_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Error& /*error*/) { return true; }

 private:
  /// An object or a list in a report.
  enum class Place : std::uint8_t {
    other,
    report,
    detail,
    instance,
    notices,
    notice,
    problems,
    problem,
    protection,
    actions
  };

  /// It keeps the strings' memory.
  void clear_record() {
    for (const auto& [name, member] : report_texts) (record.*member).clear();
    for (const auto& [name, member] : instance_texts) (record.*member).clear();
    record.rehearsal = record.observe_only = false;
    record.rebalance_action.clear();
    record.notices.clear();
    record.problems.clear();
  }

  void expect(Place place) {
    next_ = place;
    text_ = nullptr;
    flag_ = nullptr;
  }

  bool enter(Place place) {
    places_.push_back(place);
    expect(Place::other);
    return true;
  }

  bool leave() {
    places_.pop_back();
    expect(Place::other);
    return true;
  }

  void choose_target(std::string_view key) {
    const Place place = places_.back();
    if (place == Place::instance) text_ = find_text(record, instance_texts, key);
    if (place == Place::notice) text_ = find_text(record.notices.back(), notice_texts, key);
    if (place == Place::problem) text_ = find_text(record.problems.back(), problem_texts, key);
    if (place == Place::notice && key == "rehearsal") flag_ = &record.notices.back().rehearsal;
    if (place == Place::protection && key == "notices") next_ = Place::actions;
    if (place == Place::actions && key == "rebalance") text_ = &record.rebalance_action;
    if (place != Place::report) return;
    text_ = find_text(record, report_texts, key);
    if (key == "rehearsal") flag_ = &record.rehearsal;
    if (key == "observe_only") flag_ = &record.observe_only;
    if (key == "detail") next_ = Place::detail;  // a report's own `detail` is text
    if (key == "instance") next_ = Place::instance;
    if (key == "notices") next_ = Place::notices;
    if (key == "problems") next_ = Place::problems;
    if (key == "protection") next_ = Place::protection;
  }

  std::vector<Place> places_;
  // Where the next value goes, by its type.
  Place next_ = Place::other;
  std::string* text_ = nullptr;
  bool* flag_ = nullptr;
};

}  // namespace

struct RecordParser::Parser {
  boost::json::basic_parser<SaxHandler> events{{.max_depth = json::deepest, .allow_invalid_utf8 = true}};
};

RecordParser::RecordParser() : parser_(std::make_unique<Parser>()) {}
RecordParser::~RecordParser() = default;

bool RecordParser::parse(std::string_view line, Record& record) {
  auto& events = parser_->events;
  events.reset();
  boost::json::error_code error;
  const std::size_t used = events.write_some(false, line.data(), line.size(), error);
  std::swap(record, events.handler().record);
  return !error && used == line.size();
}

}  // namespace lastcall::history

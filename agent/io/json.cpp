#include "lastcall/io/json.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_stack.hpp>

#include "lastcall/io/text.hpp"

namespace lastcall::json {
namespace {

void indent(const Value& value, std::string& out, const std::string& margin) {
  const std::string inner = margin + "  ";
  if (value.is_object() && !value.get_object().empty()) {
    const char* lead = "{\n";
    for (const auto& entry : value.get_object()) {
      out += std::exchange(lead, ",\n") + inner + boost::json::serialize(entry.key()) + ": ";
      indent(entry.value(), out, inner);
    }
    out += "\n" + margin + "}";
  } else if (value.is_array() && !value.get_array().empty()) {
    const char* lead = "[\n";
    for (const Value& element : value.get_array()) {
      out += std::exchange(lead, ",\n") + inner;
      indent(element, out, inner);
    }
    out += "\n" + margin + "]";
  } else {
    out += boost::json::serialize(value);
  }
}

/// Builds a value from Boost.JSON's parse events, and each element of one array as a value of its own.
class Builder {
  using Error = boost::json::error_code;
  using Text = boost::json::string_view;

 public:
  static constexpr std::size_t max_object_size = object::max_size();
  static constexpr std::size_t max_array_size = array::max_size();
  static constexpr std::size_t max_key_size = boost::json::string::max_size();
  static constexpr std::size_t max_string_size = boost::json::string::max_size();

  Builder(std::string list, StreamParser::OnElement on_element)
      : list_(std::move(list)), on_element_(std::move(on_element)) {
    whole_.reset();
    element_.reset();
  }

  Value release() { return whole_.release(); }
  std::size_t held = 0;

  static bool on_document_begin(Error& /*error*/) { return true; }
  static bool on_document_end(Error& /*error*/) { return true; }
  static bool on_number_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Error& /*error*/) { return true; }

  bool on_object_begin(Error& /*error*/) {
    ++depth_;
    return true;
  }
  bool on_object_end(std::size_t size, Error& /*error*/) {
    --depth_;
    stack().push_object(size);
    return end_value();
  }
  bool on_array_begin(Error& /*error*/) {
    if (++depth_ == list_depth_) in_list_ = on_element_ && key_ == list_;
    return true;
  }
  bool on_array_end(std::size_t size, Error& /*error*/) {
    if (depth_-- == list_depth_ && std::exchange(in_list_, false)) size = 0;
    stack().push_array(size);
    return end_value();
  }
  bool on_key_part(Text text, std::size_t size, Error& /*error*/) {
    record_key(text, size);
    stack().push_chars(text);
    return true;
  }
  bool on_key(Text text, std::size_t size, Error& /*error*/) {
    record_key(text, size);
    stack().push_key(text);
    return true;
  }
  bool on_string_part(Text text, std::size_t /*size*/, Error& /*error*/) {
    stack().push_chars(text);
    return true;
  }
  bool on_string(Text text, std::size_t /*size*/, Error& /*error*/) { return stack().push_string(text), end_value(); }
  bool on_int64(std::int64_t value, Text /*text*/, Error& /*error*/) { return stack().push_int64(value), end_value(); }
  bool on_uint64(std::uint64_t value, Text /*text*/, Error& /*error*/) {
    return stack().push_uint64(value), end_value();
  }
  bool on_double(double value, Text /*text*/, Error& /*error*/) { return stack().push_double(value), end_value(); }
  bool on_bool(bool value, Error& /*error*/) { return stack().push_bool(value), end_value(); }
  bool on_null(Error& /*error*/) { return stack().push_null(), end_value(); }

 private:
  boost::json::value_stack& stack() { return in_list_ ? element_ : whole_; }

  /// `size` counts the key's earlier pieces too.
  void record_key(Text text, std::size_t size) {
    if (depth_ != 1 || !on_element_) return;
    key_.resize(size - text.size());
    key_.append(text.data(), text.size());
  }

  bool end_value() {
    if (!in_list_ || depth_ != list_depth_) return true;
    on_element_(element_.release());
    element_.reset();
    held = 0;
    return true;
  }

  std::string list_;
  int list_depth_ = list_.empty() ? 1 : 2;
  StreamParser::OnElement on_element_;
  boost::json::value_stack whole_;
  boost::json::value_stack element_;
  std::string key_;  ///< the latest of the top-level object
  int depth_ = 0;
  bool in_list_ = false;
};

// File names in the state file are bytes, so strings need not be UTF-8.
constexpr boost::json::parse_options parse_options{.max_depth = deepest, .allow_invalid_utf8 = true};

}  // namespace

struct StreamParser::Parser {
  Parser(std::string list, OnElement on_element) : events(parse_options, std::move(list), std::move(on_element)) {}

  boost::json::basic_parser<Builder> events;
  boost::json::error_code error;
};

StreamParser::StreamParser() : StreamParser("", nullptr) {}
StreamParser::StreamParser(std::string list, OnElement on_element)
    : parser_(std::make_unique<Parser>(std::move(list), std::move(on_element))) {}
StreamParser::~StreamParser() = default;

bool StreamParser::feed(std::string_view piece) {
  auto& [events, error] = *parser_;
  if (error || piece.empty()) return !error;
  events.handler().held += piece.size();
  if (events.write_some(true, piece.data(), piece.size(), error) < piece.size() && !error)
    error = boost::json::error::extra_data;
  return !error;
}

Result<Value> StreamParser::finish() {
  auto& [events, error] = *parser_;
  if (!error) events.write_some(false, nullptr, 0, error);
  if (error) return fail(Cause::invalid, "not JSON: {}", error.message());
  return events.handler().release();
}

std::size_t StreamParser::held() const { return parser_->events.handler().held; }

Result<Value> parse(std::string_view text) {
  if (text.empty()) return fail(Cause::invalid, "not JSON: empty");
  StreamParser parser;
  parser.feed(text);
  return parser.finish();
}

std::string write(const Value& value) { return io::valid_utf8(boost::json::serialize(value)); }

std::string pretty(const Value& value) {
  std::string out;
  indent(value, out, "");
  return io::valid_utf8(out);
}

const Value& at(const Value& value, std::string_view pointer) {
  static const Value none;
  boost::json::error_code ignored;
  const Value* found = value.find_pointer(pointer, ignored);
  return found ? *found : none;
}

std::string text(const Value& value, std::string_view pointer) {
  const auto* found = at(value, pointer).if_string();
  return found ? std::string{found->data(), found->size()} : std::string{};
}

const array& list(const Value& value, std::string_view pointer) {
  static const array none;
  const array* found = at(value, pointer).if_array();
  return found ? *found : none;
}

std::optional<std::int64_t> integer(const Value& value, std::string_view pointer) {
  const std::int64_t* found = at(value, pointer).if_int64();
  return found ? std::optional{*found} : std::nullopt;
}

bool flag(const Value& value, std::string_view pointer) {
  const bool* found = at(value, pointer).if_bool();
  return found && *found;
}

std::string member(const Value& map, std::string_view key) {
  const Value* found = map.is_object() ? map.get_object().if_contains(key) : nullptr;
  return found ? text(*found) : std::string{};
}

array from(const std::vector<std::string>& texts) {
  array values;
  for (const std::string& text : texts) values.emplace_back(text);
  return values;
}

}  // namespace lastcall::json

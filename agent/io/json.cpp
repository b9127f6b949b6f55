#include "lastcall/io/json.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/stream_parser.hpp>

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

}  // namespace

struct Assembler::Parser {
  // File names in the journal are bytes, so strings need not be UTF-8.
  boost::json::stream_parser stream{{}, {.max_depth = deepest, .allow_invalid_utf8 = true}};
  boost::json::error_code error;
};

Assembler::Assembler() : parser_(std::make_unique<Parser>()) {}
Assembler::~Assembler() = default;

bool Assembler::feed(std::string_view piece) {
  if (!parser_->error) parser_->stream.write(piece.data(), piece.size(), parser_->error);
  return !parser_->error;
}

Result<Value> Assembler::finish() {
  if (!parser_->error) parser_->stream.finish(parser_->error);
  if (parser_->error) return fail(Cause::invalid, "not JSON: {}", parser_->error.message());
  return Result<Value>{success, parser_->stream.release()};
}

Result<Value> parse(std::string_view text) {
  if (text.empty()) return fail(Cause::invalid, "not JSON: empty");
  Assembler assembler;
  assembler.feed(text);
  return assembler.finish();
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

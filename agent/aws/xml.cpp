#include "lastcall/aws/xml.hpp"

#include <pugixml.hpp>

namespace lastcall::aws {
namespace {

constexpr int deepest = 32;

bool convert(pugi::xml_node node, json::Value& out, int depth) {
  if (depth > deepest) return false;
  out = node.text().get();
  for (const pugi::xml_node child : node.children()) {
    if (child.type() != pugi::node_element) continue;
    const std::string_view name = child.name();
    if (out.is_string())
      out = name == "member" || name == "item" ? json::Value(json::array{}) : json::Value(json::object{});
    json::Value& slot = out.is_array() ? out.get_array().emplace_back(nullptr) : out.get_object()[name];
    if (!convert(child, slot, depth + 1)) return false;
  }
  return true;
}

}  // namespace

Result<json::Value> parse_xml(std::string_view text) {
  pugi::xml_document document;
  const auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata,
                                           pugi::encoding_utf8);
  if (!parsed) return fail(Cause::invalid, "not XML: {}", parsed.description());
  json::Value tree;
  if (!convert(document.root(), tree, 0)) return fail(Cause::invalid, "XML nested deeper than {} levels", deepest);
  return tree;
}

}  // namespace lastcall::aws

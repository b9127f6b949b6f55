#include "lastcall/config/receivers.hpp"

#include "lastcall/config/keys.hpp"
#include "lastcall/config/report_template.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::config {
namespace {

Result<> read_url(const json::Value& value, Webhook& out) {
  out.url = io::trim(json::text(value));
  return require(io::parse_url(out.url).has_value(), "one that starts with https:// or http://");
}

Result<> read_url_file(const json::Value& value, Webhook& out) {
  constexpr std::size_t max_url_file_size = 8192;
  // Someone may have put the URL itself here.
  if (!json::text(value).starts_with('/')) return require(false, "an absolute path; a URL goes in url");
  io::Path path;
  if (auto done = read(value, path); !done) return done;
  const auto text = io::read_trusted(path, max_url_file_size);
  if (!text) return text.error();
  out.url = io::trim(io::without_byte_order_mark(*text));
  return require(io::printable(out.url, max_url_file_size) == out.url && io::parse_url(out.url),
                 path.native() + " to hold one URL in UTF-8, which starts with https:// or http://");
}

Result<> check_template(std::string_view text, Webhook& out) {
  return without_value(fill_template(text, [&out](std::string_view field) {
    if (field.starts_with("labels.")) out.labels_used.emplace(field.substr(field.find('.') + 1));
    return std::string{};
  }));
}

Result<> read_headers(const json::Value& value, Webhook& out) {
  if (!value.is_object()) return require(false, R"(a table, such as { Authorization = "Bearer ..." })");
  for (const auto& header : value.get_object()) {
    const std::string name{header.key()};
    const std::string text{io::trim(json::text(header.value()))};
    if (!io::made_of(name, "-_.")) return require(false, "names of letters, digits and -");
    if (io::lower(name) == "content-length" || io::lower(name) == "transfer-encoding")
      return fail(Cause::invalid, "{} is the agent's to set; remove it", name);
    if (text.empty() || io::printable(text) != text)
      return in_context(name, require(false, "one line of text in quotes"));
    if (auto checked = check_template(text, out); !checked) return checked.error().about(name);
    out.headers[name] = text;
  }
  return success;
}

Result<> check_body(const json::Value& value, Webhook& out) {
  if (value.is_null()) return require(false, "no dates, and no deeper nesting than the limit");
  if (value.is_double() && !std::isfinite(value.get_double())) return require(false, "no inf or nan");
  if (value.is_string()) return check_template(json::text(value), out);
  for (const json::Value& element : json::list(value)) {
    if (auto checked = check_body(element, out); !checked) return checked;
  }
  if (!value.is_object()) return success;
  for (const auto& member : value.get_object()) {
    if (auto checked = check_body(member.value(), out); !checked)
      return checked.error().about(io::printable(member.key(), 60));
  }
  return success;
}

Result<> read_body(const json::Value& value, Webhook& out) {
  if (!value.is_structured()) return require(false, R"(a table, such as { text = "{summary}" })");
  out.body = json::write(value);
  return check_body(value, out);
}

Result<> read_max_size(const json::Value& value, Webhook& out) {
  std::string text;
  const std::int64_t size = read(value, text) ? io::parse_integer(io::trim(text)).value_or(0) : 0;
  out.max_size = static_cast<std::size_t>(size);
  return require(size >= std::int64_t{Webhook::min_size},
                 fmt::format("a number of bytes, {} or more", Webhook::min_size));
}

Result<> read_format(const json::Value& value, Webhook& out) {
  return require(read(value, out.format).has_value(), "one of json, slack");
}

template <auto Member>
Result<> read_filter(const json::Value& value, Webhook& out) {
  return read_choices(value, out.filter.*Member);
}

}  // namespace

Result<> read(const json::Value& value, Webhook& out) {
  using core::ReportFilter;
  static const std::map<std::string_view, Result<> (*)(const json::Value&, Webhook&)> readers{
      {"url", read_url},
      {"url_file", read_url_file},
      {"format", read_format},
      {"events", read_filter<&ReportFilter::events>},
      {"notices", read_filter<&ReportFilter::notices>},
      {"outcomes", read_filter<&ReportFilter::outcomes>},
      {"headers", read_headers},
      {"body", read_body},
      {"max_size", read_max_size}};
  const auto wrong = [](std::string_view key, std::string why) {
    return Failure{Cause::invalid, std::move(why), std::string{key}}.about(io::printable(key, 60));
  };
  if (!value.is_object()) return fail(Cause::invalid, "expected [[webhook]] with a url");
  const json::object& fields = value.get_object();
  if (fields.contains("url") && fields.contains("url_file"))
    return wrong("url_file", "it takes the place of url; remove one");

  for (const auto& field : fields) {
    const auto reader = readers.find(field.key());
    if (reader == readers.end()) {
      std::vector<std::string_view> keys;
      for (const auto& [key, unused] : readers) keys.push_back(key);
      return wrong(field.key(), "unknown key; " + suggest(field.key(), keys));
    }
    if (const auto done = reader->second(field.value(), out); !done) return wrong(field.key(), done.error().message);
  }
  if (out.url.empty()) return wrong("url", "expected one that starts with https:// or http://, or a url_file");

  ReportFilter& filter = out.filter;
  if (filter.outcomes.empty()) return success;
  if (filter.events.empty()) filter.events = {core::ReportType::outcome};
  if (std::ranges::count(filter.events, core::ReportType::outcome) > 0) return success;
  return wrong("outcomes", R"(no outcome is sent; add "outcome" to events)");
}

Result<> check_event_bus(const std::string& bus) {
  constexpr std::size_t max_length = 256;
  const std::vector<std::string> parts = io::split(bus, ':');
  const bool is_arn = parts.size() == 6 && parts[0] == "arn" && parts[2] == "events" && io::made_of(parts[3], "-") &&
                      parts[5].starts_with("event-bus/");
  return require(bus.empty() || io::made_of(is_arn ? io::after_last(bus, '/') : bus, "._-", max_length),
                 R"(an event bus's name or ARN, such as "default")");
}

void finish_receivers(Config& config) {
  for (std::size_t index = 0; index < config.webhooks.size(); ++index) {
    const Webhook& webhook = config.webhooks[index];
    config.core.receivers[index] = webhook.filter;
    // The webhook stays, as a report with a gap is better than none.
    for (const std::string& label : webhook.labels_used) {
      if (config.labels.contains(label)) continue;
      config.errors.push_back(
          io::printable(fmt::format("{0}: {1}: a report has no field {{labels.{2}}}; set agent.labels.{2}",
                                    config.origins["webhook"], core::receiver_name(index), label)));
    }
  }
  if (!config.event_bus.empty()) config.core.receivers[core::eventbridge_receiver] = {};
}

json::Value show(const std::vector<Webhook>& value) {
  json::array shown;
  for (const Webhook& webhook : value) {
    json::object fields{{"url", "(hidden)"}, {"format", name(webhook.format)}};
    if (!webhook.filter.events.empty()) fields["events"] = show(webhook.filter.events);
    if (!webhook.filter.notices.empty()) fields["notices"] = show(webhook.filter.notices);
    if (!webhook.filter.outcomes.empty()) fields["outcomes"] = show(webhook.filter.outcomes);
    if (!webhook.headers.empty()) fields["headers"] = "(hidden)";
    if (!webhook.body.empty()) fields["body"] = "(hidden)";
    if (webhook.max_size != Webhook{}.max_size) fields["max_size"] = webhook.max_size;
    shown.push_back(std::move(fields));
  }
  return shown;
}

}  // namespace lastcall::config

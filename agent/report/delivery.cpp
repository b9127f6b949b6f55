#include "lastcall/report/delivery.hpp"

#include "lastcall/aws/eventbridge.hpp"
#include "lastcall/config/report_template.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/report/body.hpp"
#include "lastcall/report/slack.hpp"

namespace lastcall::report {
namespace {

using config::Webhook;

/// Generous, because a slow receiver that is timed out gets the same report again and again.
constexpr Duration receiver_timeout = 20s;

/// Servers allow about 8 KiB for all headers.
constexpr std::size_t max_header_field = 1024;

constexpr int payload_too_large = 413;

/// Null is empty, and what is not text is JSON.
std::string field_text(const json::Value& report, std::string_view field) {
  const std::size_t dot = field.find('.');
  std::string pointer = fmt::format("/{}", field);
  if (dot != std::string_view::npos) pointer[dot + 1] = '/';
  const json::Value& value = json::at(report, pointer);
  return value.is_string() || value.is_null() ? json::text(value) : json::write(value);
}

/// The configuration has checked the template.
std::string filled(std::string_view text, const json::Value& report, std::string (*escape)(std::string)) {
  return *config::fill_template(text, [&](std::string_view field) { return escape(field_text(report, field)); });
}

void fill_strings(json::Value& body, const json::Value& report, std::string (*escape)(std::string)) {
  if (body.is_string()) body = filled(json::text(body), report, escape);
  if (json::array* list = body.if_array()) {
    for (json::Value& entry : *list) fill_strings(entry, report, escape);
  }
  if (json::object* members = body.if_object()) {
    for (auto& member : *members) fill_strings(member.value(), report, escape);
  }
}

json::Value body_for(const Webhook& webhook, const json::Value& report) {
  const bool slack = webhook.format == Webhook::Format::slack;
  if (webhook.body.empty()) return slack ? slack_message(report) : report;
  json::Value body = *json::parse(webhook.body);
  fill_strings(body, report, slack ? slack_escape : +[](std::string text) { return text; });
  return body;
}

std::vector<std::string> headers_for(const Webhook& webhook, const json::Value& report) {
  std::vector<std::string> headers;
  bool has_type = false;
  for (const auto& [header, value] : webhook.headers) {
    // NOLINTNEXTLINE(performance-unnecessary-value-param): as the other escapes take it
    const auto one_line = [](std::string text) { return io::printable(text, max_header_field); };
    headers.push_back(fmt::format("{}: {}", header, filled(value, report, one_line)));
    has_type |= io::lower(header) == "content-type";
  }
  if (!has_type) headers.emplace_back("Content-Type: application/json");
  return headers;
}

}  // namespace

Task<Result<>> post_to_webhook(io::HttpClient& http, config::Webhook webhook, json::Value report) {
  const auto shape = [&webhook](const json::Value& whole) { return body_for(webhook, whole); };
  io::Request request{.method = "POST",
                      .url = webhook.url,
                      .headers = headers_for(webhook, report),
                      .body = write_to_fit(report, webhook.max_size, shape),
                      .timeout = receiver_timeout};
  for (;;) {
    const auto response = co_await http.send(request);
    if (!response) co_return response.error();
    if (response->ok()) co_return success;
    if (response->status != payload_too_large) co_return response->failure();
    std::string smaller = write_to_fit(report, request.body.size() / 2, shape);
    if (smaller.size() >= request.body.size()) co_return response->failure();
    request.body = std::move(smaller);
  }
}

Task<Result<>> put_on_bus(aws::Api& api, std::string bus, json::Value report) {
  return aws::eventbridge::put_event(api, std::move(bus), "lastcall " + json::text(report, "/event"),
                                     write_to_fit(report, aws::eventbridge::max_detail_size));
}

}  // namespace lastcall::report

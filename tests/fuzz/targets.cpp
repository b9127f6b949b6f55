#include "targets.hpp"

#include "lastcall/aws/ec2.hpp"
#include "lastcall/aws/ecs.hpp"
#include "lastcall/aws/eks.hpp"
#include "lastcall/aws/elb.hpp"
#include "lastcall/aws/xml.hpp"
#include "lastcall/core/step.hpp"
#include "lastcall/daemon/control.hpp"
#include "lastcall/daemon/journal_format.hpp"
#include "lastcall/daemon/readiness.hpp"
#include "lastcall/doctor/audit.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/kube/node.hpp"
#include "lastcall/workload/pod_roster.hpp"

namespace lastcall::fuzz {
namespace {

namespace event = core::event;

constexpr Moment today{Instant{1h}, WallTime{std::chrono::sys_days{std::chrono::year{2027} / 1 / 5}}};

void insist(bool holds) {
  if (!holds) std::abort();
}

/// Steps a core through the events and past each alarm. What it then holds must make a status and a journal.
void live_through(std::optional<core::Facts> saved, std::vector<core::Event> events) {
  events.insert(events.begin(), {event::Identified{saved ? saved->instance_id : "i-1"}, event::JournalRead{saved}});
  core::State state = core::start({.webhooks = 1}, {{"kubernetes", core::Role::scheduler}}, "boot", 1, today);
  Moment now = today;
  events.insert(events.end(), {event::Tick{}, event::SpotPolled{}, event::Tick{},
                               event::TargetPolled{core::TargetState::terminated}, event::Tick{}});
  for (const core::Event& event : events) {
    const auto wake = core::step(state, event, now).wake;
    insist(json::parse(json::write(report::to_json({.view = core::view(state, now)}))).has_value());
    now = now + std::min<Duration>(wake.value_or(now.mono) - now.mono, 24h);
  }
  daemon::encode_journal(state.facts);
}

void notices(std::string_view input) {
  std::vector<core::Event> events;
  if (const auto spot = aws::parse_interruption(input)) events.emplace_back(event::SpotPolled{*spot});
  if (const auto rebalance = aws::parse_rebalance(input)) events.emplace_back(event::RebalancePolled{*rebalance});
  if (const auto target = aws::parse_target_state(input)) events.emplace_back(event::TargetPolled{*target});
  if (const auto schedule = aws::parse_schedule(input)) events.emplace_back(event::MaintenancePolled{*schedule, true});
  if (const auto self = aws::parse_identity(input); self && self->pending_time)
    events.emplace_back(event::Identified{self->instance_id, self->pending_time});
  aws::parse_credentials(input);
  daemon::judge_cloud_init(input);
  if (!events.empty()) live_through({}, events);
}

void dates(std::string_view input) {
  for (const auto time : {io::parse_iso_time(input), io::parse_http_time(input)}) {
    const bool four_digits = time && *time >= WallTime{} && to_text(*time).size() == 20;
    if (four_digits) insist(io::parse_iso_time(to_text(*time)) == std::chrono::floor<std::chrono::seconds>(*time));
  }
}

void durations(std::string_view input) {
  const auto duration = config::parse_duration(input);
  if (duration) insist(*duration >= Duration{} && *config::parse_duration(to_text(*duration)) == *duration);
}

void configuration(std::string_view input) {
  config::Config config;
  config::apply_text(config, input, "file");
  for (const std::string& error : config.errors)
    insist(error.starts_with("file:") && error.find('\n') == std::string::npos);
}

void api_replies(std::string_view input) {
  aws::classify({400, std::string{input}});
  kube::classify({429, std::string{input}});
  aws::ecs::parse_registration(input);
  aws::ecs::parse_tasks(input);
  std::size_t elements = 0;
  json::Assembler list{"items", [&](const json::Value& /*element*/) { ++elements; }};
  for (std::size_t at = 0; at < input.size(); at += 7) list.feed(input.substr(at, 7));
  const auto whole = json::parse(input);
  insist(list.finish().has_value() == whole.has_value() && (!whole || elements >= json::list(*whole, "/items").size()));
  const auto tree = aws::parse_xml(input);
  if (!tree) return;
  const json::Value& result = json::at(*tree, "/r");
  aws::read_membership(result, "i-1");
  aws::elb::read_health(result, "arn");
  for (doctor::Capacity capacity :
       {doctor::read_group(result, true), doctor::read_fleet(result, "f"), doctor::read_spot_fleet(result, "s")}) {
    capacity.hooks = aws::read_hooks(result);
    for (const json::Value& requirements : capacity.requirements) aws::ec2::requirement_parameters(requirements);
    insist(doctor::audit(capacity, {}).size() == 8);
  }
}

void watch_stream(std::string_view input) {
  const auto read = [&](std::size_t chunk) {
    kube::WatchReader reader;
    workload::PodRoster roster{{.daemonsets = true}, ""};
    std::vector<core::Item> items;
    const auto on_event = [&](const json::Value& event) {
      const kube::Node node{json::at(event, "/object")};
      insist(node.has_any_mark() || !node.has_our_cordon());
      const auto pod = kube::read_pod(json::at(event, "/object"));
      if (pod && roster.change(*pod) == workload::PodRoster::Fate::moves) items.push_back(roster.item(*pod));
    };
    for (std::size_t at = 0; at < input.size() && reader.feed(input.substr(at, chunk), on_event);) at += chunk;
    return items;
  };
  insist(read(7) == read(input.size()));  // however the bytes are cut
}

void kubeconfig(std::string_view input) {
  const auto config = kube::parse_kubeconfig(std::string{input}, "/etc",
                                             [](const io::Path&) { return Result<std::string>{"-----END X"}; });
  if (config) kube::common_name(config->tls.certificate);
  if (config && config->plugin) aws::eks::recognise(config->plugin->command);
  kube::parse_credential(input);
}

void journal(std::string_view input) {
  const auto facts = daemon::decode_journal(input);
  if (!facts) return;
  insist(*daemon::decode_journal(daemon::encode_journal(*facts)) == *facts);
  live_through(*facts, {});
}

/// The method, the path and the body, a line each. Beast reads the HTTP around them.
void control(std::string_view input) {
  std::vector<std::string> parts = io::split(input, '\n');
  parts.resize(3);
  const auto order = daemon::parse_order({parts[0], parts[1], {}, parts[2]});
  if (!order) return;
  std::visit(
      []<class T>(const T& given) {
        if constexpr (std::is_constructible_v<core::Event, T>) live_through({}, {given});
      },
      *order);
}

}  // namespace

const std::map<std::string_view, void (*)(std::string_view)>& targets() {
  static const std::map<std::string_view, void (*)(std::string_view)> all{
      {"notices", notices},         {"dates", dates},
      {"durations", durations},     {"config", configuration},
      {"api-replies", api_replies}, {"watch-stream", watch_stream},
      {"kubeconfig", kubeconfig},   {"journal", journal},
      {"control", control}};
  return all;
}

}  // namespace lastcall::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto target = lastcall::fuzz::targets().at(lastcall::io::environment("FUZZ_TARGET"));
  target({data, size});
  return 0;
}

#include "targets.hpp"

#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/aws/ec2.hpp"
#include "lastcall/aws/ecs.hpp"
#include "lastcall/aws/eks.hpp"
#include "lastcall/aws/elb.hpp"
#include "lastcall/aws/xml.hpp"
#include "lastcall/config/environment_file.hpp"
#include "lastcall/config/hook_tables.hpp"
#include "lastcall/config/load.hpp"
#include "lastcall/core/step.hpp"
#include "lastcall/daemon/control.hpp"
#include "lastcall/daemon/readiness.hpp"
#include "lastcall/daemon/state_format.hpp"
#include "lastcall/doctor/audit.hpp"
#include "lastcall/doctor/instance_types.hpp"
#include "lastcall/history/output.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/kube/node.hpp"
#include "lastcall/kube/service_account.hpp"
#include "lastcall/nomad/credentials.hpp"
#include "lastcall/nomad/objects.hpp"
#include "lastcall/os/reply_reader.hpp"
#include "lastcall/report/status_text.hpp"
#include "lastcall/workload/containers/record.hpp"
#include "lastcall/workload/containers/stop_order.hpp"
#include "lastcall/workload/kubernetes/pod_tracker.hpp"
#include "lastcall/workload/load_balancer/targets.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::fuzz {
namespace {

namespace event = core::event;

constexpr Timestamp today{Instant{1h}, WallTime{std::chrono::sys_days{std::chrono::year{2027} / 1 / 5}}};

void require(bool holds) {
  if (!holds) std::abort();
}

/// For a reader that only has to survive its input.
template <class T>
void any_result(const Result<T>& /*result*/) {}

/// Steps a core through the events and past each timer. The result must make a status and a state file.
void run_core(std::optional<core::PersistentState> saved, std::vector<core::Event> events) {
  events.insert(events.begin(), {event::IdentityRead{saved ? saved->instance_id : "i-1"}, event::StateFileRead{saved}});
  core::State state = core::start({.receivers = {{0, {}}}}, {{"kubernetes", core::Role::scheduler}}, "boot", 1, today);
  Timestamp now = today;
  events.insert(events.end(), {event::Tick{}, event::SpotPolled{}, event::Tick{},
                               event::TargetPolled{core::TargetState::terminated}, event::Tick{}});
  for (const core::Event& event : events) {
    const auto wake = core::step(state, event, now).wake;
    const auto status = json::parse(json::write(report::to_json({.view = core::view(state, now)})));
    require(status.has_value());
    report::render_status(*status, report::Terminal{false});
    now = now + std::min<Duration>(wake.value_or(now.mono) - now.mono, 24h);
  }
  daemon::encode_state(state.persistent);
}

void notices(std::string_view input) {
  std::vector<core::Event> events;
  if (const auto spot = aws::parse_interruption(input)) events.emplace_back(event::SpotPolled{*spot});
  if (const auto rebalance = aws::parse_rebalance(input)) events.emplace_back(event::RebalancePolled{*rebalance});
  if (const auto target = aws::parse_target_state(input)) events.emplace_back(event::TargetPolled{*target});
  if (const auto schedule = aws::parse_schedule(input)) events.emplace_back(event::MaintenancePolled{*schedule, true});
  if (const auto self = aws::parse_identity(input); self && self->pending_time)
    events.emplace_back(event::IdentityRead{self->instance_id, self->pending_time});
  any_result(aws::parse_credentials(input));
  daemon::parse_cloud_init_result(input);
  if (!events.empty()) run_core({}, events);
}

void dates(std::string_view input) {
  for (const auto time : {io::parse_iso_time(input), io::parse_http_time(input)}) {
    const bool four_digits = time && *time >= WallTime{} && to_text(*time).size() == 20;
    if (four_digits) require(io::parse_iso_time(to_text(*time)) == std::chrono::floor<std::chrono::seconds>(*time));
  }
}

void durations(std::string_view input) {
  const auto duration = config::parse_duration(input);
  if (duration) require(*duration >= Duration{} && *config::parse_duration(to_text(*duration)) == *duration);
}

void configuration(std::string_view input) {
  config::Config config;
  config::apply_text(workload::config_keys(), config, input, "file");
  require(json::parse(json::write(config::show_hook_tables(config))).has_value());
  for (const std::string& error : config.errors)
    require(error.starts_with("file:") && error.find('\n') == std::string::npos);
}

void environment_file(std::string_view input) {
  for (const auto& [name, value] : config::parse_environment_file(input).variables) require(io::made_of(name, "_"));
}

void api_replies(std::string_view input) {
  aws::classify({400, std::string{input}});
  kube::classify({429, std::string{input}});
  any_result(aws::ecs::parse_registration(input));
  any_result(aws::ecs::parse_tasks(input));
  std::size_t elements = 0;
  json::StreamParser list{"items", [&](const json::Value& /*element*/) { ++elements; }};
  for (std::size_t at = 0; at < input.size(); at += 7) list.feed(input.substr(at, 7));
  const auto whole = json::parse(input);
  require(list.finish().has_value() == whole.has_value() &&
          (!whole || elements >= json::list(*whole, "/items").size()));
  const auto tree = aws::parse_xml(input);
  if (!tree) return;
  const json::Value& result = json::at(*tree, "/r");
  any_result(aws::read_membership(result, "i-1"));
  any_result(aws::elb::read_health(result, "arn"));
  const json::array& types = json::list(result, "/instanceTypeSet");
  for (const std::string& name : doctor::choose_similar_types(json::at(result, "/instanceTypeSet/0"), types, {}))
    require(io::made_of(name, ".-"));  // it goes into a command
  for (doctor::Capacity capacity :
       {doctor::read_group(result, true), doctor::read_fleet(result, "f"), doctor::read_spot_fleet(result, "s")}) {
    capacity.similar_types = std::vector<std::string>{"m5.large"};
    capacity.hooks = aws::read_hooks(result);
    for (const json::Value& requirements : capacity.requirements) aws::ec2::requirement_parameters(requirements);
    require(doctor::audit(capacity, {}).size() == 8);
  }
}

void http_reply(std::string_view input) {
  const auto read = [&](std::size_t chunk) {
    io::ReplyReader reader{1024};
    for (std::size_t at = 0; at < input.size() && !reader.done(); at += chunk) reader.feed(input.substr(at, chunk));
    if (!reader.done()) reader.feed({});
    return reader.take();
  };
  const auto whole = read(input.size());
  const auto cut = read(7);
  if (whole && cut) require(whole->status == cut->status && whole->body == cut->body && whole->body.size() <= 1024);
}

void engine_replies(std::string_view input) {
  namespace containers = workload::containers;
  any_result(docker::parse_details(input));
  containers::StopOrder order;
  std::vector<containers::Stopped> stopped;
  json::StreamParser list{"", [&](const json::Value& entry) {
                            const auto container = docker::parse_container(entry);
                            if (!container) return;
                            order.add(*container);
                            stopped.push_back({order.wave(*container), container->id, "1", container->name, "/s"});
                          }};
  list.feed(input);
  order.sort();
  require(containers::parse_record(containers::to_record(stopped)) == stopped);  // whatever the names hold
}

void nomad_replies(std::string_view input) {
  if (const auto token = nomad::parse_token(input)) require(io::printable(*token, token->size()) == *token);
  const auto value = json::parse(input);
  if (!value) return;
  any_result(nomad::parse_agent(*value));
  any_result(nomad::parse_node(*value));
  if (const auto allocation = nomad::parse_allocation(*value, 30s)) require(allocation->grace >= 0s);
}

void watch_stream(std::string_view input) {
  const auto read = [&](std::size_t chunk) {
    kube::WatchReader reader;
    workload::kubernetes::PodTracker tracker{{.daemonsets = true}, ""};
    std::vector<core::Item> items;
    const auto on_event = [&](const json::Value& event) {
      const kube::Node node{json::at(event, "/object")};
      require(node.has_any_mark() || !node.has_our_cordon());
      const auto pod = kube::read_pod(json::at(event, "/object"));
      if (pod && tracker.change(*pod) == workload::kubernetes::PodTracker::Treatment::evict)
        items.push_back(tracker.item(*pod));
    };
    for (std::size_t at = 0; at < input.size() && reader.feed(input.substr(at, chunk), on_event);) at += chunk;
    return items;
  };
  require(read(7) == read(input.size()));  // however the bytes are cut
  require(!workload::kubernetes::PodTracker({}, std::string{input}).record().empty());
}

void kubeconfig(std::string_view input) {
  const auto config = kube::parse_kubeconfig(std::string{input}, "/etc",
                                             [](const io::Path&) { return Result<std::string>{"-----END X"}; });
  if (config) kube::common_name(config->tls.certificate);
  if (config && config->plugin) aws::eks::recognise(config->plugin->command);
  any_result(kube::parse_credential(input));
  kube::pod_uid_in(input);
}

void journal(std::string_view input) {
  const auto persistent = daemon::decode_state(input);
  if (!persistent) return;
  require(*daemon::decode_state(daemon::encode_state(*persistent)) == *persistent);
  run_core(*persistent, {});
}

/// A record that has been read once must be written and read back unchanged.
void undo_records(std::string_view input) {
  namespace containers = workload::containers;
  const std::vector<containers::Stopped> stopped = containers::parse_record(input);
  require(containers::parse_record(containers::to_record(stopped)) == stopped);
  containers::merge(std::string{input}, stopped);
  const std::string targets = workload::load_balancer::merge_records(std::string{input}, "");
  require(workload::load_balancer::merge_records(targets, targets) == targets);
}

/// The method, the path and the body, a line each. Beast reads the HTTP around them.
void control(std::string_view input) {
  std::vector<std::string> parts = io::split(input, '\n');
  parts.resize(3);
  const auto request = daemon::parse_request({parts[0], parts[1], {}, parts[2]});
  if (!request) return;
  std::visit(
      []<class T>(const T& given) {
        if constexpr (std::is_constructible_v<core::Event, T>) run_core({}, {given});
      },
      *request);
}

void reports(std::string_view input) {
  history::Episodes episodes;
  history::Skipped skipped;
  const auto source = [&input](std::span<char> buffer) -> Result<std::size_t> {
    const std::size_t count = input.copy(buffer.data(), std::min<std::size_t>(buffer.size(), 1000));
    input.remove_prefix(count);
    return count;
  };
  history::Reader reader{"input", source, episodes, skipped};
  reader.work();
  any_result(reader.finish());
  const history::Summary summary = history::summarise(episodes, skipped, WallTime::min());
  json::write(history::to_json(summary));
  history::render(summary, report::Terminal{false});
}

}  // namespace

const std::map<std::string_view, void (*)(std::string_view)>& targets() {
  static const std::map<std::string_view, void (*)(std::string_view)> all{
      {"notices", notices},          {"dates", dates},
      {"durations", durations},      {"config", configuration},
      {"api-replies", api_replies},  {"watch-stream", watch_stream},
      {"kubeconfig", kubeconfig},    {"journal", journal},
      {"control", control},          {"environment", environment_file},
      {"engine", engine_replies},    {"nomad", nomad_replies},
      {"reports", reports},          {"http-reply", http_reply},
      {"undo-records", undo_records}};
  return all;
}

}  // namespace lastcall::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto target = lastcall::fuzz::targets().at(lastcall::io::environment("FUZZ_TARGET"));
  target({data, size});
  return 0;
}

#include "lastcall/config/keys.hpp"

#include "lastcall/config/hook_tables.hpp"
#include "lastcall/config/receivers.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::config {
namespace {

using core::Settings;

/// Follows a chain of members from the configuration down to one setting.
template <auto... Path>
auto& field(auto& config) {
  return (config.*....*Path);
}

constexpr auto anything = [](const auto& /*value*/) { return Result<>{success}; };

template <auto... Path>
Key key(std::string_view name, auto check) {
  const auto set = [check](Config& config, const json::Value& value) -> Result<> {
    auto candidate = field<Path...>(config);
    if (auto done = read(value, candidate); !done) return done;
    if (auto checked = check(candidate); !checked) return checked;
    field<Path...>(config) = std::move(candidate);
    return success;
  };
  return {name, set, [](const Config& config) { return show(field<Path...>(config)); }};
}

template <auto... Path>
Key key(std::string_view name) {
  return key<Path...>(name, anything);
}

/// `check_name` can also normalise the name.
template <auto... Path>
Key table(std::string_view name, Result<> (*check_name)(std::string&)) {
  const auto set_entry = [check_name](Config& config, std::string entry, const json::Value& value) -> Result<> {
    auto& entries = field<Path...>(config);
    typename std::remove_reference_t<decltype(entries)>::mapped_type candidate{};
    if (auto checked = check_name(entry); !checked) return checked;
    if (auto done = read(value, candidate); !done) return done;
    entries[entry] = std::move(candidate);
    return success;
  };
  return {
      name,
      [name](Config&, const json::Value&) -> Result<> { return fail(Cause::invalid, "expected a table, [{}]", name); },
      [](const Config& config) { return show(field<Path...>(config)); }, set_entry};
}

Result<> positive(Duration duration) { return require(duration > Duration{}, "more than 0s"); }

Result<> poll_interval(Duration interval) { return require(interval >= 1ms && interval <= 1min, "1ms to 1m"); }

Result<> user_names(const std::vector<std::string>& users) {
  return require(std::ranges::all_of(users, [](const std::string& user) { return io::made_of(user, "._-@$"); }),
                 R"(a list of user names or UIDs, such as ["kube", "1001"])");
}

Result<> variable_name(std::string& name) {
  if (name.starts_with("LASTCALL_"))
    return fail(Cause::invalid, "names that start with LASTCALL_ are the agent's own; choose another");
  return require(io::made_of(name, "_"), "a name of letters, digits and _");
}

Result<> label_name(std::string& name) {
  return require(io::made_of(name, "_-", 64), "a name of letters, digits, _ and -");
}

Result<> event_code(std::string& code) {
  static const std::vector<std::string_view> codes{"instance-reboot", "system-reboot", "system-maintenance",
                                                   "instance-retirement", "instance-stop"};
  code = io::lower(code);
  if (std::ranges::count(codes, code) > 0) return success;
  return fail(Cause::invalid, "unknown event code; {}", suggest(code, codes));
}

Result<> add_webhook(Config& config, const json::Value& value) {
  Webhook webhook;
  auto done = read(value, webhook);
  if (done) config.webhooks.push_back(std::move(webhook));
  return done;
}

}  // namespace

Result<> require(bool condition, std::string_view what) {
  if (condition) return success;
  return fail(Cause::invalid, "expected {}", what);
}

Result<> check_unit_names(const std::vector<std::string>& units) {
  const auto is_unit = [](const std::string& unit) { return io::made_of(unit, ":-_.\\@*?[]!"); };
  return require(std::ranges::all_of(units, is_unit),
                 R"(a list of unit names or patterns, such as ["runner@*.service"])");
}

Keys all_keys(const Keys& workload_keys) {
  Keys keys{
      key<&Config::state_dir>("agent.state_dir"),
      key<&Config::run_dir>("agent.run_dir"),
      key<&Config::core, &Settings::reserve>("agent.reserve"),
      key<&Config::core, &Settings::observe_only>("agent.observe_only"),
      key<&Config::trusted_users>("agent.trusted_users", user_names),
      table<&Config::labels>("agent.labels", label_name),
      key<&Config::hooks_dir>("hooks.dir"),
      key<&Config::core, &Settings::script_timeout>("hooks.timeout", positive),
      table<&Config::hook_env>("hooks.env", variable_name),
      {"hook", [](Config&, const json::Value&) { return require(false, "tables, such as [hook.checkpoint]"); },
       show_hook_tables},
      key<&Config::spot_interval>("spot.interval", poll_interval),
      key<&Config::core, &Settings::scale_in_timeout>("scale_in.timeout", positive),
      key<&Config::core, &Settings::lifecycle_hooks>("autoscaling.lifecycle_hooks"),
      key<&Config::core, &Settings::on_failure>("autoscaling.on_failure"),
      key<&Config::launch_waits_for_cloud_init>("launch.cloud_init"),
      key<&Config::launch_units>("launch.units", check_unit_names),
      key<&Config::core, &Settings::launch_timeout>("launch.timeout", positive),
      key<&Config::core, &Settings::on_launch_timeout>("launch.on_timeout"),
      key<&Config::core, &Settings::rebalance_action>("rebalance.action"),
      key<&Config::core, &Settings::rebalance_min_age>("rebalance.min_age"),
      key<&Config::core, &Settings::rebalance_expire>("rebalance.expire", positive),
      key<&Config::core, &Settings::maintenance_lead>("maintenance.lead"),
      table<&Config::core, &Settings::maintenance_lead_by_code>("maintenance.lead_by_code", event_code),
      key<&Config::core, &Settings::shutdown_action>("shutdown.action"),
  };
  std::ranges::copy(workload_keys, std::back_inserter(keys));
  const Keys reporting{
      key<&Config::log_level>("log.level"),
      key<&Config::log_format>("log.format"),
      key<&Config::metrics>("metrics.listen"),
      key<&Config::event_bus>("eventbridge.bus", check_event_bus),
      {"webhook", add_webhook, [](const Config& config) { return show(config.webhooks); }},
  };
  std::ranges::copy(reporting, std::back_inserter(keys));
  return keys;
}

const Key* find_key(const Keys& keys, std::string_view name) {
  const auto found = std::ranges::find(keys, name, &Key::name);
  return found == keys.end() ? nullptr : &*found;
}

std::string advice_for(const Keys& keys, std::string_view name) {
  const std::string_view section = name.substr(0, name.find('.'));
  std::vector<std::string_view> all;
  std::vector<std::string_view> elsewhere;  // the right key in the wrong section
  std::vector<std::string_view> in_section;
  for (const Key& key : keys) {
    all.push_back(key.name);
    if (io::after_last(key.name, '.') == io::lower(io::after_last(name, '.'))) elsewhere.push_back(key.name);
    if (key.name.starts_with(fmt::format("{}.", section))) in_section.push_back(io::after_last(key.name, '.'));
  }
  if (const auto near = nearest(name, all)) return fmt::format("did you mean {}?", *near);
  if (elsewhere.size() == 1) return fmt::format("did you mean {}?", elsewhere.front());
  if (!in_section.empty()) return fmt::format("[{}] has {}", section, fmt::join(in_section, ", "));
  return "remove it, and `lastcall config` then lists the keys";
}

}  // namespace lastcall::config

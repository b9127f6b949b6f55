#include "lastcall/io/systemd.hpp"

#include <fnmatch.h>

#include "lastcall/io/text.hpp"

namespace lastcall::io::systemd {
namespace {

constexpr const char* service = "org.freedesktop.systemd1";

/// The name that systemd lists a unit under, given that name or an alias.
Task<Result<std::string>> resolve_alias(Bus& bus, std::string name) {
  const auto unit = co_await get_unit(bus, name);
  if (failed_as(unit, Cause::absent) || failed_with(unit, "org.freedesktop.DBus.Error.InvalidArgs")) co_return name;
  if (!unit) co_return unit.error();
  auto reply = co_await unit_property(bus, *unit, "Id");
  if (!reply) co_return reply.error();
  co_return json::text(*reply);
}

}  // namespace

Member manager(std::string member) {
  return {service, "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager", std::move(member)};
}

std::string full_name(const std::string& name) {
  static constexpr std::array types{"service", "socket",    "target", "timer", "path",
                                    "mount",   "automount", "swap",   "slice", "scope"};
  const bool typed = name.find('.') != std::string::npos && std::ranges::count(types, after_last(name, '.')) > 0;
  return typed || name.ends_with(".*") ? name : name + ".service";
}

Task<Result<std::vector<Unit>>> list_units(Bus& bus) {
  const Member list = manager("ListUnits");  // the methods that take patterns are newer than Amazon Linux 2
  auto reply = co_await bus.call(list);
  if (!reply) co_return reply.error();
  std::vector<Unit> units;
  // Each is: name, description, load state, active state, sub-state, followed unit, path, job id, job type, job path.
  for (const json::Value& unit : json::list(reply->body, "/0"))
    units.push_back({json::text(unit, "/0"), json::text(unit, "/3"), json::text(unit, "/6"), json::text(unit, "/8"),
                     json::text(unit, "/4")});
  co_return units;
}

Task<Result<std::vector<Unit>>> find_units(Bus& bus, std::vector<std::string> patterns) {
  auto units = co_await list_units(bus);
  if (!units) co_return units;
  co_return co_await find_units(bus, std::move(patterns), std::move(*units));
}

Task<Result<std::vector<Unit>>> find_units(Bus& bus, std::vector<std::string> patterns, std::vector<Unit> loaded) {
  for (std::string& pattern : patterns) {
    pattern = full_name(pattern);
    const bool plain = pattern.find_first_of("*?[") == std::string::npos;
    if (!plain || std::ranges::count(loaded, pattern, &Unit::name) > 0) continue;
    const auto listed_as = co_await resolve_alias(bus, pattern);
    if (!listed_as) co_return listed_as.error();
    pattern = *listed_as;
  }
  std::erase_if(loaded, [&](const Unit& unit) {
    return std::ranges::none_of(patterns, [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), unit.name.c_str(), FNM_NOESCAPE) == 0;
    });
  });
  co_return loaded;
}

Task<Result<std::string>> queue_job(Bus& bus, std::string method, std::string unit) {
  const Member member = manager(std::move(method));
  const std::vector<std::string> arguments{std::move(unit), "replace"};
  auto reply = co_await bus.call(member, arguments);
  if (!reply) co_return reply.error();
  co_return json::text(reply->body, "/0");
}

Task<Result<Unit>> get_unit(Bus& bus, std::string name) {
  const Member get = manager("GetUnit");
  const std::vector<std::string> arguments{name};
  auto reply = co_await bus.call(get, arguments);
  if (!reply) co_return reply.error();
  co_return Unit{.name = std::move(name), .path = json::text(reply->body, "/0")};
}

Task<Result<json::Value>> unit_property(Bus& bus, Unit unit, std::string name) {
  const Member property{service, unit.path, "org.freedesktop.systemd1.Unit", std::move(name)};
  co_return co_await bus.property(property);
}

Task<Result<std::vector<std::string>>> dependencies(Bus& bus, Unit unit, std::string name) {
  const auto reply = co_await unit_property(bus, std::move(unit), std::move(name));
  std::vector<std::string> names;
  if (failed_with(reply, "org.freedesktop.DBus.Error.UnknownProperty")) co_return names;
  if (!reply) co_return reply.error();
  for (const json::Value& each : json::list(*reply)) names.push_back(json::text(each));
  co_return names;
}

Task<Result<json::Value>> type_property(Bus& bus, Unit unit, std::string name) {
  std::string type{after_last(unit.name, '.')};
  type[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(type[0])));
  const Member property{service, unit.path, fmt::format("{}.{}", service, type), std::move(name)};
  co_return co_await bus.property(property);
}

Task<Result<std::optional<Duration>>> stop_timeout(Bus& bus, Unit unit) {
  const bool runs_processes = unit.name.ends_with(".service") || unit.name.ends_with(".scope");
  const std::string name = runs_processes ? "TimeoutStopUSec" : "TimeoutUSec";
  auto reply = co_await type_property(bus, unit, name);
  if (failed_as(reply, Cause::absent)) co_return Duration{};  // a timer or a target stops at once
  if (!reply) co_return reply.error();
  const std::int64_t microseconds = json::integer(*reply).value_or(0);
  if (microseconds == 0 || microseconds == INT64_MAX) co_return std::nullopt;
  co_return Duration{microseconds / 1000};
}

bool unit_installed(const std::string& name) {
  for (const char* folder : {"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system",
                             "/usr/lib/systemd/system", "/lib/systemd/system"}) {
    const Path path = Path{folder} / name;
    const FileType type = file_type(path);
    if (type != FileType::missing)
      return type == FileType::regular || type == FileType::executable;  // a masked one is a link to /dev/null
  }
  return false;
}

}  // namespace lastcall::io::systemd

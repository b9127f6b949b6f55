#include "lastcall/doctor/service_environment.hpp"

#include "lastcall/config/environment_file.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::doctor {
namespace {

namespace systemd = io::systemd;

constexpr std::size_t environment_limit = std::size_t{256} * 1024;

void add_assignments(ServiceEnvironment& environment, const json::Value& assignments) {
  for (const json::Value& entry : json::list(assignments)) {
    const std::string text = json::text(entry);
    if (const std::size_t equals = text.find('='); equals != std::string::npos)
      environment.variables[text.substr(0, equals)] = text.substr(equals + 1);
  }
}

void add_file(ServiceEnvironment& environment, const io::Path& path) {
  const auto text = io::read_trusted(path, environment_limit);
  if (failed_as(text, Cause::absent)) return;
  environment.found = true;
  if (!text)
    return environment.problems.push_back(text.error().message + "; its variables are not used in these checks");
  if (text->find('\0') != std::string::npos)
    return environment.problems.push_back(fmt::format("{}: not UTF-8 text, so systemd cannot read it", path.native()));

  const config::EnvironmentFile file = config::parse_environment_file(*text);
  for (const auto& [name, value] : file.variables) {
    environment.variables[name] = value;
    if (value.find(" #") == std::string::npos) continue;
    environment.problems.push_back(
        fmt::format("{}: systemd takes the # after {} as part of its value; put a comment on a line of its own",
                    path.native(), name));
  }
  if (file.ignored_lines.empty()) return;
  environment.problems.push_back(
      fmt::format("{}:{}: systemd ignores this line; write NAME=value, with no `export` and no byte order mark",
                  path.native(), file.ignored_lines.front()));
}

/// Adds the manager's and the unit's own variables, and returns the unit's files.
Task<Result<std::vector<io::Path>>> ask_systemd(io::Bus& bus, ServiceEnvironment& environment) {
  const auto unit = co_await systemd::get_unit(bus, "lastcall.service");
  if (!unit) co_return unit.error();
  const io::Member manager = systemd::manager("Environment");
  auto inherited = co_await bus.property(manager);
  auto own = co_await systemd::type_property(bus, *unit, "Environment");
  auto files = co_await systemd::type_property(bus, *unit, "EnvironmentFiles");
  for (const auto* reply : std::array{&inherited, &own, &files}) {
    if (!*reply) co_return reply->error();
  }
  environment.found = true;
  add_assignments(environment, *inherited);
  add_assignments(environment, *own);
  std::vector<io::Path> paths;
  for (const json::Value& file : json::list(*files)) paths.emplace_back(json::text(file, "/0"));
  co_return paths;
}

}  // namespace

Task<ServiceEnvironment> read_service_environment(io::Bus& bus, config::Source source) {
  ServiceEnvironment environment;
  std::vector<io::Path> files(1, source.environment_file());
  if (source.folder() == config::Source{}.folder()) {
    if (auto named = co_await ask_systemd(bus, environment)) files = std::move(*named);
  }
  for (const io::Path& file : files) add_file(environment, file);
  co_return environment;
}

}  // namespace lastcall::doctor

#include "lastcall/workload/units/unit_finder.hpp"

#include <deque>

namespace lastcall::workload::units {
namespace {

namespace systemd = io::systemd;

/// systemd's own default, for a unit whose limit cannot be read.
constexpr Duration default_stop_timeout = 90s;
constexpr Duration endless_grace = std::chrono::days{365};

/// The units that systemd stops with a unit: those with Requires=, Requisite=, BindsTo=, PartOf= or
/// StopPropagatedFrom=.
constexpr std::array stop_dependencies{"RequiredBy", "RequisiteOf", "BoundBy", "ConsistsOf", "PropagatesStopTo"};

bool is_agent(const std::string& unit) {
  return unit == "lastcall.service" || unit == "lastcall-shutdown.service" || unit == "lastcall-restart.service";
}

}  // namespace

void UnitFinder::forget() {
  running_.reset();
  stop_timeouts_.clear();
}

Task<Result<StopGroup>> UnitFinder::read_group(StopGroup group, const Loaded& loaded) {
  // Units that are not running are followed too: a target stops at once, long before its members do.
  for (std::deque<std::string> ahead{group.named}; !ahead.empty(); ahead.pop_front()) {
    const auto unit = loaded.find(ahead.front());
    if (unit == loaded.end() || !group.members.insert(unit->first).second || is_agent(unit->first)) continue;
    std::vector<Task<Result<std::vector<std::string>>>> reads;
    reads.push_back(systemd::dependencies(bus_, unit->second, "TriggeredBy"));
    for (const char* kind : stop_dependencies) reads.push_back(systemd::dependencies(bus_, unit->second, kind));
    const auto lists = co_await io::gather(std::move(reads));
    for (const auto& list : lists) {
      if (!list) co_return list.error();
      std::ranges::copy(*list, std::back_inserter(ahead));
    }
    std::ranges::copy(*lists.front(), std::back_inserter(group.triggers));
  }
  co_return group;
}

Task<Result<>> UnitFinder::read_groups(std::vector<systemd::Unit> units, const Loaded& loaded) {
  const auto first = co_await systemd::find_units(bus_, settings_.stop_first, units);
  if (!first) co_return first.error();
  const auto rest = co_await systemd::find_units(bus_, settings_.units, units);
  if (!rest) co_return rest.error();

  std::vector<StopGroup> groups;
  for (const auto* named : std::array{&*first, &*rest}) {
    for (const systemd::Unit& unit : *named) {
      if (is_agent(unit.name) || std::ranges::count(groups, unit.name, &StopGroup::named) > 0) continue;
      const StopGroup alone{unit.name, named == &*first};
      auto group = co_await read_group(alone, loaded);
      if (!group) co_return group.error();
      groups.push_back(std::move(*group));
    }
  }
  // A unit is stopped through the first group that has it. With the largest, systemd can order the whole stop.
  std::ranges::stable_sort(groups, std::greater{}, [](const StopGroup& group) {
    return std::tuple{!group.includes_agent(), group.stop_first, group.members.size()};
  });
  groups_ = std::move(groups);
  co_return success;
}

Task<core::Item> UnitFinder::item_for(systemd::Unit unit, bool stop_first) {
  if (!stop_timeouts_.contains(unit.name)) {
    const auto timeout = co_await systemd::stop_timeout(bus_, unit);
    stop_timeouts_[unit.name] = timeout ? timeout->value_or(endless_grace) : default_stop_timeout;
  }
  // A unit that is deactivating without a stop job may be restarting, so it still has to be asked.
  co_return core::Item{.id = unit.name,
                       .name = title(unit.name),
                       .grace = stop_timeouts_[unit.name],
                       .askable = true,
                       .stop_first = stop_first,
                       .fixed_grace = true,
                       .leaving = unit.job == "stop"};
}

Task<Result<FoundUnits>> UnitFinder::read() {
  const auto units = co_await systemd::list_units(bus_);
  if (!units) co_return units.error();
  FoundUnits found;
  std::set<std::string> running;
  for (const systemd::Unit& unit : *units) {
    found.loaded.emplace(unit.name, unit);
    if (!unit.down()) running.insert(unit.name);
  }
  if (!running_ || !std::ranges::includes(*running_, running)) {
    if (const auto read = co_await read_groups(*units, found.loaded); !read) co_return read.error();
  }
  running_ = std::move(running);

  found.groups = groups_;
  std::set<std::string> seen;
  for (const StopGroup& group : found.groups) {
    for (const std::string& name : group.members) {
      const auto unit = found.loaded.find(name);
      if (unit == found.loaded.end() || unit->second.down() || is_agent(name) || !seen.insert(name).second) continue;
      if (group.includes_agent() && name != group.named) continue;  // it will not be stopped
      core::Item item = co_await item_for(unit->second, group.stop_first);
      if (group.includes_agent()) {
        item.blocker = "stopping it would stop lastcall.service too, so it is left running";
        item.timeout = Duration{};
      }
      found.items.push_back(std::move(item));
    }
  }
  co_return found;
}

}  // namespace lastcall::workload::units

#include "lastcall/workload/containers/record.hpp"

#include "lastcall/docker/container.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::workload::containers {
namespace {

/// Keeps the state file far below its limit, if a timer starts new containers all through a drain of days.
constexpr std::ptrdiff_t max_entries = 5000;

}  // namespace

std::vector<Stopped> parse_record(std::string_view text) {
  std::vector<Stopped> containers;
  for (const std::string& line : io::split(text, '\n')) {
    const std::vector<std::string> fields = io::split(line, '\t');
    if (fields.size() != 5 || !docker::is_container_id(fields[1]) || fields[4].empty()) continue;
    containers.push_back(
        {static_cast<int>(io::parse_integer(fields[0]).value_or(0)), fields[1], fields[2], fields[3], fields[4]});
  }
  return containers;
}

std::string to_record(const std::vector<Stopped>& containers) {
  std::string text;
  for (const Stopped& each : containers)
    text += fmt::format("{}\t{}\t{}\t{}\t{}\n", each.wave, each.id, each.started_at, each.name, each.socket);
  return text;
}

bool is_recorded(std::string_view record, const Stopped& container) {
  const std::string run = container.started_at == unknown_start ? "" : container.started_at + "\t";
  return record.find(fmt::format("\t{}\t{}", container.id, run)) != std::string_view::npos;
}

// It works on the text, as it is called for each batch of a drain.
std::string merge(std::string record, const std::vector<Stopped>& more) {
  for (const Stopped& each : more) {
    const std::string ending = fmt::format("\t{}\t{}\n", each.name, each.socket);
    if (const std::size_t found = record.find(ending); found != std::string::npos) {
      const std::size_t line = record.rfind('\n', found) + 1;  // 0 for the first line
      record.erase(line, found + ending.size() - line);
    }
  }
  record += to_record(more);
  for (auto lines = std::ranges::count(record, '\n'); lines > max_entries; --lines)
    record.erase(0, record.find('\n') + 1);
  return record;
}

}  // namespace lastcall::workload::containers

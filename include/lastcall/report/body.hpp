#pragma once

#include "lastcall/aws/instance.hpp"
#include "lastcall/report/status.hpp"

// A report: the status, with what a reader needs who is not on the host.
namespace lastcall::report {

/// What a report says about its host beyond the status. Each is empty while it is unknown.
struct Sender {
  std::string zone_id{};
  std::string life_cycle{};
  core::ClusterNames names{};
  std::map<std::string, std::string> labels{};
};

/// Reads the instance's identity, and whatever else `sender` lacks that the metadata service has.
Task<> read_metadata(aws::Instance& instance, Sender& sender);

json::Value make_report(const core::Report& report, Snapshot snapshot, const Sender& sender);

/// For `doctor --send-test`. Its event is "test".
json::Value make_test_report(const Snapshot& snapshot, const Sender& sender);

/// Serialises what `shape` makes of the report. If that is over `max_size` bytes, it shortens the report's lists and
/// texts until it fits or nothing is left to cut, and the report then says so.
std::string write_to_fit(const json::Value& report, std::size_t max_size,
                         const std::function<json::Value(const json::Value&)>& shape = std::identity{});

}  // namespace lastcall::report

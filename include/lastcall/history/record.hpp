#pragma once

#include <memory>
#include <vector>

#include "lastcall/core/result.hpp"

namespace lastcall::history {

/// The fields of a report that `lastcall report` uses, as text. One that is missing or null is empty.
struct Record {
  struct Notice {
    std::string kind, action, seen;
    bool rehearsal = false;
  };
  struct Problem {
    std::string name, cause, effect, owner;
  };

  std::string event, time, episode, notice, outcome, began, drain_began, drain_ended;
  std::string instance, type, zone, group;
  std::string rebalance_action;  ///< the configured one
  bool rehearsal = false;
  bool observe_only = false;
  std::vector<Notice> notices;
  std::vector<Problem> problems;
};

/// Reads a report, bare or in EventBridge's envelope. It builds no JSON value, which would take most of the time.
class RecordParser {
 public:
  RecordParser();
  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;
  ~RecordParser();

  /// False if it is not JSON. It reuses the memory that `record` has.
  bool parse(std::string_view line, Record& record);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace lastcall::history

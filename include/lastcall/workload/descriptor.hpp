#pragma once

#include "lastcall/config/keys.hpp"
#include "lastcall/workload/clients.hpp"
#include "lastcall/workload/finding.hpp"
#include "lastcall/workload/permissions.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::workload {

/// Everything that the rest of the program knows about one kind of workload.
struct Descriptor {
  /// Shown in status and logs. It is also the key of its undo record in the state file, so it must never change.
  std::string_view name;
  config::Keys keys;
  std::unique_ptr<Workload> (*create)(Clients&, const config::Config&);
  /// For `doctor`: tries what a drain needs, without changing anything.
  Task<Findings> (*check)(Clients&, const config::Config&);
  /// For `policy`: the IAM actions that it needs. Null if there are none.
  Task<Permissions> (*permissions)(Clients&, const config::Config&, const PolicyScope&) = nullptr;
  /// For `doctor`, while the workload is off by default: whether this host has work that it would drain.
  Task<Findings> (*suggest)(Clients&, const config::Config&) = nullptr;
  /// Keys that it reads but does not own. A reload that changes one makes the workload anew.
  std::vector<std::string_view> shared_keys{};
};

}  // namespace lastcall::workload

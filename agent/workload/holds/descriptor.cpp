#include "lastcall/io/locks.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/users.hpp"
#include "lastcall/workload/holds/holds.hpp"

namespace lastcall::workload::holds {
namespace {

/// Taking a `flock` needs only the right to read.
struct Access {
  mode_t mode = 0600;
  std::optional<gid_t> group{};
};

Result<Access> access_for(const std::string& allow) {
  if (io::lower(allow) == "anyone") return Access{0644};
  if (io::lower(allow) == "root") return Access{};
  const auto group = io::find_group(allow);
  if (!group) return group.error().about(allow_key);
  return Access{0640, *group};
}

Result<> check_allow(const std::string& allow) {
  return config::require(io::made_of(allow, "._-@$"), R"("anyone", "root", or a group's name or GID)");
}

std::unique_ptr<Workload> create(Clients& clients, const config::Config& config) {
  return make_workload(clients.loop, config);
}

Task<Findings> check(Clients& /*clients*/, const config::Config& config) {
  if (!config.origins.contains(allow_key)) co_return Findings{};
  const std::string allow = config.section<Settings>().allow;
  const auto access = access_for(allow);
  if (!access) {
    co_return Findings(1, {"holds", Grade::fail, access.error().message + ". Until then only root can take a hold",
                           "# do as the message says, and then run: lastcall reload"});
  }
  co_return Findings(1,
                     {"holds", Grade::ok, fmt::format("{}{} may take one", access->group ? "the group " : "", allow)});
}

}  // namespace

Result<> make_hold_file(const config::Config& config) {
  const auto access = access_for(config.section<Settings>().allow);
  const Access applied = access ? *access : Access{};
  const Result<> made = io::make_lock_file(config.hold_file(), applied.mode, applied.group);
  return made ? without_value(access) : made;
}

Descriptor descriptor() {
  return {.name = workload_name,
          .keys = {config::section_key(allow_key, &Settings::allow, check_allow)},
          .create = create,
          .check = check};
}

}  // namespace lastcall::workload::holds

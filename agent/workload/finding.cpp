#include "lastcall/workload/finding.hpp"

#include "lastcall/aws/api.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::workload {

std::string comment(std::string_view text) { return "# " + io::join(io::split(text, '\n'), "\n# "); }

std::string enable_fix(std::string_view section, const std::filesystem::path& config_folder) {
  const std::filesystem::path folder = config_folder / "config.d";
  const std::string file = io::shell_quote(folder / fmt::format("enable-{}.toml", section));
  return fmt::format("mkdir -p -m 755 {0}\nprintf '%s\\n' '{1}.enabled = true' > {2}\nchmod 644 {2}\nlastcall reload",
                     io::shell_quote(folder), section, file);
}

Finding permission_finding(std::string_view action, const Result<>& tried, Grade if_denied, std::string_view cost) {
  const std::string id = fmt::format("iam:{}", action);
  if (tried) return {id, Grade::ok, "allowed"};
  const Failure& failure = tried.error();
  const bool refused = aws::is_access_denied(failure.code);
  if (refused) return {id, if_denied, fmt::format("{} is denied, so {}", action, cost), "", true};
  const bool got_past_iam =
      failure.code == "MISSING" || failure.cause == Cause::absent ||
      (failure.cause == Cause::invalid && !failure.code.empty() && std::isalpha(failure.code.front()) != 0);
  if (got_past_iam) return {id, Grade::ok, "allowed"};
  return {id, Grade::skip, "could not be tried: " + failure.message};
}

}  // namespace lastcall::workload

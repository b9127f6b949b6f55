#include "lastcall/kube/plugin.hpp"

#include "lastcall/io/background.hpp"
#include "lastcall/io/dates.hpp"
#include "lastcall/io/json.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::kube {
namespace {

/// The AWS CLI can take many seconds to start on a busy host.
constexpr Duration time_limit = 30s;

Result<io::Command> command_for(const Kubeconfig& config, const Plugin& plugin, io::Environment inherited) {
  json::object spec{{"interactive", false}};
  if (plugin.wants_cluster_info) {
    spec["cluster"] = {{"server", config.server}, {"certificate-authority-data", io::base64_encode(config.tls.ca)}};
  }
  io::Command command = plugin.command;
  io::Environment& variables = command.environment;
  variables["KUBERNETES_EXEC_INFO"] =
      json::write({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
  variables["AWS_DEFAULT_OUTPUT"] = "json";  // the AWS CLI prints even this in its configured format
  variables.merge(inherited);
  variables.merge(io::basic_environment());

  if (!command.program.has_parent_path()) {
    const auto found = io::find_program(command.program, variables);
    if (!found) return fail(Cause::invalid, "not found on PATH");
    command.program = *found;
  }
  if (const auto trusted = plugin.trusted_owners.check(command.program); !trusted)
    return trusted.error().as(Cause::denied);
  return command;
}

}  // namespace

Result<Credential> parse_credential(std::string_view output) {
  const auto value = json::parse(output);
  if (!value) return value.error();
  Credential credential{json::text(*value, "/status/token"), json::text(*value, "/status/clientCertificateData"),
                        json::text(*value, "/status/clientKeyData"),
                        io::parse_iso_time(json::text(*value, "/status/expirationTimestamp"))};
  if (credential.token.empty() && credential.key.empty())
    return fail(Cause::invalid, "it printed no token or certificate");
  return credential;
}

Task<Result<Credential>> run_plugin(io::Loop& loop, Kubeconfig config, io::Environment inherited) {
  const Plugin& plugin = config.plugin.value();
  const auto failed = [&](const Failure& failure) {
    return failure.as(Cause::transient).about("exec plugin " + plugin.command.program.native());
  };
  const std::function find = [config, inherited] { return command_for(config, *config.plugin, inherited); };
  const auto command = co_await io::within(time_limit, io::in_background(loop, find));
  if (!command) co_return failed(command.error());
  const auto output = co_await io::within(time_limit, io::capture(loop, *command, kubeconfig_limit));
  if (!output) co_return failed(output.error());
  auto credential = parse_credential(*output);
  if (!credential) co_return failed(credential.error());
  co_return credential;
}

}  // namespace lastcall::kube

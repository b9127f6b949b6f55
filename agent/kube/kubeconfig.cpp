#include "lastcall/kube/kubeconfig.hpp"

#include <openssl/pem.h>
#include <yaml-cpp/yaml.h>

#include "lastcall/io/pod.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/url.hpp"
#include "lastcall/kube/service_account.hpp"

namespace lastcall::kube {
namespace {

/// yaml-cpp throws on most uses of a missing node.
YAML::Node child(const YAML::Node& map, const std::string& key) {
  if (!map.IsMap()) return {};
  const YAML::Node found = map[key];
  return found ? found : YAML::Node{};
}

std::string text(const YAML::Node& map, const std::string& key) {
  const YAML::Node found = child(map, key);
  return found.IsScalar() ? found.Scalar() : std::string{};
}

std::vector<YAML::Node> list(const YAML::Node& map, const std::string& key) {
  const YAML::Node found = child(map, key);
  return found.IsSequence() ? std::vector<YAML::Node>{found.begin(), found.end()} : std::vector<YAML::Node>{};
}

/// The `kind` of that name, or the only one where no name is given.
Result<YAML::Node> entry(const YAML::Node& root, const std::string& kind, const std::string& name) {
  const auto entries = list(root, kind + "s");
  for (const YAML::Node& candidate : entries) {
    const bool meant = name.empty() ? entries.size() == 1 : text(candidate, "name") == name;
    if (meant && child(candidate, kind).IsMap()) return child(candidate, kind);
  }
  return fail(Cause::invalid, "it has no {} {}; is it half-written?", kind,
              name.empty() ? "in use" : io::printable(name, 100));
}

/// The inline value of `key`-data, or else the content of the file that `key` names.
Result<> load_pem(const YAML::Node& map, const std::string& key, const io::Path& folder, const FileReader& read,
                  std::string& out) {
  if (const std::string data = text(map, key + "-data"); !data.empty()) {
    out = io::base64_decode(data).value_or("");
  } else if (const std::string file = text(map, key); !file.empty()) {
    auto content = read(folder / file);
    if (!content) return content.error().about(key);
    out = std::move(*content);
  } else {
    return success;
  }
  if (out.find("-----END ") == std::string::npos)
    return fail(Cause::invalid, "its {} is not PEM; is it half-written?", key);
  return success;
}

Plugin read_plugin(const YAML::Node& exec, const io::Path& folder) {
  const std::string command = text(exec, "command");
  Plugin plugin{{command.find('/') == std::string::npos ? io::Path{command} : folder / command},
                text(exec, "apiVersion"),
                child(exec, "provideClusterInfo").as<bool>(false)};
  for (const YAML::Node& argument : list(exec, "args")) plugin.command.arguments.push_back(argument.Scalar());
  for (const YAML::Node& variable : list(exec, "env"))
    plugin.command.environment[text(variable, "name")] = text(variable, "value");
  return plugin;
}

Result<> read_user(const YAML::Node& user, const io::Path& folder, const FileReader& read, Kubeconfig& config) {
  if (auto loaded = load_pem(user, "client-certificate", folder, read, config.tls.certificate); !loaded) return loaded;
  if (auto loaded = load_pem(user, "client-key", folder, read, config.tls.key); !loaded) return loaded;
  if (config.tls.certificate.empty() != config.tls.key.empty())
    return fail(Cause::invalid, "it needs both client-certificate and client-key");

  config.token = io::trim(text(user, "token"));
  if (const std::string file = text(user, "tokenFile"); !file.empty()) {
    const auto content = read(folder / file);
    if (!content) return content.error().about("tokenFile");
    config.token = io::trim(*content);
  }
  if (const YAML::Node exec = child(user, "exec"); !text(exec, "command").empty())
    config.plugin = read_plugin(exec, folder);
  if (config.token.empty() && config.tls.key.empty() && !config.plugin) {
    return fail(Cause::invalid, "its user has no client certificate, token or exec plugin");
  }
  return success;
}

Result<Kubeconfig> read_root(const YAML::Node& root, const io::Path& folder, const FileReader& read) {
  const auto context = entry(root, "context", text(root, "current-context"));
  if (!context) return context.error();
  const auto cluster = entry(root, "cluster", text(*context, "cluster"));
  if (!cluster) return cluster.error();
  const auto user = entry(root, "user", text(*context, "user"));
  if (!user) return user.error();

  Kubeconfig config{.server = std::string{io::trim(text(*cluster, "server"))}, .proxy = text(*cluster, "proxy-url")};
  config.server = io::without_final_slash(config.server);
  if (!io::parse_url(config.server))
    return fail(Cause::invalid, "its server is not a URL; has the node been bootstrapped?");
  config.tls.server_name = text(*cluster, "tls-server-name");
  config.tls.verify = !child(*cluster, "insecure-skip-tls-verify").as<bool>(false);
  if (auto loaded = load_pem(*cluster, "certificate-authority", folder, read, config.tls.ca); !loaded)
    return loaded.error();
  if (auto loaded = read_user(*user, folder, read, config); !loaded) return loaded.error();
  return config;
}

}  // namespace

Result<Kubeconfig> parse_kubeconfig(const std::string& text, const io::Path& folder, const FileReader& read) {
  try {
    return read_root(YAML::Load(text), folder, read);
  } catch (const YAML::Exception& error) {
    return fail(Cause::invalid, "line {}: not YAML or JSON ({}); is it half-written?", error.mark.line + 1,
                io::printable(error.msg, 100));
  }
}

Result<Kubeconfig> load_kubeconfig(const io::Path& named, const std::vector<std::string>& trusted_users) {
  const auto missing = [](std::string message) {
    return Failure{Cause::absent, std::move(message), std::string{no_kubeconfig}};
  };
  const io::Path path = named.empty() ? find_kubelet_kubeconfig().value_or("") : named;
  const io::TrustedUsers owners{trusted_users};
  const FileReader read = [&owners](const io::Path& file) { return owners.read(file, kubeconfig_limit); };
  if (path.empty() && io::in_pod()) return load_service_account(read);
  if (path.empty())
    return missing("the kubelet has no kubeconfig yet; if it is somewhere unusual, set kubernetes.kubeconfig");
  const auto content = read(path);
  // The host of a pod has joined a cluster.
  if (failed_as(content, Cause::absent) && !io::in_pod())
    return missing(fmt::format("kubeconfig {} does not exist yet", path.native()));
  auto config = content ? parse_kubeconfig(*content, path.parent_path(), read) : Result<Kubeconfig>{content.error()};
  // Never a final denial, because someone may be about to fix the file.
  if (!config) return config.error().as(Cause::invalid).about("kubeconfig " + path.native());
  if (config->plugin) config->plugin->trusted_owners = owners;
  return config;
}

std::optional<io::Path> find_kubelet_kubeconfig() {
  for (const char* path :
       {"/var/lib/kubelet/kubeconfig", "/etc/kubernetes/kubelet.conf", "/var/lib/rancher/k3s/agent/kubelet.kubeconfig",
        "/var/lib/rancher/rke2/agent/kubelet.kubeconfig"}) {
    if (io::exists(path)) return path;
  }
  return std::nullopt;
}

std::string common_name(const std::string& certificate) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source{
      BIO_new_mem_buf(certificate.data(), static_cast<int>(certificate.size())), BIO_free};
  const auto no_password = [](char* /*buffer*/, int /*size*/, int /*writing*/, void* /*user*/) { return 0; };
  const std::unique_ptr<X509, decltype(&X509_free)> parsed{
      PEM_read_bio_X509(source.get(), nullptr, no_password, nullptr), X509_free};
  std::array<char, 512> name{};
  if (parsed) X509_NAME_get_text_by_NID(X509_get_subject_name(parsed.get()), NID_commonName, name.data(), name.size());
  return name.data();
}

}  // namespace lastcall::kube

#include <fcntl.h>
#include <unistd.h>

#include "lastcall/core/scripts.hpp"
#include "lastcall/daemon/hook_folder.hpp"
#include "lastcall/daemon/status_file.hpp"
#include "lastcall/doctor/doctor.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

std::string first_line(const io::Path& path) {
  std::array<char, 256> head{};  // all that the kernel reads
  const ssize_t count = read(io::open_file(path, O_RDONLY | O_NONBLOCK).get(), head.data(), head.size());
  const std::string text{head.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  return text.substr(0, text.find('\n'));
}

/// Why the kernel could not run it, and the fix.
std::optional<std::pair<std::string, std::string>> exec_problem(const io::Path& path) {
  const std::string line = first_line(path);
  const std::string file = io::shell_quote(path);
  if (line.starts_with("\177ELF")) return std::nullopt;
  if (line.starts_with("\xef\xbb\xbf"))
    return std::pair{"it starts with a byte order mark", R"(sed -i '1s/^\xef\xbb\xbf//' )" + file};
  if (line.ends_with('\r')) return std::pair{"its lines end in CRLF", R"(sed -i 's/\r$//' )" + file};
  if (!line.starts_with("#!"))
    return std::pair{"it names no interpreter in a #! line", "sed -i '1i #!/bin/sh' " + file};

  std::vector<std::string> words = io::split(io::printable(line.substr(2)), ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word.starts_with('-') || word.find('=') != std::string::npos;
  });
  std::string missing = words.empty() ? "(none)" : access(words[0].c_str(), X_OK) != 0 ? words[0] : "";
  if (missing.empty() && words[0].ends_with("/env") && words.size() > 1 &&
      !io::find_program(words[1], io::basic_environment()))
    missing = words[1];
  if (missing.empty()) return std::nullopt;
  return std::pair{fmt::format("its interpreter, {}, is not installed", missing),
                   "# install it, or correct the first line of " + file};
}

}  // namespace

Finding check_configuration(const config::Config& config) {
  if (config.errors.empty()) return {"config", Grade::ok, "valid"};
  return {"config", Grade::fail, io::join(config.errors, "; "), "lastcall config"};
}

Findings check_hooks(const io::Path& hooks_dir) {
  Findings findings;
  int sound = 0;
  for (const core::Stage stage : all_of<core::Stage>()) {
    for (const core::Script& script : daemon::list_scripts(hooks_dir, stage)) {
      const auto add = [&](Grade grade, std::string_view cause, std::string fix) {
        findings.push_back({"hooks", grade,
                            fmt::format("{} will not run: {}", core::script_name(stage, script.name), cause),
                            std::move(fix)});
      };
      const io::Path path = daemon::stage_folder(hooks_dir, stage) / script.name;
      if (const auto& refusal = script.refusal) {
        add(refusal->effect == core::Effect::noted ? Grade::warn : Grade::fail, refusal->cause,
            refusal->fix.empty() ? "ls -l " + io::shell_quote(path) : refusal->fix);
      } else if (const auto fault = exec_problem(path)) {
        add(Grade::fail, fault->first, fault->second);
      } else {
        ++sound;
      }
    }
  }
  if (findings.empty()) findings.push_back({"hooks", Grade::ok, fmt::format("{} in {}", sound, hooks_dir.native())});
  return findings;
}

Finding check_service(const config::Config& config) {
  const bool installed = io::exists("/run/systemd/system") && io::systemd::unit_installed("lastcall.service");
  const bool enabled = io::exists("/etc/systemd/system/multi-user.target.wants/lastcall.service");
  const char* fix = "systemctl enable --now lastcall";
  if (!io::is_in_use(config.run_dir)) {
    return {"service", installed ? Grade::fail : Grade::warn, "the agent is not running, so no notice is seen", fix};
  }
  const auto status = daemon::read_status_file(config);
  if (status && !json::list(*status, "/warnings").empty()) {
    return {"service", Grade::warn, "the agent is running, but " + json::text(*status, "/warnings/0"),
            "lastcall status"};
  }
  if (installed && !enabled)
    return {"service", Grade::warn, "the service is not enabled, so it will not start at the next boot", fix};
  return {"service", Grade::ok, "the agent is running"};
}

Findings check_other_handlers() {
  // The kernel keeps 15 characters of a name.
  static const std::map<std::string_view, std::pair<const char*, const char*>> handlers{
      {"node-terminatio",
       {"AWS Node Termination Handler", "helm uninstall -n kube-system aws-node-termination-handler"}},
      {"lifecycled", {"lifecycled", "systemctl disable --now lifecycled"}}};
  std::set<std::string_view> found;
  if (const auto entries = io::list_folder("/proc")) {
    for (const std::string& entry : *entries) {
      const auto name =
          io::parse_integer(entry) ? io::read_file(fmt::format("/proc/{}/comm", entry), 64) : std::string{};
      for (const auto& [prefix, handler] : handlers) {
        if (name && name->starts_with(prefix)) found.insert(prefix);
      }
    }
  }
  Findings findings;
  for (const std::string_view prefix : found) {
    const auto& [name, fix] = handlers.at(prefix);
    findings.push_back({"other-handler", Grade::warn,
                        fmt::format("{} runs here too, and may release a hook or stop work ahead of the drain", name),
                        fix});
  }
  if (findings.empty()) findings.push_back({"other-handler", Grade::ok, "no other termination handler runs here"});
  return findings;
}

Task<Findings> check_metadata(aws::Instance& instance) {
  const auto [reply, self] =
      co_await io::gather(instance.imds().get("meta-data/spot/instance-action"), instance.identity());
  if (!reply || !self) {
    co_return Findings{
        {"metadata", Grade::fail, (reply ? self.error() : reply.error()).message + "; no notice can be seen",
         "aws ec2 modify-instance-metadata-options --instance-id INSTANCE --http-endpoint enabled\n"
         "# Terraform, in the launch template\nmetadata_options {\n  http_endpoint = \"enabled\"\n}"},
        {"clock", Grade::skip, "the metadata service gave no time to compare"}};
  }
  Finding clock{"clock", Grade::skip, "the metadata service gave no time to compare"};
  if (instance.clock_is_confirmed()) {
    const Duration off = std::chrono::abs(instance.now().wall - io::now().wall);
    clock =
        off <= clock_tolerance
            ? Finding{"clock", Grade::ok, "within 5s of the metadata service's"}
            : Finding{"clock", Grade::warn,
                      fmt::format("{} off; the agent corrects for it, but hooks that read LASTCALL_DEADLINE will not",
                                  roughly(off)),
                      "chronyc makestep"};
  }
  co_return Findings{{"metadata", Grade::ok, fmt::format("{}, a {} in {}", self->instance_id, self->type, self->zone)},
                     clock};
}

}  // namespace lastcall::doctor

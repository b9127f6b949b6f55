#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <span>

#include "lastcall/cli/output.hpp"
#include "lastcall/cli/signals.hpp"
#include "lastcall/config/load.hpp"
#include "lastcall/daemon/control.hpp"
#include "lastcall/drill/scenarios.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::cli {
namespace {

using Command = Exit (*)(const Options&);

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "lastcall " LASTCALL_VERSION, "Print the version");
    app_.get_formatter()->column_width(22);
    app_.require_subcommand(0, 1);
    app_.fallthrough();
    add_configuration(app_);
    app_.footer(
        "Examples:\n"
        "  lastcall drill spot          see what a Spot notice does, on any machine\n"
        "  lastcall doctor              check this host and its group\n"
        "  lastcall drain --within 5m   empty this host by hand\n\n"
        "Exit status: 0 good, 1 failed or found a fault, 2 bad usage or configuration.");

    add("run", run, "Run the agent in the foreground", "lastcall run --set log.level=debug", false);
    add("status", status, "Show what the agent is doing", "lastcall status --watch\n  lastcall status --json")
        .add_flag("--watch", options_.watch, "Keep showing it");

    CLI::App& draining =
        add("drain", drain, "Drain this host by hand",
            "lastcall drain --dry-run --as spot\n  lastcall drain --within 5m --reason 'kernel upgrade'");
    add_within(draining, "A hard deadline; with none, nothing is forced");
    draining.add_flag("--dry-run", options_.dry_run, "Print the plan, and change nothing");
    add_rehearsal(draining);
    add("resume", resume, "Undo a drain or a cordon", "lastcall resume");
    add("reload", reload, "Apply the configuration's files to the running agent", "lastcall reload");
    add_hold();
    add_wait();
    add_drill();

    add_report();

    CLI::App& checking = add("doctor", doctor, "Check this host, its permissions and its group",
                             "lastcall doctor\n  AWS_REGION=eu-west-1 lastcall doctor --group web");
    add_group(checking, "Check only this group, from any machine");
    checking.add_flag("--send-test", options_.send_test, "Send a test report to each receiver")->excludes("--group");
    CLI::App& policies = add("policy", policy, "Print the least IAM policy for this configuration",
                             "lastcall policy --group web --cluster jobs");
    add_group(policies, "Narrow it to this Auto Scaling group");
    add_text(policies, "--cluster", options_.cluster, "Narrow it to this ECS cluster")->type_name("NAME");
    policies.add_flag("--wildcards", options_.wildcards, "Allow a write on * where a name is not known");
    policies.add_flag("--no-doctor", options_.no_doctor, "Leave out what only doctor reads");
    add("config", show_config, "Check the configuration, and print each value",
        "lastcall config --config ./config.toml");
    add("shutdown", shutdown, "Keep a shutdown waiting; for lastcall-shutdown.service", "lastcall shutdown", false)
        .group("");
    add("wait-for-hooks", wait_for_hooks, "Wait until no hook script runs; for lastcall-restart.service",
        "lastcall wait-for-hooks", false)
        .group("");
    add("wait-for-drain", wait_for_drain, "Wait until no drain is under way; for a pod's preStop",
        "lastcall wait-for-drain", false)
        .group("");
  }

  Exit parse_and_run(int count, const char* const* arguments) {
    try {
      app_.parse(split_off_command({arguments, static_cast<std::size_t>(count)}), arguments);
    } catch (const CLI::Success& asked) {
      app_.exit(asked);
      return Exit::good;
    } catch (const CLI::ExtrasError&) {
      return print_error(explain_extra_argument(), Exit::usage);
    } catch (const CLI::ParseError& error) {
      return print_error(fmt::format("{}; see lastcall --help", error.what()), Exit::usage);
    }
    if (app_.get_subcommands().empty()) {
      std::cerr << app_.help();
      return Exit::usage;
    }
    if (std::ranges::any_of(options_.overrides,
                            [](const std::string& text) { return text.find('=') == std::string::npos; })) {
      return print_error("--set: expected section.key=value", Exit::usage);
    }
    const Command command = commands_.at(app_.get_subcommands().front());
    if (command == hold && options_.command.empty())
      return print_error("hold needs a command after --, as in: lastcall hold -- ./job", Exit::usage);
    if ((command == hold || command == wait) && !options_.run_dir &&
        (options_.config_file || !options_.overrides.empty()))
      return print_error("this command reads no configuration; name the agent's folder with --run-dir", Exit::usage);
    return command(options_);
  }

 private:
  /// The command for `hold` is kept from the parser, which would take "[a,b]" for a list. Returns how many are left.
  int split_off_command(std::span<const char* const> arguments) {
    const auto dashes = std::ranges::find(arguments, std::string_view{"--"});
    if (dashes == arguments.end() || std::find(arguments.begin(), dashes, std::string_view{"hold"}) == dashes)
      return static_cast<int>(arguments.size());
    options_.command.assign(dashes + 1, arguments.end());
    return static_cast<int>(dashes - arguments.begin());
  }

  [[nodiscard]] std::string explain_extra_argument() const {
    const std::vector<std::string> extras = app_.remaining(true);
    const std::string wrong = extras.empty() ? "" : extras.front().substr(0, extras.front().find('='));
    const std::vector<CLI::App*> given = app_.get_subcommands();
    const CLI::App& command = given.empty() ? app_ : *given.front();
    const bool is_option = wrong.starts_with('-');
    if (!is_option && command.get_name() == "hold") return "put -- before the command, as in: lastcall hold -- ./job";

    std::vector<std::string> valid;
    if (is_option) {
      for (const CLI::Option* option : command.get_options()) valid.push_back(option->get_name());
    } else if (given.empty()) {
      for (const auto& [app, run] : commands_) {
        if (!app->get_group().empty()) valid.push_back(app->get_name());
      }
    }
    const auto near = config::nearest(wrong, {valid.begin(), valid.end()});
    return fmt::format("{} {}; {}",
                       is_option       ? "there is no option"
                       : given.empty() ? "there is no command"
                                       : "unexpected argument",
                       wrong, near ? fmt::format("did you mean {}?", *near) : "see lastcall --help");
  }

  void add_rehearsal(CLI::App& app) {
    const auto keep_kind = [this](const std::string& text) {
      options_.rehearse = from_name<core::NoticeKind>(io::lower(text));
      if (!daemon::can_rehearse(options_.rehearse)) throw CLI::ValidationError{"--as", "expected spot or scale-in"};
    };
    app.add_option_function<std::string>("--as", keep_kind, "Rehearse spot or scale-in, with a real drain")
        ->type_name("NOTICE");
    const auto keep_reason = [this](const std::string& text) {
      options_.reason = io::valid_utf8(text);
      if (options_.reason.size() > daemon::max_reason)
        throw CLI::ValidationError{"--reason", fmt::format("expected at most {} bytes", daemon::max_reason)};
    };
    app.add_option_function<std::string>("--reason", keep_reason, "Why; for status, reports and the Node")
        ->type_name("TEXT");
  }

  void add_configuration(CLI::App& app) {
    add_text(app, "--config", options_.config_file, fmt::format("In place of {}", config::default_file))
        ->type_name("FILE");
    const auto keep = [this](const std::vector<std::string>& more) {
      std::ranges::copy(more, std::back_inserter(options_.overrides));
    };
    app.add_option_function<std::vector<std::string>>("--set", keep, "Set section.key for this command, over any file")
        ->option_text("KEY=VALUE")
        ->allow_extra_args(false);
  }

  static CLI::Option* add_text(CLI::App& app, const std::string& name, std::optional<std::string>& into,
                               const std::string& help) {
    return app.add_option_function<std::string>(name, [&into](const std::string& text) { into = text; }, help);
  }

  void add_group(CLI::App& app, const std::string& help) {
    add_text(app, "--group", options_.group, help)->type_name("NAME");
  }

  static void add_duration(CLI::App& app, const std::string& name, auto& into, Duration min, const std::string& help) {
    const auto keep = [&into, name, min](const std::string& text) {
      const auto duration = config::parse_duration(text);
      if (!duration || *duration < min)
        throw CLI::ValidationError{
            name, duration ? fmt::format("expected {} or more", to_text(min)) : duration.error().message};
      into = *duration;
    };
    app.add_option_function<std::string>(name, keep, help)->type_name("DURATION");
  }

  void add_within(CLI::App& app, const std::string& help) { add_duration(app, "--within", options_.within, 1s, help); }

  CLI::App& add_bare(const std::string& name, Command command, const std::string& summary, std::string_view examples) {
    CLI::App& app = *app_.add_subcommand(name, summary);
    app.footer(fmt::format("Examples:\n  {}", examples));
    commands_[&app] = command;
    return app;
  }

  CLI::App& add(const std::string& name, Command command, const std::string& summary, std::string_view examples,
                bool prints = true) {
    CLI::App& app = add_bare(name, command, summary, examples);
    add_configuration(app);
    if (prints) add_json(app);
    return app;
  }

  void add_json(CLI::App& app) { app.add_flag("--json", options_.json, "Print JSON"); }

  void add_run_dir(CLI::App& app) {
    add_text(app, "--run-dir", options_.run_dir, "In place of " + config::Config{}.run_dir.native())->type_name("DIR");
  }

  void add_hold() {
    CLI::App& app =
        add_bare("hold", hold, "Run a command that a drain waits for",
                 "lastcall hold -- ./process-one-job\n  lastcall hold --signal USR1 --grace 1m -- ./train\n\n"
                 "It exits with the command's status, or with 75 if a drain has begun.");
    const auto keep_signal = [this](const std::string& text) {
      options_.signal = parse_signal(text);
      if (!options_.signal) throw CLI::ValidationError{"--signal", "expected a signal such as USR1 or TERM"};
    };
    app.add_option_function<std::string>("--signal", keep_signal, "Send this when a drain begins")->type_name("SIG");
    add_duration(app, "--grace", options_.grace, {}, "Send SIGTERM this long before time is up (30s)");
    add_run_dir(app);
  }

  void add_wait() {
    CLI::App& app = add_bare("wait", wait, "Wait until a drain has begun",
                             "lastcall wait && ./save\n  lastcall wait --for notice --timeout 1h --json");
    const auto keep_event = [this](const std::string& text) {
      options_.any_notice = io::lower(text) == "notice";
      if (!options_.any_notice && io::lower(text) != "drain")
        throw CLI::ValidationError{"--for", "expected drain or notice"};
    };
    app.add_option_function<std::string>("--for", keep_event, "drain, or any notice")->type_name("EVENT");
    add_duration(app, "--timeout", options_.timeout, {}, "Exit with 1 after this long");
    add_run_dir(app);
    add_json(app);
  }

  void add_report() {
    CLI::App& app = add_bare("report", show_report, "Sum up a fleet's reports, and say what to change",
                             "lastcall report reports.jsonl\n  zcat *.gz | lastcall report --since 24h --json");
    app.add_option("file", options_.files, "One report a line; standard input if there is none")->type_name("");
    add_duration(app, "--since", options_.since, 1s, "Only episodes with a report in this long");
    add_json(app);
  }

  void add_drill() {
    std::string examples =
        "lastcall drill spot\n  lastcall drill spot --hooks /etc/lastcall/hooks --within 2m\n\nScenarios:";
    for (const drill::Scenario& scenario : drill::scenarios())
      examples += fmt::format("\n  {:13}{}", scenario.name, scenario.summary);
    CLI::App& app = add("drill", drill, "Watch the agent handle a notice from a built-in cloud", examples);
    app.add_option("scenario", options_.scenario, "One of those below")->required()->type_name("");
    add_text(app, "--hooks", options_.hooks, "Really run the hooks in this folder")->type_name("DIR");
    add_within(app, "Time to the deadline, in place of a few seconds");
  }

  CLI::App app_{"lastcall gets the work off an EC2 instance before the instance goes away.", "lastcall"};
  Options options_;
  std::map<const CLI::App*, Command> commands_;
};

}  // namespace

Exit dispatch(int count, const char* const* arguments) { return Parser{}.parse_and_run(count, arguments); }

}  // namespace lastcall::cli

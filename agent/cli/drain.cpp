#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::cli {
namespace {

std::string at(std::int64_t seconds) { return to_text(std::chrono::seconds{seconds}); }

std::string describe(const json::Value& item, bool first_wave) {
  const auto asked = json::integer(item, "/ask_at");
  const auto forced = json::integer(item, "/force_at");
  std::string text = json::flag(item, "/leaving") ? "already stopping" : "waited for";
  if (json::flag(item, "/let_finish")) {
    text = asked ? "left to finish, and asked to leave at " + at(*asked) : "left to finish";
  } else if (asked) {
    text = "asked to leave " + (*asked > 0 ? "at " + at(*asked) : first_wave ? "at once" : "after those above");
  }
  if (forced)
    text += fmt::format("; if still there at {}, forced with {} of grace", at(*forced),
                        at(json::integer(item, "/force_grace").value_or(0)));
  return text;
}

void print_plan(const json::Value& plan) {
  const auto entry = [](const json::Value& thing, std::string_view description) {
    print(terminal().row("", json::text(thing, "/name"), report::Colour::bold));
    if (!description.empty()) print(terminal().row("    ", description));
    if (const std::string blocker = json::text(thing, "/blocker"); !blocker.empty()) {
      print(terminal().row("    ", "blocked today: " + blocker, report::Colour::yellow));
    }
  };
  const auto cutoff = json::integer(plan, "/post_drain_at");
  print(terminal().row(
      "", cutoff ? fmt::format("Dry run. Times count from the start; waiting would end at {}.", at(*cutoff))
                 : "Dry run. With no deadline nothing is forced; add --within for one."));
  for (const json::Value& hook : json::list(plan, "/hooks")) entry(hook, "");
  const json::array& items = json::list(plan, "/items");
  for (const json::Value& item : items) entry(item, describe(item, json::integer(item, "/wave") == 0));
  if (items.empty()) print("There is no pod, task, target or unit to drain.\n");
}

Exit dry_run(AgentClient& agent, const Options& options) {
  const auto plan = agent.send(daemon::control::Plan{options.within});
  if (!plan) return print_error(plan.error().message);
  options.json ? print_json(*plan) : print_plan(*plan);
  const json::array& errors = json::list(*plan, "/errors");
  for (const json::Value& error : errors)
    print_error(fmt::format("{}: {}", json::text(error, "/name"), json::text(error, "/cause")));
  return errors.empty() ? Exit::good : Exit::failed;
}

}  // namespace

Exit drain(const Options& options) {
  AgentClient agent{options};
  if (options.dry_run) return dry_run(agent, options);
  auto status = agent.send(core::event::DrainRequested{options.within});
  if (status)
    status = agent.follow(*status, options.json,
                          [](const json::Value& now) { return json::text(now, "/phase") != "draining"; });
  if (!status) return print_error(status.error().message);

  options.json ? print_json(*status) : print(report::render_outcome(*status, terminal()));
  const std::string outcome = json::text(*status, "/outcome");
  if (outcome.empty()) return print_error("the drain was called off before it ended");
  return outcome == name(core::Outcome::incomplete) ? Exit::failed : Exit::good;
}

}  // namespace lastcall::cli

#include "lastcall/cli/common.hpp"
#include "lastcall/io/clock.hpp"

namespace lastcall::cli {
namespace {

/// An undo can be held up for good, as by another remover's taint. The agent keeps at it; this command need not.
constexpr Duration undo_patience = 10s;

bool runs_a_hook(const json::Value& status) {
  return std::ranges::any_of(json::list(status, "/waiting"),
                             [](const json::Value& wait) { return json::text(wait, "/name").starts_with("hook "); });
}

}  // namespace

Exit resume(const Options& options) {
  Remote remote{options};
  const auto resuming = [](const json::Value& status) { return json::text(status, "/phase") == "resuming"; };
  Instant limit = io::now().mono + undo_patience;
  const auto over = [&](const json::Value& status) {
    if (runs_a_hook(status)) limit = io::now().mono + undo_patience;
    return !resuming(status) || io::now().mono > limit;
  };
  auto status = remote.send(core::event::ResumeRequested{});
  if (status) status = remote.follow(*status, options.json, over);
  if (!status) return complain(status.error().message);

  if (options.json) print_json(*status);
  if (resuming(*status)) complain("not all is undone yet; the agent keeps at it, and `lastcall status` says why");
  return Exit::good;
}

}  // namespace lastcall::cli

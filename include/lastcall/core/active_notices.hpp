#pragma once

#include <functional>

#include "lastcall/core/step_context.hpp"

// The list of active notices. An episode lasts for as long as the list is not empty.
namespace lastcall::core {

/// Adds a notice to the list, logs it and reports it. It does nothing if the notice has ended before or has expired.
void activate_notice(StepContext& ctx, Notice notice);

enum class Ending : std::uint8_t {
  final,       ///< it is ignored if the metadata service keeps returning it
  may_return,  ///< it becomes active again if the metadata service returns it again
};

void end_notices(StepContext& ctx, std::string_view why, Ending ending,
                 const std::function<bool(const Notice&)>& which);

/// Ends all notices of one kind, as `may_return`.
void end_kind(StepContext& ctx, NoticeKind kind, std::string_view why);

bool has_ended(const PersistentState& persistent, const std::string& id);
bool seen_in_earlier_boot(const StepContext& ctx, const Notice& notice);

/// For a notice that has no id of its own.
std::string new_notice_id(StepContext& ctx, NoticeKind kind);

void run_notice_scripts(StepContext& ctx);

/// For when a real notice drains the host.
void end_rehearsal(StepContext& ctx);

/// Opens an episode for the active notices, if they have none. A rehearsal's beginning and end each open a new one.
void open_episode(StepContext& ctx);

/// Ends the episode if no notice is active.
void close_episode(StepContext& ctx);

}  // namespace lastcall::core

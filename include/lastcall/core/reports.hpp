#pragma once

#include "lastcall/core/step_context.hpp"

// Retries each receiver's reports until they arrive or expire.
namespace lastcall::core {

/// How long the outcome's report can delay the lifecycle hook or a shutdown.
inline constexpr Duration report_timeout = 5s;

void on(StepContext& ctx, const event::Delivered& delivered);

void queue_reports(StepContext& ctx, ReportType type, const DrainContext& context,
                   const std::optional<DrainResult>& result = {});
void advance_reports(StepContext& ctx);

}  // namespace lastcall::core

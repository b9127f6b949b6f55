#pragma once

#include "lastcall/daemon/crew.hpp"

namespace lastcall::daemon {

/// Looks at each of the launch gate's conditions but the launch hooks. A drill leaves the real host's out.
Task<core::event::ReadinessChecked> check_readiness(workload::Host& host, Crew& crew,
                                                    core::action::CheckReadiness check, bool drill);

/// What cloud-init's result.json says is still to wait for, if anything.
std::optional<core::Wait> judge_cloud_init(std::string_view result);

}  // namespace lastcall::daemon

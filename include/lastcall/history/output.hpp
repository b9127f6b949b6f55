#pragma once

#include "lastcall/history/summary.hpp"
#include "lastcall/report/terminal.hpp"

namespace lastcall::history {

json::Value to_json(const Summary& summary);
std::string render(const Summary& summary, const report::Terminal& terminal);

}  // namespace lastcall::history

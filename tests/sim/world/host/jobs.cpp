#include "world/host/jobs.hpp"

#include "lastcall/io/json.hpp"

namespace lastcall::sim {

HeldJob* Jobs::offer(Duration takes) {
  const auto status = disk_.files.find(status_path);
  if (!disk_.files.contains(hold_path) || status == disk_.files.end()) return nullptr;
  if (!json::flag(*json::parse(status->second.content), "/accepting_work")) {
    timeline_.trace("**", "a job is refused");
    return nullptr;
  }
  HeldJob& job = all.emplace_back();
  job.pid = static_cast<int>(all.size());
  job.name = fmt::format("job-{}", job.pid);
  job.arrived = timeline_.now();
  timeline_.trace("**", "{} takes a hold", job.name);
  timeline_.after(takes, [this, &job] {
    if (!std::exchange(job.gone, true)) timeline_.trace("**", "{} ends", job.name);
  });
  return &job;
}

void Jobs::end_all() {
  for (HeldJob& job : all) job.gone = true;
}

}  // namespace lastcall::sim

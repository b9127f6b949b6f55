#include "world/host/disk.hpp"

namespace lastcall::sim {

void Disk::stall(Volume volume, Duration length) {
  timeline_.trace("**", "the {} volume stalls for {}", volume, roughly(length));
  Duration& until = stalled_until_.at(static_cast<std::size_t>(volume));
  until = std::max(until, timeline_.now() + length);
}

void Disk::lose_power() {
  std::erase_if(files, [](const auto& entry) {
    return entry.first.starts_with("/run/") && !entry.first.ends_with(".sock");  // a server makes its socket again
  });
  for (auto& [path, file] : files) {
    if (file.synced > timeline_.now()) file.content.clear();
  }
}

void Disk::touch(const std::string& path) {
  const Volume volume = path.starts_with("/var/lib/lastcall") ? Volume::state
                        : path.starts_with("/run/lastcall")   ? Volume::run
                                                              : Volume::root;
  Duration& waits_until = job_ ? job_->end : blocked_until;
  waits_until = std::max(waits_until, stalled_until(volume));
}

Disk::Job Disk::run(const std::function<void()>& work) {
  Job job{timeline_.now(), timeline_.now() + 1ms};
  job_ = &job;
  work();
  job_ = nullptr;
  return job;
}

void Disk::finish(const Job& job) {
  for (const auto& [path, file] : job.writes) {
    files.erase(path);
    if (!file) continue;
    files[path] = *file;
    if (on_write) on_write(path, job);
  }
}

const Disk::File* Disk::find(const std::string& path) {
  touch(path);
  const auto found = files.find(path);
  return found == files.end() ? nullptr : &found->second;
}

std::vector<std::string> Disk::list(const std::string& folder) {
  touch(folder);
  const std::string prefix = folder + "/";
  std::vector<std::string> found;
  for (auto next = files.lower_bound(prefix); next != files.end() && next->first.starts_with(prefix); ++next)
    found.push_back(next->first.substr(prefix.size()));
  return found;
}

void Disk::write(const std::string& path, std::optional<File> file) {
  touch(path);
  if (job_) {
    job_->writes.emplace_back(path, std::move(file));
  } else {
    finish({timeline_.now(), timeline_.now(), {{path, std::move(file)}}});
  }
}

}  // namespace lastcall::sim

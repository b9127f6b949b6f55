#include "lastcall/io/files.hpp"

#include "lastcall/io/background.hpp"
#include "lastcall/io/locks.hpp"
#include "lastcall/io/trust.hpp"
#include "lastcall/io/users.hpp"
#include "world/host/host.hpp"

namespace lastcall::io {
namespace {

/// How long the kernel may keep a write in memory.
constexpr Duration writeback_delay = 30s;

sim::Host& host() { return sim::AgentProcess::current().host; }

Result<> touch(const Path& path) {
  host().disk.find(path);
  return success;
}

}  // namespace

/// The only descriptor that is ever open is logind's delay lock.
Fd::~Fd() {
  if (fd_ >= 0) --host().systemd.locks;
}

bool exists(const Path& path) { return file_type(path) != FileType::missing; }

FileType file_type(const Path& path) {
  const sim::Disk::File* file = host().disk.find(path);
  if (file) return file->executable ? FileType::executable : FileType::regular;
  return host().disk.list(path).empty() ? FileType::missing : FileType::folder;
}

Result<std::string> read_file(const Path& path, std::size_t limit) {
  const sim::Disk::File* file = host().disk.find(path);
  if (!file) return system_failure(path.native(), ENOENT);
  if (file->content.size() > limit) return fail(Cause::invalid, "{}: larger than the limit", path.native());
  return file->content;
}

Result<> write_file(const Path& path, std::string_view content, mode_t /*mode*/, Sync sync) {
  const Duration synced = sync == Sync::yes ? sim::long_ago : host().timeline.now() + writeback_delay;
  host().disk.write(path, sim::Disk::File{.content = std::string{content}, .synced = synced});
  return success;
}

Result<> write_file_quietly(const Path& path, std::string_view content, mode_t mode) {
  return write_file(path, content, mode);
}

Result<> overwrite_file(const Path& path, std::string content) { return write_file(path, content, 0, Sync::yes); }

Result<> rename_file(const Path& from, const Path& to) {
  const sim::Disk::File* file = host().disk.find(from);
  if (!file) return system_failure(from.native(), ENOENT);
  host().disk.write(to, *file);
  host().disk.write(from, std::nullopt);
  return success;
}

Result<std::vector<std::string>> list_folder(const Path& path) {
  std::vector<std::string> found = host().disk.list(path);
  if (found.empty()) return system_failure(path.native(), ENOENT);
  return found;
}

Result<> make_folder(const Path& path, mode_t /*mode*/) { return touch(path); }
Result<> check_trust(const Path& path, const std::vector<uid_t>& /*also*/) { return touch(path); }
Result<uid_t> find_user(const std::string& user) { return fail(Cause::absent, "there is no user {}", user); }
Result<Account> find_account(const std::string& user) { return fail(Cause::absent, "there is no user {}", user); }
Result<gid_t> find_group(const std::string& group) { return fail(Cause::absent, "there is no group {}", group); }
bool is_being_written(const Path& /*path*/) { return false; }
std::string read_head(const Path& /*path*/) { return "#!/bin/sh"; }
Result<Fd> lock_folder(const Path& /*folder*/) { return Fd{}; }
Fd mark_in_use(const Path& /*folder*/) { return {}; }

Result<> make_lock_file(const Path& path, mode_t mode, std::optional<gid_t> /*group*/) {
  return write_file(path, "", mode);
}

Result<Fd> open_lock_file(const Path& path) {
  if (!host().disk.find(path)) return system_failure(path.native(), ENOENT);
  return Fd{};
}

Result<bool> is_locked(const Fd& /*file*/) { return host().jobs.any_hold(); }

std::vector<LockHolder> lock_holders(const Fd& /*file*/, std::size_t /*limit*/) {
  std::vector<LockHolder> holders;
  for (const sim::HeldJob& job : host().jobs.all) {
    if (!job.gone && !job.hidden) holders.push_back({job.pid, job.name});
  }
  return holders;
}

struct BackgroundJob::Shared {
  AsyncEvent* done = nullptr;  ///< null once the job's owner is destroyed
};

BackgroundJob::BackgroundJob(Loop& loop, std::function<void()> work)
    : done_(loop), shared_(std::make_shared<Shared>(Shared{&done_})) {
  const sim::AgentProcess& process = sim::AgentProcess::current();
  sim::Host& owner = process.host;
  sim::Disk::Job job = owner.disk.run(work);
  if (process.dead) return;
  const Duration length = job.end - job.began;
  owner.timeline.after(length, [&owner, exits = owner.agent_exits(), shared = shared_, job = std::move(job)] {
    if (owner.agent_exits() != exits) return;
    owner.disk.finish(job);
    if (shared->done) shared->done->set();
  });
}

BackgroundJob::~BackgroundJob() { shared_->done = nullptr; }

}  // namespace lastcall::io

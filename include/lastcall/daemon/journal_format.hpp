#pragma once

#include "lastcall/core/facts.hpp"
#include "lastcall/core/result.hpp"

namespace lastcall::daemon {

inline constexpr int journal_version = 1;

struct JournalEntry {
  std::string instance_id;  ///< empty where it was not known
  core::Facts facts;
};

std::string encode_journal(const JournalEntry& entry);

/// Unknown fields are ignored, and missing ones keep their defaults. Where the journal is from another boot than
/// `boot_id`, its times are placed again by the wall clock.
Result<JournalEntry> decode_journal(std::string_view text, const std::string& boot_id, Moment now);

}  // namespace lastcall::daemon

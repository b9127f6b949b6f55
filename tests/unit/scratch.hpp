#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "lastcall/io/files.hpp"

namespace lastcall {

/// A folder that passes the trust rules, and is removed afterwards.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "lastcall-test-XXXXXX";
    path = mkdtemp(pattern.data());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path); }

  [[nodiscard]] io::Path write(const io::Path& name, std::string_view content) const {
    EXPECT_TRUE(io::make_folder((path / name).parent_path(), 0755));
    EXPECT_TRUE(io::write_file(path / name, content, 0644));
    return path / name;
  }

  io::Path path;
};

}  // namespace lastcall

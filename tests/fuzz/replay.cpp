#include <span>

#include "lastcall/io/files.hpp"
#include "targets.hpp"

// Runs each target on the files in CORPUS/TARGET/. A target with none is a failure.
int main(int count, char** words) {
  using namespace lastcall;
  const io::Path corpus = std::span{words, static_cast<std::size_t>(count)}.back();
  for (const auto& [name, target] : fuzz::targets()) {
    const auto files = io::list_folder(corpus / name);
    fmt::print("{}: {} inputs\n", name, files ? files->size() : 0);
    if (!files || files->empty()) return 1;
    for (const std::string& file : *files) {
      const auto input = io::read_file(corpus / name / file, std::size_t{1024} * 1024);
      if (!input) return 1;
      target(*input);
    }
  }
}

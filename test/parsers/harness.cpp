#include <cstdint>
#include <filesystem>
#include <fstream>

#include "test/parsers/target.hpp"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names them.

/// Puts the seeds in the corpus, if the last argument is one.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  if (!is_directory(corpus)) return 0;
  for (int number = 0; const std::string& seed : skel::fuzzing::seeds())
    std::ofstream(corpus / ("seed-" + std::to_string(number++))) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  skel::fuzzing::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)

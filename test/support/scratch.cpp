#include "test/support/scratch.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace skel::test {
namespace {

/// Made before any test, so that none meets a scheduler or a shared name from outside.
struct ScratchFolder {
  ScratchFolder() {
    if (!mkdtemp(path.data())) std::abort();
    setenv("SKEL_RUNTIME_DIR", path.c_str(), 1);
    unsetenv("SKEL_SCHED_SOCKET");
  }
  ~ScratchFolder() {
    std::error_code ignored;
    if (getpid() == owner) std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "skel-tests-XXXXXX";
  pid_t owner = getpid();
} const scratch;

}  // namespace

std::string scratch_path(const std::string& name) { return scratch.path + "/" + name; }

std::string write_file(const std::string& name, const std::string& text) {
  std::ofstream(scratch_path(name)) << text;
  return scratch_path(name);
}

}  // namespace skel::test

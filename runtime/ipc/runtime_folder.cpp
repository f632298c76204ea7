#include "runtime/ipc/runtime_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel::runtime::ipc {

// XDG_RUNTIME_DIR would part a user's login shells from the same user's batch jobs.
std::string runtime_folder() {
  const std::string_view chosen = setting("SKEL_RUNTIME_DIR");
  return chosen.empty() ? fmt::format("/tmp/skel-{}", geteuid()) : std::string(chosen);
}

Descriptor open_runtime_folder() {
  const std::string path = runtime_folder();
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail_with_errno("cannot make the folder " + path);
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!folder || fstat(folder.get(), &status) != 0) fail_with_errno("cannot open the folder " + path);
  if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    throw FileError(fmt::format(
        "{} is not private to this user: give it mode 700, or name another folder in SKEL_RUNTIME_DIR",
        path));
  return folder;
}

void fail_with_errno(std::string_view what) {
  throw FileError(fmt::format("{}: {}", what, std::generic_category().message(errno)));
}

}  // namespace skel::runtime::ipc

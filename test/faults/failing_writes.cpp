// Replaces `write`. From the write to a file whose number SKEL_TEST_FAILING_WRITE gives, the disk is full. If
// SKEL_TEST_KILL is set too, the process is killed halfway through that write.

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's are reserved.
extern "C" ssize_t write(int file, const void* bytes, std::size_t count) {
  static std::atomic<long> writes = 0;
  const char* const failing = std::getenv("SKEL_TEST_FAILING_WRITE");
  struct stat status{};
  if (!failing || fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
    return syscall(SYS_write, file, bytes, count);

  const long remaining = std::atol(failing) - writes++;
  if (remaining < 0) {
    errno = ENOSPC;
    return -1;
  }
  const ssize_t written = syscall(SYS_write, file, bytes, remaining == 0 ? (count + 1) / 2 : count);
  if (remaining == 0 && std::getenv("SKEL_TEST_KILL")) std::raise(SIGKILL);
  return written;
}

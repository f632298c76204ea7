#include "test/random/fuzz/isolation.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>
#include <vector>

#include "runtime/ipc/descriptor.hpp"

namespace skel::test {
namespace {

using runtime::ipc::Descriptor;

void check(bool has_succeeded, const char* call) {
  if (!has_succeeded) throw std::system_error(errno, std::generic_category(), call);
}

pid_t start(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  check(child >= 0, "fork");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  int status = 0;
  try {
    work();
  } catch (const std::exception& error) {
    fmt::print(stderr, "skel-fuzz: {}\n", error.what());
    status = 1;
  }
  std::fflush(nullptr);
  _exit(status);
}

int status_of(pid_t child) {
  int status = 0;
  check(waitpid(child, &status, 0) == child, "waitpid");
  return status;
}

}  // namespace

Outcome isolated(std::chrono::seconds patience, const std::function<std::string()>& work) {
  // Unlike a pipe, a file neither fills nor is held open by what a driver starts.
  const Descriptor answer(memfd_create("answer", MFD_CLOEXEC));
  check(static_cast<bool>(answer), "memfd_create");
  const int status = status_of(start([&] {
    note_progress(patience);
    const std::string text = work();
    check(write(answer.get(), text.data(), text.size()) == std::ssize(text), "write");
  }));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    return {fmt::format("It had not finished after {} s.\n", patience.count()), false};
  if (WIFSIGNALED(status)) return {fmt::format("It crashed: {}.\n", strsignal(WTERMSIG(status))), false};
  if (status != 0) return {fmt::format("It exited with status {}.\n", WEXITSTATUS(status)), false};
  std::string text(lseek(answer.get(), 0, SEEK_END), '\0');
  check(pread(answer.get(), text.data(), text.size(), 0) == std::ssize(text), "pread");
  return {text, true};
}

void note_progress(std::chrono::seconds patience) { alarm(static_cast<unsigned>(patience.count())); }

bool in_parallel(int count, const std::function<void()>& work) {
  std::vector<pid_t> children(count);
  for (pid_t& child : children) child = start(work);
  bool have_returned = true;
  for (const pid_t child : children) have_returned &= status_of(child) == 0;
  return have_returned;
}

std::span<std::byte> shared_memory(std::size_t bytes) {
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  check(memory != MAP_FAILED, "mmap");
  return {static_cast<std::byte*>(memory), bytes};
}

}  // namespace skel::test

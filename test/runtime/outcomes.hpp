#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <string_view>

namespace skel::test {

/// Whether `action` throws an `Exception` whose message has `phrase`.
template <class Exception>
testing::AssertionResult fails_with(std::string_view phrase, const std::function<void()>& action) {
  try {
    action();
  } catch (const Exception& error) {
    if (std::string_view(error.what()).find(phrase) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << '"' << phrase << "\" is not in: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// Whether `check` is true in a forked child, which is killed if it hangs.
inline bool holds_after_fork(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    [&]() noexcept { _exit(check() ? 0 : 1); }();  // NOLINT(bugprone-exception-escape): it ends the child.
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace skel::test

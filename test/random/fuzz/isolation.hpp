#pragma once

#include <chrono>
#include <functional>
#include <new>
#include <span>
#include <string>

namespace skel::test {

/// How work in a process of its own ended.
struct Outcome {
  /// What it returned, or else the signal or the hang that ended it.
  std::string text;
  bool has_returned;
};

/// Forks, so the caller must have opened no device. The work counts as hung once `patience` has passed since
/// it began, or since it last called `note_progress`.
Outcome isolated(std::chrono::seconds patience, const std::function<std::string()>& work);
void note_progress(std::chrono::seconds patience);

/// Runs `work` in `count` child processes at once, and tells whether all of them returned.
bool in_parallel(int count, const std::function<void()>& work);

std::span<std::byte> shared_memory(std::size_t bytes);

/// An object that child processes share, and that lasts until exit.
template <class T>
T& make_shared_object() {
  return *new (shared_memory(sizeof(T)).data()) T{};
}

}  // namespace skel::test

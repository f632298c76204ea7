#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "test/random/seeds.hpp"
#include "test/random/trial.hpp"

namespace skel::test {

/// A run of many trials, which goes on past those that disagree, crash or hang.
struct Campaign {
  std::string device;
  /// Positions in `kinds`.
  std::vector<std::size_t> choice;
  Seeds seeds;
  /// How many of its three each program runs at.
  int sizes;
  /// No trial starts after this.
  std::optional<std::chrono::seconds> duration;
  int jobs;
  /// A trial that takes longer has hung.
  std::chrono::seconds patience;
  /// For each failure.
  std::chrono::seconds time_to_shrink;
  unsigned most_failures;
  /// If it is not empty, each failure is also written there.
  std::filesystem::path folder;
};

Trial trial_of(const Campaign& campaign, std::uint64_t seed);

/// Prints each failure as a C++ program, and then the counts. Tells whether some trials ran and all passed.
bool run(const Campaign& campaign);

}  // namespace skel::test

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace skel::test {

inline void require(bool condition, const std::string& what) {
  if (!condition) throw std::logic_error("it is not so that " + what);
}

/// Runs some programs again and again, failing each of their allocations in turn. Prints how many it failed.
void fail_each_allocation();

/// The same for the allocations in taking a plan from the disk cache, and in unloading another.
void fail_allocations_of_new_plans();

/// Prints the memory in use, ten times during evaluations whose shapes and expressions keep changing.
void soak(std::int64_t evaluations, std::int64_t expressions);

}  // namespace skel::test

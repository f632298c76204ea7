#pragma once

#include <vector>

#include "test/random/results.hpp"
#include "test/random/script.hpp"

namespace skel::test {

/// Records, evaluates and reads the program on the current device, as a user would.
std::vector<Result> run(const Program& program, Script& script);

/// The same results, from one plan that is compiled with every class unknown.
std::vector<Result> run_general_plan(const Program& program, const Sizes& sizes);

}  // namespace skel::test

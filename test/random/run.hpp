#pragma once

#include <vector>

#include "test/random/results.hpp"
#include "test/random/script.hpp"

namespace skel::test {

/// Records, evaluates and reads the program on the current device, as a user would.
std::vector<Result> run(const Program& program, Script& script);

/// How general plans for the program differ from those results.
std::string check_general_plans(const std::vector<Result>& expected, const Program& program,
                                const Sizes& sizes);

}  // namespace skel::test

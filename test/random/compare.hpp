#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "test/random/program.hpp"

namespace skel::test {

/// Runs the program on `reference` and on the current device. If they disagree, or either throws, gives the
/// listing of each run so far and what went wrong. `log` gets each listing before the device runs it.
std::optional<std::string> find_disagreement(const Program& program, std::ostream* log = nullptr);

/// A simpler program on which the devices still disagree.
Program shrink(Program failing);

}  // namespace skel::test

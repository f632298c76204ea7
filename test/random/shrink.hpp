#pragma once

#include <functional>

#include "test/random/program.hpp"

namespace skel::test {

/// A simpler program that still fails.
Program shrink(Program failing, const std::function<bool(const Program&)>& fails);

}  // namespace skel::test

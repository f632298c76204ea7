#pragma once

#include <skel/runtime.hpp>
#include <string>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"
#include "test/support/scratch.hpp"

namespace skel::test {

using Ints = std::vector<int>;

/// The device under test, or its first member.
Device here();

/// Logical devices on its hardware, as "*2" or "@1MiB" asks.
Device logical(const std::string& suffix);

/// The kernels that most tests share, so that slow compilers build one program.
extern const char* const common_kernels;

/// One that has loaded those.
Environment environment_on(Device devices, int workers = 1);

/// Runs a task that adds up the three elements of `values`.
int sum_of_three(Environment& tasks, const KernelArgument& values, std::optional<Device> device = {});

}  // namespace skel::test

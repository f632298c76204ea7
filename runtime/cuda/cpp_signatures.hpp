#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernels/built_code.hpp"

// The signatures of CUDA C++ kernels. PTX gives their names and the sizes of their parameters. Their types
// come from a *probe*: a template whose instance, for a kernel, has them spelt out in its symbol.
namespace skel::runtime::cuda {

/// A kernel that uses `extern __shared__` memory gets a last parameter for its size.
std::vector<BuiltKernel> kernels_in_ptx(std::string_view ptx);

/// C++ that goes after the user's text.
extern const std::string_view probe_definitions;

/// The expression that names the kernel's probe.
std::string probe_of(const BuiltKernel& kernel);

/// Fills in what the symbol of a kernel's probe tells.
void read_probe(const std::string& symbol, KernelSignature& signature);

}  // namespace skel::runtime::cuda

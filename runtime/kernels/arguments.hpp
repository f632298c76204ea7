#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/buffers/claims.hpp"
#include "runtime/kernels/module.hpp"
#include "skel/runtime/arguments.hpp"
#include "skel/runtime/work_size.hpp"

// What kernels and tasks ask of their arguments and work-items. All of it throws `ArgumentError`.
namespace skel::runtime {

using detail::ArgumentForm;
using detail::ArgumentParts;
using detail::Direction;

/// Begins with the kernel's name, the argument's position and the parameter's name.
[[noreturn]] void reject_argument(const KernelSignature& kernel, std::size_t index, std::string_view reason);

void check_argument(const KernelSignature& kernel, std::size_t index, const ArgumentParts& argument);
void check_arguments(const KernelSignature& kernel, std::span<const KernelArgument> arguments);

/// Why the argument's flags contradict each other, or empty text.
std::string_view find_contradiction(const ArgumentParts& argument);

/// What the kernel does with an argument that is a buffer.
Use use_of(const ArgumentParts& argument, const Parameter& parameter);

Grid make_grid(const KernelSignature& kernel, const skel::Launch& shape);
inline bool is_empty(const Grid& grid) {
  return grid.global[0] == 0 || grid.global[1] == 0 || grid.global[2] == 0;
}

/// The names, as a sentence gives them.
std::string listed(std::span<const std::string> names);

}  // namespace skel::runtime

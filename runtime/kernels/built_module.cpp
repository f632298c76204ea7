#include "runtime/kernels/built_module.hpp"

#include <fmt/core.h>

#include "skel/error.hpp"

namespace skel::runtime {

std::vector<std::string> BuiltModule::kernel_names() const {
  std::vector<std::string> names;
  names.reserve(code_->kernels.size());
  for (const BuiltKernel& kernel : code_->kernels) names.push_back(kernel.signature.name);
  return names;
}

RawKernel* BuiltModule::find(std::string_view name) {
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    if (code_->kernels[i].signature.name != name) continue;
    const std::lock_guard lock(mutex_);
    if (!kernels_[i]) kernels_[i] = make_kernel(code_->kernels[i]);
    return kernels_[i].get();
  }
  return nullptr;
}

std::string BuiltModule::save(CodeKind kind) {
  if (kind != CodeKind::Intermediate && kind != CodeKind::Binary)
    throw ArgumentError("a program is saved as intermediate code or as a binary, not as source");
  BuiltCode saved = *code_;
  if (kind == CodeKind::Intermediate) {
    if (saved.is_binary())
      throw ArgumentError("a program that was loaded from a binary has no intermediate code to save");
    turn_into_intermediate(saved);
  } else if (!saved.is_binary()) {
    turn_into_binary(saved);
    saved.source = {.kind = saved.source.kind, .file_name = saved.source.file_name};
    saved.audience = binary_audience(device_);
  }
  return save_built_code(saved);
}

std::optional<Extents3> stated_group(const KernelSignature& kernel, const Grid& grid) {
  if (!kernel.required_group) return grid.local;
  const Extents3& required = *kernel.required_group;
  if (grid.local && *grid.local != required)
    throw ArgumentError(fmt::format("the kernel {} requires a local size of {}, not {}", kernel.name,
                                    to_string(required), to_string(*grid.local)));
  for (std::size_t axis = 0; axis < required.size(); ++axis)
    if (grid.global[axis] % required[axis] != 0)
      throw ArgumentError(fmt::format("the kernel {} requires a local size of {}, which does not divide {}",
                                      kernel.name, to_string(required), to_string(grid.global)));
  return required;
}

std::string to_string(const Extents3& extents) {
  return fmt::format("{} x {} x {}", extents[0], extents[1], extents[2]);
}

}  // namespace skel::runtime

#include "runtime/kernels/built_module.hpp"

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

}  // namespace skel::runtime

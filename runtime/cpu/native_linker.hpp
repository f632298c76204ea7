#pragma once

#include <memory>
#include <string_view>

#include "runtime/plan/kernel_image.hpp"

namespace skel::runtime {

/// Native code in this process, which stays mapped while this object lives.
class NativeCode {
 public:
  virtual ~NativeCode() = default;
  virtual NativeEntry entry() const = 0;
};

/// Turns a kernel's object into code that can be called. The compiler library supplies ORC; a program
/// that links the runtime alone has its kernels linked in beforehand, and registers them.
using NativeLinker = std::unique_ptr<NativeCode> (*)(const KernelImage& image);

void set_native_linker(NativeLinker linker);

/// Makes the CPU device use `entry` for the kernel of that name, in place of linking its object.
void register_native_kernel(std::string_view name, NativeEntry entry);

/// The registered kernel of that name, else the linked object. Throws `CompileError` if there is no linker.
/// `title` is what profilers should call it, if not its name.
std::unique_ptr<NativeCode> link_native(const KernelImage& image, std::string_view title = {});

}  // namespace skel::runtime

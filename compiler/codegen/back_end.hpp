#pragma once

#include <memory>
#include <string>

#include "compiler/codegen/dialect.hpp"
#include "runtime/device/target.hpp"

namespace skel::codegen {

/// PTX and OpenCL C are text in either form.
enum class CodeForm : std::uint8_t { Loadable, Text };

/// Takes one kernel from its lowered form to code.
class BackEnd : public Dialect {
 public:
  /// May replace `function` with another of its name.
  virtual void optimize(llvm::Function& function) = 0;
  virtual std::string emit(llvm::Module& module, CodeForm form) = 0;
};

std::unique_ptr<BackEnd> make_cpu_back_end(const ir::Function& kernel, const runtime::Target& target);
std::unique_ptr<BackEnd> make_cuda_back_end(const ir::Function& kernel, const runtime::Target& target);
std::unique_ptr<BackEnd> make_opencl_back_end(const ir::Function& kernel, const runtime::Target& target);

}  // namespace skel::codegen

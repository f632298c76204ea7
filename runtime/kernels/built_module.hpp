#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/kernels/built_code.hpp"

namespace skel::runtime {

/// A module that makes each kernel when it is first asked for, so that a large text costs what is used of it.
class BuiltModule : public Module {
 public:
  std::vector<std::string> kernel_names() const final;
  RawKernel* find(std::string_view name) final;
  std::string save(CodeKind kind) final;

 protected:
  BuiltModule(std::shared_ptr<const BuiltCode> code, Device& device)
      : code_(std::move(code)), device_(device), kernels_(code_->kernels.size()) {}

  const BuiltCode& code() const { return *code_; }
  Device& device() const { return device_; }

 private:
  virtual std::unique_ptr<RawKernel> make_kernel(const BuiltKernel& kernel) = 0;
  /// Each changes a copy of `code()`, which is not a binary.
  virtual void turn_into_binary(BuiltCode& saved) = 0;
  virtual void turn_into_intermediate(BuiltCode& /*saved*/) {}

  std::shared_ptr<const BuiltCode> code_;
  Device& device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<RawKernel>> kernels_;
};

}  // namespace skel::runtime

#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/buffers/completion.hpp"
#include "runtime/kernels/bindings.hpp"
#include "runtime/tasks/library.hpp"

namespace skel::runtime::tasks {

/// A task or a transfer, from its submission to its end. One thread has it at a time.
struct Job {
  /// What it does with an argument that is a buffer.
  Use use_of(std::size_t index) const {
    return kernel ? runtime::use_of(arguments[index].parts(), kernel->signature->parameters[index])
                  : Use::Read;
  }
  std::string describe() const { return kernel ? "kernel " + kernel->signature->name : "transfer"; }

  /// Null for a transfer.
  const TaskKernel* kernel = nullptr;
  Grid grid;
  placement::DeviceSet allowed = 0;
  /// Resident host memory has become buffers.
  std::vector<KernelArgument> arguments;
  /// Jobs that it waits for, and whose errors are its own.
  Claims::Tasks parts;
  std::shared_ptr<Completion> completion = std::make_shared<Completion>();

  /// The earlier tasks that it still waits for.
  std::atomic<std::size_t> blockers = 0;
  Bindings bindings;
  std::exception_ptr error;
  /// Whether that is a `MemoryError` from before the launch, so that it may be tried again.
  bool lacks_memory = false;
};

inline bool is_sent(const ArgumentParts& argument) { return argument.direction != Direction::Output; }

inline bool is_returned(const ArgumentParts& argument) {
  return argument.direction == Direction::Output || argument.direction == Direction::InOut;
}

}  // namespace skel::runtime::tasks

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/device/target.hpp"
#include "runtime/plan/formula.hpp"
#include "runtime/plan/kernel_image.hpp"
#include "runtime/vocabulary.hpp"

namespace skel::runtime {

/// A buffer of a plan: first its inputs, then its outputs, then temporaries.
enum class Slot : std::uint32_t {};
enum class KernelId : std::uint32_t {};

struct ArraySpec {
  ScalarType type;
  std::vector<ValueId> extents;
};

/// A value that must not be zero for the plan to apply.
struct Guard {
  ValueId condition;
  /// What it asks, for the error.
  std::string text;
};

/// Fills an empty slot from the pool. A slot that the caller filled is left alone.
struct Allocate {
  Slot slot;
  ValueId bytes;
  /// Inputs whose memory may serve instead, if the caller gives them up and the size is the same.
  std::vector<Slot> donors;
};

/// Fills a slot with `Device::tickets`.
struct BindTickets {
  Slot slot;
};

/// Does nothing if `groups` is zero.
struct Launch {
  KernelId kernel;
  ValueId groups;
  std::vector<Slot> buffers;
  std::vector<ValueId> values;
};

struct Release {
  Slot slot;
};

/// As `Device::clear`.
struct Clear {
  Slot slot;
};

using Step = std::variant<Allocate, BindTickets, Launch, Release, Clear>;

/// A small program that computes outputs from inputs on one kind of device, for any parameters that pass
/// its guards. Parameters are extents, offsets and the bits of host scalars.
struct Plan {
  Backend backend = Backend::Cpu;
  Formulas formulas;
  std::vector<Guard> guards;
  std::vector<ArraySpec> inputs;
  std::vector<ArraySpec> outputs;
  std::uint32_t slot_count = 0;
  std::vector<KernelImage> kernels;
  std::vector<Step> steps;
};

}  // namespace skel::runtime

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/plan/plan.hpp"

// What skelc puts in an object for each exported function. Later versions must still run all of it.
namespace skel::runtime::exports {

/// Gives `run_export` what all devices share. It is a record that starts with "SKELEXPO", and its version
/// stands for the whole of this file.
struct Interface {
  struct Array {
    /// Empty for a result.
    std::string name;
    ScalarType type;
    std::uint8_t rank;
  };
  struct Constant {
    ScalarType type;
    std::vector<std::int64_t> extents;
    std::string bytes;

    bool operator==(const Constant&) const = default;
  };

  std::string name;
  std::vector<Array> parameters;
  std::vector<Array> results;
  std::vector<Constant> constants;
  /// Those of the editions, as `parse_target` takes them.
  std::vector<std::string> targets;
};

/// A function's plans for one target. The first whose guards pass is the one to run.
struct Edition {
  struct Choice {
    /// Values of `selector`.
    std::vector<ValueId> guards;
    /// The inputs that it takes after the caller's.
    std::vector<std::uint32_t> constants;
    /// A saved plan, whose kernels have no code. Its outputs after the results are statuses of bad indices.
    std::string plan;
  };
  struct Kernel {
    std::string name;
    /// PTX or OpenCL C. Native code is linked in.
    std::string code;
  };

  /// All the plans' guards, over the inputs' extents.
  Formulas selector;
  std::vector<Choice> choices;
  /// The first of those that are general. Its guards explain why none applies.
  std::uint32_t first_general = 0;
  std::vector<Kernel> kernels;
};

/// The first choice whose guards pass.
std::optional<std::size_t> choose(const Edition& edition, std::span<const std::int64_t> extents);

std::vector<std::byte> save(const Interface& interface);
/// Its kernels are much alike, so the record is compressed as a whole, by Zstandard.
std::vector<std::byte> save(const Edition& edition);
/// Both throw `FileError`, as `load_plan` does.
Interface load_interface(std::span<const std::byte> bytes);
Edition load_edition(std::span<const std::byte> bytes);

class Function;

struct Bytes {
  operator std::span<const std::byte>() const { return {start, size}; }

  const std::byte* start;
  std::uint64_t size;
};

struct LinkedEdition {
  Bytes saved;
  /// For the CPU, one for each kernel.
  const NativeEntry* entries;
};

}  // namespace skel::runtime::exports

/// No version may move the first two members.
struct skel_export {  // NOLINT(readability-identifier-naming): C names it.
  /// Null until the first call.
  std::atomic<skel::runtime::exports::Function*> function;
  skel::runtime::exports::Bytes interface;
  const skel::runtime::exports::LinkedEdition* editions;
};

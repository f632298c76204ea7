#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/kernels/signature.hpp"
#include "runtime/memory/buffer.hpp"

// Kernels that users write themselves, in one form for every device.
namespace skel::runtime {

/// `Intermediate` and `Binary` are what `Module::save` makes.
enum class CodeKind : std::uint8_t { OpenClC, CudaCpp, Intermediate, Binary };

struct Code {
  CodeKind kind = CodeKind::OpenClC;
  std::string text;
  /// What messages call it. Files that it includes are looked for beside it.
  std::string file_name;
  /// Compiler arguments, a word each.
  std::vector<std::string> options;
};

/// The work-items of a launch. Dimensions from `rank` on have extent 1.
struct Grid {
  int rank = 1;
  Extents3 global{1, 1, 1};
  /// It divides `global`, and is the size that the kernel requires, if any. Without it, the device chooses.
  std::optional<Extents3> local;
  Extents3 offset{};
};

struct LocalBytes {
  std::size_t count;
};

/// A buffer's memory. By default it is a null pointer.
struct RawMemory {
  NativeMemory start = NativeMemory::none;
  std::size_t bytes = 0;
};

/// The bytes of a value, a buffer, or local memory.
using RawArgument = std::variant<std::span<const std::byte>, RawMemory, LocalBytes>;

/// Any thread may launch it.
class RawKernel {
 public:
  virtual ~RawKernel() = default;

  virtual const KernelSignature& signature() const = 0;
  /// Queues the kernel on its device and counts the launch. The arguments fit the signature, and the grid is
  /// not empty. Throws `ArgumentError` if the device takes no such group, or not that much local memory.
  virtual void launch(const Grid& grid, std::span<const RawArgument> arguments) = 0;
};

/// As `RawKernel::launch`, with a slice in the timeline.
void launch_traced(RawKernel& kernel, Device& device, const Grid& grid,
                   std::span<const RawArgument> arguments);

/// Code that is built for one device.
class Module {
 public:
  virtual ~Module() = default;

  virtual std::vector<std::string> kernel_names() const = 0;
  /// Null if there is none of that name. It lives as long as the module.
  virtual RawKernel* find(std::string_view name) = 0;
  /// `kind` is `Intermediate`, for any device of some kinds, or `Binary`, for devices like this one.
  virtual std::string save(CodeKind kind) = 0;
};

/// Whether `build` can take code of this kind, and for saved code this very code, for the device.
/// Both throw `FileError` for saved code that is damaged.
bool can_build(const Code& code, const Device& device);

/// Builds the code, or finds it among that built lately for the device. Throws `CompileError` with the
/// compiler's log, which gives the user's own lines, or `DeviceError` unless `can_build`.
std::shared_ptr<Module> build(const Code& code, Device& device);

}  // namespace skel::runtime

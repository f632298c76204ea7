#include "runtime/cuda/cubin.hpp"

#include <elf.h>

#include <memory>

#include "runtime/cache/build_id.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/cuda/driver.hpp"
#include "skel/error.hpp"

namespace skel::runtime::cuda {
namespace {

enum class Status : int { Success = 0 };
using JobHandle = struct OpaqueJob*;

// clang-format off
#define SKEL_PTX_FUNCTIONS(X)                                                             \
  X(create,     nvPTXCompilerCreate,                 JobHandle*, std::size_t, const char*) \
  X(destroy,    nvPTXCompilerDestroy,                JobHandle*)                           \
  X(compile,    nvPTXCompilerCompile,                JobHandle, int, const char* const*)   \
  X(cubin_size, nvPTXCompilerGetCompiledProgramSize, JobHandle, std::size_t*)              \
  X(cubin,      nvPTXCompilerGetCompiledProgram,     JobHandle, char*)
// clang-format on

/// The part of the driver that compiles PTX, which has the interface of the toolkit's nvPTXCompiler.
///
/// The driver's own interface gives a cubin only through its linker, which compiles relocatable code. That is
/// slower than a whole program: n-body takes 171 registers for 126, and a third more time.
struct PtxCompiler {
  /// Null if it is not installed.
  static const PtxCompiler* instance() {
    static const PtxCompiler* const compiler = []() -> const PtxCompiler* {
      try {
        return new PtxCompiler;
      } catch (const DeviceError&) {
        return nullptr;
      }
    }();
    return compiler;
  }

  std::optional<std::string> run(const std::string& ptx, const std::string& architecture) const {
    JobHandle job = nullptr;
    if (create(&job, ptx.size(), ptx.c_str()) != Status::Success) return std::nullopt;
    const std::unique_ptr<JobHandle, decltype(destroy)> owner(&job, destroy);
    const std::string option = "--gpu-name=" + architecture;
    const char* const options = option.c_str();
    std::size_t size = 0;
    if (compile(job, 1, &options) != Status::Success || cubin_size(job, &size) != Status::Success)
      return std::nullopt;
    std::string bytes(size, '\0');
    if (cubin(job, bytes.data()) != Status::Success) return std::nullopt;
    return bytes;
  }

  DriverLibrary library{"libnvidia-ptxjitcompiler.so.1", ""};
#define SKEL_PTX_MEMBER(member, symbol, ...) \
  DriverFunction<Status(__VA_ARGS__)> member = library.find<Status(__VA_ARGS__)>(#symbol);
  SKEL_PTX_FUNCTIONS(SKEL_PTX_MEMBER)
#undef SKEL_PTX_MEMBER
};

}  // namespace

std::optional<std::string> cached_cubin(const std::string& ptx, const std::string& architecture) {
  if (!has_disk_cache() || ptx.starts_with(ELFMAG)) return std::nullopt;
  // The driver's build stands for its compiler's, which a hit then need not load.
  static const std::string& driver_build =
      *new std::string(build_id_at(Driver::instance().library.find_object<std::byte>("cuInit")));
  const CacheSlot slot({"cubin", driver_build, architecture, ptx});
  std::optional<std::string> cubin = slot.find();
  if (cubin || !PtxCompiler::instance()) return cubin;
  cubin = PtxCompiler::instance()->run(ptx, architecture);
  if (cubin) slot.store(*cubin);
  return cubin;
}

}  // namespace skel::runtime::cuda

#include "runtime/cuda/nvrtc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "runtime/cache/build_id.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/cuda/architecture.hpp"
#include "runtime/cuda/cpp_signatures.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/kernels/source.hpp"
#include "runtime/support/driver_library.hpp"
#include "skel/error.hpp"

namespace skel::runtime::cuda {
namespace {

enum class Status : int { Success = 0 };
using ProgramHandle = struct OpaqueProgram*;

DriverLibrary load_newest_nvrtc() {
  for (const char* file : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so",
                           "/usr/local/cuda/lib64/libnvrtc.so"}) {
    if (std::string_view(file).ends_with(".13") && driver_predates(13)) continue;
    try {
      return {file, ""};
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the next name may do.
    }
  }
  throw DeviceError("CUDA C++ needs libnvrtc.so: install the CUDA toolkit, and put it on the library path");
}

// clang-format off
#define SKEL_NVRTC_FUNCTIONS(X)                                                                              \
  X(version,             nvrtcVersion,              int*, int*)                                              \
  X(count_architectures, nvrtcGetNumSupportedArchs, int*)                                                    \
  X(list_architectures,  nvrtcGetSupportedArchs,    int*)                                                    \
  X(create,              nvrtcCreateProgram,        ProgramHandle*, const char*, const char*, int,           \
                                                    const char* const*, const char* const*)                  \
  X(destroy,             nvrtcDestroyProgram,       ProgramHandle*)                                          \
  X(compile,             nvrtcCompileProgram,       ProgramHandle, int, const char* const*)                  \
  X(add_expression,      nvrtcAddNameExpression,    ProgramHandle, const char*)                              \
  X(symbol_of,           nvrtcGetLoweredName,       ProgramHandle, const char*, const char**)                \
  X(log_size,            nvrtcGetProgramLogSize,    ProgramHandle, std::size_t*)                             \
  X(log,                 nvrtcGetProgramLog,        ProgramHandle, char*)                                    \
  X(ptx_size,            nvrtcGetPTXSize,           ProgramHandle, std::size_t*)                             \
  X(ptx,                 nvrtcGetPTX,               ProgramHandle, char*)                                    \
  X(cubin_size,          nvrtcGetCUBINSize,         ProgramHandle, std::size_t*)                             \
  X(cubin,               nvrtcGetCUBIN,             ProgramHandle, char*)
// clang-format on

struct Nvrtc {
  static const Nvrtc& instance() {
    static const auto* const nvrtc = new Nvrtc;
    return *nvrtc;
  }

  DriverLibrary library = load_newest_nvrtc();
#define SKEL_NVRTC_MEMBER(member, symbol, ...) \
  DriverFunction<Status(__VA_ARGS__)> member = library.find<Status(__VA_ARGS__)>(#symbol);
  SKEL_NVRTC_FUNCTIONS(SKEL_NVRTC_MEMBER)
#undef SKEL_NVRTC_MEMBER
};

/// NVRTC rejects a byte-order mark, so it is handed such files without one. It knows them by name alone.
std::vector<IncludedFile> unmarked_headers(const Code& source) {
  const std::vector<IncludedFile> files = included_files(source);
  std::vector<IncludedFile> headers;
  for (const auto& [name, path, text] : files)
    if (text.starts_with(byte_order_mark) && std::ranges::count(files, name, &IncludedFile::name) == 1)
      headers.push_back({name, path, text.substr(byte_order_mark.size())});
  return headers;
}

class Compilation {
 public:
  Compilation(const std::string& text, const std::string& name, std::span<const IncludedFile> headers) {
    std::vector<const char*> texts;
    std::vector<const char*> names;
    for (const IncludedFile& header : headers) {
      texts.push_back(header.text.c_str());
      names.push_back(header.name.c_str());
    }
    if (nvrtc_.create(&handle_, text.c_str(), name.c_str(), static_cast<int>(headers.size()), texts.data(),
                      names.data()) != Status::Success)
      throw CompileError(fmt::format("NVRTC could not start on {}", name));
  }
  ~Compilation() { nvrtc_.destroy(&handle_); }
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;

  /// Whether it succeeded. Each expression names a kernel, which is then instantiated.
  bool run(std::span<const std::string> options, std::span<const std::string> expressions = {}) {
    for (const std::string& expression : expressions) nvrtc_.add_expression(handle_, expression.c_str());
    std::vector<const char*> words;
    for (const std::string& option : options) words.push_back(option.c_str());
    return nvrtc_.compile(handle_, static_cast<int>(words.size()), words.data()) == Status::Success;
  }

  std::string log() const { return text_of(fetch(nvrtc_.log_size, nvrtc_.log)); }
  std::string ptx() const { return text_of(fetch(nvrtc_.ptx_size, nvrtc_.ptx)); }
  std::string cubin() const { return fetch(nvrtc_.cubin_size, nvrtc_.cubin); }

  std::string symbol_of(const std::string& expression) const {
    const char* symbol = "";
    nvrtc_.symbol_of(handle_, expression.c_str(), &symbol);
    return symbol;
  }

 private:
  static std::string text_of(const std::string& bytes) { return bytes.substr(0, bytes.find('\0')); }

  std::string fetch(const auto& measure, const auto& copy) const {
    std::size_t size = 0;
    measure(handle_, &size);
    std::string bytes(size, '\0');
    if (size != 0) copy(handle_, bytes.data());
    return bytes;
  }

  const Nvrtc& nvrtc_ = Nvrtc::instance();
  ProgramHandle handle_ = nullptr;
};

/// The newest that NVRTC knows, up to `wanted`.
int choose_architecture(int wanted) {
  const Nvrtc& nvrtc = Nvrtc::instance();
  int count = 0;
  nvrtc.count_architectures(&count);
  std::vector<int> known(count);
  nvrtc.list_architectures(known.data());
  std::erase_if(known, [&](int number) { return number > wanted; });
  if (known.empty())
    throw DeviceError(fmt::format("this NVRTC is too new for sm_{}: install an older one", wanted));
  return std::ranges::max(known);
}

bool mentions(std::span<const std::string> options, std::string_view word) {
  return std::ranges::any_of(options, [&](std::string_view option) {
    return option.starts_with('-') && option.substr(option.starts_with("--") ? 2 : 1).starts_with(word);
  });
}

/// Has the compiler itself tell the types, which PTX does not. It cannot where a kernel has no name that
/// reaches it from the end of the text; sizes from the PTX then have to do.
void add_types(std::vector<BuiltKernel>& kernels, const Code& source, std::span<const IncludedFile> headers,
               std::span<const std::string> options) {
  std::vector<std::string> probes;
  probes.reserve(kernels.size());
  for (const BuiltKernel& kernel : kernels) probes.push_back(probe_of(kernel));
  Compilation probing(fmt::format("{}\n\n{}", source.text, probe_definitions), source.file_name, headers);
  if (kernels.empty() || !probing.run(options, probes)) return;
  for (std::size_t i = 0; i < kernels.size(); ++i)
    read_probe(probing.symbol_of(probes[i]), kernels[i].signature);
}

CompiledCpp run_nvrtc(const Code& source, std::string_view architecture) {
  const auto wanted = static_cast<int>(sm_number(architecture));
  const int chosen = choose_architecture(wanted);
  std::vector<std::string> options = source.options;
  options.push_back("-I" + folder_of(source));
  const std::vector<IncludedFile> headers = unmarked_headers(source);
  for (const IncludedFile& header : headers) options.push_back("-I" + folder_of({.file_name = header.path}));
  if (!mentions(options, "fmad") && !mentions(options, "use_fast_math")) options.emplace_back("--fmad=false");
  const auto options_for = [&](std::string_view form) {
    std::vector<std::string> all = options;
    if (!mentions(all, "arch") && !mentions(all, "gpu-architecture"))
      all.push_back(fmt::format("-arch={}_{}", form, chosen));
    return all;
  };

  Compilation compilation(source.text, source.file_name, headers);
  if (!compilation.run(options_for(chosen == wanted ? "sm" : "compute")))
    throw CompileError(fmt::format("cannot build {}:\n{}", source.file_name, compilation.log()));
  CompiledCpp compiled{.code = {.source = {.kind = CodeKind::CudaCpp, .file_name = source.file_name},
                                .program = compilation.ptx()},
                       .cubin = compilation.cubin()};
  compiled.code.kernels = kernels_in_ptx(compiled.code.program);
  add_types(compiled.code.kernels, source, headers, options_for("compute"));
  return compiled;
}

}  // namespace

CompiledCpp compile_cpp(const Code& source, std::string_view architecture) {
  if (!has_disk_cache() || !is_self_contained(source)) return run_nvrtc(source, architecture);
  const std::string build = build_id_at(Nvrtc::instance().library.find_object<std::byte>("nvrtcVersion"));
  const std::string input = save_built_code({.source = source});
  const CacheSlot code_slot({"NVRTC's PTX", build, architecture, input});
  const CacheSlot cubin_slot({"NVRTC's cubin", build, architecture, input});
  if (const std::optional<std::string> code = code_slot.find())
    if (std::optional<std::string> cubin = cubin_slot.find())
      return {load_built_code(*code), std::move(*cubin)};
  CompiledCpp compiled = run_nvrtc(source, architecture);
  code_slot.store(save_built_code(compiled.code));
  cubin_slot.store(compiled.cubin);
  return compiled;
}

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  Nvrtc::instance().version(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

}  // namespace skel::runtime::cuda

#include "runtime/opencl/opencl_module.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "runtime/device/device.hpp"
#include "runtime/ipc/descriptor.hpp"
#include "runtime/kernels/built_module.hpp"
#include "runtime/kernels/kernel_compiler.hpp"
#include "runtime/kernels/portable_module.hpp"
#include "runtime/kernels/source.hpp"
#include "runtime/opencl/kernel_info.hpp"
#include "runtime/opencl/opencl_device.hpp"
#include "runtime/opencl/raw_kernel.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel::runtime::opencl {
namespace {

bool has_option(const Code& source, std::string_view start) {
  return std::ranges::any_of(source.options,
                             [&](const std::string& word) { return word.starts_with(start); });
}

/// Whether the source may need more than the OpenCL C 1.2 that every device takes.
bool may_use_extensions(const Code& source) {
  if (has_option(source, "-cl-std=CL2") || has_option(source, "-cl-std=CL3")) return true;
  constexpr std::string_view pragma = "EXTENSION";
  const std::string text = source.text + included_text(source);
  for (std::size_t at = 0; (at = text.find(pragma, at)) != text.npos;) {
    at += pragma.size();
    const std::string_view name = trimmed(std::string_view(text).substr(at, text.find(':', at) - at));
    if (name != "cl_khr_fp64" && name != "cl_khr_byte_addressable_store" && !name.ends_with("_atomics"))
      return true;
  }
  return false;
}

/// Drivers give only the names of types, and some print their errors. So the front end goes first.
std::vector<KernelSignature> describe(const Code& source) {
  const KernelCompiler* compiler = find_kernel_compiler();
  try {
    if (compiler) return compiler->describe(source);
  } catch (const CompileError&) {
    if (!may_use_extensions(source)) throw;
  }
  return {};
}

/// Macros go into the text, because drivers split their options at blanks.
std::string text_for_driver(const Code& source, const Target& target) {
  std::string text = target.has_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
  if (!has_option(source, "-cl-mad-enable") && !has_option(source, "-cl-fast-relaxed-math") &&
      !has_option(source, "-cl-unsafe-math-optimizations"))
    text += "#pragma OPENCL FP_CONTRACT OFF\n";
  for (const std::string_view option : source.options) {
    const std::size_t equals = option.find('=');
    if (option.starts_with("-U")) text += fmt::format("#undef {}\n", option.substr(2));
    if (option.starts_with("-D"))
      text += fmt::format("#define {} {}\n", option.substr(0, equals).substr(2),
                          equals == option.npos ? "1" : option.substr(equals + 1));
  }
  // Some drivers cache their results by this text alone.
  text += fmt::format("// {:x}\n", std::hash<std::string>()(included_text(source)));
  std::string name = source.file_name;
  std::ranges::replace_if(name, [](char c) { return c == '"' || c == '\\' || c == '\n' || c == '\r'; }, '_');
  return fmt::format("{}#line 1 \"{}\"\n{}\n", text, name, source.text);
}

/// Drivers split their options at blanks, some even within quotes. So a folder with an odd name is opened,
/// and named by its descriptor, which lasts as long as `opened`.
std::string options_for_driver(const Code& source, std::vector<ipc::Descriptor>& opened) {
  // Some platforms print their warnings unless given -w.
  std::string options = has_option(source, "-Werror") ? "-cl-kernel-arg-info" : "-cl-kernel-arg-info -w";
  const auto search = [&](const std::string& folder) {
    if (folder.find_first_of(" \t\n\"'\\") == folder.npos)
      options += " -I " + folder;
    else if (const auto& own = opened.emplace_back(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)))
      options += fmt::format(" -I /proc/self/fd/{}", own.get());
  };
  if (source.text.find("include") != source.text.npos) search(folder_of(source));
  for (const std::string& option : source.options) {
    if (option.starts_with("-I"))
      search(option.substr(2));
    else if (!option.starts_with("-D") && !option.starts_with("-U"))
      options.append(" ").append(option);
  }
  return options;
}

struct DriverBuild {
  Program program;
  /// With the signatures that the driver reports, which it need not do for a binary.
  std::vector<BuiltKernel> kernels;
};

DriverBuild build_with_driver(const Code& source, Device& device) {
  Queue& queue = queue_of(device);
  const CacheSlot slot = is_self_contained(source) ? Program::cache_slot(queue, "user's OpenCL binary",
                                                                         save_built_code({.source = source}))
                                                   : CacheSlot();
  std::vector<ipc::Descriptor> folders;
  const std::string options = options_for_driver(source, folders);
  if (const std::optional<std::string> saved = slot.find()) {
    BuiltCode cached = load_built_code(*saved);
    if (std::optional<Program> program = Program::from_cached(queue, cached.program, options))
      return {std::move(*program), std::move(cached.kernels)};
  }
  DriverBuild built{
      Program::from_text(queue, text_for_driver(source, device.target()), options, source.file_name)};
  for (const std::string& name : built.program.kernel_names())
    built.kernels.push_back({reported_signature(name, built.program.kernel(name).get(), queue)});
  if (std::string binary = slot ? built.program.binary_if_any() : ""; !binary.empty())
    slot.store(save_built_code({.kernels = built.kernels, .program = std::move(binary)}));
  return built;
}

class OpenClModule final : public BuiltModule {
 public:
  OpenClModule(BuiltCode built, Program program, Device& owner)
      : BuiltModule(std::make_shared<const BuiltCode>(std::move(built)), owner),
        program_(std::move(program)) {}

 private:
  std::unique_ptr<RawKernel> make_kernel(const BuiltKernel& kernel) override {
    return make_raw_kernel(kernel.signature, program_.kernel(kernel.signature.name), queue_of(device()));
  }

  void turn_into_binary(BuiltCode& saved) override { saved.program = program_.binary(); }

  void turn_into_intermediate(BuiltCode& saved) override {
    try {
      if (find_kernel_compiler()) saved = translate_opencl_c(saved.source);
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): OpenCL devices need only the text.
    }
  }

  Program program_;
};

}  // namespace

std::shared_ptr<Module> build_module(const Code& source, Device& device) {
  const std::vector<KernelSignature> described = describe(source);
  DriverBuild built = build_with_driver(source, device);
  for (BuiltKernel& kernel : built.kernels) {
    // The vendor's own macros may have chosen other kernels than the front end saw.
    const KernelSignature& reported = kernel.signature;
    const auto same = std::ranges::find_if(described, [&](const KernelSignature& known) {
      return known.name == reported.name && std::ranges::equal(known.parameters, reported.parameters, {},
                                                               &Parameter::passing, &Parameter::passing);
    });
    if (same != described.end()) kernel.signature = *same;
  }
  return std::make_shared<OpenClModule>(BuiltCode{.source = source, .kernels = std::move(built.kernels)},
                                        std::move(built.program), device);
}

std::shared_ptr<Module> load_module(BuiltCode binary, Device& device) {
  Program program = Program::from_binary(queue_of(device), binary.program, "", binary.source.file_name);
  return std::make_shared<OpenClModule>(std::move(binary), std::move(program), device);
}

}  // namespace skel::runtime::opencl

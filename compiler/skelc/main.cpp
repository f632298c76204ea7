// skelc: from C++ with SKEL_EXPORT functions to an object that needs only skel's runtime.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "compiler/codegen/llvm_scope.hpp"
#include "compiler/jit/ahead_of_time.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "compiler/jit/explain.hpp"
#include "compiler/skelc/files.hpp"
#include "compiler/skelc/header.hpp"
#include "compiler/skelc/object.hpp"
#include "skel/device.hpp"
#include "skel/error.hpp"

namespace skel::skelc {
namespace {

namespace fs = std::filesystem;

Examples examples_for(const Driver& driver, const Export& function, const Options& options) {
  std::vector<Shapes> wanted;
  for (const auto& [name, shapes] : options.shapes)
    if (name == function.name) wanted.push_back(shapes);
  return choose_examples(driver, function, wanted);
}

/// For each target, but only the first of the CPU's.
void show(const Driver& driver, const Export& function, const Example& example, const Options& options) {
  for (bool has_shown_cpu = false; const runtime::Target& target : options.targets) {
    if (target.backend == runtime::Backend::Cpu && std::exchange(has_shown_cpu, true)) continue;
    const auto print = [&](const jit::Scheduled& scheduled) {
      fmt::print("// {} on {}, for {}\n", function.name, to_string(target), describe(function, example));
      if (options.explains) fmt::print("{}", jit::describe_kernels(scheduled, to_string(target)));
      if (options.emit) fmt::print("{}", jit::render(*options.emit, scheduled, target));
    };
    jit::compile_ahead(
        driver.trace(function, example, graph::Fit::Exact, target.backend).traced, target,
        {.image_of = [](const ir::Function&) { return runtime::KernelImage(); }, .inspect = print});
  }
}

void check_outputs(const Options& options, const Program& program) {
  if (options.output.empty()) return;
  if (const std::string header = options.output + ".h";
      !options.embeds && fs::exists(header) && !read_file(header).starts_with(header_banner))
    throw FileError(header + " was not written by skelc, so it stays; give -o another path");
  if (!options.depfile.empty() && program.files_read.contains(fs::weakly_canonical(options.depfile)))
    throw FileError(options.depfile + " is a source, so it stays; give --depfile another path");
}

void embed(const std::vector<DeviceFunction>& functions, const Options& options) {
  if (functions.empty())
    throw CompileError("no SKEL_FUNCTION takes and gives numbers, so there is nothing to embed");
  for (const DeviceFunction& function : functions)
    if (!function.is_visible)
      reject(function.place,
             "--embed cannot name a function that is static, or in an unnamed namespace; make it inline");
  write_file(options.output + ".o", embedding_object(functions));
}

void export_functions(Program& program, const std::vector<DeviceFunction>& functions,
                      const Options& options) {
  if (program.exports.empty()) throw CompileError("no function is marked SKEL_EXPORT");
  for (const auto& [name, shapes] : options.shapes)
    if (std::ranges::count(program.exports, name, &Export::name) == 0)
      throw ArgumentError(fmt::format("--shapes names {}, which is not exported", name));

  const DeviceScope scope("cpu");
  const Driver driver(program, functions);
  std::vector<Examples> examples;
  examples.reserve(program.exports.size());
  for (const Export& function : program.exports) {
    try {
      examples.push_back(examples_for(driver, function, options));
    } catch (const Reported&) {  // NOLINT(bugprone-empty-catch): the others may have mistakes too.
    }
  }
  if (examples.size() < program.exports.size()) throw Reported();
  std::vector<Compiled> compiled;
  for (std::size_t k = 0; k < examples.size(); ++k) {
    if (options.emit || options.explains)
      show(driver, program.exports[k], examples[k].required.front(), options);
    if (!options.output.empty())
      compiled.push_back(compile_export(driver, program.exports[k], examples[k], options));
  }
  if (options.output.empty()) return;
  write_file(options.output + ".o", library_object(options.library, compiled));
  write_file(options.output + ".h", library_header(options.library, compiled));
}

void run(const Options& options) {
  {
    const codegen::LlvmScope starts_llvm;
  }
  Program program = parse(options);
  check_outputs(options, program);
  const std::vector<DeviceFunction> functions = translate_functions(*program.module);
  if (options.embeds)
    embed(functions, options);
  else
    export_functions(program, functions, options);
  if (!options.depfile.empty())
    write_file(options.depfile, dependency_rule(options.output + ".o", program.files_read));
}

}  // namespace
}  // namespace skel::skelc

int main(int argc, char** argv) {
  using namespace skel;
  // The output must depend on the source alone.
  unsetenv("SKEL_MATH");
  try {
    const skelc::Options options = skelc::parse_options(argc, argv);
    jit::on_compiler_thread([&] { skelc::run(options); });
    return 0;
  } catch (const skelc::Reported&) {
    return 1;
  } catch (const ArgumentError& error) {
    std::fprintf(stderr, "skelc: error: %s; see skelc --help\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skelc: error: %s\n", error.what());
    return 1;
  }
}

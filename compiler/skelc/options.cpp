#include "compiler/skelc/options.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>

#include <algorithm>
#include <filesystem>

#include "skel/error.hpp"

namespace skel::skelc {
namespace {

namespace cl = llvm::cl;
namespace fs = std::filesystem;
using List = cl::list<std::string>;
using Text = cl::opt<std::string>;

constexpr const char* overview = R"(compiles skel's arrays ahead of time

  skelc filters.cpp --target cpu,cuda:sm_90,opencl -o out/filters

writes out/filters.o and out/filters.h, with a C++ and a C function for each SKEL_EXPORT function. They link
with skel's runtime alone. Other flags for Clang go after --.
)";

std::vector<runtime::Target> targets_for(const std::vector<std::string>& texts) {
  std::vector<runtime::Target> targets;
  const auto add = [&](const runtime::Target& target) {
    if (std::ranges::count(targets, target) == 0) targets.push_back(target);
  };
  const std::array<std::string, 3> levels{"cpu:x86-64-v4", "cpu:x86-64-v3", "cpu:x86-64"};
  for (const std::string& text : texts) {
    if (text.starts_with("cpu:") && std::ranges::count(levels, text) == 0)
      throw ArgumentError(
          fmt::format("unknown target \"{}\": use cpu, or one of {}", text, llvm::join(levels, ", ")));
    if (text != "cpu")
      add(runtime::parse_target(text));
    else
      for (const std::string& level : levels) add(runtime::parse_target(level));
  }
  return targets;
}

/// From "tone=1080x1920,3", where an input of rank 0 has empty text.
std::pair<std::string, Shapes> parse_shapes(llvm::StringRef text) {
  const auto [function, list] = text.split('=');
  Shapes shapes;
  for (const llvm::StringRef shape : llvm::split(list, ',')) {
    std::vector<std::int64_t>& extents = shapes.emplace_back();
    if (shape.trim().empty()) continue;
    for (const llvm::StringRef extent : llvm::split(shape, 'x'))
      if (extent.trim().getAsInteger(10, extents.emplace_back()) || extents.back() < 1)
        throw ArgumentError(
            fmt::format("--shapes takes positive extents, as in tone=1080x1920,3, not \"{}\"", text.str()));
  }
  return {function.str(), shapes};
}

std::string library_name(const std::string& given, const std::string& output) {
  std::string name = given.empty() ? fs::path(output).filename().string() : given;
  if (given.empty())
    std::ranges::replace_if(name, [](char c) { return c == '-' || c == '.' || c == ' '; }, '_');
  const bool is_identifier = !name.empty() && !llvm::isDigit(name.front()) &&
                             std::ranges::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
  if (!is_identifier)
    throw ArgumentError(
        fmt::format("\"{}\" is no identifier, so it cannot name the library; give --name", name));
  return name;
}

}  // namespace

Options parse_options(int argc, const char* const* argv) {
  static cl::OptionCategory category("Options");
  const cl::cat ours(category);
  static const List files(cl::Positional, cl::desc("FILE..."), ours);
  static const Text output("o", cl::value_desc("PATH"), cl::desc("Write PATH.o and PATH.h"), ours);
  static const Text name("name", cl::value_desc("NAME"), ours,
                         cl::desc("The C++ namespace and the C prefix; by default, the last part of PATH"));
  static const List targets("target", cl::CommaSeparated, cl::value_desc("LIST"), ours,
                            cl::desc("Some of cpu (the default), cuda[:sm_NN] and opencl"));
  static const List folders("I", cl::Prefix, cl::value_desc("FOLDER"), cl::desc("Look there for headers"),
                            ours);
  static const List macros("D", cl::Prefix, cl::value_desc("NAME[=VALUE]"), cl::desc("Define a macro"), ours);
  static const Text database(
      "p", cl::value_desc("PATH"), ours,
      cl::desc("Take flags from this compile_commands.json, or the one in this folder"));
  static const List shapes("shapes", cl::value_desc("FUNCTION=HxW,N"), ours,
                           cl::desc("Be sure to have the best plan for inputs of these shapes"));
  static const cl::opt<bool> embed("embed", ours,
                                   cl::desc("Write only PATH.o, which gives the SKEL_FUNCTIONs to the JIT"));
  static const Text emit("emit", cl::value_desc("STAGE"), cl::desc("Print graph, kernel, llvm or code"),
                         ours);
  static const cl::opt<bool> explain("explain", cl::desc("Print the kernels, and why each ends"), ours);
  static const Text depfile("depfile", cl::value_desc("FILE"), ours,
                            cl::desc("List the files that were read, as make and Ninja want them"));

  const auto* const dashes = std::find(argv, argv + argc, std::string_view("--"));
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "skelc " SKEL_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(static_cast<int>(dashes - argv), argv, overview, &llvm::errs()))
    std::exit(2);

  Options options{
      .files = {files.begin(), files.end()},
      .database = database,
      .targets = targets.empty() ? targets_for({"cpu"}) : targets_for({targets.begin(), targets.end()}),
      .output = output,
      .depfile = depfile,
      .explains = explain,
      .embeds = embed};
  for (const std::string& folder : folders) options.flags.push_back("-I" + fs::absolute(folder).string());
  for (const std::string& macro : macros) options.flags.push_back("-D" + macro);
  if (dashes != argv + argc) options.flags.insert(options.flags.end(), dashes + 1, argv + argc);
  for (const std::string& text : shapes) options.shapes.insert(parse_shapes(text));
  if (emit.getNumOccurrences() != 0) options.emit = jit::parse_stage("--emit", emit);
  if (fs::is_directory(options.database)) options.database += "/compile_commands.json";
  if (options.output.ends_with(".o")) options.output.resize(options.output.size() - 2);

  const bool prints = options.emit || options.explains;
  if (options.files.empty() && options.database.empty()) throw ArgumentError("name a C++ file");
  if (options.embeds && prints)
    throw ArgumentError("--embed makes no kernels for --emit or --explain to show");
  if (options.output.empty() && (!prints || !options.depfile.empty()))
    throw ArgumentError("say where to write, with -o");
  if (!options.output.empty() && !options.embeds) options.library = library_name(name, options.output);
  return options;
}

}  // namespace skel::skelc

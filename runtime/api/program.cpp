#include "skel/runtime/program.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/api/program_code.hpp"
#include "runtime/api/single_device.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel {
namespace {

constexpr std::size_t largest_program = std::size_t{64} << 20;

runtime::CodeKind code_kind(ProgramKind kind) {
  switch (kind) {
    case ProgramKind::opencl: return runtime::CodeKind::OpenClC;
    case ProgramKind::cuda: return runtime::CodeKind::CudaCpp;
    case ProgramKind::intermediate: return runtime::CodeKind::Intermediate;
    case ProgramKind::binary: return runtime::CodeKind::Binary;
    case ProgramKind::dataflow: break;
  }
  throw DeviceError("no device can run a dataflow graph: use OpenCL C, CUDA C++ or a saved program");
}

/// Blanks part the words, but not within single or double quotes.
std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char next : text) {
    if (quote != 0 ? next == quote : next == '"' || next == '\'')
      quote = quote != 0 ? '\0' : next;
    else if (quote != 0 || std::isspace(static_cast<unsigned char>(next)) == 0)
      words.back() += next;
    else if (!words.back().empty())
      words.emplace_back();
  }
  if (quote != 0)
    throw ArgumentError(fmt::format("a quote is not closed in the compiler arguments: {}", text));
  if (words.back().empty()) words.pop_back();
  return words;
}

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail_on_file(std::string_view action, const std::string& path) {
  throw FileError(fmt::format("cannot {} the program {}: {}", action, path, std::strerror(errno)));
}

}  // namespace

runtime::Code api::make_code(std::string text, const std::string& path, ProgramKind kind,
                             std::string_view compiler_arguments) {
  const runtime::CodeKind known_kind = code_kind(kind);
  if (runtime::trimmed(text).empty())
    throw CompileError(fmt::format("the program {}{}has no text", path, path.empty() ? "" : " "));
  return {.kind = known_kind,
          .text = std::move(text),
          .file_name = path,
          .options = split_words(compiler_arguments)};
}

std::string api::read_program(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_on_file("read", path);
  std::string text;
  std::array<char, 4096> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    if (text.size() + count > largest_program)
      throw FileError(fmt::format("the program {} is larger than {} MiB", path, largest_program >> 20));
    text.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail_on_file("read", path);
  return text;
}

Program::Program(std::string text, const std::string& path, const ProgramOptions& options)
    : device_(api::public_device(api::single_device(options.device))),
      size_(options.size),
      code_(runtime::build(api::make_code(std::move(text), path, options.kind, options.compiler_arguments),
                           api::runtime_device(device_))) {}

Program::Program(std::string_view text, const ProgramOptions& options)
    : Program(std::string(text), "", options) {}

Program Program::load(const std::string& path, const ProgramOptions& options) {
  return {api::read_program(path), path, options};
}

void Program::save(const std::string& path, ProgramKind kind) const {
  if (kind != ProgramKind::intermediate && kind != ProgramKind::binary)
    throw ArgumentError("save: a program is saved as ProgramKind::intermediate or ProgramKind::binary");
  const std::string bytes = code_->save(code_kind(kind));
  const File file(std::fopen(path.c_str(), "wbe"));
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0)
    fail_on_file("write", path);
}

std::vector<std::string> Program::kernel_names() const { return code_->kernel_names(); }

std::size_t Program::default_count() const {
  if (!size_)
    throw ArgumentError("buffer: the program has no default size; give the buffer one, or use set_size");
  return size_.count();
}

}  // namespace skel

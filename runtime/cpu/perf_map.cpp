#include "runtime/cpu/perf_map.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "runtime/ipc/descriptor.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

/// How far into its section a function starts, and the size of that section, which has its helpers too.
struct Placement {
  std::uint64_t offset;
  std::uint64_t section_bytes;
};

template <class T>
T read(const std::string& object, std::size_t offset) {
  T value{};
  object.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

/// The linker has accepted the object, and found the function in it.
Placement find_function(const std::string& object, std::string_view name) {
  const auto header = read<Elf64_Ehdr>(object, 0);
  const auto section = [&](std::size_t k) {
    return read<Elf64_Shdr>(object, header.e_shoff + k * sizeof(Elf64_Shdr));
  };
  for (std::size_t k = 0; k < header.e_shnum; ++k) {
    const Elf64_Shdr table = section(k);
    if (table.sh_type != SHT_SYMTAB) continue;
    for (std::size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym))
      if (const auto symbol = read<Elf64_Sym>(object, table.sh_offset + at);
          ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          name == &object.at(section(table.sh_link).sh_offset + symbol.st_name))
        return {symbol.st_value, section(symbol.st_shndx).sh_size};
  }
  throw CompileError(fmt::format("internal error: the object of {} does not define it", name));
}

}  // namespace

bool wants_perf_map() {
  const std::string_view text = setting("SKEL_PERF_MAP");
  if (!text.empty() && text != "0" && text != "1")
    throw Error(fmt::format("SKEL_PERF_MAP must be 0 or 1, not \"{}\"", text));
  return text == "1";
}

void add_to_perf_map(std::string_view name, const KernelImage& image, NativeEntry entry) {
  const auto [offset, bytes] = find_function(image.code, image.name);
  std::string line =
      fmt::format("{:x} {:x} {}", reinterpret_cast<std::uintptr_t>(entry) - offset, bytes, name);
  std::ranges::replace(line, '\n', ' ');
  line += '\n';
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  // Anyone may leave a link or a pipe in that folder.
  const ipc::Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644));
  if (!file || write(file.get(), line.data(), line.size()) != std::ssize(line))
    throw FileError(
        fmt::format("SKEL_PERF_MAP: cannot write {}: {}", path, std::generic_category().message(errno)));
}

}  // namespace skel::runtime

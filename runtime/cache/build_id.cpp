#include "runtime/cache/build_id.hpp"

#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace skel::runtime {
namespace {

using Segment = ElfW(Phdr);
using Note = ElfW(Nhdr);

struct LoadedObject {
  std::uintptr_t base = 0;
  const char* file = "";
  std::span<const Segment> segments;

  bool holds(std::uintptr_t address) const {
    return std::ranges::any_of(segments, [&](const Segment& segment) {
      return segment.p_type == PT_LOAD && address - base - segment.p_vaddr < segment.p_memsz;
    });
  }
};

LoadedObject object_at(const void* address) {
  struct Search {
    std::uintptr_t address;
    LoadedObject found;
  } search{reinterpret_cast<std::uintptr_t>(address)};
  const auto visit = [](dl_phdr_info* info, std::size_t, void* state) {
    auto& [wanted, found] = *static_cast<Search*>(state);
    const LoadedObject object{info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum}};
    if (!object.holds(wanted)) return 0;
    found = object;
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

std::string_view find_build_note(const LoadedObject& object, const Segment& segment) {
  const std::size_t grain = std::max<std::size_t>(segment.p_align, 4);
  const auto aligned = [&](std::size_t offset) { return (offset + grain - 1) / grain * grain; };
  const std::string_view notes(reinterpret_cast<const char*>(object.base + segment.p_vaddr), segment.p_memsz);
  for (std::size_t at = 0; at + sizeof(Note) <= notes.size();) {
    const Note& note = *reinterpret_cast<const Note*>(&notes[at]);
    const std::size_t contents = aligned(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(at + sizeof note).starts_with(ELF_NOTE_GNU))
      return notes.substr(contents, note.n_descsz);
    at = aligned(contents + note.n_descsz);
  }
  return {};
}

}  // namespace

std::string build_id_at(const void* address) {
  const LoadedObject object = object_at(address);
  for (const Segment& segment : object.segments)
    if (segment.p_type == PT_NOTE)
      if (const std::string_view id = find_build_note(object, segment); !id.empty()) return std::string(id);
  struct stat status{};
  stat(*object.file != '\0' ? object.file : "/proc/self/exe", &status);
  return fmt::format("{} {} {}.{}", object.file, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

}  // namespace skel::runtime

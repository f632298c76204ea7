#include "compiler/jit/cache_slots.hpp"

#include <fmt/core.h>

#include <string>

#include "compiler/codegen/codegen.hpp"
#include "runtime/cache/build_id.hpp"

namespace skel::jit {
namespace {

const std::string& compiler_build() {
  static const char marker = 0;
  static const std::string& id = *new std::string(runtime::build_id_at(&marker));
  return id;
}

std::string key_of(const runtime::Target& target) {
  // A new member must join the key, so this does not compile until it has.
  const auto& [backend, architecture, vector_bytes, cache_bytes, max_arguments, max_group_size, has_double,
               has_exact_float, has_aligned_buffers] = target;
  return fmt::format("{} {} {} {} {} {} {} {} {}", name_of(backend),
                     backend == runtime::Backend::Cpu ? codegen::processor_text(target) : architecture,
                     vector_bytes, cache_bytes, max_arguments, max_group_size, has_double, has_exact_float,
                     has_aligned_buffers);
}

}  // namespace

runtime::CacheSlot cache_slot(std::string_view kind, std::string_view input) {
  return runtime::CacheSlot({kind, compiler_build(), input});
}

runtime::CacheSlot cache_slot(std::string_view kind, std::string_view input, const runtime::Target& target) {
  if (!runtime::has_disk_cache()) return {};
  return runtime::CacheSlot({kind, compiler_build(), key_of(target), input});
}

}  // namespace skel::jit

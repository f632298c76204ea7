#include "runtime/cache/entry.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "runtime/support/records.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

constexpr RecordFormat format{.magic = "SKELKEPT", .version = 1, .noun = "cache entry"};

using KeyAndValue = std::array<std::string, 2>;

}  // namespace

std::vector<std::byte> seal_entry(std::string_view key, std::string_view value) {
  return save_record(format, KeyAndValue{std::string(key), std::string(value)});
}

std::optional<std::string> open_entry(std::string_view key, std::span<const std::byte> bytes) {
  if (bytes.size() > largest_entry_bytes) return std::nullopt;
  try {
    KeyAndValue entry = load_record<KeyAndValue>(format, bytes);
    if (entry.front() != key) return std::nullopt;
    return std::move(entry.back());
  } catch (const FileError&) {
    return std::nullopt;
  }
}

std::string digest_of(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace skel::runtime

#include "runtime/cache/disk_cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "runtime/cache/build_id.hpp"
#include "runtime/cache/folder.hpp"
#include "runtime/support/parse.hpp"
#include "runtime/support/sizes.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t default_capacity = std::size_t{256} << 20;

std::size_t configured_capacity() {
  const std::string_view text = setting("SKEL_CACHE_SIZE");
  if (text.empty()) return default_capacity;
  if (const std::optional<std::size_t> bytes = parse_size(text)) return *bytes;
  throw Error(fmt::format(
      "SKEL_CACHE_SIZE is \"{}\": use a size in B, KiB, MiB, GiB or TiB, as in 2GiB, or 0 for no disk cache",
      text));
}

/// Empty if there is none.
fs::path configured_folder() {
  std::error_code no_working_folder;
  if (const fs::path chosen = setting("SKEL_CACHE_DIR"); !chosen.empty())
    return fs::absolute(chosen, no_working_folder);
  // Under sudo, these may still be the caller's, who could not use what root made there.
  const auto is_usable = [](const fs::path& path) {
    struct stat status{};
    return path.is_absolute() && (stat(path.c_str(), &status) != 0 || status.st_uid == geteuid());
  };
  if (const fs::path caches = setting("XDG_CACHE_HOME"); is_usable(caches)) return caches / "skel";
  if (const fs::path home = setting("HOME"); is_usable(home)) return home / ".cache/skel";
  return {};
}

/// Null if the cache is off. Never destroyed, because global arrays may be evaluated at exit.
const CacheFolder* folder() {
  static const CacheFolder* const instance = []() -> const CacheFolder* {
    const std::size_t capacity = configured_capacity();
    const fs::path path = capacity != 0 ? configured_folder() : fs::path();
    // Users may be given the same folder, and it may hold files that are not skel's.
    return path.empty() ? nullptr : new CacheFolder(path / fmt::format("user-{}", geteuid()), capacity);
  }();
  return instance;
}

}  // namespace

bool has_disk_cache() { return folder() != nullptr; }

CacheSlot::CacheSlot(std::initializer_list<std::string_view> key_parts) {
  if (!has_disk_cache()) return;
  static const std::string& runtime_build = *new std::string(build_id_at(&default_capacity));
  key_ = runtime_build;
  for (const std::string_view part : key_parts) key_.append(fmt::format("\n{} ", part.size())).append(part);
}

std::optional<std::string> CacheSlot::find() const { return *this ? folder()->find(key_) : std::nullopt; }

void CacheSlot::store(std::string_view value) const {
  if (*this) folder()->store(key_, value);
}

std::string CacheSlot::find_or(const std::function<std::string()>& make) const {
  if (std::optional<std::string> found = find()) return std::move(*found);
  std::string value = make();
  store(value);
  return value;
}

}  // namespace skel::runtime

#include "runtime/cache/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "runtime/cache/entry.hpp"
#include "runtime/ipc/descriptor.hpp"

namespace skel::runtime {
namespace {

namespace fs = std::filesystem;
using ipc::Descriptor;

/// Has a byte for each block that entries take, so that a writer can add its share in one atomic append and
/// need not list the folder. It errs on the high side, and each sweep corrects it.
constexpr const char* tally_name = "tally";

std::size_t blocks_of(std::size_t bytes) {
  return (bytes + CacheFolder::block_bytes - 1) / CacheFolder::block_bytes;
}

/// Never follows a link, nor waits for a pipe.
Descriptor open_in(const Descriptor& folder, const char* name, int flags) {
  return Descriptor(
      openat(folder.get(), name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

/// Nothing unless it is a regular file of this user's.
std::optional<std::size_t> size_of_own(const Descriptor& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
    return std::nullopt;
  return status.st_size;
}

Descriptor open_private(const fs::path& path) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (fstat(folder.get(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    return Descriptor();
  return folder;
}

void make_folders(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno != ENOENT || !path.has_relative_path()) return;
  make_folders(path.parent_path());
  mkdir(path.c_str(), S_IRWXU);
}

/// Whether `transfer`, which is `read` or `write`, moved all of the bytes.
template <class Byte>
bool transfer_all(const auto& transfer, const Descriptor& file, std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(file.get(), bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
  return true;
}

/// A write beyond `ulimit -f` would end the process.
bool may_write(std::size_t file_bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_bytes <= limit.rlim_cur;
}

void write_entry(const Descriptor& folder, const std::string& name, std::span<const std::byte> bytes) {
  // Containers that share a folder repeat thread ids.
  const std::string draft =
      fmt::format("{}.{}.{}", name, gettid(), std::chrono::steady_clock::now().time_since_epoch().count());
  Descriptor file = open_in(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return;
  const bool is_written = transfer_all(write, file, bytes);
  file = Descriptor();
  if (!is_written || renameat(folder.get(), draft.c_str(), folder.get(), name.c_str()) != 0)
    unlinkat(folder.get(), draft.c_str(), 0);
}

struct Listed {
  std::pair<std::time_t, long> last_use;
  std::size_t blocks;
  std::string name;
};

/// With the drafts that killed processes have left.
std::vector<Listed> list_entries(const Descriptor& folder) {
  const int own = openat(folder.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(own), closedir);
  std::vector<Listed> entries;
  if (!listing) {
    const Descriptor unused(own);
    return entries;
  }
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    const bool is_ours = std::min(name.find_first_not_of("0123456789abcdef"), name.size()) == digest_length;
    if (struct stat status{}; is_ours && fstatat(own, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
      entries.push_back(
          {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, blocks_of(status.st_size), std::string(name)});
  }
  return entries;
}

/// Keeps the entries that were used last, up to `room` blocks, and returns the blocks that remain.
std::size_t sweep(const Descriptor& folder, std::size_t room) {
  std::vector<Listed> entries = list_entries(folder);
  std::ranges::sort(entries, std::greater(), &Listed::last_use);
  std::size_t seen = 0;
  std::size_t kept = 0;
  for (const Listed& entry : entries) {
    seen += entry.blocks;
    if (seen <= room)
      kept = seen;
    else
      unlinkat(folder.get(), entry.name.c_str(), 0);
  }
  return kept;
}

/// Counts a new entry's blocks, having made room for them. Returns whether it could.
bool reserve(const Descriptor& folder, std::size_t blocks, std::size_t capacity) {
  const Descriptor tally = open_in(folder, tally_name, O_WRONLY | O_CREAT | O_APPEND);
  const std::optional<std::size_t> before = size_of_own(tally);
  if (!before || !may_write(*before + 2 * capacity)) return false;
  const bool is_over = *before + blocks > capacity;
  // An empty tally may be new, after someone removed the old one.
  if (is_over || *before == 0) {
    const std::size_t kept =
        sweep(folder, std::min(is_over ? capacity / 4 * 3 : capacity, capacity - blocks));
    const std::size_t added_meanwhile = std::max(size_of_own(tally).value_or(0), *before) - *before;
    if (ftruncate(tally.get(), static_cast<off_t>(kept + added_meanwhile)) != 0) return false;
  }
  const std::vector<std::byte> share(blocks);
  return transfer_all(write, tally, std::span(share));
}

}  // namespace

std::optional<std::string> CacheFolder::find(std::string_view key) const {
  const Descriptor file = open_in(open_private(path_), digest_of(key).c_str(), O_RDONLY);
  const std::optional<std::size_t> size = size_of_own(file);
  if (!size || *size > largest_entry_bytes) return std::nullopt;
  std::vector<std::byte> bytes(*size);
  if (!transfer_all(read, file, std::span(bytes))) return std::nullopt;
  futimens(file.get(), nullptr);
  return open_entry(key, bytes);
}

void CacheFolder::store(std::string_view key, std::string_view value) const {
  const std::vector<std::byte> bytes = seal_entry(key, value);
  const std::size_t blocks = blocks_of(bytes.size());
  if (bytes.size() > largest_entry_bytes || blocks > capacity_blocks_ || !may_write(bytes.size())) return;
  make_folders(path_);
  const Descriptor folder = open_private(path_);
  if (folder && reserve(folder, blocks, capacity_blocks_)) write_entry(folder, digest_of(key), bytes);
}

}  // namespace skel::runtime

#include "runtime/ipc/segment.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "runtime/ipc/runtime_folder.hpp"
#include "skel/error.hpp"

namespace skel::runtime::ipc {
namespace {

std::optional<std::size_t> size_if_alive(Segment::Key key) {
  shmid_ds status{};
  if (shmctl(key.id, IPC_STAT, &status) != 0 || status.shm_cpid != key.creator ||
      status.shm_perm.cuid != geteuid())
    return std::nullopt;
  return status.shm_segsz;
}

std::byte* map(int id) {
  void* const address = shmat(id, nullptr, 0);
  return address == reinterpret_cast<void*>(-1) ? nullptr : static_cast<std::byte*>(address);
}

/// The runtime folder's names, locked so that a stale one is not removed just as it is replaced.
class Names {
 public:
  explicit Names(Descriptor folder) : folder_(std::move(folder)) {
    while (flock(folder_.get(), LOCK_EX) != 0 && errno == EINTR) continue;
  }
  // Closing is not enough if another thread has forked.
  ~Names() { flock(folder_.get(), LOCK_UN); }
  Names(const Names&) = delete;
  Names& operator=(const Names&) = delete;

  /// Removes the name if it is stale. Other files are left alone.
  std::optional<Segment::Key> find(const char* name) const {
    std::array<char, 64> text{};
    Segment::Key key{};
    if (readlinkat(folder_.get(), name, text.data(), text.size() - 1) < 0 ||
        std::sscanf(text.data(), "skel-segment-1 %d %d", &key.id, &key.creator) != 2)
      return std::nullopt;
    if (key.is_alive()) return key;
    remove(name);
    return std::nullopt;
  }

  void put(const std::string& name, Segment::Key key) const {
    remove(name.c_str());
    const std::string text = fmt::format("skel-segment-1 {} {}", key.id, key.creator);
    if (symlinkat(text.c_str(), folder_.get(), name.c_str()) != 0)
      fail_with_errno("cannot name shared memory in " + runtime_folder());
  }

  void remove(const char* name) const { unlinkat(folder_.get(), name, 0); }

  void sweep_once() const {
    static std::atomic<bool> is_swept = false;
    if (is_swept.exchange(true)) return;
    DIR* const listing = opendir(runtime_folder().c_str());
    if (!listing) return;
    while (const dirent* entry = readdir(listing)) find(entry->d_name);
    closedir(listing);
  }

 private:
  Descriptor folder_;
};

Descriptor reopen(const std::string& folder) {
  return Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

}  // namespace

bool Segment::Key::is_alive() const { return size_if_alive(*this).has_value(); }

Segment::Segment(std::size_t bytes)
    : key_{shmget(IPC_PRIVATE, bytes, IPC_CREAT | S_IRUSR | S_IWUSR), getpid()} {
  std::byte* const address = key_.id < 0 ? nullptr : map(key_.id);
  const int error = errno;
  shmctl(key_.id, IPC_RMID, nullptr);
  if (!address)
    throw MemoryError(
        fmt::format("cannot get {} bytes of shared memory: {}; ipcs -l shows the system's limits", bytes,
                    std::generic_category().message(error)));
  bytes_ = {address, bytes};
}

Segment::~Segment() {
  shmdt(bytes_.data());
  if (!name_.empty()) Names(reopen(folder_)).find(name_.c_str());
}

std::unique_ptr<Segment> Segment::attach(const std::string& name) {
  std::optional<Key> key;
  {
    const Names names(open_runtime_folder());
    names.sweep_once();
    key = names.find(name.c_str());
  }
  const std::optional<std::size_t> size = key ? size_if_alive(*key) : std::nullopt;
  std::byte* const address = size ? map(key->id) : nullptr;
  if (!address) return nullptr;
  std::unique_ptr<Segment> segment(new Segment(*key, {address, *size}));
  segment->folder_ = runtime_folder();
  segment->name_ = name;
  return segment;
}

void Segment::publish(const std::string& name) {
  const Names names(open_runtime_folder());
  names.sweep_once();
  names.put(name, key_);
  folder_ = runtime_folder();
  name_ = name;
}

void Segment::withdraw() const {
  const Names names(reopen(folder_));
  if (names.find(name_.c_str()) == key_) names.remove(name_.c_str());
}

}  // namespace skel::runtime::ipc

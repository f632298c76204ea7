#include "skel/runtime/shared.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "runtime/buffers/storage.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "runtime/ipc/task_table.hpp"
#include "skel/error.hpp"

namespace skel {
namespace {

using runtime::ipc::Segment;
using runtime::ipc::TaskTable;

constexpr std::size_t longest_name = 80;

/// What comes before the elements. Its size keeps any OpenCL type aligned.
struct alignas(128) Header {
  detail::PlainType type;
};

/// Any bytes may be in a name. The number is the version of the layout.
std::string file_name_for(std::string_view name) {
  if (name.empty() || name.size() > longest_name)
    throw ArgumentError(
        fmt::format("a shared buffer's name has 1 to {} bytes, not {}", longest_name, name.size()));
  std::string file = "buffer1.";
  for (const char byte : name)
    if (byte > ' ' && byte <= '~' && byte != '/' && byte != '%')
      file += byte;
    else
      file += fmt::format("%{:02x}", static_cast<unsigned char>(byte));
  return file;
}

std::string describe(detail::PlainType type) {
  if (!type.scalar) return fmt::format("structs of {} bytes", type.size);
  return fmt::format("{}-byte elements of {}", type.size,
                     detail::device_type_name(*type.scalar, DeviceKind::opencl));
}

/// A process has one record of a segment however often it attaches, so that its tasks on it are ordered.
detail::BufferPart buffer_over(std::shared_ptr<Segment> segment) {
  struct Attached {
    std::mutex mutex;
    std::map<Segment::Key, std::weak_ptr<runtime::Storage>> records;
  };
  static const auto attached = std::make_shared<Attached>();

  const Segment::Key key = segment->key();
  const std::span<std::byte> elements = segment->bytes().subspan(sizeof(Header));
  const std::lock_guard lock(attached->mutex);
  std::weak_ptr<runtime::Storage>& record = attached->records[key];
  if (auto storage = record.lock()) return {.storage = std::move(storage), .bytes = elements.size()};

  runtime::Storage::Traits traits{
      .ownership = Ownership::wrapped, .is_shared = true, .owner = std::move(segment)};
  detail::BufferPart part{
      .storage = std::make_shared<runtime::Storage>(runtime::cpu_device(), runtime::Buffer::wrap(elements),
                                                    elements.size(), std::move(traits)),
      .bytes = elements.size()};
  record = part.storage;
  part.storage->on_destruction([all = attached, key] {
    const std::lock_guard later_lock(all->mutex);
    if (all->records[key].expired()) all->records.erase(key);
  });
  return part;
}

}  // namespace

detail::BufferPart detail::buffers::create_shared(std::string_view name, PlainType type, std::size_t count) {
  const std::string file = file_name_for(name);
  if (count > PTRDIFF_MAX / type.size)
    throw MemoryError(fmt::format("the shared buffer \"{}\" cannot have {} elements", name, count));
  auto segment = std::make_shared<Segment>(sizeof(Header) + (count * type.size));
  new (segment->bytes().data()) Header{type};
  segment->publish(file);
  return buffer_over(std::move(segment));
}

detail::BufferPart detail::buffers::attach_shared(std::string_view name, PlainType type,
                                                  std::optional<std::size_t> count) {
  std::shared_ptr<Segment> segment = Segment::attach(file_name_for(name));
  if (!segment) throw ArgumentError(fmt::format("no process has a shared buffer called \"{}\"", name));
  const PlainType held = reinterpret_cast<const Header*>(segment->bytes().data())->type;
  if (held.scalar != type.scalar || held.size != type.size)
    throw ArgumentError(
        fmt::format("the shared buffer \"{}\" holds {}, not {}", name, describe(held), describe(type)));
  const std::size_t held_count = (segment->bytes().size() - sizeof(Header)) / type.size;
  if (count && *count != held_count)
    throw ArgumentError(
        fmt::format("the shared buffer \"{}\" has {} elements, not {}", name, held_count, *count));
  return buffer_over(std::move(segment));
}

SharedTask::SharedTask(const Future& task)
    : table_(TaskTable::own()), process_(getpid()), id_(table_->add()) {
  task.then([table = table_, id = id_](const std::exception_ptr& error) { table->end(id, error); });
}

SharedTask SharedTask::attach(int process, std::uint64_t id) {
  std::shared_ptr<TaskTable> table = TaskTable::of(process);
  if (!table) throw ArgumentError(fmt::format("process {} has ended, or has shared no task", process));
  if (!table->has(id)) throw ArgumentError(fmt::format("process {} has no shared task {}", process, id));
  return {std::move(table), process, id};
}

bool SharedTask::is_ready() const { return table_->is_settled(id_); }

void SharedTask::wait() const { table_->wait(id_); }

}  // namespace skel

#include "runtime/device/group.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runtime/cpu/host_copy.hpp"
#include "runtime/device/copy.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/mpi/ranks.hpp"
#include "runtime/trace/span.hpp"
#include "skel/device_info.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

enum class Collective : std::uint8_t { Open, Work, Exchange, Gather, Share, Agree };

/// Sums up a call, so that ranks notice if theirs differ.
class Call {
 public:
  explicit Call(Collective kind) { add({static_cast<std::size_t>(kind)}); }

  Call& add(std::initializer_list<std::size_t> words) {
    for (const std::size_t word : words) hash_ = (hash_ ^ word) * 0x100000001b3 + (hash_ >> 32);
    return *this;
  }
  std::uint64_t hash() const { return hash_; }

 private:
  std::uint64_t hash_ = 0xcbf29ce484222325;
};

/// What a rank tells the others of a member.
struct Introduction {
  std::array<char, 64> name;
  std::size_t memory_bytes;
  Backend backend;
  bool has_double;
  bool is_gpu;
};

[[noreturn]] void refuse(std::string_view group) {
  throw DeviceError(fmt::format("{} is a group, but this needs one device: use one of its members", group));
}

class NoMemory final : public MemorySource {
 public:
  NoMemory(std::string group, std::span<const Member> members) : group_(std::move(group)) {
    for (const Member& member : members) total_ += member.memory_bytes;
  }

  MemoryLimits limits() const override { return {.total = total_, .largest_buffer = total_}; }
  NativeMemory acquire(std::size_t) override { refuse(group_); }
  void release(NativeMemory, std::size_t) noexcept override {}

 private:
  std::string group_;
  std::size_t total_ = 0;
};

void share_among(Ranks& ranks, Call call, std::span<std::byte> values) {
  ranks.together(call.add({values.size()}).hash(), [] {});
  const std::size_t part = values.size() / ranks.size();
  std::vector<Ranks::Message> sent;
  std::vector<Ranks::Message> received;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (rank == ranks.rank()) continue;
    sent.push_back({rank, values.subspan(ranks.rank() * part, part)});
    received.push_back({rank, values.subspan(rank * part, part)});
  }
  ranks.exchange(sent, received);
}

std::size_t first_local(std::span<const Member> members) {
  return std::ranges::find_if(members, &Member::device) - members.begin();
}

std::vector<int> strengths_of(std::span<const Member> members) {
  // Most work is bound by memory, and a GPU's is about this much faster than a processor's.
  constexpr int gpu_strength = 16;
  const bool is_mixed = !std::ranges::all_of(members, &Member::is_gpu);
  std::vector<int> strengths;
  for (const Member& member : members) strengths.push_back(is_mixed && member.is_gpu ? gpu_strength : 1);
  return strengths;
}

bool has_host_memory(const Member& member) {
  return member.backend == Backend::Cpu || member.backend == Backend::Reference;
}

}  // namespace

std::unique_ptr<Group> Group::make(const std::string& name, std::span<Device* const> local, Ranks* ranks) {
  std::vector<Introduction> all(local.size() * (ranks ? ranks->size() : 1));
  const std::size_t first = ranks ? ranks->rank() * local.size() : 0;
  for (std::size_t i = first; Device * device : local) {
    all[i] = {{},
              device->pool().limits().total,
              device->target().backend,
              device->target().has_double,
              device->info().device_class == DeviceClass::gpu};
    device->name().copy(all[i].name.data(), all[i].name.size() - 1);
    ++i;
  }
  if (ranks)
    share_among(*ranks, Call(Collective::Open).add({std::hash<std::string>()(name)}),
                std::as_writable_bytes(std::span(all)));

  Target target = local.front()->target();
  target.has_double = std::ranges::all_of(all, &Introduction::has_double);
  std::vector<Member> members;
  members.reserve(all.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    members.push_back({i - first < local.size() ? local[i - first] : nullptr,
                       static_cast<int>(i / local.size()), all[i].name.data(), all[i].backend,
                       all[i].memory_bytes, all[i].is_gpu});
  return std::unique_ptr<Group>(new Group(name, std::move(target), std::move(members), ranks));
}

Group::Group(const std::string& name, Target target, std::vector<Member> members, Ranks* ranks)
    : Device(name, fmt::format("a group of {} device{}", members.size(), members.size() > 1 ? "s" : ""),
             std::move(target), std::make_unique<NoMemory>(name, members), this),
      members_(std::move(members)),
      strengths_(strengths_of(members_)),
      first_local_(first_local(members_)),
      ranks_(ranks) {}

void Group::together(const std::function<void()>& work) {
  if (!ranks_) return work();
  ranks_->together(Call(Collective::Work).hash(), work);
}

void Group::agree(std::uint64_t word) {
  if (ranks_) ranks_->together(Call(Collective::Agree).add({word}).hash(), [] {});
}

void Group::run(const std::function<void(std::size_t, Device&)>& work) {
  together([&] {
    for (const bool on_host : {false, true})
      for (std::size_t i = first_local_; i < size() && members_[i].device; ++i)
        if (members_[i].device->has_host_memory() == on_host) work(i, *members_[i].device);
  });
}

void Group::exchange(std::span<const MemberCopy> copies) {
  const auto copy_locally = [&] {
    std::vector<Copy> local;
    for (const auto& [from_member, from, to_member, to, rows] : copies)
      if (members_[from_member].device && members_[to_member].device)
        local.push_back({members_[from_member].device, from, members_[to_member].device, to, rows});
    runtime::copy(local);
  };
  if (!ranks_) return copy_locally();

  Call call(Collective::Exchange);
  bool can_fail_late = false;
  for (const MemberCopy& one : copies) {
    call.add({one.from_member, one.to_member, one.rows.bytes()});
    can_fail_late |= !runtime::has_host_memory(members_[one.to_member]);
  }
  std::vector<Ranks::Message> sent;
  std::vector<Ranks::Message> received;
  std::vector<Buffer> packed;
  std::vector<std::pair<const MemberCopy*, Buffer>> to_unpack;
  ranks_->together(call.hash(), [&] {
    for (const MemberCopy& one : copies) {
      const Member& from = members_[one.from_member];
      const Member& to = members_[one.to_member];
      const Rows& rows = one.rows;
      if (!from.device == !to.device || rows.bytes() == 0) continue;
      Device& own = from.device ? *from.device : *to.device;
      const Layout& layout = from.device ? rows.from : rows.to;
      std::span<std::byte> bytes;
      if (own.has_host_memory() && rows.is_dense(layout)) {
        bytes = (from.device ? one.from : one.to).host_bytes().subspan(layout.offset, rows.bytes());
      } else {
        bytes = packed.emplace_back(own.host_pool().allocate(rows.bytes())).host_bytes();
        if (from.device) own.stream().read(one.from, bytes, rows.packing().merged(), Blocking::Yes);
        if (to.device) to_unpack.emplace_back(&one, packed.back());
      }
      (from.device ? sent : received).push_back({from.device ? to.rank : from.rank, bytes});
    }
    copy_locally();
  });

  {
    const trace::Span span(trace::Category::Copy, "exchange with other ranks");
    ranks_->exchange(sent, received);
  }
  for (const Ranks::Message& message : received) counters().count_transfer(message.bytes.size());
  const auto unpack = [&] {
    for (const auto& [one, bytes] : to_unpack)
      members_[one->to_member].device->stream().write(one->to, bytes.host_bytes(),
                                                      one->rows.unpacking().merged(), Blocking::Yes);
  };
  can_fail_late ? together(unpack) : unpack();
}

void Group::gather(std::span<const MemberRead> reads, std::span<std::byte> to) {
  const auto read_locally = [&] {
    for (const auto& [member, from, rows] : reads)
      if (Device* device = members_[member].device) device->read(from, to, rows);
  };
  if (!ranks_) return read_locally();

  Call call(Collective::Gather);
  std::size_t most_packed = 0;
  for (const auto& [member, from, rows] : reads) {
    call.add({member, rows.bytes()});
    if (!rows.is_dense(rows.to)) most_packed = std::max(most_packed, rows.bytes());
  }
  Buffer packed;
  ranks_->together(call.hash(), [&] {
    read_locally();
    packed = host_pool().allocate(most_packed);
  });

  for (const auto& [member, from, rows] : reads) {
    if (rows.bytes() == 0) continue;
    const Member& owner = members_[member];
    if (!owner.device) counters().count_transfer(rows.bytes());
    if (rows.is_dense(rows.to)) {
      ranks_->broadcast({owner.rank, to.subspan(rows.to.offset, rows.bytes())});
      continue;
    }
    const std::span<std::byte> bytes = packed.host_bytes().first(rows.bytes());
    if (owner.device) copy_rows(bytes, to, Rows{rows.length, rows.count, rows.to}.packing());
    ranks_->broadcast({owner.rank, bytes});
    if (!owner.device) copy_rows(to, bytes, rows.unpacking());
  }
}

void Group::share_bytes(std::span<std::byte> values) {
  if (ranks_) share_among(*ranks_, Call(Collective::Share), values);
}

void Group::synchronize() {
  for (const Member& member : members_)
    if (member.device && member.device->is_started()) member.device->synchronize();
}

void Group::describe(DeviceInfo& info) const {
  const DeviceInfo whole = std::exchange(info, home().info());
  info.id = whole.id;
  info.name = whole.name;
  info.memory_bytes = whole.memory_bytes;
  info.has_double = whole.has_double;
}

std::unique_ptr<Device> Group::make_logical(std::string, std::size_t) { refuse(name()); }
const Buffer& Group::tickets() { refuse(name()); }
Stream& Group::stream(Channel) { refuse(name()); }
bool Group::reaches(Device&) { refuse(name()); }
std::shared_ptr<LoadedKernel> Group::load(const KernelImage&) { refuse(name()); }

}  // namespace skel::runtime

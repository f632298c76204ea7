#pragma once

#include <atomic>
#include <functional>
#include <type_traits>
#include <vector>

#include "runtime/device/device.hpp"

namespace skel::runtime {

class Ranks;

/// Every rank sees the same members in the same order, a rank's own side by side, but for `device`.
struct Member {
  /// Null if it is on another rank.
  Device* device;
  int rank;
  std::string name;
  Backend backend;
  std::size_t memory_bytes;
  bool is_gpu;
};

/// Members are given by their positions. The buffer of one that is on another rank is ignored.
struct MemberCopy {
  std::size_t from_member;
  Buffer from;
  std::size_t to_member;
  Buffer to;
  Rows rows;
};

/// Rows of a member's buffer, and where they go in the host's memory.
struct MemberRead {
  std::size_t member;
  Buffer from;
  Rows rows;
};

/// Devices that work together, in this process or on several ranks. Its target is its first local member's.
///
/// The functions marked collective must be called by all ranks, in the same order.
/// If one throws on any rank it throws on all, with the same type of error. A rank that has ended,
/// or that makes another call, is a `DeviceError` on the rest.
class Group final : public Device {
 public:
  /// With `ranks`, it is collective, and the other ranks' devices are members too.
  static std::unique_ptr<Group> make(const std::string& name, std::span<Device* const> local, Ranks* ranks);

  std::span<const Member> members() const { return members_; }
  std::size_t size() const { return members_.size(); }
  /// A guess at how much work each member does in a given time.
  std::span<const int> strengths() const { return strengths_; }
  /// This rank's first member, for work that is not split.
  Device& home() const { return *members_[first_local_].device; }
  int rank() const { return members_[first_local_].rank; }
  int rank_count() const { return members_.back().rank + 1; }

  /// Collective. Calls `work` for each local member, on this thread: first those with queues, which then run
  /// while the host's members take turns on all of its threads. So `work` should queue and not wait.
  void run(const std::function<void(std::size_t member, Device& device)>& work);
  /// Collective. Calls `work` once on each rank.
  void together(const std::function<void()>& work);

  /// Collective. Throws `DeviceError` unless all ranks give the same word.
  void agree(std::uint64_t word);
  /// Counts up. Ranks that ask once after each of the same collective calls get the same numbers.
  std::uint64_t next_serial() { return ++serial_; }

  /// Collective, with the same list on each rank. Otherwise as `copy` in copy.hpp.
  void exchange(std::span<const MemberCopy> copies);
  /// Collective, with the same list on each rank. Every rank's `to` gets all of the rows.
  void gather(std::span<const MemberRead> reads, std::span<std::byte> to);
  /// Collective. `values` has an equal part for each member. Each rank gives its own members' parts, and gets
  /// the others'.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void share(std::span<T> values) {
    share_bytes(std::as_writable_bytes(values));
  }

  /// Waits for the local members.
  void synchronize() override;

  /// These throw `DeviceError`, as does `allocate`: they are for a member.
  std::unique_ptr<Device> make_logical(std::string name, std::size_t cap) override;
  const Buffer& tickets() override;
  Stream& stream(Channel channel) override;
  bool reaches(Device& other) override;
  std::shared_ptr<LoadedKernel> load(const KernelImage& image) override;

 private:
  Group(const std::string& name, Target target, std::vector<Member> members, Ranks* ranks);
  void describe(DeviceInfo& info) const override;
  void share_bytes(std::span<std::byte> values);

  std::vector<Member> members_;
  std::vector<int> strengths_;
  std::size_t first_local_;
  /// Null if all members are local.
  Ranks* ranks_;
  std::atomic<std::uint64_t> serial_ = 0;
};

}  // namespace skel::runtime

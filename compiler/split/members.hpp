#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/split/fingerprint.hpp"
#include "compiler/split/partition.hpp"
#include "runtime/device/group.hpp"

namespace skel::split {

/// Nodes for each member.
using Graphs = std::vector<std::vector<Handle>>;

/// Where a member's blocks lie. Each place meets other borders, so one stencil has other offsets in each.
enum class Place : std::uint8_t { First, Inner, Last };
inline constexpr std::size_t place_count = 3;

inline Place place_of(std::size_t member, std::size_t count) {
  return member == 0 ? Place::First : member + 1 < count ? Place::Inner : Place::Last;
}

/// Starts computing nodes of one member, and makes them stored. The just-in-time stage supplies this.
void evaluate_on_member(std::span<graph::Node* const> roots, Place place);
/// The kernels that it would run.
std::string explain_on_member(std::span<graph::Node* const> roots);

/// Those that are not null.
std::vector<graph::Node*> present(std::span<const Handle> handles);
/// For a report: the first line after the label, and the rest indented.
std::string labelled(std::string_view label, std::string_view lines);

/// Throws `DeviceError` unless arrays can lie on the group.
void check_members(const runtime::Group& group);

/// All that an evaluation does to a group's members goes through here. All ranks make the same calls.
class Members {
 public:
  /// With a `report`, this is a rehearsal: nothing is allocated, moved or run, and that text says what would
  /// be.
  explicit Members(runtime::Group& group, std::string* report = nullptr);

  runtime::Group& group() const { return *group_; }
  std::size_t size() const { return group_->size(); }
  /// Null if the member is on another rank.
  runtime::Device* device(std::size_t member) const { return group_->members()[member].device; }
  bool is_rehearsal() const { return report_ != nullptr; }
  /// Adds a line to a rehearsal's report.
  void note(const std::function<std::string()>& line);

  /// Throws `DeviceError` on all ranks unless `describe` says the same on each.
  void agree(const std::function<void(Fingerprint&)>& describe) const;
  /// Calls `work` on each rank. If it throws on any, this throws on all.
  void together(const std::function<void()>& work);
  /// Empty on another rank's member. It belongs within `together`.
  runtime::Buffer allocate(std::size_t member, std::size_t bytes);
  void exchange(std::span<const runtime::MemberCopy> copies);
  /// Starts all members on their nodes, of which some may be null.
  void compute(const Graphs& roots);
  /// Evaluates what `ask` records of each member's node that is not null, and waits. Every rank gets those
  /// `int64_t` values, with room for `width` from each member.
  std::vector<std::int64_t> poll(std::span<const Handle> nodes, std::size_t width,
                                 const std::function<Handle(std::size_t member, const Handle& node)>& ask);

  /// `nodes` are stored. `may_be_spoiled` is what the whole group's graph says.
  SharedParts parts(Partition partition, std::vector<Handle> nodes, bool may_be_spoiled) const;

 private:
  runtime::Group* group_;
  std::string* report_;
};

/// A stored node's memory, and its status if it has one. Both are empty for a null node.
struct Memory {
  runtime::Buffer values;
  runtime::Buffer status;
};
Memory memory_of(const Handle& node);

/// As in "float {2, 3}".
std::string array_text(const graph::Node& node);

}  // namespace skel::split

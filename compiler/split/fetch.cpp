#include "compiler/split/fetch.hpp"

#include <fmt/core.h>

#include "compiler/graph/record.hpp"
#include "compiler/split/nodes.hpp"

namespace skel::split {
namespace {

/// A member's own elements stay where they are if they take this many bytes, and this share of the box.
/// Kernels then choose between them and the halos, which costs less than copying them.
constexpr double worth_leaving = 1 << 14;
constexpr double mostly = 0.75;

}  // namespace

class Fetcher::Request {
 public:
  Request(Fetcher& fetcher, const Step& array, std::size_t member)
      : fetcher_(fetcher),
        members_(*fetcher.members_),
        array_(*array.node),
        parts_(*array.parts),
        is_gathered_(array.is_gathered),
        member_(member),
        own_(parts_.partition.held(array_.shape, member)) {}

  Region region(const Box& box) {
    if (own_ && own_->contains(box)) return {*own_, parts_.nodes[member_]};
    if (parts_.is_fallible) return {box, in_pieces(box)};
    const int axis = parts_.partition.axis;
    const Box core = own_ ? *own_ & box : box;
    if (!own_ || core.with(axis, box[axis]) != box || core.volume() < mostly * box.volume() ||
        core.volume() * size_of(array_.type) < worth_leaving || is_gathered_)
      return {box, copied(box)};
    const Handle before = copied(box.with(axis, {box[axis].begin, core[axis].begin}));
    const Handle after = copied(box.with(axis, {core[axis].end, box[axis].end}));
    return {box, join({before, own_slice(core), after}, axis)};
  }

 private:
  /// A box that one member holds, or else where to cut it.
  struct Source {
    std::size_t member;
    /// The same elements, within the array.
    Box box;
    std::optional<int> cut_axis;
    Box before_cut;
    Box after_cut;
  };

  Source locate(const Box& box) const {
    Source source{.box = box};
    const auto cut = [&](int axis, std::int64_t length) {
      const std::int64_t at = box[axis].begin + length;
      return Source{.cut_axis = axis,
                    .before_cut = box.with(axis, {box[axis].begin, at}),
                    .after_cut = box.with(axis, {at, box[axis].end})};
    };
    for (int axis = 0; axis < box.rank(); ++axis) {
      const std::int64_t extent = array_.shape[axis];
      Range& range = source.box[axis];
      range = range - floor_divide(range.begin, extent) * extent;
      if (range.end > extent) return cut(axis, extent - range.begin);
    }
    const Partition& partition = parts_.partition;
    if (own_ && own_->contains(source.box)) return {member_, source.box};
    if (partition.kind == Partition::Kind::Single) return {partition.member, source.box};
    const Range range = source.box[partition.axis];
    source.member = partition.owner_of(range.begin);
    const std::int64_t end = partition.range_of(source.member).end;
    return range.end > end ? cut(partition.axis, end - range.begin) : source;
  }

  static Handle join(std::vector<Handle> pieces, int axis) {
    std::erase_if(pieces, [](const Handle& piece) { return !piece; });
    return pieces.empty() ? Handle() : graph::concat(pieces, axis);
  }

  Handle own_slice(const Box& box) const {
    return members_.device(member_) ? slice(parts_.nodes[member_], box.within(*own_)) : Handle();
  }

  Handle copied(const Box& box) {
    if (box.is_empty()) return {};
    const Shape shape = box.shape();
    const runtime::Buffer buffer = members_.allocate(member_, shape.size().hint() * size_of(array_.type));
    fill(buffer, box, box);
    runtime::Device* device = members_.device(member_);
    return device ? graph::stored(array_.type, shape, *device, buffer) : Handle();
  }

  void fill(const runtime::Buffer& buffer, const Box& frame, const Box& box) {
    const Source source = locate(box);
    if (source.cut_axis) {
      fill(buffer, frame, source.before_cut);
      fill(buffer, frame, source.after_cut);
      return;
    }
    if (source.member != member_)
      members_.note([&] {
        return fmt::format("  transfer: {} of array {} from member {} to member {}, {} bytes",
                           to_string(source.box), array_.position, source.member, member_,
                           box.shape().size().hint() * size_of(array_.type));
      });
    const Box held = *parts_.partition.held(array_.shape, source.member);
    const runtime::Buffer from = memory_of(parts_.nodes[source.member]).values;
    for (const runtime::Rows& rows :
         rows_of(Box(box.shape()), held.within(source.box), frame.within(box), size_of(array_.type)))
      fetcher_.copies_.push_back({source.member, from, member_, buffer, rows});
  }

  /// Each piece keeps the status of the part that it is from.
  Handle in_pieces(const Box& box) {
    const Source source = locate(box);
    if (source.cut_axis)
      return join({in_pieces(source.before_cut), in_pieces(source.after_cut)}, *source.cut_axis);
    if (source.member == member_) return own_slice(source.box);
    runtime::Buffer from = memory_of(parts_.nodes[source.member]).status;
    if (from.size() == 0) {
      from = members_.allocate(source.member, sizeof(graph::Spoiled));
      if (from.size() != 0) members_.device(source.member)->clear(from);
    }
    const runtime::Buffer status = members_.allocate(member_, sizeof(graph::Spoiled));
    fetcher_.copies_.push_back({source.member, from, member_, status, {.length = sizeof(graph::Spoiled)}});
    Handle piece = copied(box);
    if (piece) piece->status = status;
    return piece;
  }

  Fetcher& fetcher_;
  Members& members_;
  const graph::Node& array_;
  const Parts& parts_;
  bool is_gathered_;
  std::size_t member_;
  std::optional<Box> own_;
};

Region Fetcher::fetch(const Step& array, std::size_t member, const Box& box) {
  return Request(*this, array, member).region(box);
}

void Fetcher::finish() {
  members_->exchange(copies_);
  copies_.clear();
}

}  // namespace skel::split

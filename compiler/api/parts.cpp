#include "compiler/api/parts.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/evaluate.hpp"
#include "compiler/jit/read.hpp"
#include "compiler/split/host.hpp"

namespace skel::api {
namespace {

/// What the ranks tell each other of a part.
struct Summary {
  Shape shape;
  bool has_status;
};

}  // namespace

Handle join_parts(std::string_view operation, runtime::Group& group, ScalarType type, Extent axis,
                  const std::function<Handle(std::size_t, runtime::Device&)>& make) {
  const split::Members members(group);
  members.agree([&](split::Fingerprint& join) { join.add(type, axis.hint()); });
  std::vector<Handle> nodes(group.size());
  std::vector<Summary> summaries(group.size());
  group.run([&](std::size_t member, runtime::Device& device) {
    Handle part = make(member, device);
    jit::evaluate(std::array{part.get()});
    // A group does not stream.
    if (part->is_on_host) part = graph::stored(type, part->shape, device, jit::buffer_of(*part));
    summaries[member] = {part->shape, split::memory_of(part).status.size() != 0};
    if (element_count(*part) != 0) nodes[member] = part;
  });
  group.share(std::span(summaries));

  Shape shape = summaries.front().shape;
  const int along = checked_axis(operation, axis, shape);
  std::vector<std::int64_t> bounds{0};
  for (const Summary& part : summaries) {
    if (part.shape.rank() == shape.rank()) shape[along] = part.shape[along];
    if (part.shape != shape)
      fail<ShapeError>(operation, "shapes {} and {} must be equal except along axis {}",
                       to_string(summaries.front().shape), to_string(part.shape), along);
    bounds.push_back(bounds.back() + part.shape[along]);
  }
  shape[along] = bounds.back();
  if (checked_bytes(operation, shape, type) == 0) return graph::stored(type, shape, group, {});
  return split::stored(type, shape, group,
                       members.parts(split::Partition::block(along, std::move(bounds)), std::move(nodes),
                                     std::ranges::any_of(summaries, &Summary::has_status)));
}

}  // namespace skel::api

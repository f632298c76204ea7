#include "skel/distribution.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "compiler/api/checks.hpp"
#include "compiler/api/parts.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/evaluate.hpp"
#include "compiler/split/host.hpp"
#include "compiler/split/nodes.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/create.hpp"

namespace skel::detail::untyped {
namespace {

using split::Partition;

Partition checked_partition(const Distribution& wanted, const Shape& shape, const runtime::Group& group) {
  const auto refuse = [&](std::string_view reason) {
    api::fail<Error>("distribute", "{} does not suit {}: {}", to_string(wanted), group.name(), reason);
  };
  if (wanted.halo < 0) refuse("a halo cannot be negative");
  if (wanted.halo > 0 && wanted.kind != Distribution::Kind::block) refuse("only blocks have halos");
  if (wanted.kind == Distribution::Kind::copy) return Partition::copy();
  if (wanted.kind == Distribution::Kind::single) {
    if (wanted.member >= group.size()) refuse(fmt::format("its members are 0 to {}", group.size() - 1));
    return Partition::single(wanted.member);
  }
  const int axis = api::checked_axis("distribute", wanted.axis, shape);
  const std::vector<double>& shares = wanted.shares;
  if (!shares.empty()) {
    if (shares.size() != group.size())
      refuse(fmt::format("give a share for each of its {} members", group.size()));
    if (!std::ranges::all_of(shares, [](double share) { return share >= 0 && std::isfinite(share); }) ||
        std::ranges::max(shares) == 0)
      refuse("shares must be finite and not negative, and one must be above 0");
  }
  Partition blocks = shares.empty() ? Partition::fair(axis, shape[axis], group.strengths())
                                    : Partition::shared_out(axis, shape[axis], shares);
  blocks.halo = wanted.halo;
  return blocks;
}

/// Null unless the array is on a group, and is not empty.
split::SharedParts parts_if_any(const Argument& x) {
  return x->device->group() && x->shape.size() != 0 ? jit::parts_of(*x) : nullptr;
}

}  // namespace

Handle distribute(const Argument& x, const Distribution& distribution) {
  runtime::Group* const group = x->device->group();
  if (!group) return x.handle();
  const Partition partition = checked_partition(distribution, x->shape, *group);
  if (x->shape.size() == 0) return x.handle();
  const split::Loan loan = jit::lend(std::array{&*x}, [&](const Partition&) { return Partition(partition); });
  split::Members members(*group);
  members.compute(loan.nodes);
  std::vector<Handle> nodes;
  for (const std::vector<Handle>& own : loan.nodes) nodes.push_back(own.empty() ? Handle() : own.front());
  return split::stored(x->type, x->shape, *group,
                       members.parts(partition, std::move(nodes), loan.is_fallible));
}

Distribution distribution_of(const Argument& x) {
  const split::SharedParts parts = parts_if_any(x);
  return parts                ? parts->partition.described()
         : x->device->group() ? Distribution::copy()
                              : Distribution::single();
}

std::vector<Handle> local_parts(const Argument& x) {
  const runtime::Group* const group = x->device->group();
  if (!group) return {x.handle()};
  const split::SharedParts parts = parts_if_any(x);
  Shape none = x->shape.rank() > 0 ? x->shape : Shape{0};
  if (parts) none[parts->partition.axis] = 0;
  std::vector<Handle> local;
  for (std::size_t member = 0; member < group->size(); ++member) {
    runtime::Device* const device = group->members()[member].device;
    if (!device) continue;
    const std::optional<split::Box> owned = parts ? parts->partition.owned(x->shape, member) : std::nullopt;
    local.push_back(
        owned ? split::slice(parts->nodes[member], owned->within(*parts->partition.held(x->shape, member)))
              : graph::stored(x->type, none, *device, {}));
  }
  return local;
}

std::vector<std::int64_t> local_offsets(const Argument& x) {
  const runtime::Group* const group = x->device->group();
  if (!group) return {0};
  const split::SharedParts parts = parts_if_any(x);
  const bool has_blocks = parts && parts->partition.kind == Partition::Kind::Block;
  std::vector<std::int64_t> offsets;
  for (std::size_t member = 0; member < group->size(); ++member)
    if (group->members()[member].device) offsets.push_back(has_blocks ? parts->partition.bounds[member] : 0);
  return offsets;
}

Handle from_parts(const char* operation, Device group, ScalarType type, const std::vector<Handle>& parts,
                  Extent axis) {
  const std::vector<Device> members = group.members();
  const auto part_on = [&](Device member) {
    if (parts.size() != members.size())
      api::fail<Error>(operation, "got {} arrays, but needs one for each of the {} members that {} has here",
                       parts.size(), members.size(), group.name());
    const Handle& part = parts[std::ranges::find(members, member) - members.begin()];
    if (part->device->group())
      api::fail<DeviceError>(operation,
                             "an array is on {}, but each must be on one device, such as its member",
                             part->device->name());
    return to(Argument(part), member);
  };
  if (runtime::Group* whole = api::runtime_device(group).group())
    return api::join_parts(operation, *whole, type, axis, [&](std::size_t, runtime::Device& device) {
      return part_on(api::public_device(device));
    });
  Handle only = part_on(group);
  api::checked_axis(operation, axis, only->shape);
  return only;
}

}  // namespace skel::detail::untyped

namespace skel {

std::string to_string(const Distribution& distribution) {
  const auto& [kind, member, axis, shares, halo] = distribution;
  std::string text = kind == Distribution::Kind::single ? fmt::format("single on member {}", member)
                     : kind == Distribution::Kind::copy ? "copy"
                                                        : fmt::format("block on axis {}", axis);
  if (!shares.empty()) text += fmt::format(" ({})", fmt::join(shares, ", "));
  return halo != 0 ? fmt::format("{} with a halo of {}", text, halo) : text;
}

std::ostream& operator<<(std::ostream& out, const Distribution& distribution) {
  return out << to_string(distribution);
}

}  // namespace skel

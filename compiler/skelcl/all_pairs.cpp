#include <algorithm>

#include "compiler/graph/record.hpp"
#include "compiler/skelcl/combiner.hpp"
#include "compiler/skelcl/launch.hpp"
#include "compiler/skelcl/record.hpp"
#include "skel/views.hpp"

namespace skelcl::detail {
namespace {

namespace graph = skel::graph;
namespace untyped = skel::detail::untyped;
using skel::detail::Argument;

/// One device's rows of the left matrix, and all of the right one.
struct Factors {
  Handle left;
  Handle right;
};

bool is_whole_on_each(const Layout& layout, const DeviceList& devices) {
  return (layout.kind == Layout::Kind::Copy || layout.devices.size() == 1) &&
         std::ranges::all_of(devices,
                             [&](const auto& device) { return position_of(*device, layout).has_value(); });
}

void for_each_part(const UserFunction& function, Store& left, Store& right, Store& output,
                   const Extras& extras, const std::function<Handle(const Site&, const Factors&)>& work) {
  if (left.extents().columns != right.extents().rows)
    throw skel::ShapeError(
        fmt::format("AllPairs: the left matrix has {} columns, but the right one has {} rows",
                    left.extents().columns, right.extents().rows));
  default_to_block(left);
  const DeviceList devices = left.layout()->devices;
  if (&right != &left && !is_whole_on_each(*right.layout(), devices)) right.set_layout(Layout::copy(devices));
  left.combine_copies();
  right.combine_copies();
  prepare_extras(extras);
  // One matrix may be both, and then keeps the left one's layout.
  DeviceData copies = right.on_devices();
  if (!is_whole_on_each(*copies.layout(), devices)) copies.set_layout(Layout::copy(devices));
  const std::vector<Handle> lefts = left.on_devices().parts();
  const std::vector<Handle> rights = copies.parts();
  std::optional<DeviceData> result =
      on_each_device(function, left, right.extents().columns, [&](const Site& site) {
        return work(site, {lefts[site.position], rights[*position_of(*site.device, *copies.layout())]});
      });
  if (result) result->set_layout(without_combine(left.layout()));
  deliver(std::move(result), &output, Surplus::Dropped, extras);
}

}  // namespace

void run_all_pairs(const Skeleton& reduce, const std::string& identity, const Skeleton& zip, Store& left,
                   Store& right, Store& output, const Extras& extras) {
  for_each_part(zip.function(), left, right, output, extras, [&](const Site& site, const Factors& factors) {
    const graph::Scope scope;
    Wrapper combine = combining_wrapper(reduce.function(), scope, site);
    const std::span<const Extra> rest = combine.pass_some(extras);

    Planes rows = planes_of(factors.left, left.type());
    Planes columns = planes_of(factors.right, right.type());
    for (Handle& plane : rows) plane = untyped::expand_dims(Argument(plane), 1);
    for (Handle& plane : columns)
      plane = untyped::expand_dims(Argument(untyped::transpose(Argument(plane))), 0);
    Wrapper pair(zip.function(), site);
    pair.pass_value(pair.take(operand::Words{&left.type(), rows}), left.type());
    pair.pass_value(pair.take(operand::Words{&right.type(), columns}), right.type());
    pair.pass_all(rest);

    constexpr int depth_axis = 2;
    const Planes pairs = record(pair, {site.rows, right.extents().columns, right.extents().rows});
    Planes results = graph::reduce({scope, identity_planes(reduce.function(), identity, site),
                                    record(combine, {}), /*is_sequential=*/true},
                                   pairs, 1 << depth_axis);
    for (Handle& plane : results) plane = untyped::slice_along("AllPairs", Argument(plane), depth_axis, 0);
    return packed(results, output.type());
  });
}

void run_all_pairs(const Skeleton& skeleton, Store& left, Store& right, Store& output, const Extras& extras) {
  for_each_part(
      skeleton.function(), left, right, output, extras, [&](const Site& site, const Factors& factors) {
        Wrapper wrapper(skeleton.function(), site);
        const std::string depth = wrapper.take_number(right.extents().rows);
        const std::string width = wrapper.take_number(right.extents().columns);
        const std::string rows = wrapper.take(operand::Memory{factors.left});
        const std::string columns = wrapper.take(operand::Memory{factors.right});
        const std::string row = wrapper.take(operand::Position{0, 0});
        const std::string column = wrapper.take(operand::Position{1, 0});
        wrapper.add(fmt::format("lmatrix_t skelcl_left = {{(__global const void*){}}};", rows));
        wrapper.add(
            fmt::format("rmatrix_t skelcl_right = {{(__global const void*){}, {}}};", columns, width));
        wrapper.add(fmt::format("skelcl_left.skelcl_row += {} * {}; skelcl_right.skelcl_column += {};", row,
                                depth, column));
        wrapper.pass("&skelcl_left");
        wrapper.pass("&skelcl_right");
        wrapper.pass(depth);
        wrapper.pass_all(extras);
        return record_or_launch(
            std::move(wrapper),
            {2, {site.rows, right.extents().columns}, Numbering::ColumnThenRow, skeleton.workGroupSize()});
      });
}

}  // namespace skelcl::detail

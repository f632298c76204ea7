#include "compiler/skelcl/launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "compiler/graph/record.hpp"
#include "compiler/skelcl/record.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/device.hpp"
#include "skel/runtime/arrays.hpp"
#include "skel/runtime/program.hpp"

namespace skelcl::detail {
namespace {

namespace untyped = skel::detail::untyped;
using skel::KernelArgument;
using skel::detail::Argument;
using skel::detail::ArgumentForm;
using skel::detail::ArgumentParts;
using Pair = std::array<std::size_t, 2>;

/// The work-items, along each dimension.
struct Grid {
  Grid(const Points& points, const Device& device) {
    const std::size_t most = std::min(points.group_size, device.maxWorkGroupSize());
    const auto [rows, columns] = points.extents;
    if (points.numbering == Numbering::Flat) {
      items = {rows * columns, 1};
      group = {most, 1};
    } else {
      rank = 2;
      items = points.numbering == Numbering::RowThenColumn ? Pair{rows, columns} : Pair{columns, rows};
      group.fill(std::bit_floor(static_cast<std::size_t>(std::sqrt(most))));
    }
  }

  Pair group_count() const {
    return {(items[0] + group[0] - 1) / group[0], (items[1] + group[1] - 1) / group[1]};
  }
  Pair rounded_up() const { return {group_count()[0] * group[0], group_count()[1] * group[1]}; }
  skel::WorkSize size(Pair extents) const {
    return rank == 1 ? skel::WorkSize(extents[0]) : skel::WorkSize(extents[0], extents[1]);
  }

  /// The whole groups, and then the smaller ones at the edges: no work-item is left to idle.
  std::vector<skel::Launch> exact_launches() const {
    const Pair rest{items[0] % group[0], items[1] % group[1]};
    std::vector<skel::Launch> launches;
    for (unsigned edges = 0; edges < 4; ++edges) {
      Pair global{};
      Pair local{};
      Pair offset{};
      for (int d = 0; d < 2; ++d) {
        const bool is_edge = (edges >> d & 1) != 0;
        global[d] = is_edge ? rest[d] : items[d] - rest[d];
        local[d] = is_edge ? rest[d] : group[d];
        offset[d] = is_edge ? items[d] - rest[d] : 0;
      }
      if (global[0] * global[1] != 0) launches.push_back({size(global), size(local), size(offset)});
    }
    return launches;
  }

  int rank = 1;
  Pair items{};
  Pair group{};
};

/// Makes several launches look like one, of whole groups, to the user's function.
void answer_as_one_launch(Wrapper& wrapper, const Grid& grid) {
  const auto choice = [](Pair values) {
    return fmt::format("((size_t)((d) == 0 ? {}ul : (d) == 1 ? {}ul : 1))", values[0], values[1]);
  };
  const auto answer = [&](const std::string& query, const std::string& expression) {
    if (wrapper.function().mentions(query)) wrapper.define(query + "(d)", expression);
  };
  answer("get_group_id", fmt::format("(get_global_id(d) / {})", choice(grid.group)));
  answer("get_local_size", choice(grid.group));
  answer("get_num_groups", choice(grid.group_count()));
  answer("get_global_size", choice(grid.rounded_up()));
  answer("get_global_offset", "((size_t)0)");
}

BufferPart uninitialised(std::size_t bytes, skel::Device device) {
  skel::runtime::Device& home = skel::api::runtime_device(device);
  return untyped::to_buffer(
      Argument(skel::graph::stored(ScalarType::U8, {bytes}, home, home.allocate(bytes))));
}

KernelArgument buffer_argument(BufferPart part) {
  return KernelArgument(ArgumentParts{.buffer = std::move(part)});
}

/// The kernel's argument for each kind of operand.
struct Arguments {
  KernelArgument operator()(const operand::Value& value) const {
    return KernelArgument(ArgumentParts{
        .form = ArgumentForm::Value,
        .type = {is_number(*value.type) ? std::optional(word_type(*value.type)) : std::nullopt,
                 static_cast<std::uint32_t>(value.bytes.size())},
        .value = std::string(reinterpret_cast<const char*>(value.bytes.data()), value.bytes.size())});
  }
  KernelArgument operator()(const operand::Elements& elements) const {
    return buffer_argument(untyped::to_buffer(Argument(elements.packed)));
  }
  KernelArgument operator()(const operand::Words& /*words*/) const {
    throw skel::Error("internal error: a kernel is given planes");
  }
  KernelArgument operator()(const operand::Position& position) const { return std::uint64_t{position.first}; }

  KernelArgument operator()(const operand::Memory& memory) const {
    if (const auto* array = std::get_if<Handle>(&memory.source))
      return buffer_argument(untyped::to_buffer(Argument(*array)));
    Store& container = *std::get<Store*>(memory.source);
    DeviceData& data = container.on_devices();
    const std::optional<std::size_t> position = position_of(device, container);
    return buffer_argument(position ? data.buffers()[*position]
                                    : untyped::to_buffer(Argument(data.whole_on(device))));
  }

  KernelArgument operator()(const Local& memory) const {
    using Unit = skel::Vec<std::uint32_t, 4>;
    return skel::local<Unit>((std::max<std::size_t>(memory.getSizeInBytes(), 1) - 1) / sizeof(Unit) + 1);
  }

  const Device& device;
};

/// A kernel that gives the wrapper its operands. After those it takes the rows, the columns and the results.
std::string kernel_around(const Wrapper& wrapper, Numbering numbering, bool has_idle_items) {
  std::string parameters;
  std::vector<std::string> arguments;
  for (const Operand& operand : wrapper.operands()) {
    std::string name = Wrapper::parameter_name(arguments.size());
    const bool is_elements = std::holds_alternative<operand::Elements>(operand);
    parameters += fmt::format(fmt::runtime(is_elements ? "__global const {}* {}, " : "{} {}, "),
                              Wrapper::spelling(operand), name);
    if (is_elements) name += "[skelcl_point]";
    if (const auto* position = std::get_if<operand::Position>(&operand))
      name += position->axis == 0 ? " + skelcl_row" : " + skelcl_column";
    arguments.push_back(std::move(name));
  }
  const ElementType* result = wrapper.function().signature().result;
  const bool is_flat = numbering == Numbering::Flat;
  const int row_dimension = numbering == Numbering::ColumnThenRow ? 1 : 0;
  return fmt::format(
      "__kernel void skelcl_kernel({}ulong skelcl_rows, ulong skelcl_columns, __global {}* skelcl_results) "
      "{{\n"
      "  const size_t skelcl_row = get_global_id({}), skelcl_column = {};\n"
      "  const size_t skelcl_point = {};\n"
      "  if ({}) {}{}({});\n"
      "}}\n",
      parameters, result ? Wrapper::spelling(*result) : "uchar", row_dimension,
      is_flat ? "0" : fmt::format("get_global_id({})", 1 - row_dimension),
      is_flat ? "skelcl_row" : "skelcl_row * skelcl_columns + skelcl_column",
      has_idle_items ? "skelcl_row < skelcl_rows && skelcl_column < skelcl_columns" : "1",
      result ? "skelcl_results[skelcl_point] = " : "", wrapper.name(), fmt::join(arguments, ", "));
}

Handle launch(Wrapper& wrapper, const Points& points, bool has_barriers) {
  const Site& site = wrapper.site();
  const Grid grid(points, *site.device);
  // All work-items of a group must reach a barrier, and none beyond the elements may run the function.
  const std::vector<skel::Launch> launches =
      has_barriers ? grid.exact_launches()
                   : std::vector<skel::Launch>{{grid.size(grid.rounded_up()), grid.size(grid.group)}};
  if (has_barriers && grid.items != grid.rounded_up()) answer_as_one_launch(wrapper, grid);
  const skel::Program program(wrapper.source(kernel_around(wrapper, points.numbering, !has_barriers)),
                              {.device = site.place});

  std::vector<KernelArgument> arguments;
  for (const Operand& operand : wrapper.operands())
    arguments.push_back(std::visit(Arguments{*site.device}, operand));
  const bool is_flat = points.numbering == Numbering::Flat;
  arguments.emplace_back(std::uint64_t{is_flat ? points.extents.count() : points.extents.rows});
  arguments.emplace_back(std::uint64_t{is_flat ? 1 : points.extents.columns});
  const ElementType* type = wrapper.function().signature().result;
  const BufferPart results = uninitialised(type ? type->size * points.extents.count() : 0, site.place);
  arguments.push_back(buffer_argument(results));

  const skel::Kernel kernel = program.kernel("skelcl_kernel", std::move(arguments));
  for (const skel::Launch& shape : launches) kernel.launch(shape);
  if (type == nullptr) return {};
  const skel::Shape shape = shape_of(*type, points.rank, points.extents);
  return untyped::to_array(word_type(*type), results, &shape);
}

}  // namespace

Handle record_or_launch(Wrapper wrapper, const Points& points) {
  const frontend::Function& compiled = compile(wrapper);
  if (callee_of(compiled) == nullptr) return launch(wrapper, points, compiled.effects.has_barriers);
  return packed(record(wrapper, compiled, points.shape()), *wrapper.function().signature().result);
}

}  // namespace skelcl::detail

#include <algorithm>
#include <array>

#include "compiler/graph/node.hpp"
#include "compiler/skelcl/hardware.hpp"
#include "compiler/skelcl/launch.hpp"
#include "compiler/skelcl/record.hpp"
#include "skel/border.hpp"
#include "skel/views.hpp"

namespace skelcl::detail {
namespace {

namespace untyped = skel::detail::untyped;
using skel::Extent;
using skel::detail::Argument;
using skel::runtime::Passing;

/// A function whose offsets are all known once its loops are unrolled becomes a stencil: its window is
/// shifted views of the input, which fuse and chain. Any other reads a padded copy through a pointer.
class Overlapping {
 public:
  Overlapping(const Skeleton& skeleton, const Surroundings& around, Store& input, const Extras& extras)
      : function_(skeleton.function()),
        group_size_(skeleton.workGroupSize()),
        around_(around),
        input_(input),
        extras_(extras),
        window_(function_.compiled().parameters.front()),
        is_matrix_(input.rank() == 2),
        side_(2 * std::int64_t{around.range} + 1) {
    const bool takes_matrix =
        !window_.type.fields.empty() && window_.type.fields.front().name == "skelcl_centre";
    const bool takes_pointer = window_.passing != Passing::Value;
    if (is_matrix_ ? !takes_matrix || takes_pointer : !takes_pointer)
      function_.fail<skel::ArgumentError>(
          "for a {}, parameter 1 must be {}", is_matrix_ ? "Matrix" : "Vector",
          is_matrix_ ? "an input_matrix_t" : "a pointer to the centre element");
    if (!is_matrix_)
      function_.check_value<skel::ArgumentError>("what parameter 1 points at", input.type(), window_.type);
  }

  std::optional<DeviceData> run() const {
    const ElementType& result = *function_.signature().result;
    if (const std::optional<Site> group = group_site(input_); group && suits_groups(function_, extras_))
      if (const std::optional<Planes> planes = as_stencil(*group, input_.on_devices().whole(), 0))
        return DeviceData(input_.layout(), packed(*planes, result));

    const bool is_split = input_.layout()->devices.size() > 1;
    std::vector<Handle> parts;
    return on_each_device(function_, input_, input_.extents().columns, [&](const Site& site) {
      const auto with_halos = [&] {
        if (parts.empty()) parts = input_.on_devices().parts_with_halos();
        return parts[site.position];
      };
      const Handle own = is_split ? with_halos() : input_.on_devices().whole();
      const std::optional<Planes> planes = as_stencil(site, own, is_split ? around_.range : 0);
      return planes ? packed(*planes, result) : through_pointer(site, with_halos());
    });
  }

 private:
  Points points_of(const Site& site) const {
    return {input_.rank(),
            {site.rows, input_.extents().columns},
            is_matrix_ ? Numbering::ColumnThenRow : Numbering::Flat,
            group_size_};
  }

  /// Whether a vector's function has no other pointer into its window's address space, which may then be any.
  bool can_move_window() const {
    const auto is_in_same_space = [&](const Extra& extra) {
      return window_.passing == Passing::Local ? std::holds_alternative<Local>(extra)
                                               : std::holds_alternative<ContainerArgument>(extra);
    };
    return window_.passing != Passing::Constant && std::ranges::none_of(extras_, is_in_same_space);
  }

  void move_window(Wrapper& wrapper, std::string_view space) const {
    const std::string word = window_.passing == Passing::Local ? "local" : "global";
    wrapper.define(word, space);
    wrapper.define("__" + word, space);
  }

  Handle shifted(const Handle& plane, std::span<const Extent> offsets, const Handle& neutral) const {
    if (std::ranges::all_of(offsets, [](Extent offset) { return offset == 0; })) return plane;
    return around_.padding == Padding::NEAREST ? untyped::shift(Argument(plane), offsets, skel::border::clamp)
                                               : untyped::shift(Argument(plane), offsets, Argument(neutral));
  }

  /// `values` has `halo` more rows than the site on each side.
  std::optional<Planes> as_stencil(const Site& site, const Handle& values, std::int64_t halo) const {
    const ElementType& type = input_.type();
    const double words =
        static_cast<double>(side_) * static_cast<double>((is_matrix_ ? side_ : 1) * word_count(type));
    const bool is_private = window_.passing == Passing::Private;
    if (words > skel::graph::most_callee_parameters || !(is_matrix_ || is_private || can_move_window()))
      return std::nullopt;

    Wrapper wrapper(function_, site);
    if (is_matrix_)
      wrapper.define("SKELCL_WINDOW_SPACE", "");
    else if (!is_private)
      move_window(wrapper, "");
    const Planes planes = planes_of(values, type);
    const Planes neutral = constant_planes(type, around_.neutral, site.place);
    const std::int64_t count = is_matrix_ ? side_ * side_ : side_;
    const std::int64_t range = around_.range;
    wrapper.add(
        fmt::format("{} skelcl_window[{}] __attribute__((aligned(128)));", Wrapper::spelling(type), count));
    for (std::int64_t k = 0; k < count; ++k) {
      const std::array<Extent, 2> offsets{range - (is_matrix_ ? k / side_ : k), range - k % side_};
      Planes tap;
      for (const Handle& plane : planes)
        tap.push_back(untyped::slice_along(
            "MapOverlap",
            Argument(shifted(plane, std::span(offsets).first(input_.rank()), neutral[tap.size()])), 0,
            skel::range(halo, halo + static_cast<std::int64_t>(site.rows))));
      wrapper.add(
          fmt::format("skelcl_window[{}] = {};", k, wrapper.take(operand::Words{&type, std::move(tap)})));
    }
    const std::string centre = fmt::format("(void*)(skelcl_window + {})", count / 2);
    wrapper.pass(is_matrix_ ? fmt::format("(input_matrix_t){{{}, {}}}", centre, side_) : centre);
    wrapper.pass_all(extras_);

    const frontend::Function& compiled = compile(wrapper);
    if (callee_of(compiled) == nullptr || callee_of(compiled)->has_private_arrays) return std::nullopt;
    return record(wrapper, compiled, points_of(site).shape());
  }

  Handle with_padded_columns(const Site& site, const Handle& rows) const {
    std::array<skel::PadWidth, 3> storage{0, around_.range, 0};
    const std::span widths = std::span(storage).first(rows->shape.rank());
    if (around_.padding == Padding::NEAREST) return untyped::pad(Argument(rows), widths, skel::border::clamp);
    const ElementType& type = input_.type();
    return untyped::pad(Argument(rows), widths,
                        Argument(packed(constant_planes(type, around_.neutral, site.place), type)));
  }

  Handle through_pointer(const Site& site, const Handle& with_halos) const {
    Wrapper wrapper(function_, site);
    const Passing space = window_.passing == Passing::Constant ? Passing::Constant : Passing::Global;
    const std::string padded =
        wrapper.take(operand::Memory{is_matrix_ ? with_padded_columns(site, with_halos) : with_halos, space});
    const std::string row = wrapper.take(operand::Position{0, around_.range});
    if (is_matrix_) {
      const std::string stride = wrapper.take_number(input_.extents().columns + side_ - 1);
      wrapper.add(
          fmt::format("input_matrix_t skelcl_window = {{(__global const void*){}, {}}};", padded, stride));
      wrapper.add(fmt::format("skelcl_window.skelcl_centre += {} * {} + {};", row, stride,
                              wrapper.take(operand::Position{1, around_.range})));
      wrapper.pass("skelcl_window");
    } else {
      pass_centre(wrapper,
                  fmt::format("(({} {}*){} + {})", space == Passing::Constant ? "__constant" : "__global",
                              window_.type.value.name, padded, row));
    }
    wrapper.pass_all(extras_);
    return record_or_launch(std::move(wrapper), points_of(site));
  }

  /// Copies a vector's window if the function needs it in another address space.
  void pass_centre(Wrapper& wrapper, const std::string& centre) const {
    const std::string& element = window_.type.value.name;
    if (window_.passing == Passing::Private) {
      wrapper.add(fmt::format("{} skelcl_window[{}];", element, side_));
    } else if (window_.passing == Passing::Local && !can_move_window()) {
      const std::size_t items = std::min(group_size_, wrapper.site().device->maxWorkGroupSize());
      wrapper.add(fmt::format("__local {0}* skelcl_window = (__local {0}*){1} + get_local_id(0) * {2};",
                              element, wrapper.take(Local(items * side_ * input_.type().size)), side_));
    } else {
      if (window_.passing == Passing::Local) move_window(wrapper, "__global");
      return wrapper.pass(centre);
    }
    wrapper.add(fmt::format(
        "for (int skelcl_k = 0; skelcl_k < {}; ++skelcl_k) skelcl_window[skelcl_k] = {}[skelcl_k - {}];",
        side_, centre, around_.range));
    wrapper.pass(fmt::format("skelcl_window + {}", around_.range));
  }

  const UserFunction& function_;
  std::size_t group_size_;
  const Surroundings& around_;
  Store& input_;
  const Extras& extras_;
  const frontend::FunctionParameter& window_;
  bool is_matrix_;
  std::int64_t side_;
};

}  // namespace

void run_map_overlap(const Skeleton& skeleton, const Surroundings& around, Store& input, Store& output,
                     const Extras& extras) {
  const Overlapping overlapping(skeleton, around, input, extras);
  const bool has_overlap = input.layout()->kind == Layout::Kind::Overlap;
  input.set_layout(Layout::overlap(has_overlap ? input.layout()->devices : globalDeviceList, around.range,
                                   around.padding, input.type().identity,
                                   {around.neutral, around.neutral + input.type().size}));
  prepare_extras(extras);
  deliver(overlapping.run(), &output, Surplus::Dropped, extras);
}

}  // namespace skelcl::detail

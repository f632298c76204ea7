// Reduce and Scan.

#include <array>

#include "compiler/api/elements.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/skelcl/combiner.hpp"
#include "compiler/skelcl/hardware.hpp"
#include "compiler/skelcl/record.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/border.hpp"
#include "skel/create.hpp"
#include "skel/views.hpp"

namespace skelcl::detail {
namespace {

namespace graph = skel::graph;
namespace untyped = skel::detail::untyped;
using skel::detail::Argument;

/// A GPU keeps the partial results of a whole group on chip.
constexpr std::size_t most_words = 16;

/// All of the input in one place: on its devices as a group, or if the function can tell them apart, on the
/// first.
struct Gathered {
  Gathered(const UserFunction& function, Store& input, const Extras& extras) {
    if (const ElementType& type = input.type(); word_count(type) > most_words)
      function.fail<skel::ArgumentError>("{} has {} bytes, and the limit for its alignment is {}", type.name,
                                         type.size, most_words * size_of(word_type(type)));
    if (input.layout()->kind == Layout::Kind::None)
      input.set_layout(Layout::single(globalDeviceList.front()));
    prepare_extras(extras);
    input.combine_copies();
    layout = without_combine(input.layout());
    const Device& first = *layout->devices.front();
    const std::optional<Site> group = group_site(input);
    site = group && suits_groups(function, extras)
               ? *group
               : Site{&first, device_of(first), 0, 0, input.extents().rows};
    planes = planes_of(untyped::to(Argument(input.on_devices().whole()), site.place), input.type());
  }

  SharedLayout layout;
  Site site;
  Planes planes;
};

/// So that a result of one element is the first of its part, when it is an additional argument.
SharedLayout without_halos(const SharedLayout& layout) {
  return layout->radius != 0 ? Layout::overlap(layout->devices, 0, layout->padding) : layout;
}

/// Since the identity need not be one, a flag tells partial results that have no element yet.
Planes reduce_without_identity(const UserFunction& function, const Gathered& input, const Extras& extras) {
  const Site& site = input.site;
  skel::runtime::Device& device = skel::api::runtime_device(site.place);
  const ElementType& flag_type = element_type<std::uint32_t>();
  const graph::Scope scope;
  Wrapper wrapper = combining_wrapper(function, scope, site);
  std::array<Handle, 2> flags;
  for (const int side : {0, 1}) {
    flags[side] = scope.variable(ScalarType::U32, 2 * static_cast<int>(input.planes.size()) + side, device);
    wrapper.add(fmt::format("if (!{}) return {};", wrapper.take(operand::Words{&flag_type, {flags[side]}}),
                            Wrapper::parameter_name(1 - side)));
  }
  wrapper.pass_all(extras);

  Planes combined = record(wrapper, {});
  combined.push_back((skel::api::Elements(flags[0]) | skel::api::Elements(flags[1])).handle());
  Planes operands = input.planes;
  // Unlike a constant, which is a parameter of the kernel, this is known to be true when the loop is
  // compiled.
  const skel::api::Elements any = graph::constant(ScalarType::U32, 0, {site.rows}, device);
  operands.push_back(equal(any, any).as(ScalarType::U32).handle());
  Planes identities = identity_planes(function, "0", site);
  identities.push_back(graph::constant(ScalarType::U32, 0, {}, device));
  Planes results = graph::reduce({scope, identities, combined}, operands, 1);
  results.pop_back();
  return results;
}

}  // namespace

void run_reduce(const Skeleton& skeleton, const std::string& identity, Store& input, Store& output,
                const Extras& extras) {
  const UserFunction& function = skeleton.function();
  const Gathered gathered(function, input, extras);
  Planes results = gathered.site.rows == 0 ? identity_planes(function, identity, gathered.site)
                                           : reduce_without_identity(function, gathered, extras);
  for (Handle& result : results) result = untyped::reshape(Argument(result), {1});
  deliver(DeviceData(without_halos(gathered.layout), packed(results, input.type())), &output, Surplus::Kept,
          extras);
}

void run_scan(const Skeleton& skeleton, const std::string& identity, Store& input, Store& output,
              const Extras& extras) {
  const UserFunction& function = skeleton.function();
  Gathered gathered(function, input, extras);
  const Planes identities = identity_planes(function, identity, gathered.site);
  for (std::size_t k = 0; k < identities.size(); ++k)
    gathered.planes[k] =
        untyped::shift(Argument(gathered.planes[k]), std::array<skel::Extent, 1>{1}, Argument(identities[k]));
  const graph::Scope scope;
  Wrapper wrapper = combining_wrapper(function, scope, gathered.site);
  wrapper.pass_all(extras);
  const Planes results = graph::scan({scope, identities, record(wrapper, {})}, gathered.planes, 0);
  deliver(DeviceData(gathered.layout, packed(results, input.type())), &output, Surplus::Kept, extras);
}

}  // namespace skelcl::detail

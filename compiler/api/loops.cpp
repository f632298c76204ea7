#include "skel/loops.hpp"

#include "compiler/api/elements.hpp"
#include "compiler/api/tracing.hpp"
#include "compiler/graph/record.hpp"

namespace skel::detail::untyped {

std::vector<Handle> while_loop(const Tracing& loop, std::span<const Handle> initial,
                               std::span<const Handle> next, const Handle& condition) {
  std::vector<Handle> all{condition};
  all.insert(all.end(), initial.begin(), initial.end());
  all.insert(all.end(), next.begin(), next.end());
  const Tracing::Level& level = loop.level();
  return graph::loop(level.scope.value(), api::common_shape(level.operation, all), initial, next, condition);
}

std::vector<Handle> for_loop(const Tracing& loop, std::span<const Handle> initial,
                             std::span<const Handle> next, const Handle& begin, const Handle& end) {
  const api::Elements counter = loop.variable(begin->type, static_cast<int>(initial.size()));
  const auto followed_by = [](std::span<const Handle> state, const Handle& last) {
    std::vector<Handle> whole(state.begin(), state.end());
    whole.push_back(last);
    return whole;
  };
  return while_loop(loop, followed_by(initial, begin), followed_by(next, (counter + 1).handle()),
                    (counter < end).handle());
}

}  // namespace skel::detail::untyped

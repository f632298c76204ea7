#include <array>

#include "compiler/schedule/sort/methods.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

struct Method {
  void (*add)(Schedule&, const Sorting&);
  /// Null if it takes rows of any length.
  int (*capacity)(const Sorting&) = nullptr;
};

constexpr std::array cpu_methods{Method{add_cpu_network_sort, cpu_network_capacity},
                                 Method{add_cpu_cached_sort, cpu_cached_capacity},
                                 Method{add_cpu_radix_sort}};
constexpr std::array gpu_methods{Method{add_gpu_merge_sort, gpu_merge_capacity}, Method{add_gpu_radix_sort}};

/// Takes the first method that the rows fit. A general plan has them all, and gives the others no rows.
Schedule sort_by(std::span<const Method> methods, const Sorting& sorting) {
  symbolic::Facts& facts = sorting.context().facts;
  Schedule schedule;
  Expr is_taken = 0;
  for (const Method& method : methods) {
    const Expr fits = method.capacity ? less(sorting.length(), method.capacity(sorting) + 1) : 1;
    const Expr suits = fits - is_taken;
    if (facts.holds(suits)) {
      method.add(schedule, sorting);
      break;
    }
    if (!facts.holds(equal(suits, 0))) {
      if (!schedule.description.empty()) schedule.description += "; or ";
      method.add(schedule, sorting.only_if(suits));
    }
    is_taken = fits;
  }
  return schedule;
}

}  // namespace

Schedule cpu_sort(const Kernel& kernel, const Context& context) {
  return sort_by(cpu_methods, {kernel, context});
}

Schedule gpu_sort(const Kernel& kernel, const Context& context) {
  return sort_by(gpu_methods, {kernel, context});
}

}  // namespace skel::schedule

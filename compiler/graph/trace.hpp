#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <variant>
#include <vector>

#include "skel/extent.hpp"

namespace skel::graph {

/// A line of the user's source, as whoever traces numbers them.
enum class Line : std::uint32_t { unknown };

/// What a trace is for.
enum class Fit : std::uint8_t {
  /// The very graph that the JIT would record for the example, and the sizes for which it would.
  Exact,
  /// One graph for as many sizes as can be, in which any extent may turn out to be 1 and broadcast.
  General,
};

/// How a function's extents derive from those of its inputs, and what it assumed about them.
struct Derivation {
  struct Free {};
  struct Derived {
    detail::ExtentOp op;
    Extent a;
    Extent b;
  };
  /// An extent that must keep its value.
  struct Pin {
    Extent extent;
    Line line;
  };

  /// Null for an input's extent.
  const Derived* origin_of(Extent symbolic) const {
    return std::get_if<Derived>(&definitions[static_cast<std::size_t>(symbolic.symbol()) - 1]);
  }

  /// Entry k defines symbol k + 1.
  std::vector<std::variant<Free, Derived>> definitions;
  std::vector<Pin> pins;
  /// Whether it adds or combines floats in an order that depends on the extents.
  bool depends_on_order = false;
};

/// While it lives, this thread's arithmetic on extents adds to a derivation. Nothing is evaluated meanwhile.
class Trace {
 public:
  /// While it lives, comparisons only choose among graphs that are all right, so a general trace ignores
  /// them.
  class Preference {
   public:
    Preference();
    ~Preference();
    Preference(const Preference&) = delete;
    Preference& operator=(const Preference&) = delete;
  };

  /// Whoever traces keeps `line` up to date.
  Trace(Derivation& derivation, Fit fit, bool is_for_gpu, const Line& line);
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// This thread's trace, or null.
  static Trace* active();
  static bool is_general();

  /// The stand-ins' own device need not be of that kind.
  bool is_for_gpu() const { return is_for_gpu_; }
  void note_dependence_on_order() { derivation_.depends_on_order = true; }

  Extent define_free(std::int64_t example);
  Extent define(std::int64_t value, const Derivation::Derived& derived);
  void pin(Extent extent);

 private:
  using Key = std::tuple<detail::ExtentOp, std::int64_t, detail::Symbol, std::int64_t, detail::Symbol>;

  Trace* outer_;
  Derivation& derivation_;
  Fit fit_;
  bool is_for_gpu_;
  const Line& line_;
  int preferences_ = 0;
  std::map<Key, detail::Symbol> symbols_;
  std::vector<bool> is_pinned_;
};

/// Whether two extents are equal for all inputs. Unlike `==`, it makes no traced plan depend on the answer.
constexpr bool identical(Extent a, Extent b) { return a.hint() == b.hint() && a.symbol() == b.symbol(); }

/// Whether it is left until a traced plan runs to tell if `extent` equals `other`, or is 1 and repeats.
inline bool may_stretch(Extent extent, Extent other) {
  return extent.is_symbolic() && !identical(extent, other) && !identical(other, 1) && Trace::is_general();
}

/// 1 or 0, of which a traced plan assumes nothing.
inline Extent is_equal(Extent a, Extent b) { return detail::combine(detail::ExtentOp::Equal, a, b); }

}  // namespace skel::graph

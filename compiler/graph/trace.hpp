#pragma once

#include <variant>
#include <vector>

#include "skel/extent.hpp"

namespace skel::graph {

/// While it lives, notes how this thread's extents derive from a function's inputs, and what the function
/// assumed about them. Nothing is evaluated meanwhile.
class Trace {
 public:
  struct Free {
    std::int64_t example;
  };
  struct Derived {
    detail::ExtentOp op;
    Extent a;
    Extent b;
  };
  using Definition = std::variant<Free, Derived>;

  Trace();
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// This thread's trace, or null.
  static Trace* active();

  Extent define(std::int64_t value, Definition definition);
  void pin(Extent extent) { pinned_.push_back(extent); }

  /// Entry k defines symbol k + 1.
  const std::vector<Definition>& definitions() const { return definitions_; }
  /// The extents that must keep their values.
  const std::vector<Extent>& pinned() const { return pinned_; }

 private:
  Trace* outer_;
  std::vector<Definition> definitions_;
  std::vector<Extent> pinned_;
};

/// Whether two extents are equal for all inputs. Unlike `==`, it makes no traced plan depend on the answer.
constexpr bool identical(Extent a, Extent b) { return a.hint() == b.hint() && a.symbol() == b.symbol(); }

}  // namespace skel::graph

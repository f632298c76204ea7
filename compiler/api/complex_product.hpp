#pragma once

#include "compiler/api/elements.hpp"
#include "compiler/graph/record.hpp"

namespace skel::api {

/// The combiner for reductions and scans that multiply complex numbers like those of `x`.
class ComplexProduct {
 public:
  explicit ComplexProduct(const Elements& x)
      : identity_(x.like(1).handle()), combined_((variable(x, 0) * variable(x, 1)).handle()) {}

  graph::Combiner combiner() const { return {scope_, {&identity_, 1}, {&combined_, 1}}; }

 private:
  Elements variable(const Elements& x, int number) const {
    return scope_.variable(x.type(), number, *x.handle()->device);
  }

  graph::Scope scope_;
  Handle identity_;
  Handle combined_;
};

}  // namespace skel::api

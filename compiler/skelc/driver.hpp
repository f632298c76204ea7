#pragma once

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/jit/traced.hpp"
#include "compiler/skelc/functions.hpp"

namespace llvm::orc {
class LLJIT;
}

namespace skel::skelc {

/// The extents of all of a function's inputs, in order.
using Example = std::vector<std::int64_t>;

struct Attempt {
  struct Failure {
    Place place;
    std::string message;
    bool concerns_shapes;
  };

  jit::Traced traced;
  /// Set if the function refused the example.
  std::optional<Failure> failure = {};
};

/// Runs the user's code in this process, on stand-ins for its inputs. There is one at a time.
class Driver {
 public:
  /// Takes the program's module, and runs its static constructors.
  Driver(Program& program, std::span<const DeviceFunction> functions);

  /// Throws `Reported` if the graph depends on a size.
  Attempt trace(const Export& function, const Example& example, graph::Fit fit,
                runtime::Backend backend = runtime::Backend::Cpu) const;
  /// The line, or else the function's own.
  const Place& place_of(graph::Line line, const Export& function) const;

 private:
  std::vector<Place> places_{1};
  /// Never destroyed: the graph keeps pointers into the user's code.
  llvm::orc::LLJIT* jit_;
};

}  // namespace skel::skelc

#pragma once

namespace skel::runtime {

/// Remembers the process that made it, more cheaply than `getpid` would.
class Origin {
 public:
  Origin();

  /// Whether this is a child of `fork`, which has none of that process's threads.
  bool is_inherited() const;

 private:
  int forks_;
};

}  // namespace skel::runtime

#pragma once

#include <cstddef>

// Marks for a skeleton's arguments.
namespace skelcl {

/// A container that the call writes.
template <class Container>
class Out {
 public:
  explicit Out(Container& container) : container_(&container) {}

  Container& container() const { return *container_; }

 private:
  Container* container_;
};

template <template <class> class C, class T>
Out<C<T>> out(C<T>& container) {
  return Out<C<T>>(container);
}

/// Memory that a work-group shares.
class Local {
 public:
  explicit Local(std::size_t bytes) : bytes_(bytes) {}

  std::size_t getSizeInBytes() const { return bytes_; }

 private:
  std::size_t bytes_;
};

inline Local local(std::size_t bytes) { return Local(bytes); }

}  // namespace skelcl

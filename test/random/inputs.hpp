#pragma once

#include <functional>
#include <skel/array.hpp>
#include <vector>

#include "runtime/memory/buffer.hpp"
#include "runtime/vocabulary.hpp"

namespace skel::test {

/// How an input comes from the host. Borrowed memory need only be aligned to its elements.
enum class Transfer : std::uint8_t { Copied, Borrowed, BorrowedAskew };

/// Stands between each input and the program that reads it.
using InputFilter = std::function<detail::Handle(const detail::Handle& data)>;

/// Makes a program's inputs, and keeps the memory that they borrow.
class Inputs {
 public:
  detail::Handle make(ScalarType type, const Shape& shape, std::uint64_t seed, Transfer transfer);
  void pass_through(InputFilter filter) { filter_ = std::move(filter); }

 private:
  std::vector<runtime::Buffer> borrowed_;
  InputFilter filter_ = std::identity();
};

/// Unlike a `std::vector`'s, this memory has the guard pages of `SKEL_GUARD`.
runtime::Buffer host_buffer(std::size_t bytes);

}  // namespace skel::test

#include "skel/read.hpp"

#include <algorithm>

#include "compiler/api/checks.hpp"
#include "compiler/api/transfer.hpp"
#include "compiler/jit/evaluate.hpp"
#include "compiler/jit/read.hpp"

namespace skel::detail::untyped {
namespace {

void check_destination(const Argument& x, std::size_t count) {
  if (x->shape.size() != count)
    api::fail<ShapeError>("copy_to", "shape {} has {} elements, but the range has {}; resize the range first",
                          skel::to_string(x->shape), x->shape.size().hint(), count);
}

}  // namespace

void eval(std::span<graph::Node*> roots) {
  jit::evaluate({roots.begin(), std::remove(roots.begin(), roots.end(), nullptr)});
}

void eval(const std::vector<Handle>& roots) { jit::evaluate(api::nodes_of(roots)); }

void item(const Argument& x, std::span<std::byte> destination) {
  if (x->shape.size() != 1)
    api::fail<ShapeError>(
        "item", "needs exactly one element, but the shape is {}; index or reduce it, or use to_vector",
        skel::to_string(x->shape));
  jit::copy_out(*x, destination);
}

Bits item(const Argument& x) {
  Bits bits = 0;
  item(x, std::as_writable_bytes(std::span(&bits, 1)).first(size_of(x->type)));
  return bits;
}

void copy_to(const Argument& x, std::span<std::byte> destination) {
  check_destination(x, destination.size() / size_of(x->type));
  if (!destination.empty()) jit::copy_out(*x, destination);
}

void copy_to(const Argument& x, std::vector<bool>& destination) {
  check_destination(x, destination.size());
  api::read_on_host("copy_to", *x, [&](std::span<const std::byte> bytes) {
    std::transform(bytes.begin(), bytes.end(), destination.begin(),
                   [](std::byte value) { return value != std::byte{0}; });
  });
}

void throw_out_of_host_memory(const char* operation, const Shape& shape) {
  api::fail<MemoryError>(operation, "the host has no room for shape {}; read a slice or a reduction of it",
                         skel::to_string(shape));
}

}  // namespace skel::detail::untyped

#include "compiler/skelcl/planes.hpp"

#include <cstring>
#include <mutex>

#include "compiler/graph/node.hpp"
#include "compiler/skelcl/user_function.hpp"
#include "skel/views.hpp"

namespace skelcl::detail {
namespace {

namespace graph = skel::graph;
namespace untyped = skel::detail::untyped;
using skel::detail::Argument;

/// Undoes joins along the last axis that are still pending, so that a word's readers fuse with its maker
/// alone.
void add_pieces(std::vector<Handle>& pieces, const Handle& node) {
  if (node->kind != graph::Kind::Concat || node->axis != node->shape.rank() - 1)
    return pieces.push_back(node);
  for (const Handle& operand : node->operands) add_pieces(pieces, operand);
}

}  // namespace

std::size_t word_count(const ElementType& type) { return type.size / size_of(word_type(type)); }

Planes planes_of(const Handle& packed, const ElementType& type) {
  if (is_number(type)) return {packed};
  std::vector<Handle> pieces;
  {
    const std::lock_guard lock(graph::graph_mutex());
    add_pieces(pieces, packed);
  }
  Planes planes;
  for (const Handle& piece : pieces)
    for (std::int64_t word = 0; word < piece->shape[piece->shape.rank() - 1]; ++word)
      planes.push_back(untyped::slice_along("SkelCL", Argument(piece), -1, word));
  return planes;
}

Handle packed(const Planes& planes, const ElementType& type) {
  return is_number(type) ? planes.front() : untyped::stack(planes, -1);
}

Planes constant_planes(const ElementType& type, const std::byte* bytes, skel::Device device) {
  const ScalarType word = word_type(type);
  Planes planes;
  for (std::size_t offset = 0; offset < type.size; offset += size_of(word)) {
    skel::detail::Bits bits = 0;
    std::memcpy(&bits, bytes + offset, size_of(word));
    planes.push_back(untyped::scalar(word, bits, device));
  }
  return planes;
}

}  // namespace skelcl::detail

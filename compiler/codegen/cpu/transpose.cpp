#include "compiler/codegen/cpu/transpose.hpp"

namespace skel::codegen {
namespace {

using Square = llvm::SmallVector<llvm::Value*, 8>;

/// Shuffles are cheapest when no element leaves its section of the register.
constexpr unsigned section_bytes = 16;

llvm::Value* shuffle(IrBuilder& builder, llvm::Value* a, llvm::Value* b, unsigned width, auto source_of) {
  llvm::SmallVector<int, 8> mask;
  for (unsigned i = 0; i < width; ++i) mask.push_back(source_of(i));
  return builder.CreateShuffleVector(a, b, mask);
}

/// Riffles the two halves of each run of `block` rows. After log2(block) rounds, every `block` by `block`
/// square is transposed where it stands.
Square interleave(IrBuilder& builder, const Square& rows, unsigned block) {
  const unsigned width = rows.size();
  const unsigned half = block / 2;
  Square result;
  for (unsigned row = 0; row < width; ++row) {
    const unsigned source = row / block * block + row % block / 2;
    result.push_back(shuffle(builder, rows[source], rows[source + half], width, [&](unsigned i) {
      return i % 2 * width + i / block * block + row % 2 * half + i % block / 2;
    }));
  }
  return result;
}

/// In each two by two arrangement of squares of side `block`, exchanges those off the diagonal.
Square exchange(IrBuilder& builder, const Square& rows, unsigned block) {
  const unsigned width = rows.size();
  Square result;
  for (unsigned row = 0; row < width; ++row)
    result.push_back(shuffle(builder, rows[row & ~block], rows[row | block], width, [&](unsigned i) {
      return ((i & block) != 0 ? width : 0) + (i & ~block) + (row & block);
    }));
  return result;
}

}  // namespace

llvm::Value* emit_transpose(IrBuilder& builder, llvm::Type* element, unsigned width, Rows from, Rows to) {
  const unsigned element_bytes = element->getScalarSizeInBits() / 8;
  const llvm::Align alignment(element_bytes);
  const auto address = [&](Rows rows, unsigned row) {
    llvm::Value* stride = builder.CreateSExt(rows.stride, builder.getInt64Ty());
    return builder.CreateGEP(element, rows.first, builder.CreateMul(stride, builder.getInt64(row)));
  };

  Square square;
  for (unsigned row = 0; row < width; ++row)
    square.push_back(
        builder.CreateAlignedLoad(llvm::FixedVectorType::get(element, width), address(from, row), alignment));
  const unsigned section = std::min(width, section_bytes / element_bytes);
  for (unsigned block = 1; block < width; block *= 2)
    square = block < section ? interleave(builder, square, section) : exchange(builder, square, block);
  llvm::Value* store = nullptr;
  for (unsigned row = 0; row < width; ++row)
    store = builder.CreateAlignedStore(square[row], address(to, row), alignment);
  return store;
}

}  // namespace skel::codegen

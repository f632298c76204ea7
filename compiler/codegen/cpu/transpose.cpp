#include "compiler/codegen/cpu/transpose.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

namespace skel::codegen {
namespace {

using Vectors = llvm::SmallVector<llvm::Value*, 16>;

constexpr unsigned widest_register_bytes = 64;

/// Transposes each of the squares that lie side by side in the rows, by riffling their two halves. If a
/// square is at most 16 bytes wide, no element leaves its section of a register, and the shuffles are cheap.
Vectors transpose_squares(IrBuilder& builder, Vectors rows, unsigned length) {
  const unsigned side = rows.size();
  const unsigned half = side / 2;
  for (unsigned round = 1; round < side; round *= 2) {
    Vectors riffled;
    for (unsigned row = 0; row < side; ++row) {
      llvm::SmallVector<int, 64> mask;
      for (unsigned i = 0; i < length; ++i)
        mask.push_back(static_cast<int>(i % 2 * length + i / side * side + row % 2 * half + i % side / 2));
      riffled.push_back(builder.CreateShuffleVector(rows[row / 2], rows[row / 2 + half], mask));
    }
    rows = std::move(riffled);
  }
  return rows;
}

struct Mover {
  IrBuilder& builder;
  llvm::Type* element;

  unsigned element_bytes() const { return element->getScalarSizeInBits() / 8; }
  /// How many of the lanes fill a register, in whole squares.
  unsigned length(unsigned lanes, unsigned side) const {
    return std::clamp(widest_register_bytes / element_bytes(), side, lanes);
  }

  llvm::Value* address(Rows rows, unsigned row, unsigned column) const {
    llvm::Value* stride = builder.CreateSExt(rows.stride, builder.getInt64Ty());
    llvm::Value* start =
        builder.CreateGEP(element, rows.first, builder.CreateMul(stride, builder.getInt64(row)));
    return builder.CreateConstGEP1_64(element, start, column);
  }
  llvm::Value* load(Rows rows, unsigned row, unsigned column, unsigned count) const {
    return builder.CreateAlignedLoad(llvm::FixedVectorType::get(element, count), address(rows, row, column),
                                     llvm::Align(element_bytes()));
  }
  llvm::Value* store(llvm::Value* vector, Rows rows, unsigned row, unsigned column) const {
    return builder.CreateAlignedStore(vector, address(rows, row, column), llvm::Align(element_bytes()));
  }
};

bool is_dense(Rows rows, unsigned width) {
  const auto* stride = llvm::dyn_cast<llvm::ConstantInt>(rows.stride);
  return stride != nullptr && stride->equalsInt(width);
}

}  // namespace

llvm::Value* emit_deinterleave(IrBuilder& builder, llvm::Type* element, unsigned lanes, unsigned width,
                               Rows from, Rows to) {
  const Mover mover{builder, element};
  llvm::Value* store = nullptr;
  if (is_dense(from, width)) {
    llvm::Value* all = mover.load(from, 0, 0, lanes * width);
    for (unsigned row = 0; row < width; ++row)
      store = mover.store(builder.CreateShuffleVector(all, llvm::createStrideMask(row, width, lanes)), to,
                          row, 0);
    return store;
  }
  const unsigned length = mover.length(lanes, width);
  for (unsigned first = 0; first < lanes; first += length) {
    Vectors rows;
    for (unsigned row = 0; row < width; ++row) {
      Vectors pieces;
      for (unsigned lane = row; lane < length; lane += width)
        pieces.push_back(mover.load(from, first + lane, 0, width));
      rows.push_back(pieces.size() == 1 ? pieces.front() : llvm::concatenateVectors(builder, pieces));
    }
    rows = transpose_squares(builder, rows, length);
    for (unsigned row = 0; row < width; ++row) store = mover.store(rows[row], to, row, first);
  }
  return store;
}

llvm::Value* emit_interleave(IrBuilder& builder, llvm::Type* element, unsigned lanes, unsigned width,
                             Rows from, Rows to) {
  const Mover mover{builder, element};
  const auto load_rows = [&](unsigned first, unsigned length) {
    Vectors rows;
    for (unsigned row = 0; row < width; ++row) rows.push_back(mover.load(from, row, first, length));
    return rows;
  };
  if (width > 1 && is_dense(to, width)) {
    llvm::Value* all = llvm::concatenateVectors(builder, load_rows(0, lanes));
    return mover.store(builder.CreateShuffleVector(all, llvm::createInterleaveMask(lanes, width)), to, 0, 0);
  }
  llvm::Value* store = nullptr;
  const unsigned length = mover.length(lanes, width);
  for (unsigned first = 0; first < lanes; first += length) {
    const Vectors rows = transpose_squares(builder, load_rows(first, length), length);
    for (unsigned lane = 0; lane < length; ++lane) {
      const auto piece = llvm::createSequentialMask(lane / width * width, width, 0);
      store = mover.store(builder.CreateShuffleVector(rows[lane % width], piece), to, first + lane, 0);
    }
  }
  return store;
}

}  // namespace skel::codegen

#include "runtime/cpu/host_copy.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "runtime/cpu/cpu_device.hpp"
#include "runtime/support/rounding.hpp"

namespace skel::runtime {
namespace {

constexpr std::size_t piece_bytes = std::size_t{512} << 10;

struct HostCopy {
  std::byte* to;
  const std::byte* from;
  Rows rows;

  /// Positions count the copied bytes alone.
  void move(std::size_t begin, std::size_t end) const {
    std::size_t column = begin % rows.length;
    for (std::size_t row = begin / rows.length; begin < end; ++row, column = 0) {
      const std::size_t length = std::min(rows.length - column, end - begin);
      std::memmove(to + row * rows.to.pitch + column, from + row * rows.from.pitch + column, length);
      begin += length;
    }
  }

  /// As when an array is read into the range that it borrows.
  bool overlaps() const {
    const std::less<const std::byte*> less;
    return rows.count == 1 && less(to, from + rows.length) && less(from, to + rows.length);
  }
};

void move_piece(const std::uint64_t* arguments, std::int64_t piece) {
  const auto& copy = *reinterpret_cast<const HostCopy*>(arguments[0]);
  const std::size_t begin = piece * piece_bytes;
  copy.move(begin, std::min(begin + piece_bytes, copy.rows.bytes()));
}

}  // namespace

void copy_rows(std::span<std::byte> to, std::span<const std::byte> from, const Rows& rows) {
  if (rows.bytes() == 0) return;
  const HostCopy copy{to.data() + rows.to.offset, from.data() + rows.from.offset, rows};
  if (rows.bytes() < 2 * piece_bytes || copy.overlaps()) return copy.move(0, rows.bytes());
  const auto argument = reinterpret_cast<std::uint64_t>(&copy);
  run_groups(move_piece, &argument, static_cast<std::int64_t>(divide_up(rows.bytes(), piece_bytes)));
}

}  // namespace skel::runtime

// A program for SkelCL: Conway's Game of Life, in which gliders cross the borders between devices.

#include <SkelCL/IndexMatrix.h>
#include <SkelCL/Map.h>
#include <SkelCL/MapOverlap.h>
#include <SkelCL/SkelCL.h>
#include <pvsutil/CLArgParser.h>
#include <pvsutil/Logger.h>

using namespace skelcl;
using namespace pvsutil::cmdline;

constexpr int spacing = 8;
SKELCL_ADD_DEFINE(spacing)

namespace {

/// A glider at each corner of a grid, all moved down and right by `shift`. None starts within `margin` of the
/// far edges.
const char* const gliders = R"(
char func(IndexPoint place, int shift, int side, int margin) {
  int row = place.y - shift, column = place.x - shift;
  if (min(row, column) < 0 || max(row, column) / spacing * spacing + margin > side) return 0;
  row %= spacing, column %= spacing;
  return row == 2 ? column < 3 : row < 2 && column == row + 1;
})";

const char* const rule = R"(
char func(input_matrix_t cells) {
  int alive = 0;
  for (int down = -1; down <= 1; ++down)
    for (int right = -1; right <= 1; ++right) alive += getData(cells, right, down);
  return alive == 3 || (alive == 4 && getData(cells, 0, 0));
})";

}  // namespace

int main(int argc, char** argv) try {
  auto devices =
      Arg<std::size_t>(Flags(Long("device_count")), Description("The most devices to use."), Default(1));
  auto type = Arg<device_type>(Flags(Long("device_type")), Description("ANY, CPU or GPU."),
                               Default(device_type::ANY));
  auto side =
      Arg<std::size_t>(Flags(Long("side")), Description("The board's rows and columns."), Default(1024));
  auto moves = Arg<int>(Flags(Long("moves")), Description("Each takes four generations."), Default(50));
  pvsutil::CLArgParser(Description("Plays the Game of Life."))
      .add(&devices, &type, &side, &moves)
      .parse(argc, argv);
  if (moves < 0 || moves + std::size_t{spacing} > side)
    throw std::invalid_argument("--moves must be from 0 to --side less 8");
  init(nDevices(devices).deviceType(type));

  const Map<char(IndexPoint)> draw(gliders);
  const MapOverlap<char(char)> step(rule, 1, detail::Padding::NEUTRAL, 0);
  IndexMatrix board({side, side});

  Matrix<char> cells = draw(board, 0, side.getValue(), moves + spacing);
  for (int generation = 0; generation < 4 * moves; ++generation) cells = step(cells);

  const Matrix<char> expected = draw(board, moves.getValue(), side.getValue(), moves + spacing);
  const bool is_right = std::equal(expected.begin(), expected.end(), cells.begin());
  LOG_INFO(std::count(cells.begin(), cells.end(), 1) / 5, " gliders after ", 4 * moves, " generations on ",
           detail::globalDeviceList.front()->name());
  if (!is_right) LOG_ERROR("WRONG: they are not where they should be");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  LOG_ERROR(error.what());
  return 1;
}

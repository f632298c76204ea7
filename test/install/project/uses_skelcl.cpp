// A program in SkelCL's style, for C++17. It leans on what one header brings in.
#undef NDEBUG
#include <SkelCL/Zip.h>
#include <pvsutil/CLArgParser.h>
#include <pvsutil/Timer.h>

using namespace skelcl;
using namespace pvsutil::cmdline;

template <class Iterator>
void init(Iterator from, Iterator to) {
  std::fill(from, to, 4.0F);
}

int main(int argc, char** argv) {
  pvsutil::CLArgParser parser(Description("Sends a matrix to the devices and back."));
  auto side = Arg<std::size_t>(Flags(Long("side")), Description("Its rows and columns."), Default(3));
  parser.add(&side).parse(argc, argv);
  init(nDevices(1).deviceType(device_type::CPU));

  Matrix<float> matrix({side, side});
  init(matrix.begin(), matrix.end());
  matrix.setDistribution(detail::BlockDistribution<Matrix<float>>());
  matrix.dataOnDeviceModified();
  ASSERT_MESSAGE(side > 1, "%zu rows are too few", side.getValue());
  ASSERT(fabs(sqrt(matrix[1][1]) - 2) == 0 && 7 == IndexVector(8).back());
  terminate();
}

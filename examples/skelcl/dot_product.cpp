// A program for SkelCL: the dot product of a·x + y with x. skel runs its three skeletons as one pass.

#include <SkelCL/Reduce.h>
#include <SkelCL/SkelCL.h>
#include <SkelCL/Vector.h>
#include <SkelCL/Zip.h>
#include <pvsutil/CLArgParser.h>
#include <pvsutil/Logger.h>
#include <pvsutil/Timer.h>

using namespace skelcl;
using namespace pvsutil::cmdline;

int main(int argc, char** argv) try {
  auto devices =
      Arg<std::size_t>(Flags(Long("device_count")), Description("The most devices to use."), Default(1));
  auto type = Arg<device_type>(Flags(Long("device_type")), Description("ANY, CPU or GPU."),
                               Default(device_type::ANY));
  auto size = Arg<std::size_t>(Flags(Short('n'), Long("size")), Description("The vectors' length."),
                               Default(1 << 24));
  pvsutil::CLArgParser(Description("Computes a dot product.")).add(&devices, &type, &size).parse(argc, argv);
  init(nDevices(devices).deviceType(type));

  const long a = 3;
  Vector<long> x(size);
  Vector<long> y(size);
  long expected = 0;
  for (std::size_t i = 0; i < size; ++i) {
    x[i] = static_cast<long>(i % 100);
    y[i] = static_cast<long>(i % 7) - 3;
    expected += (a * x[i] + y[i]) * x[i];
  }

  const Zip<long(long, long)> axpy("long func(long x, long y, long a) { return a * x + y; }");
  const Zip<long(long, long)> multiply("long func(long x, long y) { return x * y; }");
  const Reduce<long(long)> sum("long func(long x, long y) { return x + y; }", "0");

  const pvsutil::Timer timer;
  const long found = sum(multiply(axpy(x, y, a), x)).front();
  LOG_INFO("the product is ", found, ", after ", timer.stop(), " ms on ",
           detail::globalDeviceList.front()->name());
  if (found != expected) LOG_ERROR("WRONG: a plain loop gives ", expected);
  return found == expected ? 0 : 1;
} catch (const std::exception& error) {
  LOG_ERROR(error.what());
  return 1;
}

// Makes buffers on a device, reads them and clears them, in both styles of call.

#include <skel/runtime.hpp>
#include <vector>

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

void run(CommandLine& line) {
  line.finish();
  const Device here = current_device();
  const std::vector values{1, 2, 3, 4, 5, 6};
  const std::vector nothing(values.size(), 0);

  const Buffer first(here, values);
  check("a buffer reads back its values", first.read() == values);
  clear(here, first);
  check("its device clears it", read(here, first) == nothing);

  Buffer second(here, values);
  second.clear();
  check("a buffer clears itself", second.read() == nothing);

  const Buffer on_host(values);
  check("one made with no device is on the CPU", on_host.kind() == DeviceKind::cpu && on_host[5] == 6);
}

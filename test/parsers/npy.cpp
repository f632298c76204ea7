// Instruments: compiler/api/npy.cpp compiler/api/npy_header.cpp

#include <sys/mman.h>
#include <unistd.h>

#include <skel/skel.hpp>

#include "runtime/ipc/descriptor.hpp"
#include "test/parsers/target.hpp"

namespace skel::fuzzing {
namespace {

std::string file_of(char version, const std::string& header, std::size_t data_bytes) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length.front() = static_cast<char>(header.size());
  return std::string("\x93NUMPY") + version + '\0' + length + header + std::string(data_bytes, '\2');
}

template <Element T>
void try_as(const std::string& path, std::size_t file_bytes) {
  try {
    const Array<T> loaded = load_npy<T>(path);
    require(to_vector(loaded).size() * sizeof(T) <= file_bytes, "the values were in the file");
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): as promised.
  }
}

}  // namespace

std::vector<std::string> seeds() {
  return {file_of(1, "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n", 24),
          file_of(2, "{\"shape\": (2L, 1, 2), 'fortran_order': True, 'descr': '>f4'}", 16),
          file_of(3, "{'descr': '|b1', 'fortran_order': True, 'shape': (0, 9223372036854775807, 4)}", 0),
          file_of(1, "{'descr': '|b1', 'fortran_order': False, 'shape': ()}", 1)};
}

void try_input(std::string_view input) {
  static const DeviceScope scope(device("reference"));
  const runtime::ipc::Descriptor file(memfd_create("input", 0));
  require(write(file.get(), input.data(), input.size()) == std::ssize(input), "the input was written");
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  try_as<float>(path, input.size());
  try_as<bool>(path, input.size());
}

}  // namespace skel::fuzzing

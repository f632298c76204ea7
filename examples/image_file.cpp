#include "examples/image_file.hpp"

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace skel::examples {
namespace {

constexpr int png_first_byte = 0x89;
constexpr int jpeg_first_byte = 0xff;

[[noreturn]] void fail(std::string_view action, const std::string& path, std::string_view cause) {
  throw FileError(fmt::format("cannot {} {}: {}", action, path, cause));
}

/// stb pads a cut-off JPEG with zeros and may report success, so note when it asks for more than there is.
struct Source {
  std::ifstream file;
  bool ran_out = false;
};

constexpr stbi_io_callbacks source_callbacks = {
    .read =
        [](void* context, char* bytes, int count) {
          Source& source = *static_cast<Source*>(context);
          const auto got = static_cast<int>(source.file.read(bytes, count).gcount());
          source.ran_out |= got == 0 && count > 0;
          return got;
        },
    .skip = [](void* context, int count) { static_cast<Source*>(context)->file.ignore(count); },
    .eof = [](void* context) -> int { return static_cast<Source*>(context)->file.peek() == EOF; },
};

/// stb ignores a PNG's checksums, and decodes many damaged files to wrong pictures. Its other faults are left
/// to stb.
bool fails_png_checksum(std::istream& file) {
  const auto next_word = [&] {
    std::uint32_t word = 0;
    for (int i = 0; i < 4; ++i) word = word << 8 | static_cast<std::uint8_t>(file.get());
    return word;
  };
  constexpr int signature_bytes = 8;
  file.ignore(signature_bytes);
  for (std::string type(4, '\0'); type != "IEND";) {
    std::uint32_t left = next_word();
    file.read(type.data(), std::ssize(type));
    uLong checksum = crc32(0, reinterpret_cast<const Bytef*>(type.data()), type.size());
    for (std::array<char, 4096> block; left > 0 && file; left -= file.gcount()) {
      file.read(block.data(), std::min<std::streamsize>(left, block.size()));
      checksum = crc32(checksum, reinterpret_cast<const Bytef*>(block.data()), file.gcount());
    }
    const std::uint32_t expected = next_word();
    if (!file) return false;
    if (checksum != expected) return true;
  }
  return false;
}

}  // namespace

Array<float> read_image(const std::string& path) {
  Source source{std::ifstream(path, std::ios::binary)};
  const int first_byte = source.file.peek();
  if (!source.file) fail("read", path, std::strerror(errno));
  if (first_byte == EOF) fail("read", path, "the file is empty");
  if (first_byte != png_first_byte && first_byte != jpeg_first_byte) fail("read", path, "not a PNG or JPEG");
  // A pipe cannot be read twice.
  if (first_byte == png_first_byte && source.file.tellg() == 0) {
    if (fails_png_checksum(source.file)) fail("read", path, "the image is damaged: a checksum is wrong");
    source.file.clear();
    source.file.seekg(0);
  }

  int width = 0;
  int height = 0;
  const std::unique_ptr<std::uint16_t, decltype(&stbi_image_free)> samples(
      stbi_load_16_from_callbacks(&source_callbacks, &source, &width, &height, nullptr, 3), stbi_image_free);
  if (source.ran_out) fail("read", path, "the image is cut off");
  if (!samples) fail("read", path, "the image is damaged, cut off, too large or of an unsupported kind");

  const std::span<const std::uint16_t> values(samples.get(), std::size_t{3} * width * height);
  return cast<float>(array(values, {height, width, 3})) / 257.0f;
}

void write_png(const std::string& path, const Array<float>& image) {
  const std::vector<std::uint8_t> levels = to_vector(cast<std::uint8_t>(round(image)));
  const auto height = static_cast<int>(image.shape()[0]);
  const auto width = static_cast<int>(image.shape()[1]);
  const int channels = image.rank() == 2 ? 1 : 3;

  std::ofstream file(path, std::ios::binary);
  if (!file) fail("write", path, std::strerror(errno));
  const auto append = [](void* context, void* bytes, int count) {
    static_cast<std::ofstream*>(context)->write(static_cast<const char*>(bytes), count);
  };
  if (!stbi_write_png_to_func(append, &file, width, height, channels, levels.data(), width * channels))
    fail("write", path, "out of memory");
  file.close();
  if (!file) fail("write", path, std::strerror(errno));
}

}  // namespace skel::examples

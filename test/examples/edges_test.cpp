// Runs the edges example as a user would, and compares its pictures with plain loops.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

struct Grey {
  int width = 0;
  int height = 0;
  std::vector<double> values;

  double at(int y, int x) const {
    return values[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
  }

  template <class Pixel>
  Grey map(Pixel pixel) const {
    Grey result{width, height};
    for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x) result.values.push_back(pixel(y, x));
    return result;
  }
};

Grey read_luma(const fs::path& path) {
  Grey image;
  stbi_uc* rgb = stbi_load(path.c_str(), &image.width, &image.height, nullptr, 3);
  if (rgb == nullptr) throw std::runtime_error("cannot read " + path.string());
  for (int i = 0; i < 3 * image.width * image.height; i += 3)
    image.values.push_back(0.299 * rgb[i] + 0.587 * rgb[i + 1] + 0.114 * rgb[i + 2]);
  stbi_image_free(rgb);
  return image;
}

Grey blur(const Grey& u, int dy, int dx) {
  return u.map([&](int y, int x) {
    const auto tap = [&](int k) { return u.at(y + k * dy, x + k * dx); };
    return (tap(-2) + 4 * tap(-1) + 6 * tap(0) + 4 * tap(1) + tap(2)) / 16;
  });
}

Grey expected_edges(const Grey& luma) {
  const Grey u = blur(blur(luma, 0, 1), 1, 0);
  const Grey strength = u.map([&](int y, int x) {
    const auto column = [&](int at) { return u.at(y - 1, at) + 2 * u.at(y, at) + u.at(y + 1, at); };
    const auto row = [&](int at) { return u.at(at, x - 1) + 2 * u.at(at, x) + u.at(at, x + 1); };
    return std::hypot(column(x + 1) - column(x - 1), row(y + 1) - row(y - 1));
  });
  const double strongest = std::ranges::max(strength.values);
  return strength.map([&](int y, int x) { return strength.at(y, x) * 255 / strongest; });
}

std::vector<stbi_uc> noise(int count) {
  std::vector<stbi_uc> bytes(count);
  unsigned state = 1;
  for (stbi_uc& byte : bytes) byte = (state = state * 1664525 + 1013904223) >> 24;
  return bytes;
}

std::string text_of(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

class Edges : public testing::Test {
 protected:
  Edges() { fs::create_directories(folder); }
  ~Edges() override { fs::remove_all(folder); }

  /// Returns the exit status, and leaves what was printed in `printed` and `errors`.
  int run() {
    const int status = std::system(fmt::format("'{0}' '{1}' '{2}' >'{3}/out' 2>'{3}/err'", EDGES,
                                               input.string(), output.string(), folder.string())
                                       .c_str());
    printed = text_of(folder / "out");
    errors = text_of(folder / "err");
    return WEXITSTATUS(status);
  }

  void write_noise_png(int width, int height, int channels) {
    stbi_write_png(input.c_str(), width, height, channels, noise(width * height * channels).data(), 0);
  }

  void write_noise_jpeg() { stbi_write_jpg(input.c_str(), 45, 31, 3, noise(45 * 31 * 3).data(), 90); }

  void expect_right_picture() {
    ASSERT_EQ(run(), 0) << errors;
    const Grey expected = expected_edges(read_luma(input));
    const Grey actual = read_luma(output);
    ASSERT_EQ(actual.width, expected.width);
    ASSERT_EQ(actual.height, expected.height);
    const Grey error =
        actual.map([&](int y, int x) { return std::abs(actual.at(y, x) - expected.at(y, x)); });
    EXPECT_LT(std::ranges::max(error.values), 0.51);  // Rounding to a level accounts for a half.
  }

  void expect_error(const std::string& cause) {
    EXPECT_EQ(run(), 1);
    EXPECT_EQ(printed, "");
    EXPECT_EQ(std::ranges::count(errors, '\n'), 1) << errors;
    EXPECT_NE(errors.find(cause), std::string::npos) << errors;
  }

  const fs::path folder = fs::temp_directory_path() / fmt::format("skel-edges-{}", getpid());
  fs::path input = folder / "input";
  fs::path output = folder / "output.png";
  std::string printed;
  std::string errors;
};

TEST_F(Edges, FindsTheEdgesOfTheDrawnScene) {
  ASSERT_EQ(std::system(fmt::format("'{}' '{}'", DRAW_SCENE, input.string()).c_str()), 0);
  expect_right_picture();
  for (const char* part : {"device: ", "time: ", "plan:", "kernel"})
    EXPECT_NE(printed.find(part), std::string::npos) << printed;
}

TEST_F(Edges, ReadsGreyAndColourWithAndWithoutAlpha) {
  for (const int channels : {1, 2, 3, 4}) {
    write_noise_png(37, 23, channels);
    expect_right_picture();
  }
}

TEST_F(Edges, ReadsJpeg) {
  write_noise_jpeg();
  expect_right_picture();
}

TEST_F(Edges, ClampsInPicturesThinnerThanTheBlur) {
  for (const auto& [width, height] : {std::pair{1, 9}, {9, 1}, {2, 2}}) {
    write_noise_png(width, height, 3);
    expect_right_picture();
  }
}

TEST_F(Edges, GivesBlackForAFlatPicture) {
  for (const int side : {1, 40}) {
    stbi_write_png(input.c_str(), side, side, 1, std::vector<stbi_uc>(side * side, 77).data(), 0);
    ASSERT_EQ(run(), 0) << errors;
    EXPECT_EQ(read_luma(output).values, std::vector<double>(side * side, 0));
  }
}

TEST_F(Edges, ReportsWhatIsNoImage) {
  expect_error("No such file");
  std::ofstream(input).close();
  expect_error("empty");
  std::ofstream(input) << "some words";
  expect_error("not a PNG or JPEG");
  std::ofstream(input) << "\x89PNG\r\n\x1a\n" << std::string(500, '\0');
  expect_error("damaged");
  input = folder;
  expect_error("Is a directory");
}

TEST_F(Edges, ReportsACutOffImage) {
  write_noise_png(37, 23, 3);
  fs::resize_file(input, fs::file_size(input) / 2);
  expect_error("cut off");
  write_noise_jpeg();
  fs::resize_file(input, fs::file_size(input) - 100);
  expect_error("cut off");
}

TEST_F(Edges, ReportsAFlippedBit) {
  write_noise_png(37, 23, 3);
  std::fstream file(input, std::ios::binary | std::ios::in | std::ios::out);
  const int byte = file.seekg(500).peek();
  file.seekp(500).put(static_cast<char>(byte ^ 4)).flush();
  expect_error("checksum");
}

TEST_F(Edges, ReportsAnOutputThatCannotBeWritten) {
  write_noise_png(8, 8, 3);
  output = folder / "absent" / "output.png";
  expect_error("cannot write");
  output = "/dev/full";
  expect_error("No space left");
}

}  // namespace

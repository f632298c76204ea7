#include <sys/resource.h>
#include <unistd.h>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

/// A folder that holds one file while the test runs.
class Scratch {
 public:
  Scratch() { fs::create_directory(folder_); }
  ~Scratch() { fs::remove_all(folder_); }

  const fs::path& folder() const { return folder_; }
  fs::path path() const { return folder_ / "x.npy"; }

  fs::path write(const std::string& bytes) const {
    std::ofstream(path(), std::ios::binary) << bytes;
    return path();
  }
  std::string read() const {
    std::ifstream file(path(), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  fs::path folder_ = fs::temp_directory_path() / ("skel-npy-" + std::to_string(getpid()));
};

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  const std::string length =
      std::string{static_cast<char>(header.size())} + std::string(version == 1 ? 1 : 3, '\0');
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

std::string header(const std::string& type, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

SKEL_TEST(Npy, SixteenBitAndComplexElements) {
  const Scratch scratch;
  EXPECT_TRUE(holds(load_npy<half>(scratch.write(npy(header(">f2", "(1,)"), "\x3e\x00"s))), {1.5}));
  // Each part has its own byte order.
  const fs::path swapped = scratch.write(npy(header(">c8", "(1,)"), "\x3f\x80\0\0\xc0\0\0\0"s));
  EXPECT_TRUE(holds(load_npy<std::complex<float>>(swapped), {{1, -2}}));
  EXPECT_TRUE(throws<FileError>([&] { load_npy<double>(swapped); }, {"std::complex<float>, not double"}));

  save_npy(scratch.path(), Array<std::complex<double>>{{1, 2}, {3, 4}});
  EXPECT_TRUE(mentions(scratch.read(), {"'<c16'", "(2,)"}));
  EXPECT_TRUE(holds(load_npy<std::complex<double>>(scratch.path()), {{1, 2}, {3, 4}}));
  save_npy(scratch.path(), Array<bfloat16>{1.5});
  EXPECT_TRUE(mentions(scratch.read(), {"'<V2'", "\n\xc0\x3f"}));
  EXPECT_TRUE(holds(load_npy<bfloat16>(scratch.path()), {1.5}));
}

SKEL_TEST(Npy, WritesWhatNumPyWrites) {
  const Scratch scratch;
  save_npy(scratch.path(), Array<std::int16_t>{0, 257} + 1);
  const std::string dictionary = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(scratch.read(), npy(dictionary + std::string(117 - dictionary.size(), ' ') + '\n', "\1\0\2\1"s));
}

SKEL_TEST(Npy, RoundTrips) {
  const Scratch scratch;
  const auto round_trip = [&]<class T>(const Array<T>& x) {
    save_npy(scratch.path(), x);
    return holds(load_npy<T>(scratch.path()), x.shape(), to_vector(x));
  };
  EXPECT_TRUE(round_trip(counting<float>({2, 3, 4})));
  EXPECT_TRUE(round_trip(counting<std::uint64_t>({100'000})));
  EXPECT_TRUE(round_trip(Array<bool>{true, false}));
  EXPECT_TRUE(round_trip(full({}, -2.5)));
  EXPECT_TRUE(round_trip(zeros<std::int8_t>({3, 0})));
}

SKEL_TEST(Npy, ReadsEveryVersionAndOrder) {
  const Scratch scratch;
  for (const char version : {'\1', '\2', '\3'})
    EXPECT_TRUE(
        holds(load_npy<std::uint8_t>(scratch.write(npy(header("|u1", "(2,)"), "\7\11", version))), {7, 9}));
  EXPECT_TRUE(
      holds(load_npy<std::int8_t>(scratch.write(npy(header("|i1", "(2, 3)", "True"), "\1\4\2\5\3\6"))),
            {2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(load_npy<float>(scratch.write(npy(header(">f4", "()"), "\x3f\xc0\0\0"s))), {}, {1.5}));
  EXPECT_TRUE(holds(
      load_npy<short>(scratch.write(npy(R"({"shape":(1L,),"fortran_order":False,"descr":">i2"})", "\1\2"))),
      {258}));
  EXPECT_TRUE(holds(cast<int>(load_npy<bool>(scratch.write(npy(header("|b1", "(2,)"), "\0\xfe"s)))), {0, 1}));
}

SKEL_TEST(Npy, RefusesBadFilesAndNamesTheCause) {
  const Scratch scratch;
  const auto refuses = [&](const std::string& bytes, std::string_view cause) {
    return throws<FileError>([&] { load_npy<float>(scratch.write(bytes)); }, {"load_npy", "x.npy", cause});
  };
  EXPECT_TRUE(refuses("P6 640 480 255", "not a .npy file"));
  EXPECT_TRUE(refuses("PK\3\4\55\0\0\0"s, ".npz"));
  EXPECT_TRUE(refuses(npy(header("<f4", "()"), "", 4), "version 4"));
  EXPECT_TRUE(refuses(npy(header("<f8", "()"), "12345678"), "is double, not float"));
  EXPECT_TRUE(refuses(npy(header("<M8", "()"), "12345678"), "<M8"));
  EXPECT_TRUE(refuses(npy("{'descr': [('a', '<f4')]}", ""), "record"));
  EXPECT_TRUE(refuses(npy("{'descr': '<f4'}", ""), "lacks"));
  EXPECT_TRUE(refuses(npy(header("<f4", "(-1,)"), ""), "malformed"));
  EXPECT_TRUE(refuses(npy(header("<f4", "(1,1,1,1,1,1,1,1,1)"), "1234"), "8 axes"));
  EXPECT_TRUE(refuses(npy(header("<f4", "(4294967296, 4294967296)"), ""), "overflows"));
  EXPECT_TRUE(refuses(npy(header("<f4", "(1000000000000,)"), "1234"), "cut off"));
  EXPECT_TRUE(refuses("\x93NUMPY\2\0\xff\xff\xff\xff"s, "cut off"));
  const std::string whole = npy(header("<f4", "(2,)"), "12345678");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_TRUE(refuses(whole.substr(0, size), "cut off")) << size;
  EXPECT_EQ(stats().allocations, 0);
  EXPECT_TRUE(throws<FileError>([&] { load_npy<float>(scratch.folder() / "absent.npy"); },
                                {"absent.npy", "No such file"}));
  EXPECT_TRUE(throws<FileError>([&] { load_npy<float>(scratch.folder()); }, {"not a regular file"}));
}

SKEL_TEST(Npy, AFailedSaveLeavesTheOldFile) {
  const Scratch scratch;
  const Array large = counting<int>({10'000});
  save_npy(scratch.path(), Array<int>{1, 2});
  EXPECT_THROW(save_npy(scratch.path(), iota(std::int64_t{1} << 50)), MemoryError);

  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit tight{1000, original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const testing::AssertionResult refused =
      throws<FileError>([&] { save_npy(scratch.path(), large); }, {"save_npy", "x.npy"});
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(refused);
  EXPECT_TRUE(holds(load_npy<int>(scratch.path()), {1, 2}));
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.folder()), {}), 1);
  EXPECT_THROW(save_npy(scratch.folder() / "absent" / "x.npy", large), FileError);
  EXPECT_THROW(save_npy(scratch.folder(), large), FileError);
}

SKEL_TEST(Npy, SavingKeepsLinksAndPermissions) {
  const Scratch scratch;
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(scratch.write("old"), private_file);
  fs::create_symlink(scratch.path(), scratch.folder() / "link.npy");
  save_npy(scratch.folder() / "link.npy", Array<int>{3});
  EXPECT_TRUE(holds(load_npy<int>(scratch.path()), {3}));
  EXPECT_EQ(fs::status(scratch.path()).permissions(), private_file);
}

}  // namespace
}  // namespace skel::test

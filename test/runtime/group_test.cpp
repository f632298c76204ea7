// Under mpirun, the tests of `Groups` span the ranks.

#include "runtime/device/group.hpp"

#include "runtime/device/counters.hpp"
#include "skel/device_info.hpp"
#include "test/runtime/bytes.hpp"
#include "test/runtime/each_device.hpp"
#include "test/runtime/outcomes.hpp"

namespace skel::test {
namespace {

using namespace runtime;
using Names = std::vector<std::string>;

class Groups : public testing::TestWithParam<std::string> {
 public:
  static Names names() {
    if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr)
      return {"mpi", "mpi(cpu*2)", "mpi(opencl,cpu)", "mpi(cuda)"};
    return {"cpu*3", "cpu,opencl*2", "cuda*2", "cuda,cpu,opencl"};
  }

 protected:
  void SetUp() override {
    try {
      group_ = open_device(GetParam()).group();
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }
  Group& group() const { return *group_; }

  /// Member k holds `some_bytes(bytes, seed + k)`.
  std::vector<Buffer> fill_members(std::size_t bytes, unsigned seed) const {
    std::vector<Buffer> buffers(group().size());
    group().run([&](std::size_t k, runtime::Device& device) {
      buffers[k] = holding(device, some_bytes(bytes, seed + k));
    });
    return buffers;
  }

 private:
  Group* group_ = nullptr;
};

INSTANTIATE_TEST_SUITE_P(, Groups, testing::ValuesIn(Groups::names()), OnEachDevice::label);

TEST_P(Groups, RunEachMemberOnceAndShareValues) {
  std::vector<std::size_t> values(group().size());
  group().run([&](std::size_t k, runtime::Device& device) {
    EXPECT_EQ(&device, &open_device(group().members()[k].name));
    values[k] += k + 10;
  });
  group().share(std::span(values));
  for (std::size_t k = 0; k < values.size(); ++k) EXPECT_EQ(values[k], k + 10);
}

TEST_P(Groups, ExchangeRowsAmongAllMembers) {
  const std::size_t size = group().size();
  // Short and long messages take different ways through MPI.
  for (const Rows& part : {Rows{12}, Rows{3, 4, {0, 5}, {0, 4}}, Rows{20'000, 2, {0, 20'000}, {0, 20'001}}}) {
    const std::size_t step = part.bytes() + 10;
    const auto rows_between = [&](std::size_t from, std::size_t to) {
      return Rows{part.length, part.count, {to * step, part.from.pitch}, {from * step, part.to.pitch}};
    };
    const std::vector sources = fill_members(size * step, 0);
    const std::vector targets = fill_members(size * step, 100);
    std::vector<MemberCopy> copies;
    for (std::size_t from = 0; from < size; ++from)
      for (std::size_t to = 0; to < size; ++to)
        copies.push_back({from, sources[from], to, targets[to], rows_between(from, to)});
    reset_counters();
    group().exchange(copies);
    EXPECT_EQ(counters().bytes_copied, size / group().rank_count() * (size - 1) * part.bytes());

    group().run([&](std::size_t to, runtime::Device& device) {
      Bytes expected = some_bytes(size * step, 100 + to);
      for (std::size_t from = 0; from < size; ++from)
        expected = after_copy(expected, some_bytes(size * step, from), rows_between(from, to));
      EXPECT_TRUE(contents(device, targets[to]) == expected) << "member " << to;
    });
  }
}

TEST_P(Groups, GatherToEveryRank) {
  const std::size_t size = group().size();
  const std::vector parts = fill_members(40, 0);
  for (const std::size_t count : {0, 1, 4}) {
    Bytes whole(size * 28);
    Bytes expected = whole;
    std::vector<MemberRead> reads;
    for (std::size_t k = 0; k < size; ++k) {
      reads.push_back({k, parts[k], {7, count, {1, 9}, {7 * k, 7 * size}}});
      expected = after_copy(expected, some_bytes(40, k), reads.back().rows);
    }
    group().gather(reads, whole);
    EXPECT_EQ(whole, expected);
  }
}

TEST_P(Groups, AnErrorOnOneMemberReachesAll) {
  const auto fail_on_last = [&] {
    group().run([&](std::size_t k, runtime::Device& device) {
      if (k + 1 == group().size()) device.allocate(std::size_t{1} << 45);
    });
  };
  EXPECT_TRUE(fails_with<MemoryError>("cannot allocate", fail_on_last));
  EXPECT_TRUE(fails_with<MemoryError>("cannot allocate", [&] { group().together(fail_on_last); }));
  EXPECT_TRUE(fails_with<IndexError>("before the inner call", [&] {
    group().together([&] {
      if (group().rank() == 0) throw IndexError("before the inner call");
      group().together([] {});
    });
  }));
  EXPECT_NO_THROW(group().together([] {}));
}

TEST_P(Groups, RanksThatDivergeAreTold) {
  if (group().rank_count() == 1) GTEST_SKIP() << "there is one rank";
  std::vector<int> values(group().size());
  EXPECT_TRUE(fails_with<DeviceError>("different calls", [&] {
    group().rank() == 1 ? group().share(std::span(values)) : group().together([] {});
  }));
}

Names member_names(const skel::Device& group) {
  Names names;
  for (const skel::Device& member : group.members()) names.push_back(member.name());
  return names;
}

TEST(DeviceText, NamesGroupsAndTheirMembers) {
  const std::vector<std::tuple<std::string, std::string, Names>> cases{
      {"cpu*3", "cpu*3", {"cpu#0", "cpu#1", "cpu#2"}},
      {" cpu , reference\r\n", "cpu,reference", {"cpu", "reference"}},
      {"cpu,cpu", "cpu,cpu", {"cpu#0", "cpu#1"}},
      {"cpu*2,cpu#1,cpu", "cpu*2,cpu#1,cpu", {"cpu#0", "cpu#2", "cpu#1", "cpu"}},
      {"cpu@1.5 gib*2", "cpu*2@1536MiB", {"cpu#0@1536MiB", "cpu#1@1536MiB"}},
      {"cpu@2048KiB,cpu@2MB", "cpu@2MiB,cpu@2MB", {"cpu@2MiB", "cpu@2MB"}},
      {"cpu*1", "cpu*1", {"cpu#0"}}};
  for (const auto& [text, name, members] : cases) {
    const skel::Device group = device(text);
    EXPECT_EQ(group.kind(), DeviceKind::group);
    EXPECT_EQ(group.name(), name);
    EXPECT_EQ(group, device(name));
    EXPECT_EQ(member_names(group), members);
    for (const skel::Device& member : group.members()) EXPECT_EQ(device(member.name()), member);
    EXPECT_EQ(std::ranges::count(devices(), group), 0);
  }
  EXPECT_EQ(device("cpu@1001").kind(), DeviceKind::cpu);
  EXPECT_EQ(member_names("cpu@1001"), Names{"cpu@1001B"});
  EXPECT_EQ(device("cpu*2@1MiB").info().memory_bytes, 2 << 20);
}

TEST(DeviceText, ErrorsSayWhatIsWrong) {
  const std::vector<std::pair<std::string, Names>> cases{
      {"count from 1 to 64", {"cpu*0", "cpu*", "cpu*-1", "cpu*65", "cpu*99999999999", "cpu*two"}},
      {"at most 64", {"cpu*64,cpu"}},
      {"@ takes a size", {"cpu@", "cpu@0", "cpu@-1GiB", "cpu@1 parsec", "cpu@nan", "cpu@99999999999TiB"}},
      {"twice", {"cpu*2*2", "cpu@1MiB@2MiB", "cpu#1,cpu#1"}},
      {"both", {"cpu#1*2"}},
      {"mpi(cuda)", {"mpi,cpu", "mpi(cpu", "mpi(mpi)", "mpi*2"}},
      {"use cpu,", {"cpu,", ",cpu", "*2", "cpu,abacus"}},
      {"there is no device", {"cpu,cuda:99*2"}}};
  for (const auto& [phrase, texts] : cases)
    for (const std::string& text : texts)
      EXPECT_TRUE(fails_with<DeviceError>(phrase, [&] { device(text); })) << text;
  EXPECT_TRUE(fails_with<DeviceError>("members", [] { open_device("cpu*2").allocate(8); }));
}

TEST(DeviceText, ACapBoundsItsOwnDeviceAlone) {
  runtime::Device& capped = open_device("cpu#5@1MB");
  EXPECT_TRUE(fails_with<MemoryError>("cpu#5@1MB", [&] { capped.allocate(1'000'001); }));
  const Buffer most = capped.allocate(999'000);
  EXPECT_TRUE(fails_with<MemoryError>("out of memory", [&] { capped.allocate(1001); }));
  EXPECT_EQ(capped.allocate(1000).size(), 1000);
  EXPECT_TRUE(fails_with<MemoryError>("out of memory", [&] { capped.allocate(1001); }));
  EXPECT_EQ(open_device("cpu#6@1MB").allocate(1'000'000).size(), 1'000'000);
}

}  // namespace
}  // namespace skel::test

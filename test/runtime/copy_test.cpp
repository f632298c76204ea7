#include "runtime/device/copy.hpp"

#include "runtime/device/counters.hpp"
#include "skel/device_info.hpp"
#include "test/runtime/bytes.hpp"
#include "test/runtime/each_device.hpp"

namespace skel::test {
namespace {

using namespace runtime;

/// One row, rows with gaps on either side or both, and enough for the CPU's threads to share.
const std::vector<Rows> shapes{{0},
                               {77, 1, {3}, {9}},
                               {5, 7, {2, 11}, {24, 5}},
                               {6, 4, {0, 6}, {13, 7}},
                               {1, 9, {8, 3}, {1, 4}},
                               {40'003, 30, {5, 40'010}, {70, 40'004}}};

std::size_t room_for(const Rows& rows) { return rows.count * (rows.length + 8) + 100; }

SKEL_ON_EACH_DEVICE(Copies);

TEST_P(Copies, ReadAndWriteOnlyTheirRows) {
  for (const Rows& rows : shapes) {
    const Bytes from = some_bytes(room_for(rows), 1);
    Bytes to = some_bytes(room_for(rows), 2);
    const Bytes expected = after_copy(to, from, rows);

    const Buffer written = upload(to);
    device().write(written, from, rows);
    EXPECT_TRUE(download<std::byte>(written) == expected);

    const Buffer copied = upload(to);
    device().copy(copied, upload(from), rows);
    EXPECT_TRUE(download<std::byte>(copied) == expected);

    device().read(upload(from), to, rows);
    EXPECT_TRUE(to == expected);
  }
}

TEST_P(Copies, ReachEveryOtherDeviceAndCountOnce) {
  std::vector<runtime::Device*> others{&open_device(device().hardware().name() + "#7"),
                                       &open_device("cpu#8")};
  for (runtime::Device* plain : all_devices())
    if (plain != &device()) others.push_back(plain);
  for (runtime::Device* other : others)
    for (const auto& [source, target] : {std::pair(&device(), other), std::pair(other, &device())})
      for (const Rows& rows : shapes) {
        const Bytes from = some_bytes(room_for(rows), 1);
        const Bytes to = some_bytes(room_for(rows), 2);
        const Copy request{source, holding(*source, from), target, holding(*target, to), rows};
        reset_counters();
        copy(request);
        EXPECT_EQ(counters().bytes_copied, rows.bytes());
        EXPECT_EQ(counters().transfers, rows.bytes() == 0 ? 0 : 1);
        // Later work must not overtake it.
        source->clear(request.from);
        EXPECT_TRUE(contents(*target, request.to) == after_copy(to, from, rows))
            << source->name() << " to " << target->name() << ", " << rows.count << " rows";
      }
}

TEST_P(Copies, OverlapOnTheirOwnChannels) {
  for (const std::size_t bytes : {100, 3 << 20}) {
    const Bytes values = some_bytes(bytes, 3);
    const Buffer in = device().host_pool().allocate(bytes);
    const Buffer out = device().host_pool().allocate(bytes);
    const Buffer first = device().allocate(bytes);
    const Buffer second = device().allocate(bytes);
    std::ranges::copy(values, in.host_bytes().begin());

    device().await(device().mark(), Channel::Inward);
    device().start_write(first, in.host_bytes(), {bytes}, Channel::Inward);
    device().await(device().mark(Channel::Inward));
    device().copy(second, first, {bytes});
    device().await(device().mark(), Channel::Outward);
    device().start_read(second, out.host_bytes(), {bytes}, Channel::Outward);
    const Event end = device().mark(Channel::Outward);
    end.wait();
    EXPECT_TRUE(end.has_passed());
    EXPECT_TRUE(std::ranges::equal(out.host_bytes(), values));
  }
}

TEST_P(Copies, FillsTakeAnyPatternAtAnyOffset) {
  for (const Bytes& pattern : {Bytes(8), some_bytes(1, 4), some_bytes(2, 4), some_bytes(3, 4),
                               some_bytes(4, 4), some_bytes(8, 4), some_bytes(200, 4)})
    for (const std::size_t offset : {0, 3, 8})
      for (const std::size_t repeats : {0, 1, 6, 37}) {
        Bytes expected = some_bytes(offset + repeats * pattern.size() + 5, 5);
        const Buffer buffer = upload(expected);
        device().fill(buffer, offset, repeats * pattern.size(), pattern);
        for (std::size_t i = 0; i < repeats * pattern.size(); ++i)
          expected[offset + i] = pattern[i % pattern.size()];
        EXPECT_EQ(download<std::byte>(buffer), expected);
      }
}

SKEL_ON_EACH_DEVICE(Descriptions);

TEST_P(Descriptions, AreComplete) {
  const DeviceInfo info = device().info();
  EXPECT_EQ(info.id, device().name());
  EXPECT_FALSE(info.name.empty() || info.vendor.empty());
  EXPECT_TRUE(info.is_available);
  EXPECT_GE(info.memory_bytes, info.largest_buffer_bytes);
  EXPECT_GE(info.local_memory_bytes, 16 << 10);
  EXPECT_GE(info.largest_group, info.largest_group_extents[2]);
  EXPECT_GT(info.largest_group_extents[2], 0);
  EXPECT_GT(info.clock_megahertz, 0);
}

}  // namespace
}  // namespace skel::test

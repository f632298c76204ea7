#include <stdexcept>

#include "skel/device_info.hpp"
#include "test/skelcl/session.hpp"

namespace skelcl::test {
namespace {

using detail::globalDeviceList;

SKEL_TEST(Devices, InitSelectsAtMostThatManyWithIdsFromZero) {
  const Offer offer("cpu*3");
  terminate();
  for (const std::size_t most : {1, 2, 3, 4}) {
    init(nDevices(most));
    ASSERT_EQ(globalDeviceList.size(), std::min<std::size_t>(most, 3));
    for (std::size_t i = 0; i < globalDeviceList.size(); ++i) EXPECT_EQ(globalDeviceList[i]->id(), i);
    EXPECT_TRUE(throws<std::exception>([] { init(); }, {"terminate"}));
    terminate();
    EXPECT_TRUE(globalDeviceList.empty());
  }
  init(allDevices().deviceType(device_type::DEFAULT));
  EXPECT_EQ(globalDeviceList.size(), 1U);
}

SKEL_TEST(Devices, NoMatchIsAnErrorThatListsWhatThereIs) {
  const Offer offer("cpu");
  EXPECT_TRUE(
      throws<std::exception>([] { init(nDevices(1).deviceType(device_type::GPU)); }, {"GPU", "cpu (CPU)"}));
  EXPECT_TRUE(throws<std::exception>([] { init(nDevices(0)); }, {"nDevices(0)"}));
  EXPECT_TRUE(throws<std::exception>([] { init(platform(1), device(0)); }, {"platform 1"}));
  EXPECT_TRUE(throws<std::exception>([] { init(platform(0), device(1)); }, {"device 1"}));
  EXPECT_TRUE(throws<std::exception>([] { distribution::setBlock(Vector<int>(1)); }, {"init"}));
  EXPECT_TRUE(throws<std::exception>([] { distribution::setSingle(Vector<int>(1)); }, {"init"}));
}

SKEL_TEST(Devices, WithNoSettingEachPieceOfHardwareIsSelectedOnce) {
  const Offer offer("");
  init(allDevices().deviceType(device_type::CPU));
  ASSERT_EQ(globalDeviceList.size(), 1U);
  EXPECT_EQ(globalDeviceList.front()->id(), 0U);
  EXPECT_EQ(globalDeviceList.front()->name(), skel::device("cpu").description());
  EXPECT_EQ(globalDeviceList.front()->typeAsString(), "CPU");
  terminate();
  init(platform(0), device(0));
  EXPECT_EQ(globalDeviceList.size(), 1U);
}

SKEL_TEST(Devices, ADeviceDescribesItself) {
  const Session session;
  const skel::DeviceInfo info = skel::current_device().members().front().info();
  const detail::Device& first = *globalDeviceList.front();
  EXPECT_TRUE(first.isType(device_type::ANY));
  EXPECT_EQ(first.isType(device_type::GPU), info.device_class == skel::DeviceClass::gpu);
  EXPECT_EQ(first.isType(device_type::CPU), info.device_class == skel::DeviceClass::cpu);
  EXPECT_EQ(first.name(), info.name);
  EXPECT_EQ(first.vendorName(), info.vendor);
  EXPECT_EQ(first.supportsDouble(), info.has_double);
  EXPECT_EQ(static_cast<int>(first.maxComputeUnits()), info.processing_elements);
  EXPECT_EQ(static_cast<int>(first.maxClockFrequency()), info.clock_megahertz);
  EXPECT_EQ(first.maxWorkGroupSize(), info.largest_group);
  EXPECT_EQ(first.maxMemAllocSize(), info.largest_buffer_bytes);
  EXPECT_EQ(first.globalMemSize(), info.memory_bytes);
  EXPECT_EQ(first.localMemSize(), info.local_memory_bytes);
}

SKEL_TEST(Devices, ListsAreSequences) {
  const Session session(2);
  const detail::DeviceList& all = globalDeviceList;
  EXPECT_EQ(*++all.begin(), all.back());
  EXPECT_EQ(*all.rbegin(), all.at(1));
  EXPECT_EQ(all.rend() - all.rbegin(), 2);
  EXPECT_THROW(all.at(2), std::out_of_range);
  EXPECT_TRUE((all == detail::DeviceList{all[0], all[1]}));
  EXPECT_FALSE((all == detail::DeviceList{all[1], all[0]}));

  detail::DeviceList own;
  own.init(platform(0), device(1));
  EXPECT_EQ(own.front()->id(), 0U);
  own.clear();
  own.init(allDevices());
  EXPECT_TRUE(own == all);
}

SKEL_TEST(Devices, TypesAreWordsInStreams) {
  EXPECT_EQ(device_type::ALL, device_type::ANY);
  std::stringstream words("ANY ALL CPU GPU ACCELERATOR DEFAULT gpu");
  std::ostringstream again;
  device_type type = device_type::CPU;
  for (int i = 0; i < 6; ++i) {
    words >> type;
    again << type << ' ';
  }
  EXPECT_EQ(again.str(), "ALL ALL CPU GPU ACCELERATOR DEFAULT ");
  EXPECT_TRUE(throws<std::invalid_argument>([&] { words >> type; }, {"\"gpu\""}));
}

}  // namespace
}  // namespace skelcl::test

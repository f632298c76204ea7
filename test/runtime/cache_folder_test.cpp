#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "runtime/cache/entry.hpp"
#include "runtime/cache/folder.hpp"

namespace skel::test {
namespace {

namespace fs = std::filesystem;
using runtime::CacheFolder;

class Folder : public testing::Test {
 protected:
  static constexpr std::size_t capacity = 8;

  ~Folder() override { fs::remove_all(path); }

  /// The system's clock for files is too coarse to order a test's steps.
  void store_long_ago(const std::string& key, int hours) {
    cache.store(key, "value");
    fs::last_write_time(path / runtime::digest_of(key),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }

  std::ptrdiff_t entry_count() const { return std::distance(fs::directory_iterator(path), {}) - 1; }

  const fs::path path = fs::temp_directory_path() / ("skel-cache-test-" + std::to_string(getpid()));
  const CacheFolder cache{path, capacity* CacheFolder::block_bytes};
};

TEST_F(Folder, DropsWhatWasUnusedForLongest) {
  for (int age = capacity; age > 0; --age) store_long_ago(std::to_string(age), age);
  EXPECT_EQ(cache.find("8"), "value");
  cache.store("new", "");
  for (const char* key : {"new", "8", "1", "5"}) EXPECT_TRUE(cache.find(key)) << key;
  for (const char* key : {"6", "7"}) EXPECT_FALSE(cache.find(key)) << key;
}

TEST_F(Folder, AValueBeyondTheCapacityDisplacesNothing) {
  cache.store("small", "value");
  cache.store("large", std::string(capacity * CacheFolder::block_bytes, 'x'));
  EXPECT_FALSE(cache.find("large"));
  EXPECT_EQ(cache.find("small"), "value");
}

TEST_F(Folder, CountsAgainWithoutItsTally) {
  for (int key = 0; key < 40; ++key) {
    cache.store(std::to_string(key), "value");
    EXPECT_LE(entry_count(), capacity);
    fs::remove(path / "tally");
  }
}

TEST_F(Folder, SweepsAwayAbandonedDrafts) {
  cache.store("first", "value");
  const fs::path draft = path / (runtime::digest_of("second") + ".1.2");
  std::ofstream(draft) << "half";
  fs::last_write_time(draft, fs::file_time_type::clock::now() - std::chrono::hours(1));
  for (std::size_t key = 0; key < capacity; ++key) cache.store(std::to_string(key), "value");
  EXPECT_FALSE(fs::exists(draft));
}

TEST_F(Folder, ThreadsSeeWholeValuesOrNone) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int id = 0; id < 4; ++id)
    threads.emplace_back([&] {
      for (int round = 0; round < 200; ++round) {
        const std::string key = std::to_string(round % 12);
        const std::string value(5000, key.back());
        EXPECT_EQ(cache.find(key).value_or(value), value);
        cache.store(key, value);
      }
    });
}

}  // namespace
}  // namespace skel::test

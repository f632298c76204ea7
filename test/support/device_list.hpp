#pragma once

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace skel::test {

/// The devices in `SKEL_TEST_DEVICES`. Spaces or semicolons part them, since a comma makes a group.
inline std::vector<std::string> listed_devices() {
  const char* const setting = std::getenv("SKEL_TEST_DEVICES");
  std::string list = setting != nullptr ? setting : "";
  std::ranges::replace(list, ';', ' ');
  std::istringstream stream(list);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// What a GoogleTest name and filter can hold: "cuda" for "cuda:0", and "cuda1x2_cpu" for "cuda:1*2,cpu".
inline std::string label_of(std::string name) {
  if (name.ends_with(":0")) name.resize(name.size() - 2);
  std::erase(name, ':');
  std::ranges::replace(name, '*', 'x');
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace skel::test

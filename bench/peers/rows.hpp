#pragma once

#include <algorithm>
#include <string>
#include <vector>

/// The program's arguments: the rows to run. With none, every row runs.
inline std::vector<std::string> chosen_rows;

inline bool is_chosen(const char* row) {
  return chosen_rows.empty() || std::count(chosen_rows.begin(), chosen_rows.end(), row) > 0;
}

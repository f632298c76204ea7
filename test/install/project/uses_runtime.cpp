#include <skel/error.hpp>
#include <string_view>

int main() { return std::string_view(skel::Error("linked").what()) == "linked" ? 0 : 1; }

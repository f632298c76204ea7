#include <doubling.h>

int main() { return doubling::apply(skel::Buffer<int>{20, 21}).buffer[1] == 42 ? 0 : 1; }

#include "test/scenarios/scenario.hpp"

namespace skel::test {

const char* const common_kernels = R"(
typedef struct { float weight; int count; char tag; } Item;

kernel void scale(__private float const factor, global float const* const source, global float* destination) {
  size_t i = get_global_id(0);
  destination[i] = source[i] * factor;
}
kernel void store_id(global int* out) { out[get_global_id(0)] = get_global_id(0); }
kernel void store_position(global int* out) {
  int position = get_global_id(0) + 4 * get_global_id(1) + 12 * get_global_id(2);
  out[position] = position;
}
kernel void group_sums(global const int* values, local int* shared, global int* sums) {
  shared[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  int total = 0;
  for (size_t i = 0; i < get_local_size(0); ++i) total += shared[i];
  sums[get_group_id(0)] = total;
}
kernel void saxpy(int s, global const int* x, global const int* y, global int* out) {
  size_t i = get_global_id(0);
  out[i] = s * x[i] + y[i];
}
kernel void affine(global int* values, int factor, int term) {
  values[get_global_id(0)] = values[get_global_id(0)] * factor + term;
}
kernel void total(global const int* values, int count, global int* sum) {
  int so_far = 0;
  for (int i = 0; i < count; ++i) so_far += values[i];
  *sum = so_far;
}
kernel void square(int value, global int* out) { *out = value * value; }
kernel void reverse(global const int* from, global int* to) {
  to[get_global_id(0)] = from[get_global_size(0) - 1 - get_global_id(0)];
}
kernel void is_null(global const int* pointer, global int* answer) { *answer = pointer == 0 ? 1 : 2; }
kernel void weigh(Item extra, global const Item* items, float4 step, global float4* out) {
  size_t i = get_global_id(0);
  out[i] += step * (items[i].weight * items[i].count + items[i].tag + extra.count);
}
)";

Device here() { return current_device().members().front(); }

Device logical(const std::string& suffix) {
  const std::string name = here().name();
  return name.substr(0, name.find_first_of("#@")) + suffix;
}

Environment environment_on(Device devices, int workers) {
  Environment tasks({.workers = workers, .devices = devices});
  tasks.load_text(common_kernels);
  return tasks;
}

int sum_of_three(Environment& tasks, const KernelArgument& values, std::optional<Device> device) {
  int sum = 0;
  tasks.submit("total", {.global = 1, .device = device}, values, 3, output(sum)).wait();
  return sum;
}

}  // namespace skel::test

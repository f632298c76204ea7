#pragma once

#include "runtime/cpu/native_linker.hpp"
#include "runtime/plan/plan.hpp"

namespace skel::test {

/// Group g stores `in[g] + amount` in `out[g]`, for the arguments (in, out, amount) and 64-bit elements.
inline runtime::KernelImage add_kernel(runtime::Backend backend) {
  runtime::KernelImage image{.name = "test_add", .buffer_count = 2, .value_count = 1};
  runtime::register_native_kernel(image.name, [](const std::uint64_t* arguments, std::int64_t group) {
    reinterpret_cast<std::uint64_t*>(arguments[1])[group] =
        reinterpret_cast<std::uint64_t*>(arguments[0])[group] + arguments[2];
  });
  if (backend == runtime::Backend::OpenCl)
    image.code = R"(
      kernel void test_add(global ulong* in, global ulong* out, ulong amount) {
        out[get_group_id(0)] = in[get_group_id(0)] + amount;
      })";
  if (backend == runtime::Backend::Cuda)
    image.code = R"(
      .version 7.0
      .target sm_75
      .address_size 64
      .visible .entry test_add(.param .u64 source, .param .u64 target, .param .u64 amount) {
        .reg .u32 %group;
        .reg .u64 %in, %out, %amount, %element;
        ld.param.u64 %in, [source];
        ld.param.u64 %out, [target];
        ld.param.u64 %amount, [amount];
        mov.u32 %group, %ctaid.x;
        mad.wide.u32 %in, %group, 8, %in;
        mad.wide.u32 %out, %group, 8, %out;
        ld.u64 %element, [%in];
        add.u64 %element, %element, %amount;
        st.u64 [%out], %element;
        ret;
      })";
  return image;
}

/// Adds 108 to a vector of fewer than 100 integers, through a temporary. It has every kind of step.
inline runtime::Plan example_plan(runtime::Backend backend = runtime::Backend::Cpu) {
  using namespace runtime;
  constexpr ValueId length{0}, eight{1}, hundred{2}, bytes{3}, is_short{4};
  constexpr Slot input{0}, output{1}, temporary{2}, tickets{3};
  return {.backend = backend,
          .formulas = {1, {8, 100}, {{FormulaOp::Mul, length, eight}, {FormulaOp::Less, length, hundred}}},
          .guards = {{is_short, "it needs fewer than 100 elements"}},
          .inputs = {{ScalarType::I64, {length}}},
          .outputs = {{ScalarType::I64, {length}}},
          .slot_count = 4,
          .kernels = {add_kernel(backend)},
          .steps = {Allocate{temporary, bytes}, Launch{KernelId{0}, length, {input, temporary}, {eight}},
                    Allocate{output, bytes, {input}}, BindTickets{tickets},
                    Launch{KernelId{0}, length, {temporary, output}, {hundred}}, Release{temporary}}};
}

}  // namespace skel::test

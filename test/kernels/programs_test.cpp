// From users' text to a program: files, options, errors, limits, the cache and saved code.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "runtime/api/program_code.hpp"
#include "test/kernels/kernels.hpp"
#include "test/support/checks.hpp"
#include "test/support/scratch.hpp"

namespace skel::test {
namespace {

using Ints = std::vector<int>;

std::string storing(std::string_view value) {
  return fmt::format("kernel void store(global int* out) {{ *out = {}; }}\n", value);
}

int stored_by(const Program& program) { return results_of<int>(program, "store", {.global = 1}, 1).front(); }

testing::AssertionResult is_refused(const std::string& text, std::initializer_list<std::string_view> phrases,
                                    const std::string& arguments = "") {
  return throws<CompileError>([&] { stored_by(Program(text, {.compiler_arguments = arguments})); }, phrases);
}

#define SKEL_SKIP_ON_OPENCL() \
  if (on("opencl")) GTEST_SKIP() << "the driver's own compiler decides"

SKEL_CORE_TEST(Programs, FilesReadAlikeWithAByteOrderMarkAndAnyLineEnds) {
  write_file("marked.h", "\xEF\xBB\xBF#define SIX \\\r\n  6\r\n");
  const std::string text =
      "\xEF\xBB\xBF#include \"marked.h\"\r\n// caf\xC3\xA9, caf\xE9\r\n#define SEVEN \\\r\n 7\r\n"
      "kernel void store(global int* out) {\r\n  *out = SIX * SEVEN;\r\n} // No line end";
  EXPECT_EQ(stored_by(Program::load(write_file("marked.cl", text))), 42);
  EXPECT_TRUE(throws<CompileError>([&] { Program::load(write_file("late.cl", text + "\r\nint broken(")); },
                                   {"late.cl:8:"}));
  EXPECT_TRUE(is_refused(std::string("\xFF\xFEk\0e\0r\0", 8), {"UTF-8"}));
}

SKEL_CORE_TEST(Programs, ErrorsShowTheUsersOwnLine) {
  EXPECT_TRUE(is_refused("\n\nkernel void store(global int* out) {\n  *out = missing + 1;\n}",
                         {"<source>:4:10", "undeclared identifier 'missing'", "*out = missing + 1;"},
                         "-D A -D B=2"));
  write_file("faulty.h", "\nint twice(int x) { return 2 * y; }\n");
  EXPECT_TRUE(throws<CompileError>([] { Program::load(write_file("outer.cl", "#include \"faulty.h\"\n")); },
                                   {"faulty.h:2:31", "outer.cl:1"}));
  EXPECT_TRUE(is_refused("#include \"absent.h\"", {"<source>:1:", "absent.h"}));
}

SKEL_CORE_TEST(Programs, ImagesAndSamplersAreRefused) {
  EXPECT_TRUE(is_refused("\nkernel void store(read_only image2d_t picture) {}",
                         {"<source>:2:", "images and samplers are not supported"}));
  EXPECT_TRUE(is_refused("constant sampler_t nearest = CLK_FILTER_NEAREST;\n" + storing("1"),
                         {"<source>:1:", "images and samplers are not supported"}));
}

SKEL_TEST(Programs, WhatNoDeviceCanRunIsRefusedAtItsLine) {
  EXPECT_TRUE(is_refused("int depth(int x);\n" + storing("depth(3)"), {"depth"}));
  SKEL_SKIP_ON_OPENCL();
  EXPECT_TRUE(is_refused("\nint depth(int x) { return x ? depth(x - 1) + 1 : 0; }\n" + storing("depth(*out)"),
                         {"<source>:2:", "'depth' is recursive"}));
  EXPECT_TRUE(is_refused("\n" + storing("printf(\"%d\", 1)"), {"<source>:2:", "printf"}));
  EXPECT_TRUE(
      is_refused("kernel void store(global int* out) { __asm__(\"nop\"); }", {"<source>:1:", "assembly"}));
  EXPECT_TRUE(is_refused("extern constant int elsewhere;\n" + storing("elsewhere"), {"elsewhere"}));
  EXPECT_TRUE(is_refused(storing("1"), {"-cl-std=CL2.0", "OpenCL C 1.2"}, "-cl-std=CL2.0"));
  EXPECT_TRUE(is_refused(storing("1"), {"-load"}, "-load plugin.so"));
}

SKEL_TEST(Programs, TextThatExplodesIsRefused) {
  SKEL_SKIP_ON_OPENCL();
  EXPECT_TRUE(is_refused(storing(std::string(5000, '(') + "1" + std::string(5000, ')')), {"nesting"}));
  EXPECT_TRUE(throws<CompileError>([] { Program::load(write_file("self.cl", "#include \"self.cl\"\n")); },
                                   {"too deeply"}));
  std::string text = "int f0(int x) { return x * x + 1; }\n";
  for (int level = 1; level < 12; ++level)
    text += fmt::format("int f{0}(int x) {{ return f{1}(f{1}(f{1}(f{1}(f{1}(f{1}(f{1}(f{1}(x)))))))); }}\n",
                        level, level - 1);
  EXPECT_TRUE(is_refused(text + storing("f11(*out)"), {"instructions once its calls are inlined"}));
}

SKEL_TEST(Programs, OptionsStayText) {
  std::filesystem::create_directory(scratch_path("two words"));
  write_file("two words/ten.h", "#define TEN 10");
  const std::string arguments =
      fmt::format("-D 'SUM=(1 + 2)' '-DTWICE(x)=2 * x' -D GONE -U GONE -I '{}'", scratch_path("two words"));
  EXPECT_EQ(stored_by(Program("#include <ten.h>\n#ifndef GONE\n" + storing("TWICE(SUM) + TEN") + "#endif",
                              {.compiler_arguments = arguments})),
            16);
  EXPECT_EQ(stored_by(Program::load(write_file("a \"quoted\" $name.cl", storing("__LINE__")))), 1);
}

SKEL_TEST(Programs, TextIsBuiltOnceUntilAHeaderChanges) {
  write_file("value.h", "#define VALUE 1");
  const std::string path =
      write_file(current_device().name() + ".cl", "#include \"value.h\"\n" + storing("VALUE"));
  EXPECT_EQ(stored_by(Program::load(path)), 1);
  reset_stats();
  EXPECT_EQ(stored_by(Program::load(path)), 1);
  EXPECT_EQ(stats().compiles, 0);
  write_file("value.h", "#define VALUE 2");
  EXPECT_EQ(stored_by(Program::load(path)), 2);
}

SKEL_TEST(Programs, ThreadsBuildAtOnce) {
  const Device device = current_device();
  std::array<int, 4> found{};
  std::vector<std::jthread> threads;
  threads.reserve(found.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    threads.emplace_back(
        [&, i] { found[i] = stored_by(Program(storing(std::to_string(700 + i / 2)), {.device = device})); });
  threads.clear();
  EXPECT_EQ(found, (std::array{700, 700, 701, 701}));
}

SKEL_TEST(Programs, KernelsMayCallKernelsAndHaveAnyName) {
  const Program program(R"(
    constant int entry[2] = {20, 1};
    inline int param(int x) { return x + entry[0]; }
    kernel void reg(global int* out) { *out += param(*out); }
    kernel void memset_all(global int* out) { *out = entry[*out + 1]; reg(out); reg(out); })");
  EXPECT_EQ(program.kernel_names().size(), 2U);
  EXPECT_EQ(results_of<int>(program, "reg", {.global = 1}, 1), Ints{20});
  EXPECT_EQ(results_of<int>(program, "memset_all", {.global = 1}, 1), Ints{64});
}

SKEL_TEST(Programs, AKernelMayHaveNoParameters) {
  if (on("opencl") && current_device().info().vendor.starts_with("NVIDIA"))
    GTEST_SKIP() << "this driver writes PTX for it that it cannot assemble";
  const Program program("kernel void nothing(void) {}");
  program.kernel("nothing").launch({.global = 100});
  program.device().synchronize();
  EXPECT_EQ(stats().launches, 1);
}

struct Mixed {
  Vec<std::int8_t, 2> tag;
  Vec<float, 4> position;
  double weight;
};

SKEL_TEST(Programs, ArgumentsOfEveryKindArriveWhole) {
  const Program program(R"(
    typedef struct { char2 tag; float4 position; double weight; } Mixed;
    kernel void gather(global double* out, char a, double b, ushort c, float3 d, uchar e, Mixed f, long g, char2 h,
                       double16 i, constant int* table, global int* absent, local char* bytes, local double4* wide) {
      bytes[2] = 5;
      wide[1] = (double4)(b);
      barrier(CLK_LOCAL_MEM_FENCE);
      double all[] = {a, b, c, d.z, e, f.tag.y, f.position.w, f.weight, g, h.y, i.sf, table[2], absent ? *absent : -1,
                      bytes[2], wide[1].w};
      for (int k = 0; k < 15; ++k) out[k] = all[k];
    })");
  Vec<double, 16> sixteen{};
  sixteen[15] = 11;
  EXPECT_EQ(
      results_of<double>(program, "gather", {.global = 1}, 15, std::int8_t{-1}, 2.5, std::uint16_t{60000},
                         Vec<float, 3>{0, 0, 4}, std::uint8_t{200}, Mixed{{1, -6}, {0, 0, 0, 7}, 8},
                         -(std::int64_t{1} << 40), Vec<std::int8_t, 2>{0, -10}, sixteen,
                         buffer_of(Ints{0, 0, 12}), nullptr, local<std::int8_t>(3), local<Vec<double, 4>>(2)),
      (std::vector<double>{-1, 2.5, 60000, 4, 200, -6, 7, 8, -0x1p40, -10, 11, 12, -1, 5, 2.5}));
}

template <class T, std::size_t length>
void check_vector_argument() {
  const std::string type = fmt::format("{}{}", device_type_name<T>(), length);
  const Program program(fmt::format(R"(
    kernel void unpack(global long* out, char before, {0} v, char after) {{
      for (int i = 0; i < {1}; ++i) out[i] = v[i] + before - after;
    }})",
                                    type, length));
  const auto element = [](int i) { return static_cast<T>(i % 2 == 0 ? i + 1 : -7 * i); };
  Vec<T, length> vector{};
  std::ranges::copy(tabulate(length, element), vector.lanes);
  EXPECT_EQ(results_of<std::int64_t>(program, "unpack", {.global = 1}, length, std::int8_t{5}, vector,
                                     std::int8_t{5}),
            tabulate(length, [&](int i) { return static_cast<std::int64_t>(element(i)); }))
      << type;
}

SKEL_TEST(Programs, NarrowVectorsArriveWhole) {
  SKEL_SKIP_ON_OPENCL();
  check_vector_argument<std::uint8_t, 2>();
  check_vector_argument<std::int8_t, 3>();
  check_vector_argument<std::int8_t, 16>();
  check_vector_argument<std::int16_t, 2>();
  check_vector_argument<std::uint16_t, 3>();
  check_vector_argument<std::int64_t, 3>();
}

SKEL_TEST(Programs, ARequiredGroupSizeIsUsedAndEnforced) {
  const Program program(R"(
    kernel __attribute__((reqd_work_group_size(8, 2, 1)))
    void sizes(global int* out) { out[get_global_id(0)] = 10 * get_local_size(0) + get_local_size(1); })");
  EXPECT_EQ(results_of<int>(program, "sizes", {.global = {16, 2}}, 16), Ints(16, 82));
  EXPECT_TRUE(throws<ArgumentError>(
      [&] { results_of<int>(program, "sizes", {.global = {16, 2}, .local = {4, 2}}, 16); },
      {"sizes", "8x2x1"}));
}

SKEL_TEST(Programs, GroupsBeyondTheDeviceAreErrors) {
  const Program program(
      "kernel void wide(global int* out, local int* room) { room[0] = 3; *out = room[0]; }");
  EXPECT_TRUE(throws<ArgumentError>(
      [&] { results_of<int>(program, "wide", {.global = 1 << 14, .local = 1 << 14}, 1, local<int>(1)); },
      {"wide"}));
  EXPECT_TRUE(
      throws<ArgumentError>([&] { results_of<int>(program, "wide", {.global = 1}, 1, local<int>(1 << 28)); },
                            {"wide", "local memory"}));
  EXPECT_EQ(results_of<int>(program, "wide", {.global = 1}, 1, local<int>(1)), Ints{3});
}

SKEL_TEST(Programs, GridsMayBeTallerThanCudasOwn) {
  constexpr int rows = 70001;
  const Program program(
      "kernel void rows(global int* out) { out[get_global_id(1) - 5] = get_group_id(1) + get_num_groups(1); "
      "}");
  EXPECT_EQ(results_of<int>(program, "rows", {.global = {1, rows}, .local = {1, 1}, .offset = {0, 5}}, rows),
            tabulate(rows, [](int i) { return i + rows; }));
}

SKEL_CORE_TEST(Programs, SavedCodeKeepsItsBarriersAndItsChecks) {
  const Program original(R"(
    kernel void mirror(global int* out, local int* ids) {
      ids[get_local_id(0)] = get_global_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(0)] = ids[get_local_size(0) - 1 - get_local_id(0)];
    })");
  for (const ProgramKind kind : {ProgramKind::intermediate, ProgramKind::binary}) {
    const std::string path = scratch_path("mirror.saved");
    original.save(path, kind);
    const Program loaded = Program::load(path, {.kind = kind});
    EXPECT_EQ(results_of<int>(loaded, "mirror", {.global = 6, .local = 3}, 6, local<int>(3)),
              (Ints{2, 1, 0, 5, 4, 3}));
    EXPECT_THROW(results_of<float>(loaded, "mirror", {.global = 6}, 6, local<int>(6)), ArgumentError);
    if (kind == ProgramKind::intermediate) {
      EXPECT_EQ(results_of<int>(Program::load(path, {.device = device("cpu"), .kind = kind}), "mirror",
                                {.global = 2, .local = 2}, 2, local<int>(2)),
                (Ints{1, 0}));
    }

    std::string bytes = api::read_program(path);
    const auto is_damaged = [&](const std::string& contents) {
      return throws<FileError>([&] { Program::load(write_file("damaged", contents), {.kind = kind}); },
                               {"program"});
    };
    EXPECT_TRUE(is_damaged(bytes.substr(0, bytes.size() / 2)));
    bytes[bytes.size() / 2] ^= 1;
    EXPECT_TRUE(is_damaged(bytes));
    EXPECT_TRUE(is_damaged(storing("1")));
  }
}

}  // namespace
}  // namespace skel::test

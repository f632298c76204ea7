// Map and Zip, and the additional arguments that all skeletons take.

#include <array>

#include "test/skelcl/session.hpp"

#define STEP 3
SKELCL_ADD_DEFINE(STEP)
SKELCL_COMMON_DEFINITION(typedef struct { unsigned char r, g, b; } Colour;)
SKELCL_COMMON_DEFINITION(struct Particle {
  char kind;
  double mass;
  float speed[3];
};)

namespace skelcl::test {
namespace {

using skel::ArgumentError;
using skel::CompileError;

const char* const add = "int func(int a, int b) { return a + b; }";
const char* const negate = "int func(int a) { return -a; }";

SKEL_CORE_TEST(SkelClMap, MapsVectorsAndMatrices) {
  const Session session;
  const Map<float(int)> half(
      "#define TWO 2.0f\nfloat helper(float v) { return v / TWO; } float f(int a) { return helper(a); }",
      "f");
  const Vector<int> input = below(5);
  const Vector<float> halves = half(input);
  EXPECT_EQ(values_of(halves), (std::vector{0.0f, 0.5f, 1.0f, 1.5f, 2.0f}));
  EXPECT_EQ(input.distribution(), detail::BlockDistribution<Vector<int>>());
  EXPECT_EQ(halves.distribution(), detail::BlockDistribution<Vector<float>>());
  const Matrix<float> table = half(Matrix<int>(Ints{2, 4, 6, 8, 10, 12}, 2));
  EXPECT_EQ(table.size(), MatrixSize(3, 2));
  EXPECT_EQ(table({2, 1}), 6);
  EXPECT_TRUE(half(Vector<int>()).empty());
  EXPECT_EQ(half(Matrix<int>({0, 4})).size(), MatrixSize(0, 4));
}

SKEL_TEST(SkelClMap, FillsAnOutputOfAnySize) {
  const Session session;
  const Map<int(int)> map(negate);
  Vector<int> output(1);
  EXPECT_EQ(&map(out(output), below(3)), &output);
  EXPECT_EQ(values_of(output), (Ints{0, -1, -2}));
  output = Vector<int>(5, 9);
  map(out(output), below(3));
  EXPECT_EQ(values_of(output), (Ints{0, -1, -2, 9, 9}));
  map(out(output), output);
  output = map(output);
  EXPECT_EQ(values_of(output), (Ints{0, -1, -2, 9, 9}));
  Matrix<int> wide({2, 3}, 7);
  map(out(wide), Matrix<int>({2, 2}, 1));
  EXPECT_EQ(wide.size(), MatrixSize(2, 3));
  EXPECT_EQ(values_of(wide), (Ints{-1, -1, -1, -1, 7, 7}));
}

SKEL_TEST(SkelClMap, AResultReflectsItsInputsAtTheCall) {
  const Session session;
  Vector<int> result;
  {
    Vector<int> input = below(3);
    Vector<int> table(1, 100);
    int offset = 10;
    result = Map<int(int)>("int func(int a, __global int* t, int b) { return a + t[0] + b; }")(input, table,
                                                                                               offset);
    input[0] = table[0] = offset = -1;
    Map<void(int)>("void func(int a, __global int* t) { t[0] = a; }")(input, out(table));
  }
  EXPECT_EQ(values_of(result), (Ints{110, 111, 112}));
}

SKEL_TEST(SkelClMap, CopyingToTheHostForcesTheWorkAndTheInputSurvives) {
  const Session session;
  const Vector<int> input = below(3);
  const Vector<int> result = Map<int(int)>(negate)(input);
  EXPECT_FALSE(result.hostIsUpToDate());
  result.copyDataToHost();
  EXPECT_EQ(result.hostBuffer(), (Ints{0, -1, -2}));
  input.dataOnDeviceModified();
  detail::globalDeviceList.front()->wait();
  detail::globalDeviceList.barrier();
  EXPECT_EQ(values_of(input), (Ints{0, 1, 2}));
}

SKEL_TEST(SkelClMap, EverySkeletonGrowsAnOutputAndGivesItTheInputsDistribution) {
  const Session session(2);
  const detail::BlockDistribution<Vector<int>> uneven(detail::globalDeviceList, {0.75F, 0.25F});
  const Vector<int> input = below(4);
  input.setDistribution(uneven);
  const IndexVector indices(4);
  indices.setDistribution(uneven);
  const auto fills = [](auto output, const Ints& expected, const auto& skeleton, const auto& first,
                        const auto&... rest) {
    EXPECT_EQ(skeleton.workGroupSize(), 256);
    EXPECT_EQ(&out(output).container(), &output);
    EXPECT_EQ(&skeleton(out(output), first, rest...), &output);
    EXPECT_EQ(values_of(output), expected);
    EXPECT_TRUE(*output.store().layout() == *first.store().layout());
  };
  const Vector<int> vector;
  fills(vector, {0, 1, 2, 3}, Map<int(Index)>("int func(Index i) { return i; }"), indices);
  fills(vector, {0, 2, 4, 6}, Zip<int(int, int)>(add), input, input);
  fills(vector, {6}, Reduce<int(int)>(add), input);
  fills(vector, {0, 0, 1, 3}, Scan<int(int)>(add), input);
  const Matrix<int> matrix;
  const Matrix<int> square(Ints{1, 2, 3, 4}, 2);
  fills(matrix, {0, 1}, Map<int(IndexPoint)>("int func(IndexPoint p) { return p.y; }"), IndexMatrix({2, 1}));
  fills(matrix, {3, 4, 3, 4}, MapOverlap<int(int)>("int func(input_matrix_t m) { return getData(m, 0, 1); }"),
        square);
  fills(matrix, {7, 9, 11, 13}, AllPairs<int(int, int)>(Reduce<int(int)>{add}, Zip<int(int, int)>{add}),
        square, square);
}

SKEL_TEST(SkelClMap, MapIntoMapIsOneLaunch) {
  const Session session(1);
  const Map<int(int)> twice("int helper(int a) { return 2 * a; } int func(int a) { return helper(a); }");
  const Map<int(int)> step("int helper(int a) { return a + STEP; } int func(int a) { return helper(a); }");
  const Map<Colour(int)> paint("Colour func(int a) { Colour c = {a, a + 1, a + 2}; return c; }");
  const Map<int(Colour)> weigh("int func(Colour c) { return c.r + 10 * c.g + 100 * c.b; }");
  skel::reset_stats();
  EXPECT_EQ(values_of(weigh(paint(step(twice(below(2)))))), (Ints{543, 765}));
  EXPECT_EQ(skel::stats().launches, 1);
}

SKEL_TEST(SkelClMap, IndicesArePositionsInTheWholeContainer) {
  const Session session(2);
  EXPECT_EQ(values_of(Map<int(Index)>("int func(Index i) { return 2 * i; }")(IndexVector(5))),
            (Ints{0, 2, 4, 6, 8}));
  const Map<int(IndexPoint)> digits("int func(IndexPoint p) { return 10 * p.y + p.x; }");
  EXPECT_EQ(values_of(digits(IndexMatrix({3, 2}))), (Ints{0, 1, 10, 11, 20, 21}));
  const Map<int(Index)> in_part(
      "int func(Index i) { return 100 * skelcl_get_device_id() + 10 * get_global_id(0) + i; }");
  EXPECT_EQ(values_of(in_part(IndexVector(5))), (Ints{0, 11, 102, 113, 124}));
  const Map<int(IndexPoint)> ids(
      "int func(IndexPoint p) { return 100 * p.y + 10 * get_global_id(0) + get_global_id(1); }");
  EXPECT_EQ(values_of(ids(IndexMatrix({3, 2}))), (Ints{0, 1, 100, 101, 210, 211}));
  const Map<int(int)> flat("int func(int a) { return get_global_id(0); }");
  EXPECT_EQ(values_of(flat(Matrix<int>({3, 2}))), (Ints{0, 1, 0, 1, 2, 3}));
  const Map<int(int)> device_id("int func(int a) { return skelcl_get_device_id(); }");
  EXPECT_EQ(values_of(device_id(below(3))), (Ints{0, 1, 1}));
}

SKEL_CORE_TEST(SkelClMap, ElementsMayBeStructsAndVectors) {
  const Session session;
  const Map<Particle(Particle)> push(
      "struct Particle func(struct Particle p, Colour c) { p.kind += c.b; p.mass *= 2; p.speed[2] += "
      "p.speed[0]; return p; }");
  const Vector<Particle> pushed = push(Vector<Particle>(3, {1, 2.5, {3, 4, 5}}), Colour{7, 8, 9});
  EXPECT_EQ(pushed[2].kind, 10);
  EXPECT_EQ(pushed[2].mass, 5);
  EXPECT_EQ(pushed[2].speed[2], 8);

  const Map<float3(float4)> turn("float3 func(float4 v, float2 by) { return v.wzy * by.y; }");
  const Matrix<float3> turned = turn(Matrix<float4>({3, 2}, {1, 2, 3, 4}), float2{0, 2});
  EXPECT_EQ(turned.back().s0, 8);
  EXPECT_EQ(turned.back().s2, 4);

  // The text may have its own definition, and a struct may be too large to fuse.
  struct Line {
    std::array<char, 301> letters;
  };
  const Map<Line(int)> write(
      "typedef struct { char s[301]; } Text; Text func(int a) { Text t = {{0}}; t.s[300 - a] = 'x'; return "
      "t; }");
  const Vector<Line> lines = write(below(3));
  EXPECT_EQ(lines[2].letters[298], 'x');
  EXPECT_EQ(lines[2].letters[300], 0);
}

SKEL_TEST(SkelClMap, ArithmeticWrapsAndDoesNotContract) {
  const Session session;
  const Map<long(long)> scramble("long func(long a) { return a * 6364136223846793005L + 1 > 0; }");
  EXPECT_EQ(scramble(Vector<long>(1, 2)).front(), 0);
  const float x = 1 + 0x1p-12f;
  for (const std::string rest : {"", " + get_global_id(0)"})
    EXPECT_EQ((Zip<float(float, float)>("float func(float x, float y) { return x * x + y" + rest + "; }")(
                   Vector<float>(1, x), Vector<float>(1, -1)))
                  .front(),
              0x1p-11f);
  EXPECT_EQ(Map<double(double)>("double func(double a) { return a / 3; }")(Vector<double>(1, 1)).front(),
            1.0 / 3);
}

SKEL_CORE_TEST(SkelClMap, SideEffectsHappenOnceAnElementAndInOrder) {
  const Session session(1);
  Vector<int> calls(2);
  const Map<int(int)> counted("int func(int a, __global int* calls) { atomic_inc(calls); return a; }");
  const Vector<int> once = counted(below(1000), out(calls));
  counted(below(7), out(calls));
  const Vector<int> seen =
      Map<int(int)>("int func(int a, __global int* calls) { return calls[0]; }")(below(1), calls);
  Map<void(Index)>("void func(Index i, __global int* calls) { calls[1] = calls[0]; calls[0] = 0; }")(
      IndexVector(1), out(calls));
  EXPECT_EQ(values_of(Zip<int(int, int)>(add)(once, once)).back(), 1998);
  EXPECT_EQ(values_of(calls), (Ints{0, 1007}));
  EXPECT_EQ(seen.front(), 1007);
}

SKEL_TEST(SkelClMap, WithoutOutTheHostIsNotToldOfWrites) {
  const Session session(1);
  const Vector<int> target(2);
  Zip<void(int, int)>("void func(int a, int b, __global int* t) { t[a] = b + 5; }")(below(2), below(2),
                                                                                    target);
  EXPECT_EQ(values_of(target), (Ints{0, 0}));
  target.dataOnDeviceModified();
  EXPECT_EQ(values_of(target), (Ints{5, 6}));
}

SKEL_TEST(SkelClMap, EachDeviceSeesItsOwnPartOfAnArgument) {
  const Session session(2);
  Vector<int> histogram(3, 1);
  distribution::setCopy(histogram, std::plus<>());
  Map<void(int)>("void func(int a, __global int* bins) { atomic_inc(bins + a % 3); }")(below(7),
                                                                                       out(histogram));
  EXPECT_EQ(values_of(histogram), (Ints{5, 4, 4}));

  const Vector<int> blocks = below(5);
  distribution::setBlock(blocks);
  const Map<int(int)> last(
      "int func(int a, __global const int* part, uint count) { return part[count - 1]; }");
  EXPECT_EQ(values_of(last(below(4), blocks, blocks.sizes())), (Ints{1, 1, 4, 4}));

  Matrix<int> table({3, 2});
  distribution::setBlock(table);
  Map<void(IndexPoint)>(
      "void func(IndexPoint p, int_matrix_t m) { set(m, get_global_id(0), p.x, 10 * p.y + p.x); }")(
      IndexMatrix(table.size()), out(table));
  EXPECT_EQ(values_of(table), (Ints{0, 1, 10, 11, 20, 21}));
}

SKEL_CORE_TEST(SkelClMap, BindsMatricesAndConvertsNumbers) {
  const Session session;
  const Matrix<int> table(Ints{1, 2, 3, 4, 5, 6}, 3);
  const Map<int(int)> column(
      "int func(int a, int_matrix_t m, float scale, bool on) { return on * scale * get(m, 1, a); }");
  EXPECT_EQ(values_of(column(below(3), table, 2, true)), (Ints{8, 10, 12}));
  EXPECT_EQ(table.distribution(), detail::CopyDistribution<Matrix<int>>());
  const Map<int(int)> apart(
      "int func(int a, __global int* m, uint columns, size_t row) { return m[row * columns + a]; }");
  EXPECT_EQ(values_of(apart(below(3), table, 1.0)), (Ints{4, 5, 6}));
  const Map<int(int)> constant("int func(int a, __constant int* v) { return v[2 - a]; }");
  EXPECT_EQ(values_of(constant(below(3), below(3))), (Ints{2, 1, 0}));

  struct Cell {
    int age;
  };
  const Map<int(int)> own(R"(// A Cell_matrix_t; with a type of the text's own.
    typedef struct { int age; } Cell;
    int func(int a, Cell_matrix_t cells, Colour_matrix_t colours) { return get(cells, 1, a).age + get(colours, 0, a).b; })");
  EXPECT_EQ(values_of(own(below(2), Matrix<Cell>({2, 2}, {40}), Matrix<Colour>({1, 2}, {0, 0, 2}))),
            (Ints{42, 42}));
}

SKEL_CORE_TEST(SkelClMap, WorkGroupsShareLocalMemory) {
  const Session session(1);
  Map<int(int)> mirror(R"(
    int func(int a, __local int* shared, __global int* calls) {
      shared[get_local_id(0)] = a;
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_inc(calls);
      const int count = min(get_local_size(0), 10 - get_group_id(0) * get_local_size(0));
      return shared[count - 1 - get_local_id(0)] + 100 * get_group_id(0) + 1000 * get_num_groups(0);
    })");
  EXPECT_EQ(mirror.workGroupSize(), 256);
  EXPECT_EQ(local(12).getSizeInBytes(), 12);
  mirror.setWorkGroupSize(4);
  Vector<int> calls(1);
  EXPECT_EQ(values_of(mirror(below(10), local(4 * sizeof(int)), out(calls))),
            (Ints{3003, 3002, 3001, 3000, 3107, 3106, 3105, 3104, 3209, 3208}));
  EXPECT_EQ(calls.front(), 10);
  EXPECT_EQ(Map<int(int)>("int func(int a) { return get_local_size(0); }")(below(300)).back(), 256);

  Map<int(IndexPoint)> square(R"(
    int func(IndexPoint p, __local int* corner) {
      if (get_local_id(0) + get_local_id(1) == 0) *corner = 10 * p.y + p.x;
      barrier(CLK_LOCAL_MEM_FENCE);
      return *corner;
    })");
  square.setWorkGroupSize(15);
  EXPECT_EQ(values_of(square(IndexMatrix({3, 3}), Local(4))), (Ints{0, 0, 2, 0, 0, 2, 20, 20, 22}));
}

SKEL_TEST(SkelClZip, AgreesOnADistribution) {
  const Session session(2);
  const Zip<int(int, int)> zip(add);
  EXPECT_EQ(zip.source(), add);
  EXPECT_EQ(zip.func(), "func");
  const Vector<int> left = below(3);
  Vector<int> right(3, 10);
  const detail::SingleDistribution<Vector<int>> second(detail::globalDeviceList[1]);
  right.setDistribution(second);
  EXPECT_EQ(zip(left, right).distribution(), second);
  EXPECT_EQ(left.distribution(), second);
  distribution::setCopy(left);
  EXPECT_EQ(values_of(zip(out(right), left, right)), (Ints{10, 11, 12}));
  EXPECT_EQ(left.distribution(), detail::BlockDistribution<Vector<int>>());
  EXPECT_EQ(right.distribution(), left.distribution());
  distribution::setCopy(left);
  EXPECT_EQ(values_of(zip(left, left)), (Ints{0, 2, 4}));
  EXPECT_EQ(values_of(zip(Matrix<int>({1, 2}, 1), Matrix<int>({1, 2}, 2))), (Ints{3, 3}));
  EXPECT_TRUE(throws<skel::ShapeError>([&] { zip(left, below(4)); }, {"Zip", "3 and 4"}));
  EXPECT_TRUE(
      throws<skel::ShapeError>([&] { zip(Matrix<int>({2, 3}), Matrix<int>({3, 2})); }, {"2 x 3 and 3 x 2"}));
}

SKEL_TEST(SkelClMap, ErrorsNameTheCause) {
  const Session session;
  const auto refuses = [](const char* text, std::initializer_list<std::string_view> phrases) {
    return throws<CompileError>([&] { Map<int(int)>{text}; }, phrases);
  };
  EXPECT_TRUE(refuses("\xEF\xBB\xBFint func(int a) {\r\n  return b;\r\n}", {"<source>:2:10:", "'b'"}));
  EXPECT_TRUE(refuses("", {"empty"}));
  EXPECT_TRUE(refuses("int f(int a) { return a; }", {"no function named 'func'"}));
  EXPECT_TRUE(refuses("int func() { return 0; }", {"at least 1 parameter"}));
  EXPECT_TRUE(refuses("int func(Colour c) { return 0; }", {"parameter 1 is Colour", "host's type is int"}));
  EXPECT_TRUE(refuses("void func(int a) {}", {"the result is void"}));

  Map<int(int)> map("int func(int a, float b, __global float* c) { return a; }");
  const Vector<int> v = below(2);
  const Vector<float> floats(1);
  EXPECT_TRUE(
      throws<ArgumentError>([&] { map(v, 1); }, {"no argument for parameter 3", "__global float* c"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { map(v, 1, floats, 2); }, {"1 more argument "}));
  EXPECT_TRUE(throws<ArgumentError>([&] { map(v, char4{}, floats); }, {"parameter 2 is float", "char4"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { map(v, floats, floats); }, {"parameter 2", "Vector<float>"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { map(v, 1, v); }, {"parameter 3", "Vector<int>"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { map(v, 1, local(4)); }, {"parameter 3", "local()"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { map.setWorkGroupSize(0); }, {"work-group"}));
  EXPECT_EQ(values_of(map(v, 1, floats)), (Ints{0, 1}));
}

}  // namespace
}  // namespace skelcl::test

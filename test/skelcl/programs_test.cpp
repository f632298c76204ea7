// Whole programs, written as SkelCL's users write them.

#include <cstdint>
#include <fstream>
#include <numeric>
#include <random>
#include <utility>

#include "test/skelcl/session.hpp"
#include "test/support/scratch.hpp"

namespace skelcl::test {
namespace {

constexpr int most_orbit_steps = 40;
constexpr float orbit_grid = 0.0625F;

SKELCL_COMMON_DEFINITION(typedef struct { unsigned char red, green, blue; } Shade;)
SKELCL_ADD_DEFINE(most_orbit_steps)
SKELCL_ADD_DEFINE(orbit_grid)

/// On the devices under test, and then on two.
void on_one_and_two(const std::function<void()>& program) {
  for (const std::optional<int> count : {std::optional<int>(), std::optional(2)}) {
    const Session session(count);
    program();
  }
}

template <class Container>
Container randomised(Container container, int most) {
  using T = typename Container::value_type;
  static std::minstd_rand random;
  std::generate(container.begin(), container.end(), [&] { return static_cast<T>(random() % (most + 1)); });
  return container;
}

SKEL_TEST(SkelClPrograms, SaxpyIsBitExact) {
  on_one_and_two([] {
    const Zip<float(float, float)> saxpy("float func(float x, float y, float a) { return a * x + y; }");
    const Vector<float> x = randomised(Vector<float>(10'007), 1 << 20);
    Vector<float> y = randomised(Vector<float>(x.size()), 1 << 20);
    const float a = 1.2345678F;
    std::vector<float> expected(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) expected[i] = a * x[i] + y[i];
    saxpy(out(y), x, y, a).copyDataToHost();
    EXPECT_TRUE(y.hostBuffer() == expected);
  });
}

SKEL_TEST(SkelClPrograms, DotProduct) {
  on_one_and_two([] {
    const Zip<int(int, int)> multiply("int func(int x, int y) { return x * y; }");
    const Reduce<int(int)> sum("int func(int x, int y) { return x + y; }", "0");
    const Vector<int> a = randomised(Vector<int>(100'003), 100);
    const Vector<int> b = randomised(Vector<int>(a.size()), 100);
    Vector<int> product = sum(multiply(a, b));
    EXPECT_EQ(product.front(), std::inner_product(a.begin(), a.end(), b.begin(), 0));
  });
}

/// The sums pass 2^24, so in `float` their order shows.
template <class T>
void check_matrix_products() {
  const std::string type = detail::util::typeToString<T>();
  const std::string pair = type + " func(" + type + " x, " + type + " y)";
  const AllPairs<T(T, T)> of_skeletons(Reduce<T(T)>(pair + "{ return x + y; }"),
                                       Zip<T(T, T)>(pair + "{ return x * y; }"));
  const AllPairs<T(T, T)> of_text(
      type + " func(lmatrix_t* row, rmatrix_t* column, const unsigned int length) {" + type + R"( sum = 0;
    for (int k = 0; k < length; ++k) sum += getElementFromRow(row, k) * getElementFromColumn(column, k);
    return sum;
  })");
  const Matrix<T> left = randomised(Matrix<T>({7, 9001}), 125);
  const Matrix<T> right = randomised(Matrix<T>({9001, 19}), 125);
  Matrix<T> expected({left.rowCount(), right.columnCount()});
  for (std::size_t i = 0; i < left.rowCount(); ++i)
    for (std::size_t j = 0; j < right.columnCount(); ++j)
      for (std::size_t k = 0; k < left.columnCount(); ++k) expected[i][j] += left[i][k] * right[k][j];
  EXPECT_GT(expected.front(), 1 << 24);
  EXPECT_TRUE(values_of(of_skeletons(left, right)) == values_of(expected)) << type;
  EXPECT_TRUE(values_of(of_text(left, right)) == values_of(expected)) << type;
}

SKEL_TEST(SkelClPrograms, MatrixProductsAddInOrder) {
  on_one_and_two([] {
    check_matrix_products<float>();
    check_matrix_products<double>();
  });
}

SKEL_TEST(SkelClPrograms, MandelbrotFromAFile) {
  const std::string path = skel::test::write_file(
      "orbit.cl",
      "\xEF\xBB\xBF// As an editor on Windows saves it.\r\n"
      "#define SQUARE(x) \\\r\n  ((x) * (x))\r\n"
      "Shade func(IndexPoint place) {\r\n"
      "  float re = place.x * orbit_grid - 2, im = place.y * orbit_grid - 1, x = 0, y = 0;\r\n"
      "  int n = 0;\r\n"
      "  for (; n < most_orbit_steps && SQUARE(x) + SQUARE(y) <= 4; ++n) {\r\n"
      "    float next = SQUARE(x) - SQUARE(y) + re; y = 2 * x * y + im; x = next;\r\n"
      "  }\r\n"
      "  Shade shade = {n, place.y, place.x};\r\n"
      "  return shade;\r\n"
      "}\r\n");
  const auto steps_at = [](float re, float im) {
    int n = 0;
    for (float x = 0, y = 0; n < most_orbit_steps && x * x + y * y <= 4; ++n)
      y = 2 * std::exchange(x, x * x - y * y + re) * y + im;
    return n;
  };
  on_one_and_two([&] {
    IndexMatrix places({33, 47});
    const Map<Shade(IndexPoint)> draw((std::ifstream(path)));
    Matrix<Shade> picture = draw(places);
    ASSERT_TRUE(picture.size() == places.size());
    for (int row = 0; row < 33; ++row) {
      for (int column = 0; column < 47; ++column) {
        const Shade found = picture[row][column];
        ASSERT_EQ((Ints{found.red, found.green, found.blue}),
                  (Ints{steps_at(column * orbit_grid - 2, row * orbit_grid - 1), row, column}));
      }
    }
  });
}

SKEL_TEST(SkelClPrograms, MonteCarloWrapsItsLongs) {
  on_one_and_two([] {
    const Map<float(Index)> estimate(R"(
      float next(long* state) {
        *state = *state * 6364136223846793005L + 1442695040888963407L;
        return (*state >> 40 & 0xffffff) / 16777216.0f;
      }
      float func(Index path, int draws) {
        long state = path;
        float total = 0;
        for (int i = 0; i < draws; ++i) total += sqrt(1 - pow(next(&state), 2.0f));
        return 4 * total / draws;
      })");
    IndexVector paths(1001);
    Vector<float> estimates = estimate(paths, 50);
    for (std::size_t path = 0; path < paths.size(); ++path) {
      std::uint64_t state = path;
      double total = 0;
      for (int i = 0; i < 50; ++i) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        total += sqrt(1 - std::pow((state >> 40) / 16777216.0, 2));
      }
      ASSERT_NEAR(estimates[path], 4 * total / 50, 0.001);
    }
  });
}

SKEL_TEST(SkelClPrograms, GaussianBlurWithWeightsAndARadius) {
  on_one_and_two([] {
    constexpr int radius = 5;
    constexpr int side = 64;
    const MapOverlap<int(int)> blur(R"(
      int func(input_matrix_t image, __global float* weights, int radius) {
        float sum = 0, norm = 0;
        for (int down = -radius; down <= radius; ++down)
          for (int right = -radius; right <= radius; ++right) {
            float weight = weights[down + radius] * weights[right + radius];
            sum += weight * getData(image, right, down);
            norm += weight;
          }
        return clamp((int)(sum / norm), 0, 255);
      })",
                                    radius, detail::Padding::NEAREST, 255);
    Vector<float> weights(2 * radius + 1);
    for (int i = -radius; i <= radius; ++i) weights[i + radius] = exp(-i * i / 8.0);
    const Matrix<int> image = randomised(Matrix<int>({side, side}), 255);
    Matrix<int> blurred = blur(image, weights, radius);

    for (int place = 0; place < side * side; ++place) {
      float sum = 0;
      float norm = 0;
      for (int down = -radius; down <= radius; ++down) {
        for (int right = -radius; right <= radius; ++right) {
          const float weight = weights[down + radius] * weights[right + radius];
          sum += weight * image[std::clamp(place / side + down, 0, side - 1)]
                               [std::clamp(place % side + right, 0, side - 1)];
          norm += weight;
        }
      }
      ASSERT_EQ(blurred.begin()[place], static_cast<int>(sum / norm));
    }
  });
}

}  // namespace
}  // namespace skelcl::test

// skel-emit prints what the compiler makes of a small program, for FileCheck.

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <fstream>
#include <skel/skel.hpp>
#include <sstream>
#include <string_view>
#include <vector>

#include "runtime/kernels/kernel_compiler.hpp"

using namespace skel;

namespace {

constexpr int rows = 1024;
constexpr int columns = 2048;

/// Stored arrays, so that kernels have to read them.
struct Inputs {
  static Array<float> stored(const Shape& shape) { return array(std::vector<float>(shape.size()), shape); }

  Array<float> a = stored({rows, columns});
  Array<float> b = stored({rows, columns});
  Array<float> tall = stored({columns, rows});
  Array<float> row = stored({columns});
  Array<float> column = stored({rows, 1});
};

/// Shows a stage of the compiler, or the explanation, for the results of a program.
struct View {
  std::string_view stage;
  std::string_view target;

  template <class... Results>
  std::string operator()(const Results&... results) const {
    return stage == "explain" ? explain(results...) : emit(stage, target, results...);
  }
};

std::string chain(const Inputs& in, View show) {
  const Array scaled = 3.0f * in.a + in.b;
  return show(sqrt(abs(scaled)) - 1.0f);
}

std::string two_outputs(const Inputs& in, View show) {
  const Array product = in.a * in.b;
  return show(product + in.a, product - in.b);
}

std::string narrow_floats(const Inputs& /*in*/, View show) {
  const Array x = array(std::vector<half>(columns));
  return show(cast<bfloat16>(x * x + x));
}

std::string complex_product(const Inputs& /*in*/, View show) {
  const Array z = array(std::vector<std::complex<float>>(columns));
  return show(z * conj(z) + z);
}

std::string stencil(const Inputs& in, View show) {
  const Array<float>& u = in.a;
  return show(0.25f * (u(range(0, -2), range(1, -1)) + u(range(2, last), range(1, -1)) +
                       u(range(1, -1), range(0, -2)) + u(range(1, -1), range(2, last))));
}

std::string stencil_chain(const Inputs& in, View show) {
  const auto step = [](const Array<float>& u) -> Array<float> {
    return shift(u, {1, 0}, border::clamp) + shift(u, {0, -1}, border::clamp) * u;
  };
  return show(step(step(in.a)));
}

std::string softmax(const Inputs& in, View show) {
  const Array weights = exp(in.a - max(in.a, 1, keepdims));
  return show(weights / sum(weights, 1, keepdims));
}

template <Math mode>
std::string math(const Inputs& in, View show) {
  const MathScope scope(mode);
  return show(exp(in.a) / in.b);
}

template <Math mode>
std::string multiply_add(const Inputs& in, View show) {
  const MathScope scope(mode);
  return show(in.a * in.b + in.a);
}

struct Program {
  std::string_view name;
  std::string (*describe)(const Inputs& in, View show);
};

constexpr Program programs[] = {
    {"chain", chain},
    {"two-outputs", two_outputs},
    {"broadcast", [](const Inputs& in, View show) { return show(in.a * in.row + in.column); }},
    {"narrow-floats", narrow_floats},
    {"complex", complex_product},
    {"stencil", stencil},
    {"stencil-chain", stencil_chain},
    {"clamped-shift",
     [](const Inputs& in, View show) { return show(in.a - shift(in.a, {1, 1}, border::clamp)); }},
    {"concat", [](const Inputs& in, View show) { return show(concat({in.a, in.b}) * 2.0f); }},
    {"transpose-add", [](const Inputs& in, View show) { return show(in.a + transpose(in.tall)); }},
    {"sum", [](const Inputs& in, View show) { return show(sum(in.a * in.b)); }},
    {"row-sum", [](const Inputs& in, View show) { return show(sum(in.a, 1)); }},
    {"column-sum", [](const Inputs& in, View show) { return show(sum(in.a, 0)); }},
    {"mean", [](const Inputs& in, View show) { return show(mean(in.a)); }},
    {"argmax", [](const Inputs& in, View show) { return show(argmax(in.a, 1)); }},
    {"sibling-reductions", [](const Inputs& in, View show) { return show(min(in.a), max(in.a), sum(in.a)); }},
    {"softmax", softmax},
    {"duplicate", [](const Inputs& in, View show) { return show((in.a - in.b) * (in.a - in.b)); }},
    {"narrow-signs",
     [](const Inputs& in, View show) {
       const Array shorts = cast<std::int16_t>(in.a);
       return show(-shorts >> shorts, cast<int>(abs(shorts)), cast<float>(-cast<int>(in.b > 0)));
     }},
    {"precise-math", math<Math::precise>},
    {"fast-math", math<Math::fast>},
    {"precise-multiply-add", multiply_add<Math::precise>},
    {"fast-multiply-add", multiply_add<Math::fast>},
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (arguments.size() == 1 && arguments[0] == "--list") {
    for (const Program& program : programs) fmt::print("{}\n", program.name);
    return 0;
  }
  if (arguments.size() == 3 && arguments[0] == "--kernels") {
    const runtime::KernelCompiler& compiler = *runtime::find_kernel_compiler();
    const std::string path(arguments[1]);
    const std::string text = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
    for (const auto& kernel : compiler.translate({.text = text, .file_name = path}))
      fmt::print("{}\n", compiler.compile(kernel, runtime::parse_target(arguments[2]), {}));
    return 0;
  }
  if (arguments.size() != 2 && arguments.size() != 3)
    throw Error("give PROGRAM graph|kernel|llvm|code|explain [TARGET], --kernels FILE cuda:sm_NN, or --list");
  const auto* program = std::ranges::find(programs, arguments[0], &Program::name);
  if (program == std::end(programs)) throw Error(fmt::format("no program is called '{}'", arguments[0]));

  const DeviceScope scope{Device("cpu")};
  fmt::print("{}\n",
             program->describe(Inputs{}, {arguments[1], arguments.size() == 3 ? arguments[2] : "cpu"}));
} catch (const std::exception& error) {
  std::fprintf(stderr, "skel-emit: %s\n", error.what());
  return 1;
}

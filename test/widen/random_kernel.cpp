#include "test/widen/random_kernel.hpp"

#include <fmt/core.h>

#include <array>
#include <random>
#include <vector>

namespace skel::test {
namespace {

constexpr int most_lanes = 64;
constexpr int output_rows = random_kernel_elements / most_lanes;
constexpr int variable_count = 6;
/// Variables below this start out uniform, and mostly depend on each other.
constexpr int uniform_variables = 3;
constexpr int private_length = 4;
constexpr int deepest_nesting = 4;

// Variables live in allocas, so the generator needs no phis. Each draw is a statement of its own, because the
// order in which arguments are evaluated depends on the compiler.
class Generator {
 public:
  explicit Generator(std::uint32_t seed) : random_(seed) {}

  std::string kernel() {
    line("%lane = call i32 @skel.lane.i32()");
    line("%count = trunc i64 %n to i32");
    for (int index = 0; index < variable_count; ++index)
      store(index < uniform_variables ? value("add i32 %count, {}", index)
                                      : value("mul i32 %lane, {}", index - 2),
            variables_.emplace_back(allocate(1)));
    private_array_ = allocate(private_length);
    for (int index = 0; index < private_length; ++index) store("%count", element(private_array_, index));

    jump_targets_.emplace_back("done");
    for (int repeat = 0; repeat < 3; ++repeat) statements(0);
    fall_into("done");
    for (int index = 0; index < variable_count; ++index) write_row(index, load(variables_[index]));
    line("ret void");
    return fmt::format("define void @kernel(ptr %out, ptr %in, i64 %n) {{\n{}{}}}\n", allocas_, body_);
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool one_in(int odds) { return below(odds) == 0; }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body_ += "  " + fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  template <class... Args>
  std::string value(fmt::format_string<Args...> format, Args&&... args) {
    std::string name = fmt::format("%v{}", names_++);
    line("{} = {}", name, fmt::format(format, std::forward<Args>(args)...));
    return name;
  }

  std::string allocate(int length) {
    std::string name = fmt::format("%m{}", names_++);
    allocas_ += fmt::format("  {} = alloca i32, i32 {}\n", name, length);
    return name;
  }

  std::string label() { return fmt::format("b{}", names_++); }
  void start(const std::string& block) { body_ += block + ":\n"; }
  void jump(const std::string& block) { line("br label %{}", block); }
  void fall_into(const std::string& block) {
    jump(block);
    start(block);
  }

  std::string load(const std::string& pointer) { return value("load i32, ptr {}", pointer); }
  void store(const std::string& stored, const std::string& pointer) {
    line("store i32 {}, ptr {}", stored, pointer);
  }
  std::string element(const std::string& base, const auto& index) {
    return value("getelementptr inbounds i32, ptr {}, i32 {}", base, index);
  }
  void write_row(int row, const std::string& stored) {
    store(stored, element("%out", value("add nsw i32 %lane, {}", row * most_lanes)));
  }

  std::string bits(bool uniform, int mask, int depth) {
    return value("and i32 {}, {}", number(uniform, depth), mask);
  }

  std::string number(bool uniform, int depth = 2) {
    if (depth == 0 || one_in(4)) {
      if (one_in(5)) return std::to_string(below(9) - 2);
      return load(variables_[uniform || one_in(4) ? below(uniform_variables) : below(variable_count)]);
    }
    switch (below(8)) {
      case 0: return load(element("%in", bits(uniform, random_kernel_elements - 1, depth - 1)));
      case 1: {
        const std::string base = value("add nsw i32 {}, 400", bits(true, 127, depth - 1));
        const int stride = uniform ? 0 : std::array{1, 1, 1, -1, 2, 3, -2, 5}[below(8)];
        return load(
            element("%in", value("add nsw i32 {}, {}", base, value("mul nsw i32 %lane, {}", stride))));
      }
      case 2:
        if (uniform) return "%count";
        return load(element(private_array_, bits(one_in(2), private_length - 1, depth - 1)));
      default: {
        const std::string left = number(uniform, depth - 1);
        const std::string right = number(uniform || one_in(2), depth - 1);
        return value("{} i32 {}, {}", std::array{"add", "add", "sub", "mul", "xor"}[below(5)], left, right);
      }
    }
  }

  std::string condition() {
    const bool uniform = one_in(2);
    if (one_in(2)) return value("icmp eq i32 {}, 0", bits(uniform, 1 + below(3), 2));
    const std::string left = !uniform && one_in(3) ? "%lane" : number(uniform);
    const std::string right = number(true);
    return value("icmp {} i32 {}, {}", std::array{"slt", "sge", "ugt", "ne"}[below(4)], left, right);
  }

  void statements(int depth) {
    for (int left = 1 + below(3); left > 0; --left) statement(depth);
  }

  void statement(int depth) {
    switch (below(depth < deepest_nesting ? 12 : 6)) {
      case 0:
      case 1: {
        const int index = below(variable_count);
        return store(number(index < uniform_variables), variables_[index]);
      }
      case 2: {
        const std::string stored = number(one_in(2));
        return write_row(variable_count + below(output_rows - variable_count), stored);
      }
      case 3: {
        const std::string stored = number(false);
        return store(stored, element(private_array_, bits(one_in(2), private_length - 1, 1)));
      }
      case 4: return guarded_division();
      case 5: return depth > 0 ? jump_out() : void();
      case 6:
      case 7:
      case 8: return if_else(depth + 1);
      case 9: return choice(depth + 1);
      default: return loop(depth + 1);
    }
  }

  /// Ends the block with a branch to `if_false` or to a new block, which it starts.
  void branch(const std::string& test, const std::string& if_false) {
    const std::string if_true = label();
    line("br i1 {}, label %{}, label %{}", test, if_true, if_false);
    start(if_true);
  }

  void guarded_division() {
    const std::string divisor = bits(one_in(2), 3, 1);
    const std::string after = label();
    branch(value("icmp ne i32 {}, 0", divisor), after);
    const std::string& variable = variables_[uniform_variables + below(variable_count - uniform_variables)];
    store(value("sdiv i32 {}, {}", number(one_in(2)), divisor), variable);
    fall_into(after);
  }

  /// A break, continue or return, of any depth.
  void jump_out() {
    const std::string test = condition();
    branch(test, jump_targets_[below(static_cast<int>(jump_targets_.size()))]);
  }

  /// Statements that may also jump straight to `next`.
  void arm(int depth, const std::string& next) {
    jump_targets_.push_back(next);
    statements(depth);
    jump_targets_.pop_back();
  }

  void if_else(int depth) {
    const std::string otherwise = label();
    const std::string after = label();
    branch(condition(), otherwise);
    arm(depth, one_in(4) ? otherwise : after);
    jump(after);
    start(otherwise);
    if (one_in(2)) arm(depth, after);
    fall_into(after);
  }

  void choice(int depth) {
    const std::array blocks{label(), label(), label(), label()};
    line("switch i32 {}, label %{} [i32 0, label %{} i32 1, label %{} i32 2, label %{}]",
         bits(one_in(2), 3, 2), blocks[2], blocks[0], blocks[1], blocks[0]);
    for (int index = 0; index < 3; ++index) {
      start(blocks[index]);
      arm(std::max(depth, deepest_nesting - 1), blocks.back());
      jump(one_in(3) ? blocks[index + 1] : blocks.back());
    }
    start(blocks.back());
  }

  void loop(int depth) {
    const std::string counter = allocate(1);
    const std::string header = label();
    const std::string after = label();
    store(bits(!one_in(3), 3, 1), counter);
    fall_into(header);
    const std::string remaining = load(counter);
    store(value("sub i32 {}, 1", remaining), counter);
    const std::string goes_on = value("icmp sgt i32 {}, 0", remaining);
    jump_targets_.push_back(after);
    if (one_in(3)) statements(depth);
    branch(goes_on, after);
    arm(depth, header);
    jump_targets_.pop_back();
    jump(header);
    start(after);
    if (one_in(2)) store(load(counter), variables_[below(variable_count)]);
  }

  std::mt19937 random_;
  int names_ = 0;
  std::string allocas_;
  std::string body_;
  std::vector<std::string> variables_;
  std::string private_array_;
  std::vector<std::string> jump_targets_;
};

}  // namespace

std::string random_kernel(std::uint32_t seed) { return Generator(seed).kernel(); }

}  // namespace skel::test

#include "compiler/ir/interpret.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <stdexcept>

namespace skel::ir {
namespace {

using Compute = Bits (*)(Bits, Bits, Bits);

/// Makes a stateless function of one to three `T` into a `Compute`.
template <class T, class F>
Compute lift(F) {
  return [](Bits a, [[maybe_unused]] Bits b, [[maybe_unused]] Bits c) {
    if constexpr (std::invocable<F, T>) {
      return to_bits(F{}(from_bits<T>(a)));
    } else if constexpr (std::invocable<F, T, T>) {
      return to_bits(F{}(from_bits<T>(a), from_bits<T>(b)));
    } else {
      return to_bits(F{}(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c)));
    }
  };
}

template <class To, class From>
To converted(From value) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    // The IR leaves this case unspecified, but C++ leaves it undefined.
    using Limits = std::numeric_limits<To>;
    const From end = std::ldexp(From{1}, Limits::digits);
    const To arbitrary = Limits::max() / 3;
    if (!(std::trunc(value) >= static_cast<From>(Limits::min()) && value < end)) return arbitrary;
  }
  return static_cast<To>(value);
}

template <class From>
Compute conversion(ScalarType to) {
  return with_type(to, []<class To>(To) { return lift<From>([](From a) { return converted<To>(a); }); });
}

float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; }

Compute approximation(Opcode opcode) {
  switch (opcode) {
    case Opcode::ApproxReciprocal: return lift<float>([](float a) { return flushed(1 / flushed(a)); });
    case Opcode::ApproxSqrt: return lift<float>([](float a) { return std::sqrt(flushed(a)); });
    case Opcode::ApproxRsqrt: return lift<float>([](float a) { return 1 / std::sqrt(flushed(a)); });
    case Opcode::ApproxExp2: return lift<float>([](float a) { return flushed(std::exp2(a)); });
    case Opcode::ApproxLog2: return lift<float>([](float a) { return std::log2(flushed(a)); });
    case Opcode::ApproxSin: return lift<float>([](float a) { return std::sin(flushed(a)); });
    case Opcode::ApproxCos: return lift<float>([](float a) { return std::cos(a); });
    default: return nullptr;
  }
}

template <std::floating_point T>
Compute arithmetic(Opcode opcode) {
  switch (opcode) {
    case Opcode::Add: return lift<T>(std::plus<T>{});
    case Opcode::Sub: return lift<T>(std::minus<T>{});
    case Opcode::Mul: return lift<T>(std::multiplies<T>{});
    case Opcode::Div: return lift<T>(std::divides<T>{});
    case Opcode::Neg: return lift<T>(std::negate<T>{});
    case Opcode::Abs: return lift<T>([](T a) { return std::abs(a); });
    case Opcode::Min:
      return lift<T>([](T a, T b) { return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b; });
    case Opcode::Max:
      return lift<T>([](T a, T b) { return std::isnan(a) || a > b || (a == b && std::signbit(b)) ? a : b; });
    case Opcode::Fma: return lift<T>([](T a, T b, T c) { return std::fma(a, b, c); });
    case Opcode::Sqrt: return lift<T>([](T a) { return std::sqrt(a); });
    case Opcode::Floor: return lift<T>([](T a) { return std::floor(a); });
    case Opcode::Ceil: return lift<T>([](T a) { return std::ceil(a); });
    case Opcode::Trunc: return lift<T>([](T a) { return std::trunc(a); });
    case Opcode::RoundEven: return lift<T>([](T a) { return std::nearbyint(a); });
    case Opcode::CopySign: return lift<T>([](T a, T b) { return std::copysign(a, b); });
    default: return std::same_as<T, float> ? approximation(opcode) : nullptr;
  }
}

template <std::integral T>
T divisor(T a, T b) {
  const bool overflows = std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == static_cast<T>(-1);
  if (b == 0 || overflows) throw std::domain_error("IR: an integer division by zero, or one that overflows");
  return b;
}

template <std::integral T>
Compute arithmetic(Opcode opcode) {
  __extension__ using Wide = unsigned __int128;
  using Unsigned = detail::UnsignedLike<T>;
  static constexpr int width = 8 * sizeof(T);
  switch (opcode) {
    case Opcode::Add: return lift<T>([](T a, T b) { return T(to_bits(a) + to_bits(b)); });
    case Opcode::Sub: return lift<T>([](T a, T b) { return T(to_bits(a) - to_bits(b)); });
    case Opcode::Mul: return lift<T>([](T a, T b) { return T(to_bits(a) * to_bits(b)); });
    case Opcode::MulHigh: return lift<T>([](T a, T b) { return T(Wide{to_bits(a)} * to_bits(b) >> width); });
    case Opcode::Div: return lift<T>([](T a, T b) { return T(a / divisor(a, b)); });
    case Opcode::Rem: return lift<T>([](T a, T b) { return T(a % divisor(a, b)); });
    case Opcode::Neg: return lift<T>([](T a) { return T(-to_bits(a)); });
    case Opcode::Abs: return lift<T>([](T a) { return a > 0 ? a : T(-to_bits(a)); });
    case Opcode::Min: return lift<T>([](T a, T b) { return std::min(a, b); });
    case Opcode::Max: return lift<T>([](T a, T b) { return std::max(a, b); });
    case Opcode::And: return lift<T>(std::bit_and<T>{});
    case Opcode::Or: return lift<T>(std::bit_or<T>{});
    case Opcode::Xor: return lift<T>(std::bit_xor<T>{});
    case Opcode::Not: return lift<T>(std::bit_not<T>{});
    case Opcode::ShiftLeft: return lift<T>([](T a, T b) { return T(to_bits(a) << (b & (width - 1))); });
    case Opcode::ShiftRight: return lift<T>([](T a, T b) { return T(a >> (b & (width - 1))); });
    case Opcode::Popcount: return lift<T>([](T a) { return T(std::popcount(to_bits(a))); });
    case Opcode::LeadingZeros: return lift<T>([](T a) { return T(std::countl_zero(Unsigned(a))); });
    default: return nullptr;
  }
}

template <>
Compute arithmetic<bool>(Opcode opcode) {
  switch (opcode) {
    case Opcode::And:
    case Opcode::Min: return lift<bool>(std::logical_and<bool>{});
    case Opcode::Or:
    case Opcode::Max: return lift<bool>(std::logical_or<bool>{});
    case Opcode::Xor: return lift<bool>(std::not_equal_to<bool>{});
    case Opcode::Not: return lift<bool>(std::logical_not<bool>{});
    default: return nullptr;
  }
}

Compute truncation(ScalarType type) {
  return with_type(type, []<class T>(T) { return lift<T>([](T a) { return a; }); });
}

/// The function behind an instruction whose first operand is a `T`, or null.
template <class T>
Compute computation(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Equal: return lift<T>(std::equal_to<T>{});
    case Opcode::NotEqual: return lift<T>(std::not_equal_to<T>{});
    case Opcode::Less: return lift<T>(std::less<T>{});
    case Opcode::LessEqual: return lift<T>(std::less_equal<T>{});
    case Opcode::Select: return [](Bits a, Bits b, Bits c) { return a != 0 ? b : c; };
    case Opcode::BitCast: return [](Bits a, Bits, Bits) { return a; };
    case Opcode::Convert: return conversion<T>(instruction.type);
    case Opcode::Load:
    case Opcode::Store: return conversion<T>(ScalarType::I64);
    default: return arithmetic<T>(instruction.opcode);
  }
}

Compute computation(const Function& function, const Instruction& instruction) {
  Compute compute = nullptr;
  if (instruction.opcode == Opcode::Parameter) {
    compute = truncation(instruction.type);
  } else if (!instruction.operands.empty()) {
    const ScalarType type = function[instruction.operands[0]].type;
    compute = with_type(type, [&]<class T>(T) { return computation<T>(instruction); });
  }
  if (compute == nullptr)
    throw std::invalid_argument(
        fmt::format("IR: cannot interpret {} on {}", name_of(instruction.opcode), name_of(instruction.type)));
  return compute;
}

}  // namespace

Interpreter::Interpreter(const Function& function)
    : slots_(function.code.size() + function.value_count),
      first_parameter_(function.code.size()),
      parameter_count_(function.value_count) {
  if (std::ranges::count_if(function.memories, is_argument, &Memory::space) != 1)
    throw std::invalid_argument("IR: an interpreted function takes one argument, its output");
  std::vector<std::uint32_t> bounds{static_cast<std::uint32_t>(slots_.size())};
  for (const Memory& memory : function.memories) {
    if (is_argument(memory.space)) output_ = bounds.back();
    slots_.insert(slots_.end(), memory.contents.begin(), memory.contents.end());
    slots_.resize(bounds.back() + (is_argument(memory.space) ? 1 : memory.length));
    bounds.push_back(slots_.size());
  }

  std::vector<std::uint32_t> open;
  for (std::uint32_t slot = 0; slot < function.code.size(); ++slot) {
    const Instruction& instruction = function.code[slot];
    if (instruction.opcode == Opcode::Constant) {
      slots_[slot] = instruction.immediate;
      continue;
    }
    Step step{.target = slot};
    for (std::size_t i = 0; i < std::min(instruction.operands.size(), step.operands.size()); ++i)
      step.operands[i] = index_of(instruction.operands[i]);
    if (instruction.opcode >= Opcode::If) {
      decode_control(instruction, step, open);
      continue;
    }
    step.compute = computation(function, instruction);
    if (instruction.opcode == Opcode::Parameter) step.operands[0] = first_parameter_ + instruction.immediate;
    if (instruction.opcode == Opcode::Load || instruction.opcode == Opcode::Store) {
      step.kind = instruction.opcode == Opcode::Load ? Step::Kind::Load : Step::Kind::Store;
      step.memory_start = bounds[index_of(instruction.memory)];
      step.memory_length = bounds[index_of(instruction.memory) + 1] - step.memory_start;
      step.offset = from_bits<std::int64_t>(instruction.immediate);
    }
    steps_.push_back(step);
  }
}

/// `open` holds the first steps of the enclosing loops, and the jumps that still lack a target.
void Interpreter::decode_control(const Instruction& instruction, Step step,
                                 std::vector<std::uint32_t>& open) {
  const auto close = [&] {
    const std::uint32_t innermost = open.back();
    open.pop_back();
    return innermost;
  };
  const auto here = static_cast<std::uint32_t>(steps_.size());
  switch (instruction.opcode) {
    case Opcode::Loop: open.push_back(here); return;
    case Opcode::EndIf: steps_[close()].target = here; return;
    case Opcode::Else:
      steps_[close()].target = here + 1;
      step.kind = Step::Kind::Jump;
      open.push_back(here);
      break;
    case Opcode::EndLoop:
      steps_[close()].target = here + 1;
      step = {.kind = Step::Kind::Jump, .target = close()};
      break;
    default: step.kind = Step::Kind::JumpUnless; open.push_back(here);
  }
  steps_.push_back(step);
}

Bits& Interpreter::element(const Step& step) {
  const Bits index = step.compute(slots_[step.operands[0]], 0, 0) + step.offset;
  if (index >= step.memory_length) throw std::out_of_range("IR: an index lies outside its memory");
  return slots_[step.memory_start + index];
}

Bits Interpreter::run(std::span<const Bits> parameters) {
  if (parameters.size() != parameter_count_)
    throw std::invalid_argument(
        fmt::format("IR: got {} parameters, but the function takes {}", parameters.size(), parameter_count_));
  Bits* const slots = slots_.data();
  std::ranges::copy(parameters, slots + first_parameter_);
  const std::span<const Step> steps = steps_;
  for (std::size_t next = 0; next < steps.size();) {
    const Step& step = steps[next++];
    const auto [a, b, c] = step.operands;
    if (step.kind == Step::Kind::Compute) [[likely]] {
      slots[step.target] = step.compute(slots[a], slots[b], slots[c]);
    } else if (step.kind == Step::Kind::Load) {
      slots[step.target] = element(step);
    } else if (step.kind == Step::Kind::Store) {
      element(step) = slots[b];
    } else if (step.kind == Step::Kind::Jump || slots[a] == 0) {
      next = step.target;
    }
  }
  return slots[output_];
}

}  // namespace skel::ir

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "skel/detail/scalar_type.hpp"

namespace skel::detail {

/// The element types that an operation takes.
enum class Accepts : std::uint8_t {
  Any,
  Ordered,  ///< All but complex ones.
  Number,   ///< All but `bool`.
  Real,     ///< Ordered numbers.
  Float,    ///< Of any width.
  Inexact,  ///< Floats and complex numbers.
  Part,     ///< `float` and `double`, of which complex numbers are made.
  Complex,
  Integer,
  IntegerOrBool,
  Word,  ///< `uint64_t`.
};

/// The element type that an operation gives: its operands', `bool`, one that the caller names, or that of its
/// operand's parts.
enum class Gives : std::uint8_t { Same, Bool, Chosen, Part };

// The one table of scalar operations. Users' binaries hold the row numbers: only append.
// The cost is roughly the number of machine instructions for `float`. `select` takes a `bool` first.
// `philox` gives the low half of Philox4x32-10, from the low and high halves of a counter and from a key.
// clang-format off
#define SKEL_OPS(X)                                           \
  X(Array,        "array",    0, Any,           Chosen,  0)   \
  X(Scalar,       "scalar",   0, Any,           Chosen,  0)   \
  X(Add,          "add",      2, Number,        Same,    1)   \
  X(Sub,          "sub",      2, Number,        Same,    1)   \
  X(Mul,          "mul",      2, Number,        Same,    1)   \
  X(Div,          "div",      2, Number,        Same,    8)   \
  X(Mod,          "mod",      2, Real,          Same,   40)   \
  X(Neg,          "neg",      1, Number,        Same,    1)   \
  X(And,          "and",      2, IntegerOrBool, Same,    1)   \
  X(Or,           "or",       2, IntegerOrBool, Same,    1)   \
  X(Xor,          "xor",      2, IntegerOrBool, Same,    1)   \
  X(Not,          "not",      1, IntegerOrBool, Same,    1)   \
  X(ShiftLeft,    "shl",      2, Integer,       Same,    2)   \
  X(ShiftRight,   "shr",      2, Integer,       Same,    2)   \
  X(Equal,        "eq",       2, Any,           Bool,    1)   \
  X(NotEqual,     "ne",       2, Any,           Bool,    1)   \
  X(Less,         "lt",       2, Ordered,       Bool,    1)   \
  X(LessEqual,    "le",       2, Ordered,       Bool,    1)   \
  X(Greater,      "gt",       2, Ordered,       Bool,    1)   \
  X(GreaterEqual, "ge",       2, Ordered,       Bool,    1)   \
  X(Select,       "select",   3, Any,           Same,    1)   \
  X(Cast,         "cast",     1, Any,           Chosen,  2)   \
  X(BitCast,      "bit_cast", 1, Real,          Chosen,  0)   \
  X(Minimum,      "minimum",  2, Ordered,       Same,    3)   \
  X(Maximum,      "maximum",  2, Ordered,       Same,    3)   \
  X(Abs,          "abs",      1, Real,          Same,    1)   \
  X(Sign,         "sign",     1, Number,        Same,    4)   \
  X(Fma,          "fma",      3, Float,         Same,    1)   \
  X(Floor,        "floor",    1, Float,         Same,    1)   \
  X(Ceil,         "ceil",     1, Float,         Same,    1)   \
  X(Round,        "round",    1, Float,         Same,    1)   \
  X(Trunc,        "trunc",    1, Float,         Same,    1)   \
  X(CopySign,     "copysign", 2, Float,         Same,    2)   \
  X(IsNan,        "isnan",    1, Inexact,       Bool,    1)   \
  X(IsInf,        "isinf",    1, Inexact,       Bool,    2)   \
  X(IsFinite,     "isfinite", 1, Inexact,       Bool,    2)   \
  X(Popcount,     "popcount", 1, Integer,       Same,    4)   \
  X(Sqrt,         "sqrt",     1, Inexact,       Same,    8)   \
  X(Rsqrt,        "rsqrt",    1, Inexact,       Same,   16)   \
  X(Cbrt,         "cbrt",     1, Float,         Same,   40)   \
  X(Hypot,        "hypot",    2, Float,         Same,   30)   \
  X(Pow,          "pow",      2, Number,        Same,   90)   \
  X(Exp,          "exp",      1, Inexact,       Same,   20)   \
  X(Exp2,         "exp2",     1, Float,         Same,   20)   \
  X(Expm1,        "expm1",    1, Float,         Same,   25)   \
  X(Log,          "log",      1, Inexact,       Same,   25)   \
  X(Log2,         "log2",     1, Inexact,       Same,   25)   \
  X(Log10,        "log10",    1, Inexact,       Same,   25)   \
  X(Log1p,        "log1p",    1, Float,         Same,   30)   \
  X(Sin,          "sin",      1, Inexact,       Same,   40)   \
  X(Cos,          "cos",      1, Inexact,       Same,   40)   \
  X(Tan,          "tan",      1, Inexact,       Same,   50)   \
  X(Asin,         "asin",     1, Inexact,       Same,   35)   \
  X(Acos,         "acos",     1, Inexact,       Same,   35)   \
  X(Atan,         "atan",     1, Inexact,       Same,   30)   \
  X(Atan2,        "atan2",    2, Float,         Same,   45)   \
  X(Sinh,         "sinh",     1, Inexact,       Same,   40)   \
  X(Cosh,         "cosh",     1, Inexact,       Same,   35)   \
  X(Tanh,         "tanh",     1, Inexact,       Same,   35)   \
  X(Erf,          "erf",      1, Float,         Same,   35)   \
  X(Erfc,         "erfc",     1, Float,         Same,   60)   \
  X(Philox,       "philox",   3, Word,          Same,   45)   \
  X(MakeComplex,  "complex",  2, Part,          Chosen,  0)   \
  X(Real,         "real",     1, Complex,       Part,    0)   \
  X(Imag,         "imag",     1, Complex,       Part,    0)   \
  X(Conj,         "conj",     1, Complex,       Same,    1)   \
  X(Magnitude,    "cabs",     1, Complex,       Part,   30)   \
  X(Arg,          "arg",      1, Complex,       Part,   45)
// clang-format on

enum class Op : std::uint8_t {
#define SKEL_OP_ENUMERATOR(id, name, arity, accepts, gives, cost) id,
  SKEL_OPS(SKEL_OP_ENUMERATOR)
#undef SKEL_OP_ENUMERATOR
};

struct OpInfo {
  std::string_view name;
  int arity;
  Accepts accepts;
  Gives gives;
  int cost;
};

inline constexpr std::array op_table{
#define SKEL_OP_ROW(id, name, arity, accepts, gives, cost) \
  OpInfo{name, arity, Accepts::accepts, Gives::gives, cost},
    SKEL_OPS(SKEL_OP_ROW)
#undef SKEL_OP_ROW
};
#undef SKEL_OPS

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

constexpr bool accepts(Op op, ScalarType type) {
  switch (info(op).accepts) {
    case Accepts::Ordered: return !is_complex(type);
    case Accepts::Number: return type != ScalarType::Bool;
    case Accepts::Real: return type != ScalarType::Bool && !is_complex(type);
    case Accepts::Float: return is_float(type) || is_narrow_float(type);
    case Accepts::Inexact: return is_float(working_type(type));
    case Accepts::Part: return is_float(type);
    case Accepts::Complex: return is_complex(type);
    case Accepts::Integer: return is_integer(type);
    case Accepts::IntegerOrBool: return is_integer(type) || type == ScalarType::Bool;
    case Accepts::Word: return type == ScalarType::U64;
    case Accepts::Any: break;
  }
  return true;
}

/// For an operation whose caller does not name it.
constexpr ScalarType result_type(Op op, ScalarType operand) {
  if (info(op).gives == Gives::Bool) return ScalarType::Bool;
  return info(op).gives == Gives::Part ? part_type(operand) : operand;
}

/// The table's cost, for an operation that gives `type`.
constexpr int cost_of(Op op, ScalarType type) { return (is_complex(type) ? 4 : 1) * info(op).cost; }

/// One step of a statement, in postfix order. `Op::Array` and `Op::Scalar` push the statement's next
/// array or scalar; any other operation pops its operands and pushes a value of `type`.
struct TapeEntry {
  Op op;
  ScalarType type;
};

}  // namespace skel::detail

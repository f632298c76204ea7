#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// Integer expressions for extents and indices: polynomials, kept in one normal form, over atoms.
//
// The normal form does most of the index analysis. Equal indices are equal objects, a stride is a
// coefficient, and the divisions of a reshape cancel when the pieces are put together again.
namespace skel::symbolic {

class Algebra;
struct Sum;

/// A cheap value that lives as long as its `Algebra`. Arithmetic wraps at 64 bits.
class Expr {
 public:
  Expr(std::int64_t constant = 0) : constant_(constant) {}
  Expr(const Sum* sum, std::int64_t constant) : sum_(sum), constant_(constant) {}

  /// All but the constant term, or null.
  const Sum* sum() const { return sum_; }
  std::int64_t constant_term() const { return constant_; }
  bool is_constant() const { return sum_ == nullptr; }
  /// Whether it has variables. If not, it is uniform: the host can compute it from the plan's parameters.
  bool varies() const;
  /// Whether it has a datum.
  bool is_indirect() const;
  /// The value of a uniform expression for the parameters that are being compiled for.
  std::int64_t hint() const;

  bool operator==(const Expr&) const = default;
  /// An order for containers, which is the same from run to run. See `less` for the values' order.
  std::strong_ordering operator<=>(const Expr& other) const;

 private:
  const Sum* sum_ = nullptr;
  std::int64_t constant_ = 0;
};

enum class AtomKind : std::uint8_t {
  Parameter,  ///< Number `a` of the plan.
  Variable,   ///< Number `a` of whoever introduced it, such as an axis of a kernel.
  Datum,      ///< A position that a kernel computes, as its term `b`. It depends on the variables in `a`.
  // As the operations of a plan's formulas. Only `Div` may vary, and then neither side is negative.
  Div,
  Min,
  Max,
  Equal,
  Less,
  CeilLog2,
  Reciprocal,
  // Position `a` brought into [0, b).
  Clamp,
  Wrap,
  Mirror,
};

struct Atom {
  AtomKind kind;
  Expr a;
  Expr b;
  std::uint32_t id;
  bool varies;
  bool is_indirect;
  std::int64_t hint;

  bool is_leaf() const { return kind == AtomKind::Parameter || kind == AtomKind::Variable; }
  bool is_border() const { return kind >= AtomKind::Clamp; }
};

struct Term {
  /// At least one, in order of their ids.
  std::vector<const Atom*> factors;
  std::int64_t coefficient;
};

struct Sum {
  std::vector<Term> terms;
  Algebra* algebra;
  std::uint32_t id;
  bool varies;
  bool is_indirect;
  std::int64_t hint;
};

/// Owns the expressions of one compilation.
class Algebra {
 public:
  Algebra() = default;
  Algebra(const Algebra&) = delete;
  Algebra& operator=(const Algebra&) = delete;

  Expr parameter(std::int64_t number, std::int64_t hint);
  Expr variable(std::int64_t number);
  Expr datum(Expr variables, Expr term) { return atom(AtomKind::Datum, variables, term, 0); }

  /// The atom as it stands. `apply` simplifies first.
  Expr atom(AtomKind kind, Expr a, Expr b, std::int64_t hint);
  /// The terms may come in any order, and may repeat or have no factors.
  Expr sum(std::vector<Term> terms);

 private:
  std::map<std::tuple<AtomKind, Expr, Expr>, std::unique_ptr<Atom>> atoms_;
  std::map<std::vector<std::int64_t>, std::unique_ptr<Sum>> sums_;
};

Expr operator+(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
inline Expr operator-(Expr a, Expr b) { return a + b * -1; }
inline Expr& operator+=(Expr& a, Expr b) { return a = a + b; }
inline Expr& operator*=(Expr& a, Expr b) { return a = a * b; }

/// Any atom but a leaf or a datum, simplified.
Expr apply(AtomKind kind, Expr a, Expr b);
inline Expr operator/(Expr a, Expr b) { return apply(AtomKind::Div, a, b); }
inline Expr operator%(Expr a, Expr b) { return a - a / b * b; }
inline Expr ceil_div(Expr a, Expr b) { return (a + b - 1) / b; }
inline Expr min(Expr a, Expr b) { return apply(AtomKind::Min, a, b); }
inline Expr max(Expr a, Expr b) { return apply(AtomKind::Max, a, b); }
inline Expr equal(Expr a, Expr b) { return apply(AtomKind::Equal, a, b); }
inline Expr less(Expr a, Expr b) { return apply(AtomKind::Less, a, b); }

Expr product(std::span<const Expr> factors);
/// The row-major position of `index` in `shape`.
Expr flatten(std::span<const Expr> index, std::span<const Expr> shape);
/// The inverse of `flatten`.
std::vector<Expr> unflatten(Expr position, std::span<const Expr> shape);

std::string to_string(Expr expr);

}  // namespace skel::symbolic

namespace skel::vocabulary {
using symbolic::Expr;
}

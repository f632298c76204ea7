#include "compiler/codegen/opencl/speller.hpp"

#include <fmt/core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Operator.h>

#include "compiler/codegen/dialect.hpp"

namespace skel::codegen::opencl {
namespace {

bool is_vector_length(std::uint64_t length) { return llvm::is_contained({2U, 3U, 4U, 8U, 16U}, length); }

unsigned register_width(const llvm::Type* integer) { return integer->getIntegerBitWidth() <= 32 ? 32 : 64; }

std::string text_of(const auto& construct) {
  std::string text;
  llvm::raw_string_ostream(text) << construct;
  return llvm::StringRef(text).trim().str();
}

/// Hexadecimal, which is exact and the same in every locale.
std::string float_literal(const llvm::APFloat& number, bool is_double) {
  if (!number.isFinite())
    return fmt::format(fmt::runtime(is_double ? "as_double({:#x}ul)" : "as_float({:#x}u)"),
                       number.bitcastToAPInt().getZExtValue());
  const std::string literal = fmt::format("{:a}{}", number.convertToDouble(), is_double ? "" : "f");
  return number.isNegative() ? "(" + literal + ")" : literal;
}

}  // namespace

/// A load or a store.
struct Speller::Access {
  Access(const Speller& speller, const auto& instruction, llvm::Type* type)
      : pointer(instruction.getPointerOperand()),
        reads(llvm::isa<llvm::LoadInst>(instruction)),
        is_volatile(instruction.isVolatile()) {
    const llvm::DataLayout& layout = speller.layout();
    const std::uint64_t bytes = layout.getTypeStoreSize(type);
    const std::uint64_t element_bytes = layout.getTypeStoreSize(type->getScalarType());
    if (instruction.isAtomic() || type->isPtrOrPtrVectorTy() || !llvm::isPowerOf2_64(element_bytes) ||
        type->getScalarSizeInBits() != 8 * element_bytes)
      speller.unsupported(instruction);
    const std::uint64_t alignment = instruction.getAlign().value();
    if (alignment >= bytes && llvm::isPowerOf2_64(bytes)) return;
    piece = alignment >= element_bytes ? type->getScalarType() : llvm::Type::getInt8Ty(type->getContext());
    pieces = bytes / layout.getTypeStoreSize(piece);
    if (is_volatile || !is_vector_length(pieces)) speller.unsupported(instruction);
  }

  const llvm::Value* pointer;
  bool reads;
  bool is_volatile;
  /// Set if the address is less aligned than the type, for `vload` and `vstore`.
  llvm::Type* piece = nullptr;
  std::uint64_t pieces = 0;
};

std::string Speller::type(const llvm::Type* type) {
  if (type->isFloatTy()) return "float";
  if (type->isDoubleTy()) {
    uses_double_ = true;
    return "double";
  }
  if (type->isPointerTy()) return fmt::format("{}uchar*", qualifier(type));
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    const unsigned width = vector->getScalarSizeInBits();
    if (is_vector_length(vector->getNumElements()) && width >= 8 && llvm::isPowerOf2_32(width))
      return fmt::format("{}{}", this->type(vector->getElementType()), vector->getNumElements());
  } else if (type->isIntegerTy() && type->getIntegerBitWidth() <= 64) {
    const unsigned width = type->getIntegerBitWidth();
    return width == 1    ? "bool"
           : width <= 8  ? "uchar"
           : width <= 16 ? "ushort"
           : width <= 32 ? "uint"
                         : "ulong";
  }
  unsupported(*type);
}

std::string_view Speller::qualifier(const llvm::Type* pointer) const {
  switch (static_cast<AddressSpace>(pointer->getPointerAddressSpace())) {
    case AddressSpace::Private: return "";
    case AddressSpace::Global: return "__global ";
    case AddressSpace::Shared: return "__local ";
    case AddressSpace::Constant: return "__constant ";
  }
  unsupported(*pointer);
}

std::string Speller::name(const llvm::Value& value, char prefix) {
  return names_[&value] = fmt::format("{}{}", prefix, counts_[prefix]++);
}

std::string Speller::value(const llvm::Value* value) {
  if (value->getType()->isPointerTy() && !llvm::isa<llvm::ConstantData>(value))
    return fmt::format("(({})({}))", type(value->getType()), address(value));
  if (const auto found = names_.find(value); found != names_.end()) return found->second;
  if (const auto* known = llvm::dyn_cast<llvm::Constant>(value)) return constant(*known);
  unsupported(*value);
}

std::string Speller::constant(const llvm::Constant& constant) {
  const std::string spelled_type = type(constant.getType());
  if (llvm::isa<llvm::UndefValue>(constant) || llvm::isa<llvm::ConstantPointerNull>(constant))
    return fmt::format("(({})(0))", spelled_type);
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(constant.getType())) {
    std::vector<std::string> elements(vector->getNumElements());
    for (unsigned i = 0; i < elements.size(); ++i) {
      const llvm::Constant* element = constant.getAggregateElement(i);
      if (element == nullptr) unsupported(constant);
      elements[i] = value(element);
    }
    return fmt::format("(({})({}))", spelled_type, llvm::join(elements, ", "));
  }
  if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(&constant))
    return float_literal(number->getValue(), constant.getType()->isDoubleTy());
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant);
  if (integer == nullptr) unsupported(constant);
  if (integer->getBitWidth() == 1) return integer->isOne() ? "true" : "false";
  if (integer->getBitWidth() <= 16) return fmt::format("(({}){})", spelled_type, integer->getZExtValue());
  return fmt::format("{}{}", integer->getZExtValue(), integer->getBitWidth() <= 32 ? "u" : "ul");
}

std::string Speller::as_unsigned(const llvm::Value* integer) {
  if (integer->getType()->getIntegerBitWidth() > 16) return value(integer);
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(integer))
    return fmt::format("{}u", known->getZExtValue());
  return "(uint)" + value(integer);
}

std::string Speller::as_signed(const llvm::Value* integer) {
  const unsigned width = register_width(integer->getType());
  const unsigned spare = width - integer->getType()->getIntegerBitWidth();
  const char* reinterpret = width == 32 ? "as_int" : "as_long";
  if (spare == 0) return fmt::format("{}({})", reinterpret, value(integer));
  return fmt::format("({0}({1} << {2}) >> {2})", reinterpret, as_unsigned(integer), spare);
}

std::string Speller::wrap(const llvm::Type* integer, const std::string& expression) {
  const unsigned width = integer->getIntegerBitWidth();
  if (width >= 8 && llvm::isPowerOf2_32(width)) return expression;  // Assignment converts.
  return fmt::format("({}) & {:#x}{}", expression, llvm::maskTrailingOnes<std::uint64_t>(width),
                     width <= 32 ? "u" : "ul");
}

/// Offsets are summed before they meet the pointer, which in C may not leave its array on the way.
std::string Speller::address(const llvm::Value* pointer) {
  llvm::MapVector<llvm::Value*, llvm::APInt> scaled;
  llvm::APInt fixed(64, 0);
  while (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
    if (!step->collectOffset(layout(), 64, scaled, fixed)) unsupported(*step);
    pointer = step->getPointerOperand();
  }
  const auto found = names_.find(pointer);
  if (found == names_.end()) unsupported(*pointer);
  // Arrays are declared with the type of their words.
  const bool is_array = llvm::isa<llvm::GlobalVariable>(pointer) || llvm::isa<llvm::AllocaInst>(pointer);
  std::string base =
      is_array ? fmt::format("({}){}", type(pointer->getType()), found->second) : found->second;

  std::vector<std::string> terms;
  for (const auto& [index, scale] : scaled) {
    const std::string wide = index->getType()->isIntegerTy(64) ? value(index) : "(ulong)" + as_signed(index);
    terms.push_back(scale.isOne() ? wide : fmt::format("{} * {}ul", wide, scale.getZExtValue()));
  }
  if (!fixed.isZero()) terms.push_back(fmt::format("{}ul", fixed.getZExtValue()));
  return terms.empty() ? base : fmt::format("{} + as_long({})", base, llvm::join(terms, " + "));
}

/// LLVM may store a word as one type and load it as another, which C allows only through `may_alias`.
std::string Speller::pointer_to(const llvm::Type* pointee, const Access& access) {
  const std::string& spelled = *accessed_types_.insert(type(pointee)).first;
  return fmt::format("({}{}{}any_{}*)({})", qualifier(access.pointer->getType()),
                     access.reads ? "const " : "", access.is_volatile ? "volatile " : "", spelled,
                     address(access.pointer));
}

std::string Speller::load(const llvm::LoadInst& load) {
  const Access access(*this, load, load.getType());
  if (access.piece == nullptr) return "*" + pointer_to(load.getType(), access);
  return fmt::format("as_{}(vload{}(0, {}))", type(load.getType()), access.pieces,
                     pointer_to(access.piece, access));
}

std::string Speller::store(const llvm::StoreInst& store) {
  const llvm::Value* stored = store.getValueOperand();
  const Access access(*this, store, stored->getType());
  if (access.piece == nullptr)
    return fmt::format("*{} = {}", pointer_to(stored->getType(), access), value(stored));
  return fmt::format("vstore{0}(as_{1}{0}({2}), 0, {3})", access.pieces, type(access.piece), value(stored),
                     pointer_to(access.piece, access));
}

std::string Speller::typedefs() const {
  std::string text;
  for (const std::string& accessed : accessed_types_)
    text += fmt::format("typedef {0} __attribute__((may_alias)) any_{0};\n", accessed);
  return text;
}

void Speller::unsupported(const llvm::Value& value) const { unsupported(text_of(value)); }

void Speller::unsupported(const llvm::Type& type) const { unsupported(text_of(type)); }

void Speller::unsupported(std::string_view construct) const {
  throw CompileError(fmt::format("cannot compile {} for OpenCL: it has no form of `{}`",
                                 kernel_.getName().str(), construct));
}

}  // namespace skel::codegen::opencl

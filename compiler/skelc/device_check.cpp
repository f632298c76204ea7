#include "compiler/skelc/device_check.hpp"

#include <fmt/core.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/frontend/flatten.hpp"
#include "compiler/skelc/c_math.hpp"
#include "compiler/skelc/program.hpp"

namespace skel::skelc {
namespace {

/// A library function may do several of these, and the last is the likeliest to be its purpose.
enum class Cause : std::uint8_t { Other, Exception, Recursion, InputOutput, Allocation };

struct Obstacle {
  Cause cause;
  std::string message;
};
using Finding = std::optional<Obstacle>;

void keep_greater(Finding& kept, Finding other) {
  if (other && (!kept || other->cause > kept->cause)) kept = std::move(other);
}

std::string source_name(const llvm::GlobalValue& value) { return llvm::demangle(value.getName()); }

Obstacle obstacle_of_undefined(const llvm::GlobalValue& value) {
  const std::string name = source_name(value);
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != name.npos; });
  };
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) != 0;
  };
  if (name.starts_with("__cxa_guard"))
    return {Cause::Other, "a static variable must be constexpr on a device"};
  if (has({"__cxa_", "std::__throw_", "typeinfo for", "_error::"}))
    return {Cause::Exception, "exceptions cannot be thrown on a device; return a value that says so"};
  if (is({"__assert_fail", "abort", "exit"}))
    return {Cause::Exception, "a device cannot end the program; for assert, define NDEBUG"};
  if (has({"printf", "scanf", "stream<", "stream ", "std::cout", "std::cerr", "std::cin"}) ||
      is({"puts", "fputs", "putchar", "getchar", "fopen", "fread", "fwrite", "read", "write"}))
    return {Cause::InputOutput, "a device has no input or output"};
  if (has({"operator new", "operator delete", "basic_string<"}) ||
      is({"malloc", "calloc", "realloc", "aligned_alloc", "free"}))
    return {Cause::Allocation, "memory cannot be allocated on a device; use an array of a fixed size"};
  return {Cause::Other, fmt::format("'{}' is not defined in the files that skelc was given", name)};
}

bool holds_addresses(const llvm::Constant& value) {
  return llvm::isa<llvm::GlobalValue>(value) ||
         llvm::any_of(value.operand_values(), [](const llvm::Value* part) {
           return holds_addresses(*llvm::cast<llvm::Constant>(part));
         });
}

/// No exception is thrown on a device, so the blocks that clean up after one never run.
llvm::SetVector<const llvm::BasicBlock*> normal_blocks(const llvm::Function& function) {
  llvm::SetVector<const llvm::BasicBlock*> blocks;
  blocks.insert(&function.getEntryBlock());
  for (std::size_t k = 0; k < blocks.size(); ++k)
    for (const llvm::BasicBlock* next : llvm::successors(blocks[k]))
      if (!next->isLandingPad()) blocks.insert(next);
  return blocks;
}

class Checker {
 public:
  /// The user's own functions report their obstacles. Those of a library are given to the caller.
  Finding visit(const llvm::Function& function) {
    if (open_.contains(&function))
      return Obstacle{
          Cause::Recursion,
          fmt::format("'{}' is recursive, and a device has no stack; use a loop", source_name(function))};
    if (!closure.insert(&function)) return findings_[&function];
    open_.insert(&function);
    std::map<unsigned, std::pair<Place, Finding>> by_line;
    for (const llvm::BasicBlock* block : normal_blocks(function)) {
      for (const llvm::Instruction& instruction : *block) {
        Finding finding = examine(instruction);
        if (!finding) continue;
        const Place place = place_of(instruction);
        keep_greater(by_line.try_emplace(place.line, place, std::nullopt).first->second.second,
                     std::move(finding));
      }
    }
    open_.erase(&function);
    for (auto& [line, entry] : by_line) {
      if (!function.hasFnAttribute(user_attribute)) {
        keep_greater(findings_[&function], std::move(entry.second));
      } else {
        report(Severity::Error, entry.first, entry.second.value().message);
        has_errors = true;
      }
    }
    return findings_[&function];
  }

  Closure closure;
  bool has_errors = false;

 private:
  static Place place_of(const llvm::Instruction& instruction) {
    for (const llvm::Instruction* next = &instruction; next != nullptr; next = next->getNextNode())
      if (const llvm::DILocation* location = next->getDebugLoc();
          location != nullptr && location->getLine() != 0)
        return Place(*location);
    return place_of_definition(*instruction.getFunction());
  }

  Finding examine(const llvm::Instruction& instruction) {
    Finding finding;
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr) finding = examine_call(*call);
    if (const auto* memory = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        memory && !memory->isStaticAlloca())
      return Obstacle{Cause::Allocation, "an array on a device must have a fixed size"};
    for (const llvm::Use& operand : instruction.operands()) {
      if (operand->getType()->isX86_FP80Ty() || operand->getType()->isFP128Ty())
        keep_greater(finding, Obstacle{Cause::Other, "a device has no long double; use double"});
      if (operand->getType()->isIntegerTy(128))
        keep_greater(finding, Obstacle{Cause::Other, "a device has no integers of 128 bits"});
      if (call == nullptr || !call->isCallee(&operand))
        if (const auto* constant = llvm::dyn_cast<llvm::Constant>(operand))
          keep_greater(finding, examine_constant(*constant));
    }
    return finding;
  }

  Finding examine_call(const llvm::CallBase& call) {
    const llvm::Function* callee = call.getCalledFunction();
    if (callee == nullptr)
      return Obstacle{Cause::Other, call.isInlineAsm()
                                        ? "assembly cannot run on a device"
                                        : "a device cannot call a virtual function, or through a pointer"};
    if (!callee->isDeclaration()) return visit(*callee);
    if (built_in_for(*callee) || callee->getIntrinsicID() == llvm::Intrinsic::is_constant ||
        frontend::is_portable(callee->getIntrinsicID()))
      return std::nullopt;
    if (!callee->isIntrinsic()) return obstacle_of_undefined(*callee);
    return Obstacle{Cause::Other, fmt::format("only some devices have {}", callee->getName().str())};
  }

  Finding examine_constant(const llvm::Constant& constant) {
    const auto* global = llvm::dyn_cast<llvm::GlobalValue>(constant.stripInBoundsOffsets());
    if (global == nullptr) return std::nullopt;
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(global);
    if (variable == nullptr)
      return Obstacle{Cause::Other, "a function has no address on a device; use a lambda"};
    if (variable->isDeclaration()) return obstacle_of_undefined(*variable);
    if (!variable->isConstant())
      return Obstacle{Cause::Other,
                      fmt::format("'{}' is in the host's memory; make it constexpr, or a parameter",
                                  source_name(*variable))};
    if (holds_addresses(*variable->getInitializer()))
      return Obstacle{Cause::Other,
                      fmt::format("'{}' holds addresses of the host's", source_name(*variable))};
    closure.insert(variable);
    return std::nullopt;
  }

  std::set<const llvm::Function*> open_;
  std::map<const llvm::Function*, Finding> findings_;
};

}  // namespace

std::optional<Closure> check_for_devices(const llvm::Function& function) {
  Checker checker;
  if (const Finding finding = checker.visit(function))
    report(Severity::Error, place_of_definition(function), finding->message);
  else if (!checker.has_errors)
    return checker.closure;
  report(Severity::Note, place_of_definition(function),
         fmt::format("'{}' is a SKEL_FUNCTION, so it must run on every device", source_name(function)));
  return std::nullopt;
}

}  // namespace skel::skelc

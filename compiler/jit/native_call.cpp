#include <map>

#include "compiler/codegen/codegen.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "compiler/reference/calls.hpp"
#include "runtime/cpu/native_linker.hpp"

namespace skel::reference {
namespace {

using graph::Callee;

ScalarType word_type(ScalarType type) { return scalar_type(TypeClass::Unsigned, size_of(type)); }

/// A kernel of one lane. Its buffers are the results and then the arrays, and its values all the arguments.
ir::Function caller_of(const Callee& callee) {
  ir::Builder builder;
  const ir::MemoryId results = builder.declare({ir::Space::Output, ScalarType::U64});
  std::vector<ir::Value> arguments;
  arguments.reserve(callee.parameters.size());
  for (const Callee::Parameter& parameter : callee.parameters)
    arguments.push_back(parameter.is_array
                            ? builder.base(builder.declare({ir::Space::Input, parameter.type}))
                            : builder.emit(ir::Opcode::Parameter, parameter.type, {}, arguments.size()));
  for (int k = 0; const ir::Value result : builder.call(callee, arguments)) {
    const ScalarType word = word_type(result.type());
    const ir::Value bits = is_float(result.type()) ? bit_cast(word, result) : convert(word, result);
    builder.store(results, builder.constant(ScalarType::I32, k++), convert(ScalarType::U64, bits));
  }
  ir::Function kernel = builder.finish();
  kernel.name = "call";
  kernel.value_count = static_cast<int>(arguments.size());
  return kernel;
}

}  // namespace

NativeCall native_call(const Callee& callee) {
  static auto& compiled = *new std::map<const Callee*, std::unique_ptr<runtime::NativeCode>>;
  std::unique_ptr<runtime::NativeCode>& code = compiled[&callee];
  if (!code) {
    jit::on_compiler_thread([&] {
      codegen::install_native_linker();
      code = runtime::link_native(codegen::compile(caller_of(callee), runtime::Target()));
    });
  }
  return [&callee, entry = code->entry(), words = std::vector<Bits>()](std::span<const Bits> arguments,
                                                                       std::span<Bits> results) mutable {
    words = {reinterpret_cast<std::uintptr_t>(results.data())};
    for (std::size_t k = 0; k < arguments.size(); ++k)
      if (callee.parameters[k].is_array) words.push_back(arguments[k]);
    words.insert(words.end(), arguments.begin(), arguments.end());
    entry(words.data(), 0);
  };
}

}  // namespace skel::reference

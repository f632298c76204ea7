#include "compiler/jit/functions.hpp"

#include <map>
#include <mutex>
#include <vector>

#include "compiler/graph/node.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "runtime/kernels/source.hpp"

namespace skel::jit {

const frontend::Function& compile_function(const runtime::Code& code, const std::string& name) {
  static auto& functions = *new std::map<std::vector<std::string>, frontend::Function>;
  std::vector<std::string> key{name, code.text, runtime::included_text(code)};
  key.insert(key.end(), code.options.begin(), code.options.end());
  std::unique_lock lock(graph::graph_mutex());
  if (const auto found = functions.find(key); found != functions.end()) return found->second;
  lock.unlock();
  frontend::Function function;
  on_compiler_thread([&] { function = frontend::translate_function(code, name); });
  lock.lock();
  return functions.try_emplace(std::move(key), std::move(function)).first->second;
}

}  // namespace skel::jit

#include "compiler/skelc/object.hpp"

#include <fmt/core.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include "compiler/codegen/cpu/processor.hpp"
#include "compiler/codegen/machine.hpp"
#include "compiler/codegen/workspace.hpp"
#include "compiler/skelc/files.hpp"
#include "skel/error.hpp"

namespace skel::skelc {
namespace {

using llvm::Constant;
using llvm::GlobalValue;
using llvm::Value;

enum class Ordering : bool { Waits, TakesStream };

class ObjectWriter {
 public:
  ObjectWriter()
      : machine_(codegen::choose_processor(runtime::parse_target("cpu:x86-64"))),
        builder_(workspace_.context()) {
    machine_.configure(module());
    module().setPICLevel(llvm::PICLevel::BigPIC);
  }

  /// As runtime/exports/format.hpp lays it out.
  void add_export(const std::string& library, const Compiled& function) {
    std::vector<Constant*> editions;
    for (const runtime::exports::Edition& edition : function.editions) {
      std::vector<Constant*> entries;
      for (const auto& kernel : edition.kernels)
        if (kernel.code.empty()) entries.push_back(declare(kernel.name, GlobalValue::ExternalLinkage));
      editions.push_back(record({bytes(save(edition)), store(record(entries))}));
    }
    Constant* contents =
        record({Constant::getNullValue(pointer()), bytes(save(function.interface)), store(record(editions))});
    auto* data = new llvm::GlobalVariable(module(), contents->getType(), /*isConstant=*/false,
                                          GlobalValue::ExternalLinkage, contents,
                                          data_symbol(library, function.interface.name));
    const std::string name = c_symbol(library, function.interface.name);
    add_c_function(name, data, function.interface, Ordering::Waits);
    add_c_function(name + stream_suffix, data, function.interface, Ordering::TakesStream);
  }

  /// An inline function that the program never uses is absent, so the references are weak.
  void add_embedding(std::span<const DeviceFunction> functions) {
    llvm::Function* start = begin("skel.embed", builder_.getVoidTy(), 0, GlobalValue::InternalLinkage);
    for (const DeviceFunction& function : functions) {
      Constant* callee = bytes(function.callee);
      call("skel_embed_function", builder_.getVoidTy(),
           {declare(function.symbol, GlobalValue::ExternalWeakLinkage), callee->getAggregateElement(0U),
            callee->getAggregateElement(1U)});
    }
    builder_.CreateRetVoid();
    // Before the program's own constructors, which may use the functions.
    auto* slot = new llvm::GlobalVariable(module(), pointer(), /*isConstant=*/false,
                                          GlobalValue::InternalLinkage, start, "skel.start");
    slot->setSection(".init_array.00101");
  }

  std::string finish() {
    std::string object = machine_.emit(module(), codegen::CodeForm::Loadable);
    workspace_.check();
    return object;
  }

 private:
  llvm::Module& module() const { return workspace_.module(); }
  llvm::PointerType* pointer() { return builder_.getPtrTy(); }

  Constant* record(llvm::ArrayRef<Constant*> parts) {
    return llvm::ConstantStruct::getAnon(builder_.getContext(), parts);
  }

  Constant* store(Constant* contents) {
    return new llvm::GlobalVariable(module(), contents->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, contents);
  }

  Constant* bytes(std::span<const std::byte> data) {
    const llvm::StringRef text(reinterpret_cast<const char*>(data.data()), data.size());
    return record({store(llvm::ConstantDataArray::getString(builder_.getContext(), text, /*AddNull=*/false)),
                   builder_.getInt64(data.size())});
  }

  Constant* declare(const std::string& name, GlobalValue::LinkageTypes linkage) {
    return llvm::Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), /*isVarArg=*/false), linkage,
                                  name, module());
  }

  /// Starts a function of that many pointers.
  llvm::Function* begin(const std::string& name, llvm::Type* result, std::size_t count,
                        GlobalValue::LinkageTypes linkage) {
    auto* type =
        llvm::FunctionType::get(result, std::vector<llvm::Type*>(count, pointer()), /*isVarArg=*/false);
    auto* function = llvm::Function::Create(type, linkage, name, module());
    builder_.SetInsertPoint(llvm::BasicBlock::Create(builder_.getContext(), "", function));
    return function;
  }

  Value* call(const char* name, llvm::Type* result, llvm::ArrayRef<Value*> arguments) {
    std::vector<llvm::Type*> parameters;
    for (const Value* argument : arguments) parameters.push_back(argument->getType());
    return builder_.CreateCall(
        module().getOrInsertFunction(name, llvm::FunctionType::get(result, parameters, /*isVarArg=*/false)),
        arguments);
  }

  void add_c_function(const std::string& name, Constant* data, const runtime::exports::Interface& interface,
                      Ordering ordering) {
    const std::size_t count = interface.parameters.size() + interface.results.size();
    const bool takes_stream = ordering == Ordering::TakesStream;
    llvm::Type* status = llvm::StructType::get(builder_.getInt32Ty(), pointer());
    llvm::Function* function =
        begin(name, status, count + (takes_stream ? 1 : 0), GlobalValue::ExternalLinkage);
    Value* list = builder_.CreateAlloca(pointer(), builder_.getInt64(count));
    const auto slot = [&](std::size_t k) { return builder_.CreateConstGEP1_64(pointer(), list, k); };
    for (unsigned k = 0; k < count; ++k) builder_.CreateStore(function->getArg(k), slot(k));
    std::vector<Value*> arguments{data, list, slot(interface.parameters.size()),
                                  builder_.getInt64(interface.results.size())};
    if (takes_stream) arguments.push_back(function->getArg(count));
    builder_.CreateRet(
        call(takes_stream ? "skel_call_on_stream" : "skel_call_with_dlpack", status, arguments));
  }

  codegen::Workspace workspace_{"skelc"};
  codegen::Machine machine_;
  llvm::IRBuilder<> builder_;
};

std::string join_objects(const std::vector<std::string_view>& objects) {
  llvm::SmallString<128> folder;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("skelc", folder))
    throw FileError("cannot make a temporary folder: " + error.message());
  const auto remove = llvm::make_scope_exit([&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  std::vector<std::string> words{"ld", "-r", "-o", (folder + "/joined.o").str()};
  for (const std::string_view object : objects)
    write_file(words.emplace_back(fmt::format("{}/{}.o", folder.c_str(), words.size())), object);
  const auto linker = llvm::sys::findProgramByName("ld");
  if (!linker ||
      llvm::sys::ExecuteAndWait(*linker, std::vector<llvm::StringRef>(words.begin(), words.end())) != 0)
    throw FileError("ld, of binutils, is missing or could not join the kernels");
  return read_file(words[3]);
}

}  // namespace

std::string c_symbol(const std::string& library, const std::string& function) {
  return library + "_" + function;
}

std::string data_symbol(const std::string& library, const std::string& function) {
  return "skel_export_" + c_symbol(library, function);
}

std::string library_object(const std::string& library, std::span<const Compiled> functions) {
  std::string tables;
  {
    ObjectWriter writer;
    for (const Compiled& function : functions) writer.add_export(library, function);
    tables = writer.finish();
  }
  std::vector<std::string_view> objects{tables};
  for (const Compiled& function : functions)
    objects.insert(objects.end(), function.native_code.begin(), function.native_code.end());
  return join_objects(objects);
}

std::string embedding_object(std::span<const DeviceFunction> functions) {
  ObjectWriter writer;
  writer.add_embedding(functions);
  return writer.finish();
}

}  // namespace skel::skelc

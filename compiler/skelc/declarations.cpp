#include "compiler/skelc/declarations.hpp"

// GCC sees null pointers in these headers' inline functions, where there are none.
#pragma GCC diagnostic ignored "-Wnonnull"
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/clang.hpp"

namespace skel::skelc {
namespace {

using clang::FunctionDecl;
using clang::QualType;
using llvm::dyn_cast;

bool is_marked(const FunctionDecl& function, llvm::StringRef mark) {
  return llvm::any_of(
      function.specific_attrs<clang::AnnotateAttr>(),
      [&](const clang::AnnotateAttr* attribute) { return attribute->getAnnotation() == mark; });
}

bool is_users(const clang::Decl& declaration) {
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  return declaration.getLocation().isValid() && !sources.isInSystemHeader(declaration.getLocation());
}

/// The template's qualified name and the arguments, if the type is made from one.
std::pair<std::string, llvm::ArrayRef<clang::TemplateArgument>> template_of(QualType type) {
  const auto* made = llvm::dyn_cast_if_present<clang::ClassTemplateSpecializationDecl>(
      type.getNonReferenceType()->getAsCXXRecordDecl());
  if (made == nullptr) return {};
  return {made->getSpecializedTemplate()->getQualifiedNameAsString(), made->getTemplateArgs().asArray()};
}

bool is_array(QualType type) {
  const std::string name = template_of(type).first;
  return name == "skel::Array" || name == "skel::Input" || name.ends_with("::Expression");
}

bool is_result(QualType type) {
  auto [name, parts] = template_of(type);
  if (name == "std::array") return is_array(parts[0].getAsType()) && parts[1].getAsIntegral() != 0;
  if (name == "std::tuple") parts = parts[0].pack_elements();
  if (name != "std::tuple" && name != "std::pair") return is_array(type);
  return !parts.empty() && llvm::all_of(parts, [](const auto& part) { return is_array(part.getAsType()); });
}

/// Of a type that an array can hold.
ScalarType element_type(QualType type, const clang::ASTContext& context) {
  if (const std::optional<ScalarType> built_in = frontend::scalar_of(type, context)) return *built_in;
  if (!template_of(type).first.empty())
    return scalar_type(TypeClass::Complex, static_cast<int>(context.getTypeSizeInChars(type).getQuantity()));
  return type->getAsCXXRecordDecl()->getName() == "half" ? ScalarType::F16 : ScalarType::BF16;
}

class Collector {
 public:
  Collector(clang::ASTContext& context, Program& program) : context_(context), program_(program) {}

  void search(const clang::DeclContext& scope) {
    for (const clang::Decl* declaration : scope.decls()) {
      if (const auto* pattern = dyn_cast<clang::TemplateDecl>(declaration))
        declaration = pattern->getTemplatedDecl();
      if (declaration == nullptr || !is_users(*declaration)) continue;
      if (const auto* function = dyn_cast<FunctionDecl>(declaration)) {
        if (function->doesThisDeclarationHaveABody() && is_marked(*function, "skel::export")) add(*function);
      } else if (const auto* inner = dyn_cast<clang::DeclContext>(declaration)) {
        search(*inner);
      }
    }
  }

  std::string entries;

 private:
  void complain(const clang::Decl& where, const std::string& message) const {
    clang::DiagnosticsEngine& diagnostics = context_.getDiagnostics();
    diagnostics.Report(where.getLocation(),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
        << message;
  }

  Place place_of(const clang::Decl& declaration) const {
    const clang::SourceManager& sources = context_.getSourceManager();
    const clang::PresumedLoc place = sources.getPresumedLoc(declaration.getLocation());
    llvm::SmallString<256> path(place.getFilename());
    sources.getFileManager().makeAbsolutePath(path);
    return {path.str().str(), place.getLine(), place.getColumn()};
  }

  void add(const FunctionDecl& function) {
    if (function.isTemplated() || llvm::isa<clang::CXXMethodDecl>(function) || !function.getIdentifier())
      return complain(function,
                      "SKEL_EXPORT is for a plain function, not a template, a member or an operator");
    if (!is_result(function.getReturnType()))
      return complain(function, "an exported function must return an array, or a std::tuple of arrays");
    Export found{
        .name = function.getName().str(), .place = place_of(function), .number = program_.exports.size()};
    const auto twin = std::ranges::find(program_.exports, found.name, &Export::name);
    if (twin != program_.exports.end()) {
      // Several files may include one header.
      if (twin->place.line != found.place.line ||
          !llvm::sys::fs::equivalent(twin->place.file, found.place.file))
        complain(function,
                 fmt::format("'{}' is exported twice; C needs each to have its own name", found.name));
      return;
    }
    for (const Export& other : program_.exports)
      if (found.name == other.name + stream_suffix || other.name == found.name + stream_suffix)
        return complain(function,
                        fmt::format("'{}' clashes with '{}'; each export has a C function that adds "
                                    "{} to its name",
                                    found.name, other.name, stream_suffix));

    std::string variables;
    std::vector<std::string> arguments;
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      const auto [name, type_and_rank] = template_of(parameter->getType());
      if (name != "skel::Input")
        return complain(
            *parameter,
            "a parameter of an exported function must be an Input<T, Rank>; for a number, take rank 0");
      const QualType element = type_and_rank[0].getAsType();
      const auto rank = static_cast<std::uint8_t>(type_and_rank[1].getAsIntegral().getZExtValue());
      const std::size_t k = arguments.size();
      arguments.push_back(fmt::format("input{}", k));
      variables +=
          fmt::format("  ::skel::Input<{0}, {1}> input{2} = ::skel::detail::wrap<{0}>(inputs[{2}]);\n",
                      element.getAsString(context_.getPrintingPolicy()), rank, k);
      found.parameters.push_back(
          {parameter->getName().empty() ? arguments.back() : parameter->getName().str(),
           element_type(element, context_), rank});
    }
    add_entry(function, found.entry(), variables, arguments);
    program_.exports.push_back(std::move(found));
  }

  void add_entry(const FunctionDecl& function, const std::string& symbol, const std::string& variables,
                 const std::vector<std::string>& arguments) {
    clang::PrintingPolicy policy = context_.getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    std::string name;
    llvm::raw_string_ostream stream(name);
    function.printQualifiedName(stream, policy);
    entries += fmt::format(R"(
extern "C" void {}(const ::skel::detail::Handle* inputs, ::std::vector<::skel::detail::Handle>& results) {{
{}  ::skel::detail::spread(::{}({}), [&](const auto&... parts) {{
    (results.push_back(::skel::detail::Argument(parts).handle()), ...);
  }});
}}
)",
                           symbol, variables, name, fmt::join(arguments, ", "));
  }

  clang::ASTContext& context_;
  Program& program_;
};

}  // namespace

std::string collect_exports(clang::ASTContext& context, Program& program) {
  Collector collector(context, program);
  collector.search(*context.getTranslationUnitDecl());
  return collector.entries.empty() ? "" : "#include <skel/detail/tuples.hpp>\n" + collector.entries;
}

void label(llvm::Function& function, const FunctionDecl& declaration) {
  if (is_users(declaration)) function.addFnAttr(user_attribute);
  if (!is_marked(declaration, "skel::function")) return;
  std::vector<QualType> types{declaration.getReturnType()};
  for (const clang::ParmVarDecl* parameter : declaration.parameters()) types.push_back(parameter->getType());
  std::string letters;
  for (const QualType type : types)
    if (const std::optional<ScalarType> scalar = frontend::scalar_of(type, declaration.getASTContext()))
      letters += static_cast<char>('a' + index_of(*scalar));
  const bool is_plain = letters.size() == types.size() && function.arg_size() == declaration.getNumParams();
  function.addFnAttr(function_attribute, is_plain ? letters : "");
}

}  // namespace skel::skelc

#include "golang/types/type_system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace crdsmith::golang {
namespace {

using Kind = TypeExpr::Kind;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

bool is_predeclared(std::string_view name) {
  return !get_json_type(name).empty() ||
         is_one_of(name, {"any", "error", "complex64", "complex128"});
}

// Returns whether `method`, one of `kMarshalMethods`, has the signature that encoding/json calls.
bool has_marshaler_signature(const MethodDecl& method) {
  const std::vector<TypeExpr>& results = method.results;
  if (method.is_generic || results.empty() || results.back().source != "error") return false;
  if (method.name == "MarshalJSONTo") return method.parameters.size() == 1 && results.size() == 1;
  return method.parameters.size() == (method.name == "AppendText" ? 1 : 0) && results.size() == 2 &&
         results[0].kind == Kind::Slice &&
         is_one_of(results[0].operands[0].source, {"byte", "uint8"});
}

std::vector<std::string> get_type_names(Package& package) {
  std::vector<std::string> names;
  for (SourceFile& file : package.get_files()) {
    for (const Declaration& declaration : file.get_declarations()) {
      if (declaration.keyword == "type") names.emplace_back(declaration.name);
    }
  }
  return names;
}

}  // namespace

std::string_view get_json_type(std::string_view predeclared) {
  if (predeclared == "string") return "string";
  if (predeclared == "bool") return "boolean";
  if (is_one_of(predeclared, {"float32", "float64"})) return "number";
  return is_one_of(predeclared, {"int", "int8", "int16", "int32", "int64", "uint", "uint8",
                                 "uint16", "uint32", "uint64", "uintptr", "byte", "rune"})
             ? "integer"
             : "";
}

bool ResolvedType::has_qualified_name(std::string_view import_path, std::string_view name) const {
  return decl != nullptr && decl->name == name &&
         decl->file->get_package().get_import_path() == import_path;
}

// Returns null for a predeclared name. Only the file that uses the name is searched for a
// redeclaration, to avoid searching all files of the package.
Result<const TypeDecl*> TypeSystem::find_declaration(const Type& name) {
  const TypeExpr& expr = *name.expr;
  if (expr.qualifier.empty() && is_predeclared(expr.name)) return name.file->find_type(expr.name);
  Package* package = expr.qualifier.empty()
                         ? &name.file->get_package()
                         : TRY(loader_.load_package_by_qualifier(*name.file, expr.qualifier));
  if (const TypeDecl* decl = package->find_type(expr.name)) return decl;
  for (const Import& import : name.file->get_imports()) {
    if (import.alias != "." || !expr.qualifier.empty()) continue;
    if (const TypeDecl* decl = TRY(loader_.load_import(import, *package))->find_type(expr.name))
      return decl;
  }
  // A suggestion requires a search of all types, so only the first unresolved names get a
  // suggestion.
  constexpr std::size_t kMaxSuggestionCount = 100;
  if (unresolved_names_.size() < kMaxSuggestionCount) unresolved_names_.insert(&expr);
  return make_bad_input_error(
      fmt::format("package {} has no type {}", package->get_import_path(), expr.name),
      suggest_name(
          expr.name,
          unresolved_names_.contains(&expr) ? get_type_names(*package) : std::vector<std::string>(),
          "run go build for details"));
}

Result<ResolvedType> TypeSystem::resolve_type(const Type& type) {
  const TypeExpr& expr = *type.expr;
  if (expr.kind != Kind::Name) return ResolvedType{nullptr, type};
  if (type.arguments && expr.qualifier.empty()) {
    if (const auto bound = type.arguments->find(expr.name); bound != type.arguments->end()) {
      return resolve_type(bound->second);
    }
  }
  const auto cached = declarations_.find(expr.source.begin());
  const TypeDecl* decl =
      cached != declarations_.end() ? cached->second : TRY(find_declaration(type));
  if (!expr.source.empty()) declarations_.try_emplace(expr.source.begin(), decl);
  if (decl == nullptr) return ResolvedType{nullptr, type};
  if (decl->parameters.size() != expr.operands.size()) {
    return make_bad_input_error(fmt::format(
        "{} takes {}", decl->name, format_count(decl->parameters.size(), "type argument")));
  }
  ResolvedType resolved = ResolvedType::from_declaration(*decl);
  if (decl->parameters.empty()) return resolved;
  Type::Arguments arguments;
  for (std::size_t i = 0; i < decl->parameters.size(); ++i) {
    // Forwarding a type parameter must produce the same instance, or recursion would not be
    // detected.
    Type argument = type.get_operand(i);
    if (type.arguments && argument.expr->qualifier.empty() &&
        type.arguments->contains(argument.expr->name)) {
      argument = type.arguments->at(argument.expr->name);
    }
    arguments.emplace(decl->parameters[i], std::move(argument));
  }
  resolved.type.arguments = std::make_shared<const Type::Arguments>(std::move(arguments));
  return resolved;
}

Result<ResolvedType> TypeSystem::resolve_declaration_chain(ResolvedType type, bool only_aliases) {
  constexpr int kMaxChainLength = 100;
  for (int step = 0; type.decl != nullptr && (type.decl->is_alias || !only_aliases); ++step) {
    if (step == kMaxChainLength)
      return make_bad_input_error(fmt::format("type {} is defined by itself", type.decl->name));
    type = TRY(resolve_type(type.type));
  }
  return type;
}

Result<ResolvedType> TypeSystem::resolve_aliases(ResolvedType type) {
  return resolve_declaration_chain(std::move(type), true);
}

Result<ResolvedType> TypeSystem::get_underlying_type(ResolvedType type) {
  return resolve_declaration_chain(std::move(type), false);
}

const MethodDecl* TypeSystem::find_method(const ResolvedType& type, std::string_view name) {
  if (type.decl != nullptr) {
    if (const auto* method = type.decl->file->get_package().find_method(type.decl->name, name))
      return method;
  }
  const std::vector<MethodDecl>& methods =
      get_underlying_type(type).value_or(type).type.expr->methods;
  const auto method = std::ranges::find(methods, name, &MethodDecl::name);
  return method != methods.end() ? &*method : nullptr;
}

// The method at the shallowest embedding depth is selected; two methods at that depth are
// ambiguous. An unresolved type name has no methods; the schema builder reports the name if a
// schema requires the type.
bool TypeSystem::has_marshaler(const ResolvedType& type, std::string_view method) {
  std::set<const TypeDecl*> visited;
  for (std::vector<ResolvedType> level = {type}; !level.empty();) {
    std::erase_if(level, [&](ResolvedType& element) {
      element = resolve_aliases(element).value_or(element);
      return element.decl != nullptr && visited.contains(element.decl);
    });
    const auto found = std::ranges::count_if(level, [&](const ResolvedType& element) {
      const MethodDecl* declared = find_method(element, method);
      return declared != nullptr && has_marshaler_signature(*declared);
    });
    if (found > 0) return found == 1;

    for (const ResolvedType& element : std::exchange(level, {})) {
      visited.insert(element.decl);
      const Type body = get_underlying_type(element).value_or(element).type;
      for (const Field& field : body.expr->fields) {
        if (!field.name.empty()) continue;
        if (auto embedded = resolve_type(body.copy_with_expression(field.type)))
          level.push_back(*std::move(embedded));
      }
    }
  }
  return false;
}

std::string_view TypeSystem::get_marshal_method(const ResolvedType& type) {
  const auto* method = std::ranges::find_if(
      kMarshalMethods, [&](std::string_view name) { return has_marshaler(type, name); });
  return method != kMarshalMethods.end() ? *method : std::string_view();
}

bool TypeSystem::is_kubernetes_object(const Type& type) {
  const auto embeds_type = [&](std::string_view name) {
    return std::ranges::any_of(type.expr->fields, [&](const Field& field) {
      // An embedded pointer does not match.
      if (!field.name.empty() || field.type.name != name || field.is_embedded_pointer())
        return false;
      const auto embedded = resolve_type(type.copy_with_expression(field.type));
      if (!embedded)
        type.copy_with_expression(field.type)
            .get_location()
            .report_error(embedded.error().message, embedded.error().hint);
      return embedded && embedded->has_qualified_name(kMetaPackage, name);
    });
  };
  return embeds_type("TypeMeta") && embeds_type("ObjectMeta");
}

}  // namespace crdsmith::golang

#include "generators/deepcopy/type_inspector.hpp"

#include <algorithm>

#include "generators/deepcopy/deepcopy_generator.hpp"

namespace crdsmith::generators::deepcopy {
namespace {

using ExprKind = golang::TypeExpr::Kind;
using enum CopyType::Kind;

// Limits the analysis of generic types, whose instance count can grow exponentially.
constexpr std::size_t kMaxGenericInstanceCount = 100'000;

CopyType::Kind get_underlying_kind(const golang::TypeExpr& type) {
  switch (type.kind) {
    case ExprKind::Name:
      return type.name == "any" || type.name == "error" ? Interface : Basic;
    case ExprKind::Pointer:
      return Pointer;
    case ExprKind::Slice:
      return Slice;
    case ExprKind::Array:
      return Array;
    case ExprKind::Map:
      return Map;
    case ExprKind::Struct:
      return Struct;
    case ExprKind::Interface:
      return Interface;
    case ExprKind::Other:
      break;
  }
  return type.name.empty() ? Uncopyable : Parameter;
}

// Returns whether `type` is the right-hand side of the declaration of `import_path`.`name`.
bool is_declaration_body(const golang::Type& type, std::string_view import_path,
                         std::string_view name) {
  golang::Package& package = type.file->get_package();
  const golang::TypeDecl* decl =
      package.get_import_path() == import_path ? package.find_type(name) : nullptr;
  return decl != nullptr && &decl->type == type.expr;
}

// Returns whether `type` is the local type `name` or, if `is_pointer`, a pointer to it.
bool is_local_type(const golang::TypeExpr& type, std::string_view name, bool is_pointer) {
  if (is_pointer)
    return type.kind == ExprKind::Pointer && is_local_type(type.operands[0], name, false);
  return type.qualifier.empty() && type.name == name;
}

// Returns whether `method` takes no argument and returns the type of its receiver, `type_name`.
bool is_copy_method(const golang::MethodDecl* method, std::string_view type_name) {
  return method != nullptr && !method->is_generic && method->parameters.empty() &&
         method->results.size() == 1 &&
         is_local_type(method->results[0], type_name, method->has_pointer_receiver);
}

bool is_copy_into_method(const golang::MethodDecl* method, std::string_view type_name) {
  return method != nullptr && !method->is_generic && method->results.empty() &&
         method->parameters.size() == 1 && is_local_type(method->parameters[0], type_name, true);
}

}  // namespace

CopyType TypeInspector::classify_type(golang::ResolvedType declared) {
  CopyType type{Unresolved, declared, declared, declared.type};
  const auto named = types_.resolve_aliases(std::move(declared));
  const auto underlying = named ? types_.get_underlying_type(*named) : named;
  if (!named || !underlying) return type;
  type.named = *named;
  type.underlying = underlying->type;
  type.kind = is_declaration_body(type.underlying, "unsafe", "Pointer")
                  ? Uncopyable
                  : get_underlying_kind(*type.underlying.expr);
  return type;
}

CopyType TypeInspector::resolve_copy_type(const golang::Type& type) {
  auto declared = types_.resolve_type(type);
  if (!declared) return {Unresolved, {nullptr, type}, {nullptr, type}, type};
  return classify_type(*std::move(declared));
}

CopyType TypeInspector::resolve_declaration_type(const golang::TypeDecl& decl) {
  golang::ResolvedType declared = golang::ResolvedType::from_declaration(decl);
  if (!decl.parameters.empty()) {
    golang::Type::Arguments arguments;
    for (const std::string_view name : decl.parameters) {
      const auto parameter = synthetic_types_.try_emplace(
          name.begin(), golang::TypeExpr{.source = name, .name = name});
      arguments.emplace(name, golang::Type{&parameter.first->second, decl.file, nullptr});
    }
    declared.type.arguments = std::make_shared<const golang::Type::Arguments>(std::move(arguments));
  }
  return classify_type(std::move(declared));
}

CopyType TypeInspector::resolve_field_copy_type(const CopyType& parent,
                                                const golang::Field& field) {
  if (!field.is_embedded_pointer())
    return resolve_copy_type(parent.underlying.copy_with_expression(field.type));
  const auto pointer = synthetic_types_.try_emplace(
      &field, golang::TypeExpr{
                  .kind = ExprKind::Pointer, .source = field.source, .operands = {field.type}});
  return resolve_copy_type(parent.underlying.copy_with_expression(pointer.first->second));
}

CopyType TypeInspector::resolve_element_copy_type(const CopyType& type) {
  return resolve_copy_type(type.underlying.get_operand(type.kind == Map ? 1 : 0));
}

Error TypeInspector::get_resolution_error(const CopyType& type) {
  if (type.declared.decl == nullptr) return types_.resolve_type(type.declared.type).error();
  return types_.get_underlying_type(type.declared).error();
}

const TypeSelection& TypeInspector::get_selection(const golang::TypeDecl& decl) {
  const auto [cached, is_inserted] = selections_.try_emplace(&decl);
  if (is_inserted) cached->second = get_type_selection(markers_, decl);
  return cached->second;
}

bool TypeInspector::is_generated(const golang::TypeDecl& decl) {
  if (!get_selection(decl).is_enabled || decl.is_alias || !golang::is_exported(decl.name))
    return false;
  const CopyType type = resolve_declaration_type(decl);
  // Go allows no methods on pointer and interface types.
  if (type.kind == Pointer || type.kind == Interface) return false;
  return (type.kind != Basic && type.kind != Uncopyable) ||
         get_manual_methods(type).has_manual_method();
}

CopyMethods TypeInspector::get_manual_methods(const CopyType& type) {
  const std::string_view name = type.named.decl->name;
  const golang::MethodDecl* copy = types_.find_method(type.named, "DeepCopy");
  const bool has_copy = is_copy_method(copy, name);
  const bool has_copy_into =
      is_copy_into_method(types_.find_method(type.named, "DeepCopyInto"), name);
  return {has_copy, has_copy_into, has_copy, has_copy_into, has_copy && copy->has_pointer_receiver};
}

void TypeInspector::add_previously_generated_methods(const golang::TypeDecl& decl,
                                                     CopyMethods& methods) const {
  golang::Package& package = decl.file->get_package();
  const auto find_retained_method = [&](std::string_view name) -> const golang::MethodDecl* {
    const golang::MethodDecl* method = package.find_generated_method(decl.name, name);
    const bool is_replaced = method != nullptr && roots_.contains(&package) &&
                             method->file->get_path().filename() == kDeepCopyFileName;
    return is_replaced ? nullptr : method;
  };
  if (is_copy_into_method(find_retained_method("DeepCopyInto"), decl.name))
    methods.has_copy_into = true;
  if (const auto* copy = find_retained_method("DeepCopy"); is_copy_method(copy, decl.name)) {
    methods.has_copy = true;
    methods.copy_returns_pointer = copy->has_pointer_receiver;
  }
}

CopyMethods TypeInspector::get_methods(const CopyType& type) {
  const golang::TypeDecl* decl = type.named.decl;
  if (decl == nullptr || type.kind == Pointer || type.kind == Unresolved) return {};
  if (const auto cached = methods_.find(decl); cached != methods_.end()) return cached->second;
  CopyMethods methods = get_manual_methods(type);
  // The user can generate the methods of any package of the main modules, but not of a dependency.
  const golang::Package& package = decl->file->get_package();
  if ((roots_.contains(&package) || package.is_in_main_module()) && is_generated(*decl)) {
    if (!methods.has_copy) methods.copy_returns_pointer = !type.is_collection();
    methods.has_copy = methods.has_copy_into = true;
  } else if (methods.has_manual_method() || type.kind != Basic) {
    add_previously_generated_methods(*decl, methods);
  }
  return methods_[decl] = methods;
}

std::optional<InterfaceCopyMethod> TypeInspector::find_interface_copy_method(const CopyType& type) {
  std::set<const golang::TypeExpr*> visited;
  std::vector<CopyType> pending = {type};
  for (std::size_t index = 0; index < pending.size(); ++index) {
    const CopyType candidate = pending[index];
    if (candidate.kind != Interface || !visited.insert(candidate.underlying.expr).second) continue;
    if (const golang::TypeDecl* decl = candidate.named.decl) {
      for (const std::string& name :
           {"DeepCopy" + std::string(decl->name), std::string("DeepCopy")}) {
        if (is_copy_method(types_.find_method(candidate.named, name), decl->name))
          return InterfaceCopyMethod{name, index > 0};
      }
    }
    for (const golang::Field& embedded : candidate.underlying.expr->fields)
      pending.push_back(resolve_field_copy_type(candidate, embedded));
  }
  return std::nullopt;
}

bool TypeInspector::has_value_semantics(const CopyType& type, bool is_flat) {
  if (type.kind == Basic) return true;
  if (type.kind != Struct && (type.kind != Array || is_flat)) return false;
  // These types point to immutable memory, and == compares the memory address.
  if (!is_flat && (is_declaration_body(type.underlying, "time", "Time") ||
                   is_declaration_body(type.underlying, "unique", "Handle")))
    return true;
  const bool is_cacheable = !type.underlying.arguments;
  const std::pair key(type.underlying.expr, is_flat);
  if (is_cacheable) {
    // The recursive lookup for an invalid self-containing type returns this placeholder.
    const auto [cached, is_inserted] = value_types_.try_emplace(key, false);
    if (!is_inserted) return cached->second;
  } else if (++generic_instance_count_ > kMaxGenericInstanceCount) {
    return false;
  }
  if (depth_ == golang::kMaxTypeDepth) return false;
  ++depth_;
  const auto is_value_field = [&](const golang::Field& field) {
    const CopyType field_type = resolve_field_copy_type(type, field);
    return (!is_flat || !field_type.is_alias()) && has_value_semantics(field_type, is_flat);
  };
  const bool result = type.kind == Array
                          ? has_value_semantics(resolve_element_copy_type(type), false)
                          : std::ranges::all_of(type.underlying.expr->fields, is_value_field);
  --depth_;
  if (is_cacheable) value_types_[key] = result;
  return result;
}

}  // namespace crdsmith::generators::deepcopy

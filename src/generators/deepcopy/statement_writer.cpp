#include "generators/deepcopy/statement_writer.hpp"

#include <algorithm>

#include "generators/deepcopy/reflection_function.hpp"

namespace crdsmith::generators::deepcopy {
namespace {

// Nested anonymous structs with several field names expand exponentially.
constexpr std::size_t kMaxMethodBytes = std::size_t{4} << 20U;

std::string format_address(const std::string& expression) {
  return expression.starts_with('*') ? expression.substr(1) : "&" + expression;
}

std::string format_receiver(const std::string& expression) {
  return expression.starts_with('*') ? "(" + expression + ")" : expression;
}

bool is_empty_interface(const CopyType& type) {
  const golang::TypeExpr& expr = *type.underlying.expr;
  return type.kind == CopyType::Kind::Interface && expr.name != "error" && expr.methods.empty() &&
         expr.fields.empty();
}

bool is_dynamic_type(const CopyType& type) {
  return type.kind == CopyType::Kind::Parameter || is_empty_interface(type);
}

}  // namespace

void StatementWriter::write_method_body(const CopyType& type, const std::string& type_name) {
  decl_ = type.declared.decl;
  location_ = {decl_->file, decl_->name};
  write_underlying_copy(type, type_name);
  if (code_.get_size() > kMaxMethodBytes)
    report_copy_error(fmt::format("the method exceeds {} bytes", kMaxMethodBytes),
                      "declare its nested structs as exported types");
}

void StatementWriter::write_pointee_copy(const CopyType& type) {
  // A recursive type needs a function call.
  if (std::ranges::contains(enclosing_types_, type.underlying.expr)) {
    const CopyMethods methods = inspector_.get_methods(type);
    if (!methods.has_copy) return write_reflective_copy(type, "*in", "*out");
    return code_.write_line("*out = {}(*in).DeepCopy()", methods.copy_returns_pointer ? "*" : "");
  }
  if (!type.is_collection()) return write_underlying_copy(type, {});
  if (!namer_.is_nameable(type.declared)) return write_reflective_copy(type, "*in", "*out");
  write_underlying_copy(type, namer_.format_type(type.declared));
}

void StatementWriter::write_underlying_copy(const CopyType& type, const std::string& type_name) {
  using enum CopyType::Kind;
  if (code_.get_size() > kMaxMethodBytes) return;
  if (enclosing_types_.size() == golang::kMaxTypeDepth)
    return report_copy_error(
        fmt::format("types are nested deeper than {} levels", golang::kMaxTypeDepth),
        "simplify the type");
  enclosing_types_.push_back(type.underlying.expr);
  if (type.kind == Map) {
    write_map_copy(type, type_name);
  } else if (type.kind == Slice) {
    write_slice_copy(type, type_name);
  } else if (type.kind == Pointer) {
    write_pointer_copy(type);
  } else if (type.kind == Struct) {
    write_struct_copy(type);
  } else if (inspector_.is_shallow_copyable(type)) {
    code_.write_line("*out = *in");
  } else if (type.kind == Array) {
    code_.write_line("*out = *in");
    code_.write_block("for i := range *in", [&] {
      write_value_copy(inspector_.resolve_element_copy_type(type), "(*in)[i]", "(*out)[i]");
    });
  } else {
    report_uncopyable_type(type);
  }
  enclosing_types_.pop_back();
}

void StatementWriter::write_map_copy(const CopyType& map, const std::string& type_name) {
  const CopyType key = inspector_.resolve_copy_type(map.underlying.get_operand(0));
  if (key.kind == CopyType::Kind::Unresolved) return report_uncopyable_type(key);
  if (key.kind != CopyType::Kind::Parameter && !inspector_.is_shallow_copyable(key)) {
    return report_copy_error(fmt::format("a copy of the map key {} would not equal the original",
                                         map.underlying.expr->operands[0].source),
                             "use a key without pointers and interfaces");
  }
  code_.write_line("*out = make({}, len(*in))", type_name);
  code_.write_block("for key, val := range *in",
                    [&] { write_map_value_copy(inspector_.resolve_element_copy_type(map)); });
}

void StatementWriter::write_map_value_copy(const CopyType& type) {
  const bool is_pointer = type.kind == CopyType::Kind::Pointer;
  // An unnamed pointer type has the methods of its element type.
  const CopyType receiver =
      is_pointer && type.named.decl == nullptr ? inspector_.resolve_element_copy_type(type) : type;
  const CopyMethods methods = is_pointer && receiver.kind == CopyType::Kind::Interface
                                  ? CopyMethods()
                                  : inspector_.get_methods(receiver);
  const bool is_flat = !type.is_alias() && inspector_.is_directly_shallow_copyable(type);
  if (methods.has_copy && (methods.has_manual_method() || (!type.is_reference() && !is_flat))) {
    if (is_pointer && !methods.copy_returns_pointer) {
      return code_.write_block("", [&] {
        code_.write_line("x := val.DeepCopy()");
        code_.write_line("(*out)[key] = &x");
      });
    }
    return code_.write_line("(*out)[key] = {}val.DeepCopy()",
                            methods.copy_returns_pointer && !is_pointer ? "*" : "");
  }
  if (!methods.has_manual_method() && inspector_.is_shallow_copyable(type))
    return code_.write_line("(*out)[key] = val");

  const golang::ResolvedType underlying{nullptr, type.underlying};
  const bool is_expanded = is_pointer || (type.is_collection() && !methods.has_manual_method());
  const golang::ResolvedType& variable_type =
      is_expanded && namer_.is_nameable(underlying) ? underlying : type.declared;
  if (is_dynamic_type(type) || !namer_.is_nameable(variable_type))
    return write_reflective_copy(type, "val", "(*out)[key]");
  code_.write_line("var outVal {}", namer_.format_type(variable_type));
  if (is_expanded) {
    code_.write_block("if val == nil", [&] {
      code_.write_line("(*out)[key] = nil");
      code_.write_else_clause();
      code_.write_line("inVal := (*in)[key]");
      code_.write_line("in, out := &inVal, &outVal");
      write_pointee_copy(type);
    });
  } else {
    write_value_copy(type, "val", "outVal");
  }
  code_.write_line("(*out)[key] = outVal");
}

void StatementWriter::write_slice_copy(const CopyType& slice, const std::string& type_name) {
  code_.write_line("*out = make({}, len(*in))", type_name);
  const CopyType element = inspector_.resolve_element_copy_type(slice);
  const CopyMethods methods = inspector_.get_methods(element);
  if (!methods.has_manual_method() &&
      (methods.has_copy_into ? inspector_.is_directly_shallow_copyable(element)
                             : inspector_.is_shallow_copyable(element)))
    return code_.write_line("copy(*out, *in)");
  code_.write_block("for i := range *in",
                    [&] { write_value_copy(element, "(*in)[i]", "(*out)[i]"); });
}

void StatementWriter::write_pointer_copy(const CopyType& pointer) {
  const CopyType element = inspector_.resolve_element_copy_type(pointer);
  const CopyMethods methods =
      element.kind == CopyType::Kind::Interface ? CopyMethods() : inspector_.get_methods(element);
  // A named pointer type has no methods.
  const std::string_view receiver = pointer.named.decl != nullptr ? "(**in)" : "(*in)";
  if (methods.has_manual_method() && methods.has_copy) {
    if (methods.copy_returns_pointer) return code_.write_line("*out = {}.DeepCopy()", receiver);
    code_.write_line("x := {}.DeepCopy()", receiver);
    return code_.write_line("*out = &x");
  }
  if (!namer_.is_nameable(element.declared)) return write_reflective_copy(pointer, "*in", "*out");
  code_.write_line("*out = new({})", namer_.format_type(element.declared));
  if (!methods.has_manual_method() && inspector_.is_directly_shallow_copyable(element)) {
    code_.write_line("**out = **in");
  } else if (methods.has_copy_into && !element.is_collection()) {
    code_.write_line("{}.DeepCopyInto(*out)", receiver);
  } else {
    write_value_copy(element, "**in", "**out");
  }
}

bool StatementWriter::is_accessible(const CopyType& parent, std::string_view field_name) const {
  return golang::is_exported(field_name) ||
         &parent.underlying.file->get_package() == &decl_->file->get_package();
}

void StatementWriter::write_struct_copy(const CopyType& type) {
  const std::vector<golang::Field>& fields = type.underlying.expr->fields;
  const auto get_names = [](const golang::Field& field) {
    return field.names.empty() ? std::vector{field.type.name} : field.names;
  };
  const bool is_local = is_accessible(type, "");
  for (const golang::Field& field : is_local || inspector_.is_shallow_copyable(type)
                                        ? std::span<const golang::Field>()
                                        : fields) {
    for (const std::string_view name : get_names(field)) {
      if (name == "_" || is_accessible(type, name) ||
          inspector_.is_shallow_copyable(inspector_.resolve_field_copy_type(type, field)))
        continue;
      if (write_converted_copy(type)) return;
      const std::string_view type_name =
          type.named.decl != nullptr ? type.named.decl->name : "a struct";
      return report_copy_error(
          fmt::format("{} has no DeepCopyInto method, and its field {} in package {} is unexported",
                      type_name, name, type.underlying.file->get_package().get_import_path()),
          "wrap it in a type that has a DeepCopyInto method");
    }
  }
  code_.write_line("*out = *in");
  const golang::SourceLocation enclosing_location = location_;
  for (const golang::Field& field : fields) {
    if (is_local) location_ = {type.underlying.file, field.source};
    const CopyType field_type = inspector_.resolve_field_copy_type(type, field);
    for (const std::string_view name : get_names(field)) {
      if (name != "_" && is_accessible(type, name)) write_field_copy(field_type, name);
    }
  }
  location_ = enclosing_location;
}

// Copies a type such as `type Size resource.Quantity` with the method of the type that defines it.
// Returns false if there is no such method.
bool StatementWriter::write_converted_copy(const CopyType& type) {
  for (CopyType base = type; base.named.decl != nullptr;) {
    base = inspector_.resolve_copy_type(base.named.type);
    if (!inspector_.get_methods(base).has_copy_into || !namer_.is_nameable(base.declared)) continue;
    code_.write_line("(*{0})(in).DeepCopyInto((*{0})(out))", namer_.format_type(base.declared));
    return true;
  }
  return false;
}

void StatementWriter::write_field_copy(const CopyType& type, std::string_view name) {
  const std::string in = fmt::format("in.{}", name);
  const std::string out = fmt::format("out.{}", name);
  const CopyMethods methods = inspector_.get_methods(type);
  if (methods.has_manual_method()) {
    if (methods.has_copy && !methods.copy_returns_pointer &&
        (methods.has_manual_copy || !type.is_alias()))
      return code_.write_line("{} = {}.DeepCopy()", out, in);
  } else if (type.kind != CopyType::Kind::Struct) {
    if (inspector_.is_shallow_copyable(type)) return;
  } else if (!type.is_alias() && inspector_.is_directly_shallow_copyable(type)) {
    return code_.write_line("{} = {}", out, in);
  }
  write_value_copy(type, in, out);
}

void StatementWriter::write_value_copy(const CopyType& type, const std::string& in,
                                       const std::string& out) {
  if (is_dynamic_type(type)) return write_reflective_copy(type, in, out);
  if (type.kind == CopyType::Kind::Interface) return write_interface_copy(type, in, out);
  CopyMethods methods = inspector_.get_methods(type);
  // The generated DeepCopyInto of a map or slice would convert nil to an empty value.
  if (type.is_collection() && !methods.has_manual_method()) methods = {};
  if (methods.has_copy_into)
    return code_.write_line("{}.DeepCopyInto({})", format_receiver(in), format_address(out));
  if (methods.has_copy)
    return code_.write_line("{} = {}{}.DeepCopy()", out, methods.copy_returns_pointer ? "*" : "",
                            format_receiver(in));
  if (inspector_.is_shallow_copyable(type)) return code_.write_line("{} = {}", out, in);
  code_.write_block(type.is_reference() ? fmt::format("if {} != nil", in) : "", [&] {
    code_.write_line("in, out := {}, {}", format_address(in), format_address(out));
    write_pointee_copy(type);
  });
}

void StatementWriter::write_interface_copy(const CopyType& type, const std::string& in,
                                           const std::string& out) {
  const std::optional<InterfaceCopyMethod> method = inspector_.find_interface_copy_method(type);
  if (!method) return report_uncopyable_type(type);
  if (method->is_inherited && !namer_.is_nameable(type.declared))
    return write_reflective_copy(type, in, out);
  code_.write_block(fmt::format("if {} != nil", in), [&] {
    code_.write_line(
        "{} = {}.{}(){}", out, format_receiver(in), method->name,
        method->is_inherited ? fmt::format(".({})", namer_.format_type(type.declared)) : "");
  });
}

void StatementWriter::write_reflective_copy(const CopyType& type, std::string_view in,
                                            std::string_view out) {
  check_type_literals(type);
  uses_reflection_ = true;
  code_.write_line("{} = {}({})", out, kReflectionFunctionName, in);
}

// Reports the uncopyable types that the source text of `type` contains, for which no statement is
// written.
void StatementWriter::check_type_literals(const CopyType& type) {
  if (inspector_.get_methods(type).has_manual_method() || is_dynamic_type(type)) return;
  if (type.kind == CopyType::Kind::Uncopyable || type.kind == CopyType::Kind::Unresolved ||
      (type.kind == CopyType::Kind::Interface && !inspector_.find_interface_copy_method(type)))
    return report_uncopyable_type(type);
  if (type.declared.decl != nullptr || type.kind == CopyType::Kind::Interface) return;
  for (std::size_t index = 0; index < type.underlying.expr->operands.size(); ++index)
    check_type_literals(inspector_.resolve_copy_type(type.underlying.get_operand(index)));
  for (const golang::Field& field : type.underlying.expr->fields)
    check_type_literals(inspector_.resolve_field_copy_type(type, field));
}

void StatementWriter::report_uncopyable_type(const CopyType& type) const {
  if (type.kind == CopyType::Kind::Unresolved) {
    const Error error = inspector_.get_resolution_error(type);
    return location_.report_error(error.message, error.hint);
  }
  const golang::TypeDecl* decl = type.named.decl;
  if (type.kind == CopyType::Kind::Interface) {
    if (decl == nullptr || !decl->file->get_package().is_in_main_module())
      return report_copy_error("the interface has no method that copies its value",
                               "use a concrete type");
    return report_copy_error(
        fmt::format("the interface {} has no method that copies its value", decl->name),
        fmt::format("add the method DeepCopy{0}() {0} to the interface", decl->name));
  }
  report_copy_error("a function, channel or unsafe.Pointer cannot be copied",
                    "move it to another type");
}

void StatementWriter::report_copy_error(std::string_view reason,
                                        std::string_view alternative) const {
  location_.report_error(
      fmt::format("cannot generate DeepCopyInto for {}: {}", decl_->name, reason),
      fmt::format("{}, or write {}.DeepCopyInto yourself, or mark the type "
                  "+kubebuilder:object:generate=false",
                  alternative, decl_->name));
}

}  // namespace crdsmith::generators::deepcopy

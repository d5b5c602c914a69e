#include "generators/deepcopy/type_namer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/formats/characters.hpp"

namespace crdsmith::generators::deepcopy {
namespace {

// Removes the leading digits of an import path's element, and replaces its punctuation.
std::string to_identifier(std::string_view path_element) {
  formats::consume_matching_prefix(path_element, formats::is_digit);
  std::string identifier(path_element);
  std::ranges::replace_if(
      identifier, [](char c) { return formats::is_ascii(c) && !formats::is_alphanumeric(c); }, '_');
  return identifier;
}

}  // namespace

TypeNamer::TypeNamer(GenerationContext& context, golang::Package& package)
    : types_(context.get_type_system()),
      constants_(context.get_loader(), types_),
      package_(package),
      reserved_names_{std::string(package.get_name()), "in", "out", ""} {
  // An import cannot have the name of a package-level declaration.
  for (golang::SourceFile& file : package.get_files()) {
    for (const golang::Declaration& declaration : file.get_declarations()) {
      if (declaration.keyword != "import" && !golang::is_exported(declaration.name))
        reserved_names_.emplace(declaration.name);
    }
  }
}

bool TypeNamer::is_accessible(const golang::TypeDecl& decl) const {
  const golang::Package& owner = decl.file->get_package();
  if (&owner == &package_) return true;
  const std::string path = "/" + owner.get_import_path() + "/";
  const std::size_t internal = path.rfind("/internal/");
  return golang::is_exported(decl.name) &&
         (internal == std::string::npos ||
          (internal > 0 &&
           ("/" + package_.get_import_path() + "/").starts_with(path.substr(0, internal + 1))));
}

std::vector<golang::Type> TypeNamer::get_operands(const golang::ResolvedType& type) const {
  std::vector<golang::Type> operands;
  const std::size_t count =
      type.decl != nullptr ? type.decl->parameters.size() : type.type.expr->operands.size();
  operands.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    operands.push_back(type.decl != nullptr ? type.type.arguments->at(type.decl->parameters[index])
                                            : type.type.get_operand(index));
  }
  return operands;
}

bool TypeNamer::is_nameable(const golang::ResolvedType& type) {
  using enum golang::TypeExpr::Kind;
  const golang::TypeExpr& expr = *type.type.expr;
  if (type.decl != nullptr) {
    // Type arguments are stored by parameter name, so those of several blank parameters are lost.
    if (!is_accessible(*type.decl) || std::ranges::count(type.decl->parameters, "_") > 1)
      return false;
  } else if (!expr.fields.empty() || !expr.methods.empty() ||
             (expr.kind == Other && expr.name.empty()) ||
             (expr.kind == Array && !constants_.evaluate_array_length(type.type))) {
    return false;
  }
  ++depth_;
  const bool result = depth_ <= golang::kMaxTypeDepth &&
                      std::ranges::all_of(get_operands(type), [&](const golang::Type& operand) {
                        const auto resolved = types_.resolve_type(operand);
                        return resolved && is_nameable(*resolved);
                      });
  --depth_;
  return result;
}

std::string TypeNamer::format_type(const golang::ResolvedType& type) {
  std::string name;
  if (type.decl != nullptr) {
    const golang::Package& owner = type.decl->file->get_package();
    if (&owner != &package_) name = add_import(owner.get_import_path(), owner.get_name()) + ".";
    name += type.decl->name;
  }
  std::vector<std::string> operands;
  for (const golang::Type& operand : get_operands(type))
    operands.push_back(format_type(types_.resolve_type(operand).value()));
  if (type.decl != nullptr)
    return operands.empty() ? name : fmt::format("{}[{}]", name, join_strings(operands));
  using enum golang::TypeExpr::Kind;
  switch (type.type.expr->kind) {
    case Pointer:
      return "*" + operands[0];
    case Slice:
      return "[]" + operands[0];
    case Array:
      return fmt::format("[{}]{}", constants_.evaluate_array_length(type.type).value(),
                         operands[0]);
    case Map:
      return fmt::format("map[{}]{}", operands[0], operands[1]);
    case Struct:
      return "struct{}";
    case Interface:
      return "interface{}";
    case Name:
    case Other:
      break;
  }
  return std::string(type.type.expr->name);
}

// Prepends path elements, last first, until the alias is unique. As in controller-gen, each use of
// the first element also appends an x, so the alias of "time" is timex.
std::string TypeNamer::make_import_alias(std::string_view import_path) const {
  std::vector<std::string> elements = split_nonempty_parts(import_path, '/');
  std::string alias;
  do {
    alias.insert(0, to_identifier(elements.back()));
    if (elements.size() == 1) {
      alias += 'x';
    } else {
      elements.pop_back();
    }
  } while (reserved_names_.contains(alias) || golang::is_keyword(alias));
  return alias;
}

const std::string& TypeNamer::add_import(const std::string& import_path,
                                         std::string_view package_name) {
  const auto [spec, is_inserted] = imports_.try_emplace(import_path);
  if (is_inserted) {
    spec->second = {make_import_alias(import_path), package_name};
    reserved_names_.insert(spec->second.alias);
  }
  return spec->second.alias;
}

std::string TypeNamer::format_import_declaration() const {
  if (imports_.empty()) return "import ()\n";
  std::string text = "import (\n";
  for (const auto& [path, spec] : imports_) {
    // controller-gen resolves package names only for the packages that the source imports.
    const bool omits_alias =
        spec.alias == spec.package_name &&
        std::ranges::any_of(package_.get_files(), [&](golang::SourceFile& file) {
          return std::ranges::contains(file.get_imports(), path, &golang::Import::path);
        });
    text += fmt::format("\t{}{}\n", omits_alias ? "" : spec.alias + " ",
                        formats::quote_go_string(path));
  }
  return text + ")\n";
}

}  // namespace crdsmith::generators::deepcopy

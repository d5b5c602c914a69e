#include "golang/types/constant_evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace crdsmith::golang {
namespace {

bool is_comparison(std::string_view symbol) {
  return std::ranges::contains(std::array{"==", "!=", "<", "<=", ">", ">="}, symbol);
}

bool is_shift(std::string_view symbol) { return symbol == "<<" || symbol == ">>"; }

bool is_builtin(const TypeExpr& callee, std::string_view name) {
  return callee.qualifier.empty() && callee.name == name;
}

// Returns whether `call` calls min or max, whose result has the type of the arguments.
bool is_min_or_max(const ConstantExpr& call) {
  return is_builtin(call.name, "min") || is_builtin(call.name, "max");
}

}  // namespace

Result<Constant> ConstantEvaluator::evaluate_reference(std::string_view reference,
                                                       SourceFile& file) {
  const std::size_t dot = reference.rfind('.');
  TypeExpr name{.name = reference.substr(dot + 1)};
  if (dot != std::string_view::npos) name.qualifier = reference.substr(0, dot);
  return evaluate_declaration(*TRY(find_constant(name, file)));
}

Result<std::int64_t> ConstantEvaluator::evaluate_array_length(const Type& array) {
  const std::string_view source = array.expr->length;
  if (const auto parsed = parse_constant_expression(source)) {
    const Constant length =
        TRY(evaluate_expression(parsed->front(), {.file = array.file, .name = source}));
    const ConstantValue value = TRY(convert_constant(length.value, "int64"));
    if (const auto* integer = std::get_if<Int128>(&value))
      return static_cast<std::int64_t>(*integer);
  }
  return make_bad_input_error(
      fmt::format("the array length {} is not an integer constant", source));
}

Result<const ConstantDecl*> ConstantEvaluator::find_constant(const TypeExpr& name,
                                                             SourceFile& file) {
  Result<Package*> package = &file.get_package();
  if (!name.qualifier.empty()) {
    package = loader_.load_package_by_qualifier(file, name.qualifier);
    // A marker may specify an import path that the file does not import.
    if (!package)
      package = loader_.load_import({.path = std::string(name.qualifier)}, file.get_package());
  }
  if (const ConstantDecl* decl = TRY(package)->find_constant(name.name)) return decl;
  for (const Import& import : file.get_imports()) {
    if (import.alias != "." || !name.qualifier.empty()) continue;
    if (const auto* decl =
            TRY(loader_.load_import(import, file.get_package()))->find_constant(name.name))
      return decl;
  }
  return make_bad_input_error(
      fmt::format("package {} has no constant {}", (*package)->get_import_path(), name.name));
}

Result<Constant> ConstantEvaluator::convert_to_type(const Constant& constant,
                                                    const ResolvedType& type) {
  const std::string_view underlying = TRY(types_.get_underlying_type(type)).type.expr->name;
  return Constant{TRY(convert_constant(constant.value, underlying)), type, underlying};
}

Result<Constant> ConstantEvaluator::evaluate_declaration(const ConstantDecl& decl) {
  // A cyclic reference evaluates to this placeholder error.
  const auto [cached, is_inserted] = constants_.try_emplace(
      &decl, make_bad_input_error(fmt::format("the constant {} is defined by itself", decl.name)));
  if (!is_inserted) return cached->second;
  return cached->second = [&]() -> Result<Constant> {
    Constant constant = TRY(evaluate_expression(decl.value, decl));
    if (decl.type.name.empty()) return constant;
    return convert_to_type(constant, TRY(types_.resolve_type({&decl.type, decl.file, nullptr})));
  }();
}

Result<Constant> ConstantEvaluator::evaluate_expression(const ConstantExpr& expr,
                                                        const ConstantDecl& decl) {
  if (depth_ == kMaxConstantDepth)
    return make_bad_input_error(
        fmt::format("constants are nested deeper than {} levels", kMaxConstantDepth));
  ++depth_;
  Result<Constant> constant = evaluate_node(expr, decl);
  --depth_;
  return constant;
}

Result<Constant> ConstantEvaluator::evaluate_node(const ConstantExpr& expr,
                                                  const ConstantDecl& decl) {
  switch (expr.kind) {
    case ConstantExpr::Kind::Literal:
      return Constant{TRY(parse_literal(expr.text))};
    case ConstantExpr::Kind::Boolean:
      return Constant{expr.text == "true"};
    case ConstantExpr::Kind::Iota:
      return Constant{Int128{decl.iota}};
    case ConstantExpr::Kind::Name:
      return evaluate_declaration(*TRY(find_constant(expr.name, *decl.file)));
    case ConstantExpr::Kind::Call:
      return evaluate_call(expr, decl);
    case ConstantExpr::Kind::Unary: {
      Constant operand = TRY(evaluate_expression(expr.operands.front(), decl));
      operand.value = TRY(apply_unary_operator(expr.text, operand.value, operand.underlying));
      return operand;
    }
    case ConstantExpr::Kind::Binary: {
      Constant left = TRY(evaluate_expression(expr.operands.front(), decl));
      Constant right = TRY(evaluate_expression(expr.operands.back(), decl));
      return evaluate_binary_expression(expr.text, std::move(left), std::move(right));
    }
    case ConstantExpr::Kind::Unsupported:
      break;
  }
  return make_bad_input_error(
      fmt::format("the constant {} has an unsupported expression", decl.name));
}

Result<Constant> ConstantEvaluator::evaluate_binary_expression(std::string_view symbol,
                                                               Constant left, Constant right) {
  if (!is_shift(symbol)) {
    if (left.type && !right.type) right = TRY(convert_to_type(right, *left.type));
    if (right.type && !left.type) left = TRY(convert_to_type(left, *right.type));
  }
  Constant result{TRY(apply_binary_operator(symbol, left.value, right.value))};
  if (!left.type || is_comparison(symbol)) return result;
  return convert_to_type(result, *left.type);
}

Result<Constant> ConstantEvaluator::evaluate_call(const ConstantExpr& call,
                                                  const ConstantDecl& decl) {
  Constant result = TRY(evaluate_expression(call.operands.front(), decl));
  if (const auto* text = std::get_if<std::string>(&result.value);
      text != nullptr && is_builtin(call.name, "len")) {
    static const TypeExpr kInt{.kind = TypeExpr::Kind::Name, .name = "int"};
    return convert_to_type({Int128{text->size()}}, {nullptr, {&kInt, decl.file, nullptr}});
  }
  if (!is_min_or_max(call))
    return convert_to_type(result, TRY(types_.resolve_type({&call.name, decl.file, nullptr})));
  for (const ConstantExpr& argument : std::span(call.operands).subspan(1)) {
    Constant other = TRY(evaluate_expression(argument, decl));
    const bool is_less =
        TRY(evaluate_binary_expression("<", other, result)).value == ConstantValue(true);
    if (is_less == is_builtin(call.name, "min")) std::swap(result, other);
    // The result has the type of any typed argument, or else is a float if any argument is a float.
    if (other.type) result = TRY(convert_to_type(result, *other.type));
    if (!result.type && std::holds_alternative<long double>(other.value))
      result.value = TRY(apply_binary_operator("*", result.value, 1.0L));
  }
  return result;
}

const TypeDecl* ConstantEvaluator::find_local_type(const TypeExpr& name, SourceFile& file) {
  if (!name.qualifier.empty()) return nullptr;
  const TypeDecl* decl = file.get_package().find_type(name.name);
  if (decl == nullptr) return nullptr;
  return types_.resolve_aliases(ResolvedType::from_declaration(*decl))
      .value_or(ResolvedType())
      .decl;
}

const TypeDecl* ConstantEvaluator::infer_type(const ConstantDecl& decl) {
  const auto [cached, is_inserted] = inferred_types_.try_emplace(&decl, nullptr);
  if (!is_inserted) return cached->second;
  return cached->second = decl.type.name.empty() ? infer_type(decl.value, *decl.file)
                                                 : find_local_type(decl.type, *decl.file);
}

const TypeDecl* ConstantEvaluator::infer_type(const ConstantExpr& expr, SourceFile& file) {
  if (expr.kind == ConstantExpr::Kind::Call && !is_min_or_max(expr))
    return find_local_type(expr.name, file);
  if (depth_ == kMaxConstantDepth || is_comparison(expr.text)) return nullptr;
  ++depth_;
  const TypeDecl* type = nullptr;
  if (expr.kind == ConstantExpr::Kind::Name && expr.name.qualifier.empty()) {
    if (const ConstantDecl* decl = file.get_package().find_constant(expr.name.name))
      type = infer_type(*decl);
  }
  for (const ConstantExpr& operand : expr.operands) {
    if (type == nullptr) type = infer_type(operand, file);
  }
  --depth_;
  return type;
}

Result<std::set<std::string>> ConstantEvaluator::get_string_values(const TypeDecl& type) {
  std::set<std::string> values;
  for (SourceFile& file : type.file->get_package().get_files()) {
    for (const ConstantDecl* decl : file.find_constants({})) {
      if (decl->name == "_" || infer_type(*decl) != &type) continue;
      const Result<Constant> constant = evaluate_declaration(*decl);
      if (!constant)
        return make_bad_input_error(
            fmt::format("cannot evaluate {}: {}", decl->name, constant.error().message));
      if (const auto* text = std::get_if<std::string>(&constant->value)) values.insert(*text);
    }
  }
  return values;
}

}  // namespace crdsmith::golang

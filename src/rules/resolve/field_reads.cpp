#include "rules/resolve/field_reads.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "cel/check/fields.hpp"

namespace crdsmith::rules {
namespace {

using Form = cel::Expression::Form;

// The path that each variable in scope refers to.
using Bindings = std::map<std::string, Path>;

bool is_constant(const cel::Expression& node, cel::Kind kind) {
  return node.form == Form::Constant && node.constant.get_kind() == kind;
}

bool is_call(const cel::Expression& node, std::string_view name) {
  return node.form == Form::Call && node.name == name;
}

std::optional<Path> append_key(std::optional<Path> path, std::string_view key) {
  if (path) path->push_step(std::string(key));
  return path;
}

// Returns the field that a variable, selection, has() or constant index refers to.
std::optional<Path> get_path(const cel::Expression& node, const Bindings& bindings) {
  if (node.form == Form::Variable) {
    const auto binding = bindings.find(node.name);
    return binding != bindings.end() ? std::optional(binding->second) : std::nullopt;
  }
  if (node.form == Form::Select || node.form == Form::Has) {
    return append_key(get_path(node.operands.front(), bindings),
                      cel::unescape_field(node.name).value_or(node.name));
  }
  if (node.form == Form::Index && is_constant(node.operands.back(), cel::Kind::String)) {
    return append_key(get_path(node.operands.front(), bindings),
                      node.operands.back().constant.get_text());
  }
  return std::nullopt;
}

bool is_empty_constant(const cel::Expression& node) {
  if (node.form == Form::List || node.form == Form::Map) return node.operands.empty();
  return is_constant(node, cel::Kind::Null) || is_constant(node, cel::Kind::Bool) ||
         (is_constant(node, cel::Kind::String) && node.constant.get_text().empty()) ||
         ((is_constant(node, cel::Kind::List) || is_constant(node, cel::Kind::Map)) &&
          node.constant.get_element_count() == 0);
}

// Returns the operand of `node` if `node` is only an emptiness test, and null otherwise.
const cel::Expression* get_tested_operand(const cel::Expression& node) {
  if (is_call(node, "hasValue")) return &node.operands.front();
  if (node.form != Form::Call || node.operands.size() != 2) return nullptr;
  const cel::Expression& left = node.operands.front();
  const cel::Expression& right = node.operands.back();
  const bool is_equality = node.name == "_==_" || node.name == "_!=_";
  if (is_equality && is_empty_constant(right)) return &left;
  if (is_equality && is_empty_constant(left)) return &right;
  if (!is_call(left, "size") || !is_constant(right, cel::Kind::Int)) return nullptr;
  const std::int64_t bound = right.constant.get_int();
  const bool tests_emptiness =
      (bound == 0 && (is_equality || node.name == "_>_" || node.name == "_<=_")) ||
      (bound == 1 && (node.name == "_>=_" || node.name == "_<_"));
  return tests_emptiness ? &left.operands.front() : nullptr;
}

class ReadCollector {
 public:
  FieldReads collect_reads(const cel::Expression& rule) && {
    visit_node(rule, {{"self", Path()}}, true);
    for (const Path& path : reads_.all) {
      const auto is_inside = [&](const Path& read) { return read.starts_with(path); };
      if (std::ranges::none_of(value_reads_, is_inside)) reads_.presence_only.insert(path);
    }
    return std::move(reads_);
  }

 private:
  // `is_test` is true if the parent expression uses only the boolean value or the emptiness of
  // `node`.
  void visit_node(const cel::Expression& node, const Bindings& bindings, bool is_test) {
    if (const auto path = get_path(node, bindings)) {
      reads_.all.insert(*path);
      if (!is_test && node.form != Form::Has) value_reads_.insert(*path);
      return;
    }
    if (const cel::Expression* tested = get_tested_operand(node))
      return visit_node(*tested, bindings, true);
    if (node.form == Form::Comprehension) return visit_loop(node, bindings);
    if (is_call(node, "@in") && is_constant(node.operands.front(), cel::Kind::String) &&
        node.operands.back().type.kind == cel::Kind::Map) {
      if (const auto path = append_key(get_path(node.operands.back(), bindings),
                                       node.operands.front().constant.get_text())) {
        reads_.all.insert(*path);
        return;
      }
    }
    const bool tests_all = node.form == Form::And || node.form == Form::Or || is_call(node, "!_") ||
                           (node.form == Form::Fallback && is_test);
    for (const cel::Expression& operand : node.operands) {
      const bool is_condition = node.form == Form::Conditional && &operand == node.operands.data();
      visit_node(operand, bindings, tests_all || is_condition);
    }
  }

  void visit_loop(const cel::Expression& loop, Bindings bindings) {
    const cel::Expression& range = loop.operands.front();
    visit_node(range, bindings, false);
    std::optional<Path> element = get_path(range, bindings);
    for (const std::string& variable : loop.variables) bindings.erase(variable);
    // The only variable of a comprehension over a map is the key.
    if (element && (range.type.kind == cel::Kind::List || loop.variables.size() == 2)) {
      element->push_step(Path::Wildcard());
      bindings.emplace(loop.variables.back(), *element);
    }
    for (const cel::Expression& operand : std::span(loop.operands).subspan(1))
      visit_node(operand, bindings, false);
  }

  FieldReads reads_;
  std::set<Path> value_reads_;
};

}  // namespace

FieldReads collect_field_reads(const cel::Expression& rule) {
  return ReadCollector().collect_reads(rule);
}

}  // namespace crdsmith::rules

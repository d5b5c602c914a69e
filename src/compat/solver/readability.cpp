#include <algorithm>
#include <ranges>

#include "cel/eval/datum.hpp"
#include "compat/solver/term_encoder.hpp"
#include "k8s/release_changes.hpp"
#include "sampling/format_bounds.hpp"

// The members of TermEncoder that model valid values which are errors in a CEL validation rule.
namespace crdsmith::compat {
namespace {

using schema::Schema;

bool has_integer_type(const Schema& node) { return node.is_integer || node.is_int_or_string; }

// OpenAPI validation and CEL use different parsers for these two formats.
bool has_stricter_cel_parser(const Schema& node) {
  return node.type == Schema::Type::String && (node.format == "date-time" || node.format == "byte");
}

bool may_contain_unreadable_value(const Schema& node, const Model& model) {
  return contains_node(node, [&](const Schema& inner) {
    return has_integer_type(inner) || has_stricter_cel_parser(inner) ||
           model.includes_list_values(inner);
  });
}

}  // namespace

Formula TermEncoder::is_readable(const GuardedValue& value) {
  if (!model_.is_lenient() || value.is_none || value.is_size) return true;
  const Schema& node = *value.schema;
  if (has_integer_type(node)) return !has_type(value, Value::Type::Real);
  const Formula is_not_list = model_.includes_lists() && node.type == Schema::Type::String
                                  ? !has_type(value, Value::Type::List)
                                  : true;
  return has_stricter_cel_parser(node) ? is_not_list & is_parsable_by_cel(value) : is_not_list;
}

Formula TermEncoder::is_parsable_by_cel(const GuardedValue& value) {
  const Schema& node = *value.schema;
  const Formula is_null = has_type(value, Value::Type::Null);
  if (node.format == "byte") {
    // Validation decodes the standard alphabet. Older releases decode the URL-safe one for CEL.
    if (k8s::has_change(model_.get_kubernetes_version(), k8s::Change::StandardBase64)) return true;
    return is_null | !matches_pattern(value, "[+/]");
  }
  const std::string name = "is a CEL timestamp";
  if (model_.is_proof() && value.symbol != nullptr &&
      !value.symbol->old_schema->enum_values.is_list())
    return is_null |
           matches_pattern(value, sampling::find_format_bounds(node.format)->subset_pattern) |
           model_.get_flag(value.get_name() + name);
  return apply_predicate(value, name,
                         [&node, release = model_.get_kubernetes_version()](const Sample& sample) {
                           const cel::Arena arena(release);
                           return !cel::Datum::wrap_value(sample.value, node).is_error();
                         });
}

Formula TermEncoder::is_deeply_readable(const GuardedValue& value) {
  if (!model_.is_lenient() || value.is_none || value.is_size ||
      !may_contain_unreadable_value(*value.schema, model_))
    return true;
  const auto is_absent_or_readable = [&](const Term& term) {
    return !encode_any_alternative(
        term, [&](const GuardedValue& inner) { return !is_deeply_readable(inner); });
  };
  std::vector<Formula> parts = {is_readable(value)};
  for (const auto& [key, property] : value.schema->properties) {
    if (may_contain_unreadable_value(property, model_))
      parts.push_back(is_absent_or_readable(get_member(value, key)));
  }
  if (value.schema->items || value.schema->has_value_schema) {
    parts.push_back(encode_universal_quantifier(
        value,
        [&](const GuardedValue&, const Term& element) { return is_absent_or_readable(element); }));
  }
  return Formula::make_conjunction(parts);
}

}  // namespace crdsmith::compat

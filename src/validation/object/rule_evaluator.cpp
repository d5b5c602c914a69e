#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "cel/program.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/release_changes.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation {
namespace {

using cel::Datum;

constexpr std::size_t kMaxMessageLength = 5120;
constexpr std::string_view kOutOfBudget =
    "failed due to running out of cost budget, no further validation rules will be run";
constexpr std::string_view kOverLimit =
    "no further validation rules will be run due to call cost exceeds limit for";

std::string_view get_rule_description(const Value& entry) {
  return strip_whitespace(entry[entry["message"].text().empty() ? "rule" : "message"].text());
}

std::string format_static_message(const Value& entry) {
  return fmt::format("{}{}", entry["message"].text().empty() ? "failed rule: " : "",
                     get_rule_description(entry));
}

// `quoted_value` is unset if the error quotes no value.
FieldError make_rule_error(std::string_view reason, std::string field, const Value& source,
                           std::optional<Value> quoted_value, std::string_view detail) {
  if (reason == "FieldValueForbidden")
    return make_forbidden_error(std::move(field), source, detail);
  if (reason == "FieldValueRequired") return make_required_error(std::move(field), source, detail);
  if (quoted_value) quoted_value->set_position(source.position());
  if (reason == "FieldValueDuplicate") {
    if (quoted_value) return make_duplicate_error(std::move(field), *quoted_value);
    return {FieldError::Reason::Duplicate, std::move(field), "Duplicate value", source.position()};
  }
  return quoted_value ? make_invalid_error(std::move(field), *quoted_value, detail)
                      : make_invalid_error_with_text(std::move(field), source, {}, detail);
}

// Returns the value that the error of a failed CEL validation rule quotes.
std::optional<Value> get_quoted_value(const CorrelatedValue& correlated) {
  const CompiledSchema& compiled = correlated.get_schema();
  const std::string_view type = get_type_name(*compiled.node);
  if (!k8s::has_change(compiled.environment.version, k8s::Change::RuleErrorValues)) return type;
  return type == "object" || type == "array" ? std::nullopt : std::optional(correlated.get_value());
}

// Evaluates the CEL validation rules of one object, which share a cost budget.
class RuleEvaluator {
 public:
  explicit RuleEvaluator(FieldErrorList& errors) : errors_(errors) {}

  void evaluate_subtree(const CorrelatedValue& correlated, const FieldPath& path) {
    const CompiledSchema& compiled = correlated.get_schema();
    const Value& value = correlated.get_value();
    if (is_cost_exceeded_ || !compiled.has_rules || value.is_null()) return;
    const auto& rules = compiled.get_stored_rules();
    if (!rules) {
      if (compiled.node->x_validations.items().empty()) return;
      return add_evaluation_error(
          correlated, path,
          "rule compiler initialization error: failed to convert to declType for CEL "
          "validation rules");
    }
    if (!rules->empty()) evaluate_node_rules(*rules, correlated, path);
    for (std::size_t index = 0; const Value& item : value.items()) {
      if (compiled.get_item_schema().has_rules)
        evaluate_subtree(correlated.correlate_item(item), path.make_item_path(index++));
    }
    for (const Member& member : value.members()) {
      const CompiledSchema* member_schema = compiled.find_member(member.key);
      if (member_schema == nullptr || !member_schema->has_rules) continue;
      evaluate_subtree(correlated.correlate_member(member, *member_schema),
                       member_schema == compiled.additional_properties
                           ? path.make_map_key_path(member.key)
                           : path.make_field_path(member.key));
    }
  }

 private:
  void add_error(FieldError error) {
    if (is_cost_exceeded_) error.code = FieldError::Code::CostLimitExceeded;
    errors_.push_back(std::move(error));
  }

  void add_evaluation_error(const CorrelatedValue& correlated, const FieldPath& path,
                            std::string_view detail) {
    add_error(make_rule_error({}, path.to_bracketed_string(), correlated.get_value(),
                              get_type_name(*correlated.get_schema().node), detail));
  }

  // Deducts the cost of `outcome` from the cost budget. Returns false and stops evaluation if the
  // cost exceeds the budget or the per-call limit.
  bool deduct_evaluation_cost(const cel::EvaluationResult& outcome) {
    is_cost_exceeded_ = outcome.cost > remaining_budget_ || outcome.exceeds_limit;
    if (!is_cost_exceeded_) remaining_budget_ -= outcome.cost;
    return !is_cost_exceeded_;
  }

  void evaluate_node_rules(const std::vector<CompiledRule>& rules,
                           const CorrelatedValue& correlated, const FieldPath& path) {
    if (remaining_budget_ == 0) {
      is_cost_exceeded_ = true;
      return add_evaluation_error(correlated, path, fmt::format("validation {}", kOutOfBudget));
    }
    const schema::Schema& node = *correlated.get_schema().node;
    const bool has_old = correlated.get_old_value() != nullptr &&
                         !correlated.get_old_value()->is_null() &&
                         std::ranges::any_of(rules, &CompiledRule::uses_old_self);
    for (std::size_t index = 0; index < rules.size() && !is_cost_exceeded_; ++index) {
      const CompiledRule& rule = rules[index];
      if (!rule.error.empty()) {
        add_evaluation_error(correlated, path, "rule compile error: " + rule.error);
        errors_.back().code = FieldError::Code::RuleCompileError;
      }
      if (!rule.rule || (rule.uses_old_self && !has_old && !rule.has_optional_old_self)) continue;
      const cel::Arena arena(correlated.get_schema().environment.version);
      const Datum self = Datum::wrap_value(correlated.get_value(), node);
      const auto old = has_old ? std::optional(Datum::wrap_value(*correlated.get_old_value(), node))
                               : std::nullopt;
      const cel::EvaluationResult outcome = rule.rule->evaluate(std::array{
          self, rule.has_optional_old_self ? Datum::make_optional(old) : old.value_or(Datum())});
      const Value& entry = node.x_validations.items()[index];
      if (!deduct_evaluation_cost(outcome) || outcome.value.is_error()) {
        add_evaluation_error(correlated, path,
                             format_evaluation_error(outcome, get_rule_description(entry)));
      } else if (outcome.value.get_kind() != cel::Kind::Bool || !outcome.value.get_bool()) {
        // In a messageExpression, oldSelf is never an optional, even with optionalOldSelf.
        const std::array values = {self,
                                   old ? *old : Datum::make_error("no such attribute(s): oldSelf")};
        add_rule_violation(rule, entry, build_message(rule, entry, values), correlated, path);
      }
    }
  }

  std::string format_evaluation_error(const cel::EvaluationResult& outcome,
                                      std::string_view rule) const {
    if (is_cost_exceeded_ && outcome.cost > remaining_budget_)
      return fmt::format("validation {}", kOutOfBudget);
    if (is_cost_exceeded_) {
      return fmt::format("'operation cancelled: actual cost limit exceeded': {} rule: {}",
                         kOverLimit, rule);
    }
    const std::string_view error = outcome.value.get_text();
    if (!outcome.value.is_overload_error()) {
      return fmt::format("{} evaluating rule: {}", error, rule);
    }
    return fmt::format(
        "'{}': call arguments did not match a supported operator, function or macro signature for "
        "rule: {}",
        error, rule);
  }

  std::string build_message(const CompiledRule& rule, const Value& entry,
                            std::span<const Datum> values) {
    if (!rule.message) return format_static_message(entry);
    const cel::EvaluationResult outcome = rule.message->evaluate(values);
    if (!deduct_evaluation_cost(outcome)) {
      if (outcome.cost > remaining_budget_)
        return fmt::format("messageExpression evaluation {}", kOutOfBudget);
      return fmt::format("{} messageExpression: {}", kOverLimit,
                         formats::quote_go_string(entry["messageExpression"].text()));
    }
    const std::string_view text = outcome.value.get_kind() == cel::Kind::String
                                      ? strip_whitespace(outcome.value.get_text())
                                      : "";
    const bool is_usable =
        !text.empty() && text.size() <= kMaxMessageLength && !text.contains('\n');
    return is_usable ? std::string(text) : format_static_message(entry);
  }

  void add_rule_violation(const CompiledRule& rule, const Value& entry, std::string_view message,
                          const CorrelatedValue& correlated, const FieldPath& path) {
    const Value* source = &correlated.get_value();
    for (const std::string& key : rule.field_keys) {
      if (source->find(key) == nullptr) break;
      source = source->find(key);
    }
    const FieldPath field = rule.field_path.empty() ? path : path.make_field_path(rule.field_path);
    FieldError error = is_cost_exceeded_
                           ? make_rule_error({}, field.to_bracketed_string(), *source,
                                             get_type_name(*correlated.get_schema().node), message)
                           : make_rule_error(entry["reason"].text(), field.to_bracketed_string(),
                                             *source, get_quoted_value(correlated), message);
    error.is_warning = !rule.uses_old_self && correlated.is_in_unchanged_value();
    add_error(std::move(error));
  }

  FieldErrorList& errors_;
  std::uint64_t remaining_budget_ = cel::kObjectCostLimit;
  bool is_cost_exceeded_ = false;
};

}  // namespace

void evaluate_rules(const CorrelatedValue& correlated, std::string_view field,
                    FieldErrorList& errors) {
  RuleEvaluator(errors).evaluate_subtree(correlated, {.key = field});
}

}  // namespace crdsmith::validation

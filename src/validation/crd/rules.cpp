#include <fmt/format.h>

#include "k8s/kubernetes_version.hpp"
#include "validation/crd/checks.hpp"
#include "validation/go_values.hpp"
#include "validation/object/compiled_rule.hpp"

namespace crdsmith::validation::crd {
namespace {

constexpr std::string_view kRules = "x-kubernetes-validations";

bool has_line_break(std::string_view text) { return text.find_first_of("\r\n") != text.npos; }

bool is_blank(const FieldContext& entry, std::string_view key) {
  return entry.has_member(key) && strip_whitespace(entry.get_text(key)).empty();
}

void check_message(const FieldContext& entry) {
  const std::string_view rule = strip_whitespace(entry.get_text("rule"));
  if (rule.empty()) {
    entry.add_required_error("rule", "rule is not specified");
  } else if (is_blank(entry, "message")) {
    entry.add_invalid_error("message",
                            entry.get_long_detail("message ") + "must be non-empty if specified");
  } else if (has_line_break(strip_whitespace(entry.get_text("message")))) {
    entry.add_invalid_error("message",
                            entry.get_long_detail("message ") + "must not contain line breaks");
  } else if (has_line_break(rule) && !entry.has_member("message")) {
    entry.add_required_error("message", "message must be specified if rule contains line breaks");
  }
}

// Quotes the CEL validation rule `entry` as the API server's internal Go struct.
std::string quote_validation_rule(const FieldContext& entry) {
  static constexpr auto kFields = std::to_array<GoStructField>({
      {"Rule", "rule"},
      {"Message", "message"},
      {"MessageExpression", "messageExpression"},
      {"Reason", "reason", "apiextensions.FieldValueErrorReason"},
      {"FieldPath", "fieldPath"},
      {"OptionalOldSelf", "optionalOldSelf", "bool"},
  });
  if (!entry.has_change(k8s::Change::JsonValuesInErrors))
    return format_go_struct(entry.get_value(), "apiextensions.ValidationRule", kFields);
  std::vector<std::string> members;
  members.reserve(kFields.size());
  for (const auto& [name, key, pointee_type] : kFields) {
    members.push_back(fmt::format(
        "\"{}\":{}", name,
        pointee_type.empty() ? to_go_json(entry.get_text(key)) : to_go_json(entry[key])));
  }
  return "{" + join_strings(members, ",") + "}";
}

// Returns the first later release that compiles the new CEL validation rule `entry`. The release
// after kNewestVersion is assumed to accept every expression that kNewestVersion can evaluate.
std::optional<k8s::KubernetesVersion> find_accepting_version(const Value& entry,
                                                             const CompiledSchema& compiled) {
  const cel::Type self = cel::get_schema_type(*compiled.node).value_or(cel::Type());
  for (cel::Environment environment = compiled.environment;
       environment.version <= k8s::kNewestVersion;) {
    ++environment.version.minor;
    const CompiledRule rule = compile_rule(entry, *compiled.node, self, environment);
    if (rule.error.empty() && rule.message_error.empty()) return environment.version;
  }
  return std::nullopt;
}

void add_compile_error(const FieldContext& entry, std::string_view key, std::string_view detail,
                       const CompiledSchema& compiled) {
  entry.add_invalid_error_with_text(key, quote_validation_rule(entry), detail);
  if (const auto version = find_accepting_version(entry.get_value(), compiled)) {
    entry.set_last_error_code(FieldError::Code::NeedsNewerServer);
    entry.get_errors().back().hint =
        fmt::format("Kubernetes accepts this rule from {}", version->to_string());
  }
}

}  // namespace

void check_validation_rule_fields(const FieldContext& node, const CompiledSchema* compiled) {
  for (const FieldContext& entry : node.get_items(kRules)) {
    check_message(entry);
    if (is_blank(entry, "messageExpression"))
      entry.add_required_error("messageExpression",
                               "messageExpression must be non-empty if specified");
    entry.check_enum("reason", {"FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid",
                                "FieldValueRequired"});
    if (!entry.has_member("fieldPath")) continue;
    const std::string& path = entry.get_text("fieldPath");
    if (is_blank(entry, "fieldPath"))
      entry.add_invalid_error(
          "fieldPath", entry.get_long_detail("fieldPath ") + "must be non-empty if specified");
    if (has_line_break(path))
      entry.add_invalid_error("fieldPath",
                              entry.get_long_detail("fieldPath ") + "must not contain line breaks");
    if (compiled != nullptr && !resolve_field_path(path, *compiled->node) &&
        find_structural_conversion_error(node).empty())
      entry.add_invalid_error("fieldPath",
                              entry.get_long_detail("fieldPath ") + "must be a valid path");
  }
}

void compile_rules(const FieldContext& node, const CompiledSchema& compiled,
                   std::string_view uncorrelatable) {
  const auto& rules = compiled.get_rules();
  if (!rules) {
    node.add_error(kRules,
                   "Internal error: internal error: failed to construct type information for "
                   "x-kubernetes-validations rules: unable to convert structural schema to CEL "
                   "declarations");
    return;
  }
  for (std::size_t index = 0; const FieldContext& entry : node.get_items(kRules)) {
    const CompiledRule& rule = (*rules)[index++];
    if (!rule.error.empty()) add_compile_error(entry, "rule", rule.error, compiled);
    if (!rule.message_error.empty())
      add_compile_error(entry, "messageExpression", rule.message_error, compiled);
    if (rule.uses_old_self && !uncorrelatable.empty()) {
      entry.add_invalid_error("rule",
                              fmt::format("oldSelf cannot be used on the uncorrelatable portion of "
                                          "the schema within {}",
                                          uncorrelatable));
    }
    if (!rule.uses_old_self && entry.has_member("optionalOldSelf"))
      entry.add_invalid_error("optionalOldSelf", "may not be set if oldSelf is not used in rule");
  }
}

}  // namespace crdsmith::validation::crd

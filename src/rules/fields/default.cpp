#include <fmt/format.h>

#include <algorithm>

#include "encoding/json/json.hpp"
#include "rules/fields/rule.hpp"
#include "rules/fields/schema_edit.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::rules {
namespace {

// The API server validates a default against its schema, including CEL validation rules.
bool always_accepts_empty_object(const Value& object) {
  return std::ranges::all_of(
             std::array{"required", "oneOf", "anyOf", "minProperties", "x-kubernetes-validations"},
             [&](const char* keyword) { return object[keyword].is_null(); }) &&
         std::ranges::all_of(object["allOf"].items(), always_accepts_empty_object);
}

class DefaultRule : public Rule {
 public:
  Result<> read_arguments(const Arguments& arguments) {
    TRY(arguments.check_keys({"path", "value", "key"}));
    field_ = TRY(arguments.read_field("path"));
    value_ = *TRY(arguments.get_required_argument("value"));
    list_keys_ = TRY(arguments.read_strings("key"));
    return {};
  }

  RuleEffects get_effects() const override { return {.subject = &field_, .sets_default = true}; }

  Result<> decorate(Value& schema) const override {
    TRY(check_list_keys(schema, field_, list_keys_));
    Value& declared = *TRY(find_field_schema(schema, field_));
    declared.ensure("default") = value_;
    // A default that only some Kubernetes releases reject is reported later, when the decorated CRD
    // is validated.
    if (const validation::FieldErrorList errors = validation::check_default(declared);
        !errors.empty() && !validation::check_default(declared, k8s::kOldestVersion).empty()) {
      return field_.make_error(
          fmt::format("the value {} is invalid for {}", to_json(value_), field_.to_string()),
          "the API server would report: " + validation::format_first_line(errors.front()));
    }
    make_optional(*TRY(find_ancestor_schema(schema, field_)), field_.keys.back());

    // A default applies only if its parent is present. Therefore `spec` and each required ancestor
    // get the default {} if they accept an empty object.
    for (std::size_t levels = 1; levels < field_.keys.size(); ++levels) {
      if (!always_accepts_empty_object(*TRY(find_ancestor_schema(schema, field_, levels)))) break;
      const std::string& name = field_.keys[field_.keys.size() - 1 - levels];
      const bool is_spec = levels + 1 == field_.path.get_steps().size() && name == "spec";
      if (!make_optional(*TRY(find_ancestor_schema(schema, field_, levels + 1)), name) && !is_spec)
        break;
      Value& parent = *TRY(find_ancestor_schema(schema, field_, levels));
      if (parent["default"].is_null()) parent.ensure("default") = Value::map();
    }
    return {};
  }

  Result<> normalize(ObjectEdit& edit) const override {
    if (edit.get_options().is_manifest) return {};
    return edit.for_each_in_scope(field_, list_keys_, [&]() -> Result<> {
      const Value* present = TRY(edit.find(field_.keys));
      if (present != nullptr && (!present->is_null() || edit.find_schema(field_.keys)->nullable))
        return {};
      for (std::vector<std::string> parent = field_.keys; parent.pop_back(), !parent.empty();) {
        const Value* container = TRY(edit.find(parent));
        if (container != nullptr && !container->is_null()) break;
        if (edit.find_schema(parent)->default_value.is_null()) return {};
      }
      return edit.set_field(field_.keys, value_);
    });
  }

 private:
  FieldRef field_;
  Value value_;
  std::vector<std::string> list_keys_;
};

}  // namespace

Result<RulePointer> read_default(const Arguments& arguments) {
  return read_rule<DefaultRule>(arguments);
}

}  // namespace crdsmith::rules

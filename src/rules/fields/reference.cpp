#include <fmt/format.h>

#include <algorithm>

#include "encoding/json/json.hpp"
#include "rules/fields/field_replacement.hpp"
#include "rules/fields/schema_edit.hpp"

namespace crdsmith::rules {
namespace {

Value make_required_schema(const std::vector<std::string>& names) {
  return Value::map({{"required", Value::list_of(names)}});
}

// Returns the scalar of schema `legacy` that converts to `reference`, or std::nullopt if none does.
std::optional<Value> unwrap_reference(const Value& reference, const schema::Schema& legacy) {
  using Type = schema::Schema::Type;
  const Value& external = reference["external"];
  if (reference.members().size() != 1 || !external.is_string()) return std::nullopt;
  if (legacy.type != Type::Number && legacy.type != Type::Boolean) return external;
  Result<Value> scalar = parse_json(external.text(), "");
  if (!scalar || scalar->is_null() || to_json(*scalar) != external.text()) return std::nullopt;
  return *std::move(scalar);
}

// Converts a scalar, or each scalar of a list, to {external: VALUE}.
class ReferenceRule : public FieldReplacementRule {
 public:
  Result<> read_arguments(const Arguments& arguments) {
    TRY(arguments.check_keys({"from", "to", "kinds", "key", "description"}));
    TRY(read_common_arguments(arguments));
    kinds_ = TRY(arguments.read_strings("kinds"));
    return check_siblings(from_, to_);
  }

  RuleEffects get_effects() const override {
    RuleEffects effects = FieldReplacementRule::get_effects();
    effects.exclusive_fields = {&from_, &to_};
    return effects;
  }

  Result<> decorate(Value& schema) const override {
    Value& successor = *TRY(find_field_schema(schema, to_));
    const bool is_list = successor["items"].is_map();
    Value& reference = is_list ? *successor.find("items") : successor;
    Value scalar = reference["properties"]["external"];
    if (scalar["type"].text() != "string") {
      return to_.make_error(
          to_.to_string() +
              " is not a reference: an object, or a list of them, with a string named external",
          "to keep the value as it is, use rename");
    }
    if (!kinds_.empty()) add_kinds(reference);

    scalar.erase("description");
    const Value legacy = TRY(declare_legacy_field(
        schema, is_list ? Value::map({{"type", "array"}, {"items", scalar}}) : scalar));
    if ((legacy["type"].text() == "array") != is_list ||
        (is_list ? legacy["items"] : legacy)["type"].text() == "object") {
      return from_.make_error(fmt::format("{} must be {}", from_.to_string(),
                                          is_list ? "a list of scalars" : "a scalar"));
    }
    TRY(check_optional_field(schema, to_));
    add_exclusivity_constraint(*TRY(find_ancestor_schema(schema, to_)),
                               {from_.keys.back(), to_.keys.back()});
    return {};
  }

 private:
  // With a single kind, a reference may omit `kind`.
  void add_kinds(Value& reference) const {
    if (!reference["properties"]["kind"].is_null()) return;
    for (const std::string name : {"name", "namespace"}) {
      Value& property = reference.ensure("properties").ensure(name);
      if (property.is_null())
        property = Value::map(
            {{"type", "string"}, {"description", fmt::format("The referent's {}.", name)}});
    }
    reference.ensure("properties").ensure("kind") =
        Value::map({{"type", "string"},
                    {"enum", Value::list_of(kinds_)},
                    {"description", "The referent's kind: " + join_strings(kinds_, " or ") + "."}});

    Value by_name =
        make_required_schema(kinds_.size() > 1 ? std::vector<std::string>{"name", "kind"}
                                               : std::vector<std::string>{"name"});
    by_name.ensure("not") = make_required_schema({"external"});
    Value external = make_required_schema({"external"});
    external.ensure("not").ensure("anyOf") =
        Value::list({make_required_schema({"name"}), make_required_schema({"namespace"}),
                     make_required_schema({"kind"})});
    add_constraint(reference, "oneOf", Value::list({by_name, external}));
  }

  // Numbers are rejected for a string field, because YAML parses an unquoted 1.10 as 1.1.
  bool requires_strings(const ObjectEdit& edit) const {
    using Type = schema::Schema::Type;
    const schema::Schema& legacy = *edit.find_schema(from_.keys);
    return (legacy.type == Type::List ? legacy.get_item_schema() : legacy).type == Type::String;
  }

  Result<Value> wrap_scalar(Value scalar, const ObjectEdit& edit, const std::string& index) const {
    if (scalar.is_null() || scalar.is_map() || scalar.is_list() ||
        (!scalar.is_string() && requires_strings(edit))) {
      return make_bad_input_error(fmt::format("{}{} must be a string, not {}",
                                              edit.format_path(from_.keys), index,
                                              scalar.type_name()));
    }
    Value reference;
    reference.ensure("external") = scalar.is_string() ? std::move(scalar) : to_json(scalar);
    return reference;
  }

  Result<Value> convert_value(Value legacy, const ObjectEdit& edit) const override {
    const schema::Schema* schema = edit.find_schema(to_.keys);
    if (schema == nullptr || schema->type != schema::Schema::Type::List)
      return wrap_scalar(std::move(legacy), edit, "");
    if (!legacy.is_list())
      return make_bad_input_error(fmt::format("{} must be a list, not {}",
                                              edit.format_path(from_.keys), legacy.type_name()));
    for (std::size_t index = 0; Value& item : legacy.items()) {
      const std::string index_suffix = item.is_string() ? "" : fmt::format("[{}]", index);
      item = TRY(wrap_scalar(std::move(item), edit, index_suffix));
      ++index;
    }
    return legacy;
  }

  std::optional<Value> convert_to_legacy_value(const Value& successor,
                                               const schema::Schema& legacy) const override {
    if (!successor.is_list()) return unwrap_reference(successor, legacy);
    Value values = Value::list();
    for (const Value& reference : successor.items()) {
      std::optional<Value> value = unwrap_reference(reference, legacy.get_item_schema());
      if (!value) return std::nullopt;
      values.append(*std::move(value));
    }
    return values;
  }

  const std::vector<std::string>& get_owned_suffix(const Value& converted) const override {
    return converted.is_list() ? no_suffix_ : external_suffix_;
  }
  bool is_always_overridden(const Value& converted) const override {
    return converted.is_list() && converted.items().empty();
  }

  std::vector<std::string> kinds_;
  std::vector<std::string> no_suffix_;
  std::vector<std::string> external_suffix_ = {"external"};
};

}  // namespace

Result<RulePointer> read_reference(const Arguments& arguments) {
  return read_rule<ReferenceRule>(arguments);
}

}  // namespace crdsmith::rules

#include "validation/crd/decode.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <utility>

#include "base/byte_encoding.hpp"
#include "k8s/release_changes.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation::crd {
namespace {

// Maps the fields of a Go struct to their Go types. "any" accepts every value.
using GoStruct = std::map<std::string_view, std::string_view>;

constexpr std::string_view kSchema = "v1.JSONSchemaProps";
constexpr std::string_view kStringMap = "map[string]";

// One struct per line, as "NAME FIELD:TYPE FIELD:TYPE".
constexpr std::string_view kStructs =
    "v1.CustomResourceDefinition apiVersion:string kind:string metadata:any "
    "spec:v1.CustomResourceDefinitionSpec status:v1.CustomResourceDefinitionStatus\n"

    "v1.CustomResourceDefinitionSpec group:string names:v1.CustomResourceDefinitionNames "
    "scope:v1.ResourceScope versions:[]v1.CustomResourceDefinitionVersion "
    "conversion:v1.CustomResourceConversion preserveUnknownFields:bool\n"

    "v1.CustomResourceDefinitionNames plural:string singular:string shortNames:[]string "
    "kind:string listKind:string categories:[]string\n"

    "v1.CustomResourceDefinitionVersion name:string served:bool storage:bool deprecated:bool "
    "deprecationWarning:*string schema:v1.CustomResourceValidation "
    "subresources:v1.CustomResourceSubresources "
    "additionalPrinterColumns:[]v1.CustomResourceColumnDefinition "
    "selectableFields:[]v1.SelectableField\n"

    "v1.CustomResourceValidation openAPIV3Schema:v1.JSONSchemaProps\n"
    "v1.CustomResourceSubresources status:v1.CustomResourceSubresourceStatus "
    "scale:v1.CustomResourceSubresourceScale\n"
    "v1.CustomResourceSubresourceStatus\n"
    "v1.CustomResourceSubresourceScale specReplicasPath:string statusReplicasPath:string "
    "labelSelectorPath:string\n"
    "v1.CustomResourceColumnDefinition name:string type:string format:string description:string "
    "priority:int32 jsonPath:string\n"
    "v1.SelectableField jsonPath:string\n"

    "v1.CustomResourceConversion strategy:v1.ConversionStrategyType webhook:v1.WebhookConversion\n"
    "v1.WebhookConversion clientConfig:v1.WebhookClientConfig conversionReviewVersions:[]string\n"
    "v1.WebhookClientConfig url:*string service:v1.ServiceReference caBundle:[]uint8\n"
    "v1.ServiceReference namespace:string name:string path:string port:int32\n"

    "v1.CustomResourceDefinitionStatus conditions:[]v1.CustomResourceDefinitionCondition "
    "acceptedNames:v1.CustomResourceDefinitionNames storedVersions:[]string "
    "observedGeneration:int64\n"
    "v1.CustomResourceDefinitionCondition type:v1.CustomResourceDefinitionConditionType "
    "status:v1.ConditionStatus lastTransitionTime:string reason:string message:string "
    "observedGeneration:int64\n"

    "v1.JSONSchemaProps id:string $schema:v1.JSONSchemaURL $ref:*string description:string "
    "type:string format:string title:string default:any example:any enum:[]v1.JSON "
    "maximum:float64 exclusiveMaximum:bool minimum:float64 exclusiveMinimum:bool "
    "multipleOf:float64 maxLength:int64 minLength:int64 pattern:string maxItems:int64 "
    "minItems:int64 uniqueItems:bool maxProperties:int64 minProperties:int64 required:[]string "
    "items:SchemaOrList allOf:[]v1.JSONSchemaProps oneOf:[]v1.JSONSchemaProps "
    "anyOf:[]v1.JSONSchemaProps not:v1.JSONSchemaProps properties:map[string]v1.JSONSchemaProps "
    "additionalProperties:SchemaOrBool patternProperties:map[string]v1.JSONSchemaProps "
    "dependencies:v1.JSONSchemaDependencies additionalItems:SchemaOrBool "
    "definitions:v1.JSONSchemaDefinitions externalDocs:v1.ExternalDocumentation nullable:bool "
    "x-kubernetes-preserve-unknown-fields:*bool x-kubernetes-embedded-resource:bool "
    "x-kubernetes-int-or-string:bool x-kubernetes-list-map-keys:[]string "
    "x-kubernetes-list-type:*string x-kubernetes-map-type:*string "
    "x-kubernetes-validations:v1.ValidationRules\n"

    "v1.ExternalDocumentation description:string url:string\n"
    "v1.ValidationRule rule:string message:string messageExpression:string "
    "reason:*v1.FieldValueErrorReason fieldPath:string optionalOldSelf:*bool";

// Returns null if `type` is not a struct.
const GoStruct* find_struct(std::string_view type) {
  static const std::map<std::string_view, GoStruct> kByName = [] {
    std::map<std::string_view, GoStruct> structs;
    for (const auto line : std::views::split(kStructs, '\n')) {
      GoStruct* fields = nullptr;
      for (const auto token : std::views::split(line, ' ')) {
        const std::string_view word(token);
        if (fields == nullptr) {
          fields = &structs[word];
        } else {
          fields->emplace(word.substr(0, word.find(':')), word.substr(word.find(':') + 1));
        }
      }
    }
    return structs;
  }();
  const auto found = kByName.find(type);
  return found != kByName.end() ? &found->second : nullptr;
}

// Returns the element type of the slice `type`, or an empty string if it is not a slice.
std::string_view get_item_type(std::string_view type) {
  if (type == "v1.ValidationRules") return "v1.ValidationRule";
  return type.starts_with("[]") ? type.substr(2) : "";
}

// Returns the value type of the map `type`, or an empty string if it is not a map.
std::string_view get_map_value_type(std::string_view type) {
  if (type == "v1.JSONSchemaDefinitions") return kSchema;
  if (type == "v1.JSONSchemaDependencies") return "SchemaOrNames";
  return type.starts_with(kStringMap) ? type.substr(kStringMap.size()) : "";
}

bool is_zero_value(const Value& value) {
  if (value.type() == Value::Type::Boolean) return !value.is_true();
  return value.is_string() && value.text().empty();
}

Value copy_source_position(Value value, const Value& source) {
  value.set_position(source.position());
  return value;
}

class Decoder {
 public:
  Decoder(k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors)
      : kubernetes_version_(kubernetes_version), errors_(errors) {}

  // Returns null if `value` is not of the Go type `type`.
  Value decode_value(const Value& value, std::string_view type) {
    if (type == "string") return value.is_string() ? value : report_type_mismatch(value, type);
    if (type == "any" || type == "v1.JSON") return value;
    if (type.starts_with('*')) return decode_value(value, type.substr(1));
    if (type.starts_with("SchemaOr")) return decode_union(value, type);
    if (type == "[]uint8" && value.is_string()) return decode_bytes(value);
    if (const GoStruct* fields = find_struct(type))
      return value.is_map() ? decode_struct(value, type, *fields)
                            : report_type_mismatch(value, type);
    if (const std::string_view item = get_item_type(type); !item.empty())
      return value.is_list() ? decode_list(value, item) : report_type_mismatch(value, type);
    if (const std::string_view member = get_map_value_type(type); !member.empty())
      return value.is_map() ? decode_map(value, member) : report_type_mismatch(value, type);
    return decode_scalar(value, type);
  }

 private:
  struct Step {
    std::string_view key;          // Empty for an item of a list.
    std::string_view struct_name;  // The struct that declares `key`; empty for a map key.
    std::size_t index = 0;
    bool is_item = false;
  };

  Value decode_child(Step step, const Value& value, std::string_view type) {
    steps_.push_back(step);
    Value decoded = decode_value(value, type);
    steps_.pop_back();
    return decoded;
  }

  // Go decodes a null in a slice or map as the zero value.
  Value decode_element(Step step, const Value& value, std::string_view type) {
    if (!value.is_null()) return decode_child(step, value, type);
    if (type == "string") return copy_source_position("", value);
    return find_struct(type) != nullptr ? copy_source_position(Value::map(), value) : value;
  }

  Value decode_struct(const Value& value, std::string_view type, const GoStruct& fields) {
    Value decoded = copy_source_position(Value::map(), value);
    for (const auto& [key, member] : value.members()) {
      const auto field = fields.find(key);
      if (field == fields.end() ||
          (key == "observedGeneration" &&
           !k8s::has_change(kubernetes_version_, k8s::Change::CrdObservedGeneration))) {
        report_unknown_field(key, member);
      } else if (!member.is_null()) {
        Value decoded_member =
            decode_child({.key = key, .struct_name = type}, member, field->second);
        const bool keeps_zero = field->second.starts_with('*') || field->second == "any" ||
                                field->second == "SchemaOrBool";
        if (!decoded_member.is_null() && (keeps_zero || !is_zero_value(decoded_member)))
          decoded.ensure(key) = std::move(decoded_member);
      }
    }
    return decoded;
  }

  Value decode_list(const Value& value, std::string_view type) {
    Value decoded = copy_source_position(Value::list(), value);
    for (std::size_t index = 0; const Value& item : value.items())
      decoded.append(decode_element({.index = index++, .is_item = true}, item, type));
    return decoded;
  }

  Value decode_map(const Value& value, std::string_view type) {
    Value decoded = copy_source_position(Value::map(), value);
    for (const auto& [key, member] : value.members())
      decoded.ensure(key) = decode_element({.key = key}, member, type);
    return decoded;
  }

  // These types have custom unmarshalers, to which strict decoding does not apply.
  Value decode_union(const Value& value, std::string_view type) {
    const bool was_lenient = std::exchange(is_lenient_, true);
    Value decoded = copy_source_position(Value::list(), value);
    if (value.is_map()) {
      decoded = decode_value(value, kSchema);
    } else if (type == "SchemaOrBool") {
      decoded = value.type() == Value::Type::Boolean
                    ? value
                    : report_decode_error(value, "boolean or JSON schema expected");
    } else if (value.is_list()) {
      decoded = decode_list(value, type == "SchemaOrList" ? kSchema : "string");
    }
    is_lenient_ = was_lenient;
    return decoded;
  }

  Value decode_bytes(const Value& value) {
    return decode_base64(value.text()) ? value : report_decode_error(value, "illegal base64 data");
  }

  Value decode_scalar(const Value& value, std::string_view type) {
    if (type == "bool")
      return value.type() == Value::Type::Boolean ? value : report_type_mismatch(value, type);
    // The remaining named types are strings.
    if (type.starts_with("v1."))
      return value.is_string() ? value : report_type_mismatch(value, type);
    if (!value.is_number()) return report_type_mismatch(value, type);
    if (type == "float64") return value;
    const std::string literal = to_go_json(value);
    const auto integer = parse_number<std::int64_t>(literal);
    if (integer && (type == "int64" || std::in_range<std::int32_t>(*integer)))
      return copy_source_position(*integer, value);
    return report_type_mismatch(value, type, "number " + literal);
  }

  Value report_type_mismatch(const Value& value, std::string_view type,
                             std::string actual_type = {}) {
    if (actual_type.empty()) actual_type = value.is_number() ? "number" : value.type_name();
    if (actual_type == "boolean") actual_type = "bool";
    std::string_view struct_name;
    std::vector<std::string> keys;
    for (const Step& step : steps_) {
      if (step.struct_name.empty()) continue;
      keys.emplace_back(step.key);
      struct_name = step.struct_name;
      // These types have custom unmarshalers.
      if ((step.key == "items" || step.key == "additionalProperties") &&
          !k8s::has_change(kubernetes_version_, k8s::Change::NestedDecodeErrorPaths))
        break;
    }
    return report_decode_error(
        value,
        fmt::format("json: cannot unmarshal {} into Go struct field {}.{} of type {}", actual_type,
                    struct_name.substr(struct_name.find('.') + 1), join_strings(keys, "."), type));
  }

  Value report_decode_error(const Value& value, std::string message) {
    errors_.push_back({FieldError::Reason::TypeInvalid, format_field_path(), std::move(message),
                       value.position()});
    return {};
  }

  void report_unknown_field(std::string_view key, const Value& value) {
    steps_.push_back({.key = key});
    errors_.push_back(make_unknown_field_error(format_field_path(), value.position()));
    errors_.back().is_warning = is_lenient_;
    steps_.pop_back();
  }

  std::string format_field_path() const {
    std::string text;
    for (const Step& step : steps_) {
      text += step.is_item ? fmt::format("[{}]", step.index)
                           : fmt::format("{}{}", text.empty() ? "" : ".", step.key);
    }
    return text;
  }

  k8s::KubernetesVersion kubernetes_version_;
  FieldErrorList& errors_;
  std::vector<Step> steps_;
  bool is_lenient_ = false;
};

}  // namespace

Value decode_crd(const Value& document, FieldErrorList& errors,
                 k8s::KubernetesVersion kubernetes_version) {
  return Decoder(kubernetes_version, errors).decode_value(document, "v1.CustomResourceDefinition");
}

}  // namespace crdsmith::validation::crd

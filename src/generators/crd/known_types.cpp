#include "generators/crd/known_types.hpp"

#include <array>

#include "encoding/yaml/yaml_reader.hpp"

namespace crdsmith::generators {
namespace {

struct KnownType {
  std::string_view package;
  std::string_view name;
  std::string_view schema;
};

constexpr std::string_view kTime = "{type: string, format: date-time}";
constexpr std::string_view kAnyJson = "x-kubernetes-preserve-unknown-fields: true";

constexpr std::array kKnownTypes = {
    KnownType{golang::kMetaPackage, "ObjectMeta", "type: object"},
    KnownType{golang::kMetaPackage, "Time", kTime},
    KnownType{golang::kMetaPackage, "MicroTime", kTime},
    KnownType{golang::kMetaPackage, "Duration", "type: string"},
    KnownType{golang::kMetaPackage, "Fields", "{type: object, additionalProperties: true}"},
    KnownType{"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured", "Unstructured", "type: object"},
    KnownType{"k8s.io/apimachinery/pkg/runtime", "RawExtension",
              "{type: object, x-kubernetes-preserve-unknown-fields: true}"},
    KnownType{"k8s.io/apiextensions-api/pkg/apis/apiextensions/v1", "JSON", kAnyJson},
    KnownType{"k8s.io/apiextensions-api/pkg/apis/apiextensions/v1beta1", "JSON", kAnyJson},
    KnownType{"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1", "JSON", kAnyJson},
    KnownType{"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1", "JSON", kAnyJson},
    KnownType{"k8s.io/apimachinery/pkg/util/intstr", "IntOrString",
              "{anyOf: [{type: integer}, {type: string}], x-kubernetes-int-or-string: true}"},
    KnownType{"k8s.io/apimachinery/pkg/api/resource", "Quantity", R"(
anyOf: [{type: integer}, {type: string}]
x-kubernetes-int-or-string: true
pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
)"},
};

constexpr std::string_view kEmbeddedObjectMeta = R"(
name: {type: string}
namespace: {type: string}
annotations: {type: object, additionalProperties: {type: string}}
labels: {type: object, additionalProperties: {type: string}}
finalizers: {type: array, items: {type: string}}
)";

Value parse_known_schema(std::string_view yaml) { return parse_yaml(yaml, "").value().front(); }

}  // namespace

std::optional<SchemaNode> find_known_schema(const golang::ResolvedType& type,
                                            const SchemaOptions& options) {
  for (const KnownType& known : kKnownTypes) {
    if (!type.has_qualified_name(known.package, known.name)) continue;
    if (known.name == "ObjectMeta" && options.keeps_references) break;
    SchemaNode node{.keywords = parse_known_schema(known.schema),
                    .location = type.type.get_location(),
                    .has_explicit_type = true};
    if (known.name == "ObjectMeta" && options.generate_embedded_object_meta) {
      for (const auto& [name, schema] : parse_known_schema(kEmbeddedObjectMeta).members()) {
        node.properties.emplace(name, SchemaNode{.keywords = schema, .location = node.location});
      }
    }
    return node;
  }
  return std::nullopt;
}

}  // namespace crdsmith::generators

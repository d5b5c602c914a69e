#include "validation/crd/crd_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "e2e/cluster_test.hpp"
#include "e2e/verdicts/causes.hpp"
#include "k8s/release_changes.hpp"
#include "support/fixtures/sample_crd.hpp"
#include "support/random/random_schema.hpp"

namespace crdsmith::testing {
namespace {

using validation::FieldError;

// Each line edits the sample CRD so that the API server rejects it.
constexpr std::string_view kInvalidEdits =
    R"({spec/colour: red, root/colour: red, metadata/colour: red}
{version/served: 'yes'}
{spec/names/shortNames: sm}
{field: {type: string, maxLength: 1.5}}
{field: {type: array, items: {type: 3}}}
{field: {type: object, additionalProperties: none}}
{metadata/labels: {app: 1}}
{metadata/name: other.example.com}
{metadata/name: null}
{metadata/name: Samples.example.com, spec/names/plural: Samples}
{metadata/labels: {'a b': 'c d'}, metadata/annotations: {'a/b/c': x}, metadata/finalizers: ['a b']}
{metadata/name: samples.shop, spec/group: shop}
{metadata/name: samples.shop.k8s.io, spec/group: shop.k8s.io}
{metadata/name: samples.k8s.io, spec/group: k8s.io, metadata/annotations: {api-approved.kubernetes.io: 'yes'}}
{spec/scope: Global, spec/names/kind: My_Kind, spec/names/categories: [A]}
{spec/scope: null, spec/names/kind: null}
{spec/names/listKind: Sample}
{spec/preserveUnknownFields: true}
{spec/versions: []}
{version/name: V1, version/storage: false}
{version/schema: null}
{spec/versions/1: {name: v1, storage: true}}
{spec/versions/1: {name: v2, storage: true, schema: {openAPIV3Schema: {type: string}}}}
{version/deprecationWarning: old}
{version/deprecated: true, version/deprecationWarning: "é\told"}
{spec/conversion: {}}
{spec/conversion: {strategy: Webhook}}
{spec/conversion/strategy: None}
{spec/conversion/webhook/conversionReviewVersions: [v2, v2, V3]}
{spec/conversion/webhook/clientConfig: {url: 'http://a:b@/x?y#z'}}
{spec/conversion/webhook/clientConfig/url: 'https://example.com'}
{spec/conversion/webhook/clientConfig/service: {name: a, port: 0, path: 'ab//C'}}
{version/subresources/scale: {specReplicasPath: spec.a, labelSelectorPath: .a}}
{version/additionalPrinterColumns: [{}, {name: a, type: text, format: big, jsonPath: a}]}
{version/selectableFields: [{}, {jsonPath: .spec}, {jsonPath: .a}, {jsonPath: ".spec['size']"}, {jsonPath: size}]}
{version/selectableFields: [{jsonPath: .metadata.name}, {jsonPath: .spec.size}, {jsonPath: .spec.size}]}
{version/selectableFields: [{jsonPath: .spec.notes.a}, {jsonPath: .spec.notes.b}, {jsonPath: .spec.notes.c}, {jsonPath: .spec.notes.d}, {jsonPath: .spec.notes.e}, {jsonPath: .spec.notes.f}, {jsonPath: .spec.notes.g}, {jsonPath: .spec.notes.h}, {jsonPath: .spec.size}]}
{version/selectableFields: [{jsonPath: .spec.size}], spec/versions/1: {name: v2, selectableFields: [{jsonPath: .spec.size}], schema: {openAPIV3Schema: {type: object}}}}
{version/selectableFields: [{jsonPath: .a}], root: {type: object}, spec/versions/1: {name: v2, schema: {openAPIV3Schema: {type: object}}}}
{root/type: array, root/nullable: true}
{root/additionalProperties: true}
{root/anyOf: [{properties: {other: {}, spec: {items: {}}, metadata: {}}}]}
{root/properties/metadata/description: Text, root/properties/kind: {type: integer}}
{root/properties/metadata/properties/name/default: a}
{field: {}}
{root/properties/spec/properties/ports/x-kubernetes-int-or-string: true}
{root/properties/metadata/x-kubernetes-list-map-keys: []}
{field: {type: string, id: a}, version/selectableFields: [{jsonPath: .spec.size}]}
{field: {type: array}}
{field: {type: 'null'}}
{field: {type: string, $schema: draft4}}
{field: {$ref: a, id: b, definitions: {c: {type: d}}, patternProperties: {e: {}}, dependencies: {}}}
{field: {type: array, items: [{type: string}], additionalItems: false, uniqueItems: true}}
{field: {type: object, properties: {a: {type: string}}, additionalProperties: false}}
{field: {type: string, pattern: '(?=a)'}}
{field: {type: string, not: {type: string, default: a, description: b, nullable: true}}}
{field: {type: object, x-kubernetes-preserve-unknown-fields: false}}
{field: {x-kubernetes-int-or-string: true, x-kubernetes-embedded-resource: true}}
{field: {type: integer, default: a}}
{field: {type: string, format: date, default: a}}
{field: {x-kubernetes-int-or-string: true, format: int-or-string, default: 1}}
{field: {type: integer, default: 1, allOf: [{format: int32}, {format: int64}]}}

{field: {type: object, default: {a: 1}}}
{field: {type: object, required: [a], default: {}, properties: {a: {type: string, default: b}}}}
{field: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > 1}]}}
{field: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > oldSelf}]}}
{field: {type: integer, default: 1, x-kubernetes-validations: [{rule: self.a}]}}
{root/properties/spec/properties/template/default: {kind: A}}
{root/properties/spec/properties/template/properties: {metadata: {type: object, properties: {name: {type: string, default: a/b}}}}}
{field: {type: string, x-kubernetes-list-type: bag, x-kubernetes-map-type: loose}}
{field: {type: array, x-kubernetes-list-type: set, items: {type: object, nullable: true}}}
{field: {type: array, x-kubernetes-list-type: map, items: {type: string}}}
{field: {type: array, x-kubernetes-list-map-keys: [a], items: {type: object}}}
{field: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b, b], items: {type: object, properties: {a: {type: object, nullable: true}}}}}
{field: {type: integer, x-kubernetes-validations: [{}, {rule: "1 ==\n1"}, {rule: 'true', message: ' ', messageExpression: ' ', reason: Bad, fieldPath: .a}]}}
{field: {type: integer, x-kubernetes-validations: [{rule: self}, {rule: "self == 'a'", message: <b>}]}}
{field: {type: integer, x-kubernetes-validations: [{rule: 'true', messageExpression: self, optionalOldSelf: false}]}}
{field: {type: array, maxItems: 2, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}}
{field: {x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: 'true'}]}})";

// Each line edits the sample CRD so that the API server still accepts it.
constexpr std::string_view kValidEdits = R"({}
{field: {x-kubernetes-int-or-string: true, default: {}}}
{root/properties/metadata/items: []}
{version/selectableFields: [{jsonPath: .spec.size}, {jsonPath: .spec.notes.a}]}
{metadata/namespace: shop, status: {storedVersions: [v0], conditions: null}}
{metadata/name: samples.k8s.io, spec/group: k8s.io, metadata/annotations: {api-approved.kubernetes.io: 'https://example.com/1'}}
{field: {type: array, items: {type: string, colour: red}}}
{field: {type: string, default: null, pattern: '', uniqueItems: false, description: null}}
{field: {type: object, additionalProperties: {type: integer, default: a}}}
{field: {type: object, properties: {a: {type: string}}, additionalProperties: true}}
{field: {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}]}}
{field: {type: array, x-kubernetes-list-type: set, default: [a, a], items: {type: string}}})";

constexpr std::string_view kKeywords = R"(
- type: [object, array, string, integer, number, boolean, 'null', '', 1]
- default: [1, red, {}, [], {size: -1}, {other: 1}, [{port: a}], true, 1.5]
- nullable: [true, false]
- items: [{}, {type: string}, {type: object}, [{}], [], true]
- properties: [{}, {a: {}}, {metadata: {type: string}}, {kind: {type: string, default: A}}]
- additionalProperties: [true, false, {}, {type: integer}]
- required: [[size], [], [port, other]]
- anyOf: [[{type: integer}, {type: string}], [{properties: {size: {minimum: 1}}}], [{items: {}}]]
- allOf: [[{anyOf: [{type: integer}, {type: string}]}], [{description: a}], []]
- not: [{}, {required: [size]}, {additionalProperties: true}]
- description: [Text]
- example: [1]
- pattern: ['^b', '[']
- enum: [[], [1], [blue]]
- maximum: [0, 0.5]
- maxLength: [1, 2.5]
- uniqueItems: [true]
- $ref: [a]
- colour: [red]
- x-kubernetes-preserve-unknown-fields: [true, false]
- x-kubernetes-embedded-resource: [true]
- x-kubernetes-int-or-string: [true]
- x-kubernetes-list-type: [atomic, set, map, '']
- x-kubernetes-list-map-keys: [[port], [open], [other], []]
- x-kubernetes-map-type: [atomic, granular, other]
- x-kubernetes-validations: [[{rule: 'false'}], [{rule: self > 0}], [{rule: has(self.size)}],
    [{rule: oldSelf.hasValue(), optionalOldSelf: true}], [{rule: 'true', fieldPath: .port}]]
)";

class Mutator {
 public:
  explicit Mutator(std::uint32_t seed) : engine_(seed) {}

  Value mutate_crd(Value crd) {
    Value& versions = crd.ensure("spec").ensure("versions");
    if (pick_random_index(4) == 0) {
      Value second = versions.items()[0];
      second.ensure("name") = "v2";
      second.ensure("storage") = false;
      versions.append(std::move(second));
    }
    for (std::size_t edits = 1 + pick_random_index(3); edits > 0; --edits) {
      std::vector<Value*> nodes;
      for (Value& version : versions.items())
        add_nodes(version.ensure("schema").ensure("openAPIV3Schema"), nodes);
      const Member& keyword =
          keywords_.items()[pick_random_index(keywords_.items().size())].members()[0];
      nodes[pick_random_index(nodes.size())]->ensure(keyword.key) =
          keyword.value.items()[pick_random_index(keyword.value.items().size())];
    }
    if (pick_random_index(2) == 0) corrupt_value(crd.ensure("spec"));
    return crd;
  }

 private:
  std::size_t pick_random_index(std::size_t count) { return engine_() % count; }

  static void add_nodes(Value& node, std::vector<Value*>& nodes) {
    if (!node.is_map()) return;
    nodes.push_back(&node);
    for (const char* key : {"items", "additionalProperties", "not"}) {
      if (Value* below = node.find(key)) add_nodes(*below, nodes);
    }
    for (const Member& property : node["properties"].members())
      add_nodes(node.ensure("properties").ensure(property.key), nodes);
  }

  // Replaces a random descendant of `value` with one of `invalid_values_`.
  void corrupt_value(Value& value) {
    Value* part = nullptr;
    if (!value.members().empty())
      part = value.find(value.members()[pick_random_index(value.members().size())].key);
    if (!value.items().empty()) part = &value.items()[pick_random_index(value.items().size())];
    if (!(part->members().empty() && part->items().empty()) && pick_random_index(6) != 0) {
      corrupt_value(*part);
    } else {
      *part = invalid_values_.items()[pick_random_index(invalid_values_.items().size())];
    }
  }

  std::mt19937 engine_;
  const Value keywords_ = from_yaml(kKeywords);
  const Value invalid_values_ = from_yaml("[null, null, '', '', Odd_, .a, {}, [], 0, false]");
};

// Returns `field` and `message` as "FIELD: MESSAGE", without the values that crdsmith abbreviates
// or redacts, RE2's error text, and the random name that the API server assigns to an object type.
std::string normalize_message(const std::string& field, std::string message) {
  for (const char* detail :
       {": must contain unique version", ": must have exactly one version", ": only [Description",
        ": must only have a single schema", ": user information", ": query parameters"}) {
    if (message.contains(detail)) message.erase(0, message.find(detail));
  }
  const std::size_t end = std::min(message.find("error parsing regexp"), message.find("selfType"));
  return fmt::format("{}: {}", field, strip_pointer_values(message.substr(0, end)));
}

class CrdCheck : public ClusterTest {
 protected:
  // Returns whether the API server accepts `crd`.
  bool expect_same_verdict(const Value& crd) const {
    const client::HttpResponse response = create_as_dry_run(crd);
    validation::FieldErrorList errors = validation::check_crd(schema::Crd(crd), server_version_);
    std::erase_if(errors, [](const FieldError& error) { return error.is_warning; });
    if (response.status_code == 0) {
      // The API server's validation panics on a few invalid CRDs, which aborts the request.
      EXPECT_THAT(response.error_message, HasSubstr("reset by server"));
      EXPECT_FALSE(errors.empty());
      return false;
    }
    const client::ApiResponse reply{response.status_code,
                                    value_or_throw(parse_json(response.body, "reply"))};
    if (reply.status_code == client::ApiResponse::kBadRequest) {
      expect_decoding_error(reply.get_message(), errors);
      return false;
    }
    std::vector<std::string> local_result;
    std::vector<std::string> server_result;
    for (const FieldError& error : errors)
      local_result.push_back(normalize_message(error.field, error.message));
    for (const Value& cause : reply.body["details"]["causes"].items()) {
      const std::string& message = cause["message"].text();
      // crdsmith rejects `type: "null"` without validating defaults against it.
      if (!message.contains("must be of type null"))
        server_result.push_back(normalize_message(cause["field"].text(), message));
    }
    std::ranges::sort(local_result);
    std::ranges::sort(server_result);
    EXPECT_TRUE(reply.is_ok() || reply.status_code == client::ApiResponse::kInvalid)
        << reply.get_message();
    EXPECT_EQ(join_strings(local_result, "\n"), join_strings(server_result, "\n"));
    return reply.is_ok();
  }

 private:
  // Uses the transport directly, so that the request is not retried.
  client::HttpResponse create_as_dry_run(const Value& crd) const {
    return transport_
        .start_request(
            {.method = "POST",
             .target = "/apis/apiextensions.k8s.io/v1/"
                       "customresourcedefinitions?dryRun=All&fieldValidation=Strict",
             .headers = {"Content-Type: application/json",
                         fmt::format("Authorization: Bearer {}", ControlPlane::kAdminToken)},
             .body = to_json(crd),
             .credentials = std::make_shared<client::Credentials>()})
        .wait_for_response();
  }

  // The API server reports the first field with a wrong type, or else every unknown field.
  static void expect_decoding_error(const std::string& message,
                                    const validation::FieldErrorList& errors) {
    std::vector<std::string> local_result;
    std::size_t named = 0;
    for (const FieldError& error : errors) {
      local_result.push_back(validation::format_first_line(error));
      const bool is_unknown = error.reason == FieldError::Reason::UnknownField;
      if (is_unknown ? message.contains('"' + error.field + '"') : message.ends_with(error.message))
        ++named;
    }
    const std::size_t unknown =
        split_nonempty_parts(replace_all(message, "unknown field", "\n"), '\n').size() - 1;
    EXPECT_GE(named, std::max<std::size_t>(unknown, 1)) << message << "\n"
                                                        << join_strings(local_result, "\n");
  }

  const k8s::KubernetesVersion server_version_ = get_server_version();
  mutable client::Transport transport_{plane_.make_connection()};
};

TEST_F(CrdCheck, RefusesWithTheServersCauses) {
  for (const std::string& edits : split_nonempty_parts(kInvalidEdits, '\n')) {
    SCOPED_TRACE(edits);
    const bool is_dropped = edits.starts_with("{version/selectableFields") &&
                            !k8s::has_change(get_server_version(), k8s::Change::SelectableFields);
    EXPECT_EQ(expect_same_verdict(make_sample_crd(edits)), is_dropped);
  }
}

TEST_F(CrdCheck, AcceptsTheCrdsThatTheServerAccepts) {
  for (const std::string& edits : split_nonempty_parts(kValidEdits, '\n')) {
    SCOPED_TRACE(edits);
    EXPECT_TRUE(expect_same_verdict(make_sample_crd(edits)));
  }
}

// CRDSMITH_MUTATIONS sets the number of mutated CRDs.
TEST_F(CrdCheck, AgreesOnRandomMutations) {
  const auto count =
      parse_number<std::uint32_t>(get_environment_variable("CRDSMITH_MUTATIONS")).value_or(300);
  const Value sample = make_sample_crd();
  std::uint32_t accepted = 0;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    Value crd = seed % 2 == 0 ? sample : make_sample_crd("{version/subresources: null}");
    if (seed % 4 == 1) {
      get_root_schema(crd) = RandomSchemas(seed).make_schema();
    }
    crd = Mutator(seed).mutate_crd(std::move(crd));
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, to_json(crd)));
    if (expect_same_verdict(crd)) ++accepted;
  }
  EXPECT_GT(accepted, count / 20);
  EXPECT_LT(accepted, count / 2);
}

}  // namespace
}  // namespace crdsmith::testing

#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "rules/resolve/terraform/state.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

// Tests conflict lists, which only an SDK schema dump contains, so the provider in tests/e2e cannot
// cover them.
namespace crdsmith::testing {
namespace {

TEST(Terraform, ReadsConflictsFromSdkDumpAndReferencesFromRules) {
  const TemporaryDirectory files;
  const std::string dump = files.write_file("sdk.yaml", R"(
ResourcesMap:
  x_gadget:
    Schema:
      size: {Type: 2, Optional: true, ConflictsWith: [limits.0.max_cpu]}
      region: {Type: 4, Optional: true, ExactlyOneOf: [region, client_id]}
      client_id: {Type: 4, Optional: true}
      hosts: {Type: TypeSet, Optional: true}
      usage: {Type: TypeMap, Computed: true}
      limits: {Type: 5, MaxItems: 1, Optional: true, Elem: {Schema: {max_cpu: {Type: 2}}}}
)");
  const std::string state = files.write_file("state.yaml", R"(
format_version: "1.0"
values:
  root_module:
    child_modules:
    - resources:
      - address: module.m.x_gadget.g
        type: x_gadget
        values: {client_id: c, hosts: [a, b], limits: [{max_cpu: 4}], usage: {cpu_used: 1}}
)");
  const std::string rules = files.write_file(
      "rules.yaml", format_field_rules_file("terraform:\n  references: [{tfField: client_id, key: "
                                            "idRef}, {tfField: hosts, key: hostRefs}]"));
  // The state has no region, so a desired spec that required one would be invalid.
  Value schema = make_gadget_schema();
  schema.ensure("properties").ensure("spec").erase("required");
  const auto resolve = [&](std::string_view spec, const std::string& owned) {
    Value object = make_gadget_object(spec);
    object.ensure("metadata").ensure("managedFields") =
        from_yaml("[{manager: user, operation: Apply, fieldsV1: {'f:spec': " + owned + "}}]");
    return run_program({kCrdsmith, "resolve", "-f", "-", "--live", state, "--terraform-schema",
                        dump, "--rules", rules, "--controller", "c", "-o", "json", "--crds",
                        files.write_file("crd.json", to_json(make_gadget_crd(schema)))},
                       {}, to_json(object))
        .parse_stdout();
  };
  const Value desired = resolve("{}", "{}");
  EXPECT_EQ(
      desired["spec"],
      from_yaml(
          "{idRef: {external: c}, hostRefs: [{external: a}, {external: b}], limits: {maxCpu: 4}}"));
  EXPECT_EQ(desired["status"], from_yaml("usage: {cpu_used: 1}"));
  EXPECT_EQ(resolve("{size: 1, region: r, hostRefs: [{external: b}, {name: first}]}",
                    "{'f:size': {}, 'f:region': {}}")["spec"],
            from_yaml("{size: 1, region: r, hostRefs: [{external: b}, {name: first}]}"));
}

terraform::LiveState convert_terraform_state(std::string_view values, std::string_view spec) {
  const auto shape =
      value_or_throw(terraform::read_resource_schema(std::vector<Document>{{"schema", from_yaml(R"(
provider_schemas:
  p:
    resource_schemas:
      x:
        block:
          attributes: {cluster_ip: {}, target: {}, ranges: {type: [set, string]}}
          block_types:
            auth: {block: {attributes: {password: {sensitive: true}, basic: {}}}}
            rule: &items {nesting_mode: set, block: {attributes: {id: {}, open: {}}}}
            slot: *items
)")}},
                                                     "x"));
  const auto schema = schema::Schema::compile_root(from_yaml(R"(
properties:
  spec:
    properties:
      clusterIP: {type: string}
      target: {x-kubernetes-int-or-string: true}
      ranges: {type: array, items: {type: string}}
      auth: {type: object, properties: {password: {type: string}, basic: {type: boolean}}}
      rule: {type: array, items: &item {properties: {id: {type: integer}, open: {type: boolean}}}}
      slot: {type: array, items: *item, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id]}
)"));
  return terraform::convert_resource(Value::map({{"values", from_yaml(values)}}), shape, {}, schema,
                                     from_yaml(spec));
}

TEST(Terraform, MarksFieldSensitiveWhenAbsentFromState) {
  EXPECT_EQ(convert_terraform_state("auth: []", "{}").sensitive,
            std::vector{Path().append_keys(std::vector<std::string>{"spec", "auth", "password"})});
}

TEST(Terraform, KeepsBlocksAndListKeysWithZeroValues) {
  EXPECT_EQ(convert_terraform_state(
                "{auth: [{basic: false}], slot: [{id: 0, open: false}], rule: []}", "{}")
                .spec,
            from_yaml("{auth: {}, slot: [{id: 0}]}"));
}

TEST(Terraform, UsesSpecRepresentationForEquivalentValues) {
  const std::string spec =
      "{clusterIP: a, target: 80, ranges: [], rule: [{id: 2, open: false}, {id: 1, open: false}]}";
  EXPECT_EQ(convert_terraform_state(
                "{cluster_ip: a, target: '80', ranges: null, rule: [{id: 1, open: false}, "
                "{id: 2, open: false}]}",
                spec)
                .spec,
            from_yaml(spec));
}

}  // namespace
}  // namespace crdsmith::testing

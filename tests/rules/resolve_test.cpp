#include <gmock/gmock.h>

#include "rules/resolve/resolver.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Resolve : public ::testing::Test {
 protected:
  // `owned` is the fieldsV1 of the spec fields that the user owns. It is empty for an object
  // without field tracking.
  Result<Value> try_resolve_spec(std::string_view spec, const std::string& owned,
                                 const std::string& live) {
    Value object = make_gadget_object(spec);
    if (!owned.empty()) {
      object.ensure("metadata").ensure("managedFields") = from_yaml(
          "[{manager: operator, operation: Update, fieldsV1: {'f:spec': {'f:a': {}, 'f:size': "
          "{}}}},"
          "{manager: user, operation: Apply, fieldsType: " +
          fields_type_ + ", fieldsV1: {'f:spec': " + owned + "}}]");
    }
    const TemporaryDirectory files;
    const auto resolver = TRY(rules::Resolver::load(
        TRY(rules::RuleFiles::read(std::vector<std::string>{
            files.write_file("r.yaml", format_field_rules_file(fields_))})),
        {{schema::Crd(make_gadget_crd(schema_)), "crd.yaml"}}, nullptr, object));
    auto result = TRY(resolver.resolve(object, live.empty() ? Value() : from_yaml("spec: " + live),
                                       {"operator", lists_from_spec_, true}));
    drift_.clear();
    for (const fieldpath::Decision& decision : result.decisions) {
      if (decision.is_drift()) drift_.push_back(decision.path.to_string());
    }
    return result.object["spec"];
  }

  Value resolve_spec(std::string_view spec, const std::string& owned, const std::string& live) {
    return value_or_throw(try_resolve_spec(spec, owned, live));
  }

  void set_spec_keyword(const std::string& keyword, std::string_view constraint) {
    schema_.ensure("properties").ensure("spec").ensure(keyword) = from_yaml(constraint);
  }

  Value schema_ = from_yaml(R"(
type: object
properties:
  spec:
    type: object
    properties:
      a: &text {type: string}
      b: *text
      size: {type: integer}
      p: {type: object, properties: {x: *text, parentRef: *text}}
      whole: {type: object, additionalProperties: *text, x-kubernetes-map-type: atomic}
      args: {type: array, items: *text}
      tags: {type: array, items: *text, x-kubernetes-list-type: set}
      ports:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        items:
          type: object
          properties: {name: *text, a: *text, b: *text}
          oneOf: [{required: [a]}, {required: [b]}]
)");
  std::string fields_;
  std::string fields_type_ = "FieldsV1";
  bool lists_from_spec_ = false;
  std::vector<std::string> drift_;
};

TEST_F(Resolve, OwnedFieldsComeFromTheSpecAndTheRestFromLiveState) {
  EXPECT_EQ(resolve_spec("{a: mine, b: mine, size: 1}", "{'f:b': {}}", "{b: theirs, size: 2}"),
            from_yaml("{b: mine, size: 2}"));
  EXPECT_THAT(drift_, ElementsAre("spec.b"));
}

TEST_F(Resolve, AnUntrackedOrNewObjectUsesItsWholeSpec) {
  EXPECT_EQ(resolve_spec("{a: x}", "", "{a: x, p: {x: z}}"), from_yaml("a: x"));
  EXPECT_THAT(drift_, ElementsAre("spec.p.x"));
  EXPECT_EQ(resolve_spec("{a: x, size: 1}", "{'f:a': {}}", ""), from_yaml("{a: x, size: 1}"));
}

TEST_F(Resolve, AnOwnedFieldRemovesAMutuallyExclusiveLiveField) {
  fields_ = "- exclusive: [spec.a, spec.b]";
  EXPECT_EQ(resolve_spec("{a: x}", "{'f:a': {}}", "{b: z}"), from_yaml("a: x"));
  EXPECT_THAT(drift_, ElementsAre("spec.a", "spec.b"));
  EXPECT_EQ(resolve_spec("{b: x}", "{'f:b': {}}", "{a: z}"), from_yaml("b: x"));
}

TEST_F(Resolve, AnUnownedFieldRemovesNoLiveField) {
  set_spec_keyword("oneOf", "[{required: [a]}, {required: [b]}]");
  EXPECT_EQ(resolve_spec("{a: stale}", "{}", "{b: z}"), from_yaml("b: z"));
  EXPECT_THAT(drift_, ElementsAre());
}

TEST_F(Resolve, TwoOwnedFieldsMayRemoveOneLiveFieldAndItsParent) {
  set_spec_keyword(
      "not",
      "anyOf: [{required: [a, p], properties: {p: {required: [x]}}}, {required: [b, p], "
      "properties: {p: {required: [x]}}}]");
  EXPECT_EQ(resolve_spec("{a: x, b: x}", "{'f:a': {}, 'f:b': {}}", "{p: {x: z}}"),
            from_yaml("{a: x, b: x}"));
}

TEST_F(Resolve, AConstraintOnValuesIsNotAMutualExclusion) {
  set_spec_keyword("not", "{required: [a, b], properties: {a: {enum: [odd]}}}");
  EXPECT_EQ(resolve_spec("{a: x}", "{'f:a': {}}", "{b: z}"), from_yaml("{a: x, b: z}"));
}

TEST_F(Resolve, AssociativeListsMergeAndConflictPerItem) {
  const std::string owned = R"({'f:ports': {'k:{"name":"p"}': {'f:a': {}}}})";
  const std::string live = "{ports: [{name: q, b: z}, {name: p, b: z}]}";
  EXPECT_EQ(resolve_spec("{ports: [{name: p, a: x}]}", owned, live),
            from_yaml("ports: [{name: p, a: x}, {name: q, b: z}]"));
  EXPECT_THAT(drift_, ElementsAre("spec.ports[0].a", "spec.ports[0].b"));
  EXPECT_EQ(resolve_spec("{ports: [{name: p, a: x}]}", owned, "{}"),
            from_yaml("ports: [{name: p, a: x}]"));
  lists_from_spec_ = true;
  EXPECT_EQ(resolve_spec("{ports: [{name: p, a: x}]}", "{}", live),
            from_yaml("ports: [{name: p, a: x}]"));
}

TEST_F(Resolve, SetsMergeAndAtomicValuesReplace) {
  EXPECT_EQ(resolve_spec("{tags: [a, old], args: [a], whole: {a: x}}",
                         R"({'f:tags': {'v:"a"': {}}, 'f:args': {}, 'f:whole': {}})",
                         "{tags: [b], args: [b], whole: {b: x}}"),
            from_yaml("{tags: [a, b], args: [a], whole: {a: x}}"));
}

TEST_F(Resolve, KeepsOwnedEmptyValues) {
  const std::string owned = "{'f:args': {}, 'f:p': {}, 'f:ports': {}}";
  EXPECT_EQ(resolve_spec("{args: [], p: {}, ports: []}", owned, "{args: [a]}"),
            from_yaml("{args: [], p: {}, ports: []}"));
  EXPECT_EQ(resolve_spec("{p: {}}", owned, "{p: {x: z}}"), from_yaml("p: {x: z}"));
}

TEST_F(Resolve, APinnedFieldComesFromTheSpecRegardlessOfOwnership) {
  fields_ = "- pin: {path: spec.p.parentRef}";
  EXPECT_EQ(resolve_spec("{p: {parentRef: mine}}", "{}", "{p: {parentRef: z, x: z}}"),
            from_yaml("p: {parentRef: mine, x: z}"));
  EXPECT_EQ(resolve_spec("{}", "{}", "{p: {parentRef: z}}"), from_yaml("{}"));
}

TEST_F(Resolve, ASuccessorInheritsTheLegacyFieldsOwnership) {
  fields_ = "- rename: {from: spec.count, to: spec.size}";
  EXPECT_EQ(resolve_spec("{count: 1, size: 1}", "{'f:count': {}}", "{size: 2}"),
            from_yaml("size: 1"));
  EXPECT_EQ(resolve_spec("{count: 3, size: 1}", "{'f:count': {}}", "{size: 2}"),
            from_yaml("size: 3"));
  EXPECT_EQ(resolve_spec("{count: 1}", "{}", "{size: 2}"), from_yaml("size: 2"));
}

TEST_F(Resolve, CelConflictsReachNestedFieldsAndListItems) {
  set_spec_keyword("x-kubernetes-validations",
                   "[rule: '!has(self.a) || !has(self.p) || !has(self.p.x)']");
  EXPECT_EQ(resolve_spec("{a: x}", "{'f:a': {}}", "{p: {x: z, parentRef: z}}"),
            from_yaml("{a: x, p: {parentRef: z}}"));
  EXPECT_THAT(drift_, ElementsAre("spec.a", "spec.p.x"));
  EXPECT_EQ(resolve_spec("{a: x}", "{'f:a': {}}", "{p: {x: z}}"), from_yaml("a: x"));

  schema_.ensure("properties")
      .ensure("spec")
      .ensure("properties")
      .ensure("ports")
      .ensure("items")
      .erase("oneOf");
  set_spec_keyword("x-kubernetes-validations", "[rule: 'self.ports.all(p, has(p.a) != has(p.b))']");
  EXPECT_EQ(
      resolve_spec("{ports: [{name: p, a: x}]}", R"({'f:ports': {'k:{"name":"p"}': {'f:a': {}}}})",
                   "{ports: [{name: q, b: z}, {name: p, b: z}]}"),
      from_yaml("ports: [{name: p, a: x}, {name: q, b: z}]"));
}

TEST_F(Resolve, CelConflictsMayBeDeclaredAtTheRootOrByADiscriminator) {
  schema_.ensure("x-kubernetes-validations") =
      from_yaml(R"([rule: "!has(self.spec.b) || self.spec.a == 'b'"])");
  EXPECT_EQ(resolve_spec("{a: x}", "{'f:a': {}}", "{a: b, b: z}"), from_yaml("a: x"));
  EXPECT_EQ(resolve_spec("{a: b}", "{'f:a': {}}", "{a: b, b: z}"), from_yaml("{a: b, b: z}"));
}

TEST_F(Resolve, ARuleOnValuesOrOnLiveFieldsAloneRemovesNothing) {
  set_spec_keyword("x-kubernetes-validations",
                   "[rule: '!has(self.a) || !has(self.b) || self.a < self.b']");
  const Error error = try_resolve_spec("{a: z}", "{'f:a': {}}", "{b: m}").error();
  EXPECT_EQ(error.kind, Error::Kind::Refused);
  EXPECT_THAT(error.message, HasSubstr("the desired spec is invalid: spec: "));
  set_spec_keyword("x-kubernetes-validations", "[rule: '!has(self.a) || !has(self.b)']");
  EXPECT_FALSE(try_resolve_spec("{size: 1}", "{'f:size': {}}", "{a: z, b: z}"));
}

TEST_F(Resolve, ValidationDefaultsAndRatchetsButSkipsTransitionRules) {
  set_spec_keyword("properties",
                   R"({a: {type: string, maxLength: 1}, size: {type: integer, default: 1},
      b: {type: string, x-kubernetes-validations: [rule: self == oldSelf, rule: self != 'bad']}})");
  set_spec_keyword("required", "[size]");
  EXPECT_EQ(resolve_spec("{b: x, size: 1}", "{}", "{b: z}"), from_yaml("b: z"));
  const std::string invalid = "{a: long, b: bad}";
  EXPECT_EQ(resolve_spec(invalid, "{'f:a': {}, 'f:b': {}}", "{size: 2}"),
            from_yaml("{a: long, b: bad, size: 2}"));
  EXPECT_THAT(try_resolve_spec("{}", "{}", "{a: long}").error().message,
              HasSubstr("spec.a: Too long"));
  EXPECT_FALSE(try_resolve_spec("{b: x}", "{}", "{b: bad}"));
  EXPECT_FALSE(try_resolve_spec(invalid, "", ""));
}

TEST_F(Resolve, BadInputIsDiagnosed) {
  EXPECT_EQ(try_resolve_spec("{}", "{}", "{size: big}").error().message,
            "spec.size of the live state has the wrong type");
  EXPECT_EQ(try_resolve_spec("{c: 1}", "{}", "{}").error().message,
            "spec.c of the object is not in the CRD");
  EXPECT_THAT(try_resolve_spec("{}", "{'k:{': {}}", "{}").error().message,
              HasSubstr("malformed key"));
  fields_type_ = "FieldsV2";
  EXPECT_THAT(try_resolve_spec("{}", "{}", "{}").error().message,
              HasSubstr("managedFields[1] (user): the fieldsType is FieldsV2"));
}

}  // namespace
}  // namespace crdsmith::testing

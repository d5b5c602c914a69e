#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "support/fixtures/gadgets.hpp"
#include "support/random/generators.hpp"

// Tests `restore` with values that a controller changed after `normalize`.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

Result<Value> restore_spec(const rules::Normalizer& normalizer, std::string_view reconciled,
                           std::string_view original) {
  Value object = make_gadget_object(reconciled);
  TRY(normalizer.restore(object, make_gadget_object(original), {}));
  return object["spec"];
}

const rules::Normalizer& get_normalizer() {
  static const auto kNormalizer =
      value_or_throw(load_normalizer(make_gadget_crd(make_gadget_schema()), get_gadget_rules()));
  return kNormalizer;
}

// Loads the field rules `fields` for a CRD that declares `spec.old` with `old_schema`.
rules::Normalizer load_normalizer_with_old_field(std::string_view old_schema,
                                                 std::string_view fields) {
  Value schema = make_gadget_schema();
  schema.ensure("properties").ensure("spec").ensure("properties").ensure("old") =
      from_yaml(old_schema);
  return value_or_throw(load_normalizer(make_gadget_crd(schema), fields));
}

// The original, reconciled and expected values of one field, as hard-coded literals.
struct FieldUpdate {
  std::string original;
  std::string reconciled;
  std::string expected;
};

RC_GTEST_PROP(RestoreUpdates, EveryChangeReachesTheFieldThatTheUserWrote, ()) {
  const std::vector<std::vector<FieldUpdate>> fields = {
      {{"count: 1", "size: 1", "count: 1"},
       {"count: 1", "size: 2", "count: 2"},
       {"count: 1", "", ""},
       {"count: 1, size: 1", "size: 2", "count: 2, size: 2"},
       {"count: null", "size: 2", "count: null, size: 2"},
       {"size: 1", "size: 2", "size: 2"},
       {"", "size: 2", "size: 2"}},
      {{"", "region: north", ""},
       {"", "region: south", "region: south"},
       {"region: null", "region: south", "region: south"},
       {"region: south", "region: north", "region: north"},
       {"", "", ""}},
      {{"id: a", "idRef: {external: b}", "id: b"}, {"id: a", "", ""}},
      {{"hosts: [a]", "hostRefs: [{external: b}, {external: a}]", "hosts: [b, a]"},
       {"hosts: [a]", "hostRefs: []", "hosts: []"},
       {"hosts: [], hostRefs: [name: a]", "hostRefs: [name: b]", "hosts: [], hostRefs: [name: b]"}},
      {{"quota: {a: 1, b: 1}", "limits: {a: 2, c: 1}", "quota: {a: 2, c: 1}"}},
      {{"project: projects/p", "project: q", "project: projects/q"},
       {"project: projects/p", "project: projects/q", "project: projects/q"},
       {"project: projects/p", "", ""},
       {"project: p", "project: q", "project: q"}},
      {{"ports: [{name: a, ip: x, debug: true}, {name: b, ip: z}]",
        "ports: [{name: b, ipRef: {external: w}}, {name: a}]",
        "ports: [{name: b, ip: w}, {name: a, debug: true}]"},
       {"ports: [{name: a, debug: true}]", "ports: [{name: a, debug: false}]",
        "ports: [{name: a, debug: false}]"}}};
  FieldUpdate spec;
  for (const auto& updates : fields) {
    const FieldUpdate& update = updates[generate_bounded_int(static_cast<int>(updates.size()))];
    for (const auto form :
         {&FieldUpdate::original, &FieldUpdate::reconciled, &FieldUpdate::expected}) {
      if (!(update.*form).empty()) spec.*form += update.*form + ", ";
    }
  }
  RC_ASSERT(value_or_throw(restore_spec(get_normalizer(), "{" + spec.reconciled + "}",
                                        "{" + spec.original + "}")) ==
            from_yaml("{" + spec.expected + "}"));
}

TEST(RestoreUpdates, AChangePassesThroughEveryRule) {
  const auto normalizer = value_or_throw(load_normalizer(make_gadget_crd(make_gadget_schema()), R"(
- rename: {from: spec.client, to: spec.id}
- reference: {from: spec.id, to: spec.idRef}
- trimPrefix: {path: spec.idRef.external, prefix: ids/})"));
  EXPECT_EQ(value_or_throw(restore_spec(normalizer, "{idRef: {external: b}}", "{client: ids/a}")),
            from_yaml("client: ids/b"));
}

TEST(RestoreUpdates, AReferenceByNameIsRefused) {
  for (const char* reference : {"{name: k}", "{external: a, name: k}", "{}"}) {
    const auto result =
        restore_spec(get_normalizer(), std::string("{idRef: ") + reference + "}", "{id: a}");
    ASSERT_FALSE(result);
    EXPECT_EQ(result.error().kind, Error::Kind::Refused);
    EXPECT_EQ(result.error().message,
              "spec.idRef was changed to a value that the deprecated spec.id cannot represent");
  }
}

TEST(RestoreUpdates, TheValueMustFitTheSchemaOfTheDeprecatedField) {
  const auto numeric = load_normalizer_with_old_field(
      "type: integer", "- reference: {from: spec.old, to: spec.idRef}");
  EXPECT_EQ(value_or_throw(restore_spec(numeric, "{idRef: {external: '8'}}", "{old: 7}")),
            from_yaml("old: 8"));
  for (const std::string text : {"abc", "'08'", "'1.5'", "'true'"})
    EXPECT_FALSE(restore_spec(numeric, "{idRef: {external: " + text + "}}", "{old: 7}")) << text;

  const auto narrow =
      load_normalizer_with_old_field("{type: object, properties: {name: {type: string}}}",
                                     "- rename: {from: spec.old, to: spec.idRef}");
  EXPECT_THAT(restore_spec(narrow, "{idRef: {external: a}}", "{old: {name: a}}").error().message,
              HasSubstr("spec.old.external"));
}

TEST(RestoreUpdates, AChangeToTheDeprecatedFieldItselfIsNotOverwritten) {
  EXPECT_EQ(value_or_throw(restore_spec(get_normalizer(), "{count: 5}", "{count: 1}")),
            from_yaml("count: 5"));
  EXPECT_THAT(restore_spec(get_normalizer(), "{count: 5, size: 1}", "{count: 1}").error().message,
              HasSubstr("spec.count and spec.size disagree"));
}

}  // namespace
}  // namespace crdsmith::testing

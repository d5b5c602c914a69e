#include <gmock/gmock.h>

#include "conversion/managed_fields/field_set_converter.hpp"
#include "rules/resolve/resolver.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"

// Tests an object at v1 whose managedFields entry has a different apiVersion.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

class StaleEntries : public ::testing::Test {
 protected:
  rules::RuleFiles read_rules() const {
    return value_or_throw(rules::RuleFiles::read(std::vector<std::string>{
        files_.write_file("rules.yaml", format_field_rules_file(rules_))}));
  }

  Value make_object(std::string_view spec, const std::string& fields_v1) const {
    Value object = make_gadget_object(spec);
    object.ensure("metadata").ensure("managedFields") =
        from_yaml("[{manager: alice, operation: Apply, apiVersion: example.com/" + entry_version_ +
                  ", fieldsV1: " + fields_v1 + "}]");
    return object;
  }

  Result<Value> resolve_spec(const Value& object) const {
    const auto resolver = TRY(rules::Resolver::load(read_rules(), {{schema::Crd(crd_), "crd"}},
                                                    conversion::load_field_set_converter, object));
    return TRY(resolver.resolve(object, from_yaml("spec: {size: 9, note: live}"), {"operator"}))
        .object["spec"];
  }

  TemporaryDirectory files_;
  Value crd_ = make_versioned_crd({"{size: integer, note: string, ref: string}",
                                   "{replicas: integer, note: string, ref: {name: string}}"});
  std::string rules_;
  std::string entry_version_ = "v2";
};

TEST_F(StaleEntries, WithoutStepsOnlyIdenticalFieldsAreTranslated) {
  const std::string spec = "{size: 1, note: mine, ref: a}";
  EXPECT_EQ(value_or_throw(resolve_spec(make_object(spec, "{'f:spec': {'f:note': {}}}"))),
            from_yaml("{size: 9, note: mine}"));
  const Error error = resolve_spec(make_object(spec, "{'f:spec': {'f:replicas': {}}}")).error();
  EXPECT_EQ(error.kind, Error::Kind::Refused);
  EXPECT_THAT(error.message, HasSubstr("alice is at example.com/v2"));
  EXPECT_THAT(error.message, HasSubstr("spec.replicas"));
  EXPECT_THAT(resolve_spec(make_object(spec, "{'f:spec': {'f:ref': {}}}")).error().message,
              HasSubstr("type differs"));
}

TEST_F(StaleEntries, AWebhookWithoutStepsIsRefusedUnlessTheSpecIsUnaffected) {
  crd_.ensure("spec").ensure("conversion").ensure("strategy") = "Webhook";
  EXPECT_FALSE(resolve_spec(make_object("{note: mine}", "{'f:spec': {'f:note': {}}}")));
  EXPECT_TRUE(resolve_spec(make_object("{note: mine}", "{'f:status': {'f:phase': {}}}")));
}

TEST_F(StaleEntries, AVersionThatTheCrdLacksIsRefused) {
  crd_ = make_versioned_crd({"{size: integer, note: string}", "{replicas: integer, note: string}"});
  rules_ = "versions: " + format_version_edge("[rename: {from: spec.size, to: spec.replicas}]");
  const std::string fields = "{'f:spec': {'f:replicas': {}}}";
  EXPECT_EQ(value_or_throw(resolve_spec(make_object("{size: 1}", fields))),
            from_yaml("{size: 1, note: live}"));
  entry_version_ = "v3";
  EXPECT_THAT(resolve_spec(make_object("{size: 1}", fields)).error().message,
              HasSubstr("does not define v3"));
}

TEST_F(StaleEntries, OwnershipIsTranslatedBeforeFieldRulesMoveIt) {
  crd_ = make_versioned_crd(
      {"{size: integer, note: string}", "{size: integer, number: integer, note: string}"});
  rules_ = "- {rename: {from: spec.count, to: spec.size}, versions: [v1]}\nversions: " +
           format_version_edge("[rename: {from: spec.count, to: spec.number}]");
  const Value stored = make_object("{count: 1}", "{'f:spec': {'f:number': {}}}");
  const auto normalizer = value_or_throw(rules::Normalizer::load(
      read_rules(), {{schema::Crd(crd_), "crd"}}, conversion::load_field_set_converter));
  Value object = stored;
  value_or_throw(normalizer.normalize(object, {}));
  EXPECT_EQ(value_or_throw(resolve_spec(stored)), from_yaml("{size: 1, note: live}"));
  EXPECT_EQ(value_or_throw(resolve_spec(object)), from_yaml("{size: 1, note: live}"));
  value_or_throw(normalizer.restore(object, stored, {}));
  EXPECT_EQ(object, stored);
}

}  // namespace
}  // namespace crdsmith::testing

#include <gmock/gmock.h>

#include "base/file.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/paths.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

Result<> decorate_crd(Value& crd, std::string_view fields,
                      const std::vector<std::string>& versions = {}) {
  return TRY(rules::RuleFile::read({"rules.yaml", from_yaml(format_field_rules_file(fields))}))
      .decorate(crd, versions);
}

Value get_version_schema(const Value& crd, std::size_t version = 0) {
  return crd["spec"]["versions"].items()[version]["schema"]["openAPIV3Schema"];
}

Value decorate_schema(std::string_view fields, const Value& schema = make_gadget_schema()) {
  Value crd = make_gadget_crd(schema);
  value_or_throw(decorate_crd(crd, fields));
  const Value once = crd;
  value_or_throw(decorate_crd(crd, fields));
  EXPECT_EQ(crd, once) << "the second time";
  return get_version_schema(crd);
}

std::string get_decorate_error(std::string_view fields,
                               const Value& schema = make_gadget_schema()) {
  Value crd = make_gadget_crd(schema);
  const Result<> result = decorate_crd(crd, fields);
  EXPECT_EQ(crd, make_gadget_crd(schema));
  return result ? "no error" : result.error().message + "; " + result.error().hint;
}

Value& get_spec_schema(Value& schema) { return schema.ensure("properties").ensure("spec"); }

Value make_schema_with_field(const std::string& name, std::string_view field) {
  Value schema = make_gadget_schema();
  get_spec_schema(schema).ensure("properties").ensure(name) = from_yaml(field);
  return schema;
}

TEST(Decorate, DefaultsTheParentOfTheLastRequiredField) {
  EXPECT_EQ(decorate_schema("- default: {path: spec.a, value: x}", from_yaml(R"(
type: object
required: [spec, data]
properties: {spec: {type: object, required: [a], properties: {a: {type: string}}}})")),
            from_yaml(R"(
type: object
required: [data]
properties: {spec: {type: object, default: {}, properties: {a: {type: string, default: x}}}})"));
}

TEST(Decorate, RejectsADefaultThatIsInvalidOrForAnUnknownField) {
  EXPECT_THAT(get_decorate_error("- default: {path: spec.regoin, value: x}"),
              ::testing::MatchesRegex("rules.yaml:5:.*no field regoin.*did you mean region\\?"));
  EXPECT_THAT(get_decorate_error("- default: {path: spec.size, value: x}"),
              HasSubstr("is invalid for"));
  EXPECT_THAT(get_decorate_error("- default: {path: spec.size, value: 1.5}"),
              HasSubstr("is invalid for"));
}

TEST(Decorate, CoversAllVersionsOrTheChosenOnes) {
  Value crd = make_gadget_crd(make_gadget_schema());
  value_or_throw(decorate_crd(crd, get_gadget_rules(), {"v2"}));
  EXPECT_EQ(get_version_schema(crd, 0), make_gadget_schema());
  EXPECT_NE(get_version_schema(crd, 1), make_gadget_schema());
  value_or_throw(decorate_crd(crd, get_gadget_rules()));
  EXPECT_EQ(get_version_schema(crd, 0), get_version_schema(crd, 1));
  EXPECT_EQ(decorate_schema("- {rename: {from: spec.n, to: spec.size}, versions: [v2]}"),
            make_gadget_schema());
  EXPECT_THAT(get_decorate_error("- {rename: {from: spec.n, to: spec.size}, versions: [v3]}"),
              HasSubstr("has no version v3"));
}

TEST(Decorate, CombinesExclusivePairsWithExistingConstraints) {
  Value schema = make_gadget_schema();
  get_spec_schema(schema).ensure("oneOf") = from_yaml("[{required: [zones]}, {required: [ports]}]");
  get_spec_schema(schema).ensure("not") = from_yaml("{required: [size, project]}");
  Value result = decorate_schema(get_gadget_rules(), schema);
  EXPECT_EQ(get_spec_schema(result)["oneOf"], get_spec_schema(schema)["oneOf"]);
  EXPECT_EQ(get_spec_schema(result)["not"], get_spec_schema(schema)["not"]);
  EXPECT_THAT(
      get_spec_schema(result)["allOf"].items(),
      ::testing::UnorderedElementsAre(from_yaml("oneOf: [{required: [id]}, {required: [idRef]}]"),
                                      from_yaml("not: {required: [hosts, hostRefs]}")));
}

TEST(Decorate, EachOldNameIsAnAlternative) {
  Value result = decorate_schema(
      "- reference: {from: spec.id, to: spec.idRef}\n- rename: {from: spec.client, to: spec.id}");
  EXPECT_EQ(get_spec_schema(result)["oneOf"],
            from_yaml("[{required: [id]}, {required: [idRef]}, {required: [client]}]"));
}

TEST(Decorate, LeavesTheCrdUnchangedOnError) {
  EXPECT_THAT(
      get_decorate_error("- reference: {from: 'spec.ports[*].a', to: 'spec.ports[*].aRef'}\n" +
                         get_gadget_rules()),
      HasSubstr("has no field aRef"));
}

TEST(Decorate, ADeclaredLegacyFieldKeepsItsType) {
  Value result = decorate_schema("- reference: {from: spec.id, to: spec.idRef, description: Old.}",
                                 make_schema_with_field("id", "type: integer"));
  EXPECT_EQ(get_spec_schema(result)["properties"]["id"],
            from_yaml("{type: integer, description: Old.}"));
}

TEST(Decorate, SupportsOrRejectsIncompleteSchemas) {
  const std::string rule = "- ignore: {path: 'spec.odd[*].x', schema: {type: string}}";
  for (const char* incomplete_schema : {"type: array", "{type: object, additionalProperties: true}",
                                        "x-kubernetes-int-or-string: true"}) {
    EXPECT_THAT(get_decorate_error(rule, make_schema_with_field("odd", incomplete_schema)),
                HasSubstr("is not a list or map"))
        << incomplete_schema;
  }
  Value minimal = decorate_schema("- ignore: {path: spec.x, schema: {type: string}}",
                                  from_yaml("{type: object, properties: {spec: {type: object}}}"));
  EXPECT_EQ(get_spec_schema(minimal)["properties"]["x"]["type"], Value("string"));
}

TEST(Decorate, AMultiKindReferenceKeepsItsExistingProperties) {
  Value result =
      decorate_schema("- reference: {from: spec.a, to: spec.aRef, kinds: [A]}",
                      make_schema_with_field("aRef",
                                             "{type: object, description: Mine., properties: "
                                             "{external: {type: string}, uid: {type: string}}}"));
  const Value& reference = get_spec_schema(result)["properties"]["aRef"];
  EXPECT_EQ(reference["description"], Value("Mine."));
  EXPECT_EQ(reference["properties"]["uid"], from_yaml("type: string"));
  EXPECT_EQ(reference["properties"]["kind"]["enum"], from_yaml("[A]"));
}

TEST(Decorate, RejectsRulesThatTheApiServerCannotApply) {
  EXPECT_THAT(get_decorate_error("- rename: {from: 'spec.ports[*].id', to: 'spec.ports[*].name'}"),
              HasSubstr("is a key of its list"));
  EXPECT_THAT(get_decorate_error("- default: {path: spec.size, value: 0}",
                                 make_schema_with_field("size", "{type: integer, minimum: 1}")),
              HasSubstr("should be greater than or equal to 1"));
  EXPECT_THAT(
      get_decorate_error("- default: {path: spec.size, value: big}",
                         make_schema_with_field("size", "{type: string, pattern: '^[0-9]+$'}")),
      HasSubstr("should match '^[0-9]+$'"));
  EXPECT_THAT(
      get_decorate_error(
          "- default: {path: spec.size, value: 3}",
          make_schema_with_field(
              "size", "{type: integer, x-kubernetes-validations: [{rule: self % 2 == 0}]}")),
      HasSubstr("failed rule: self % 2 == 0"));
  const Value defaulted = make_schema_with_field("count", "{type: integer, default: 1}");
  EXPECT_THAT(get_decorate_error("- rename: {from: spec.count, to: spec.size}", defaulted),
              HasSubstr("has a default"));
  EXPECT_THAT(get_decorate_error("- exclusive: [spec.size, spec.count]", defaulted),
              HasSubstr("has a default"));
}

TEST(Decorate, ACelRuleMustReadBothFieldNames) {
  const auto accepts_cel_rule = [](const std::string& rule) {
    Value schema = make_gadget_schema();
    get_spec_schema(schema).ensure("x-kubernetes-validations").append(Value::map({{"rule", rule}}));
    Value crd = make_gadget_crd(schema);
    return decorate_crd(crd, "- rename: {from: spec.count, to: spec.size}").has_value();
  };
  EXPECT_FALSE(accepts_cel_rule("self.?size.orValue(0) < 5"));
  EXPECT_TRUE(accepts_cel_rule("(has(self.size) ? self.size : self.count) < 5"));
  EXPECT_TRUE(accepts_cel_rule("self.region.size() < 5"));
}

TEST(Decorate, ALegacyFieldCopiesItsDecoratedSuccessor) {
  Value result = decorate_schema(
      "- rename: {from: spec.conf, to: spec.cfg}\n- default: {path: spec.cfg.m, value: a}",
      make_schema_with_field("cfg",
                             "{type: object, required: [m], properties: {m: {type: string}}}"));
  const Value& legacy = get_spec_schema(result)["properties"]["conf"];
  EXPECT_EQ(legacy["properties"]["m"]["default"], Value("a"));
  EXPECT_TRUE(legacy["required"].is_null());
}

TEST(Rules, ErrorsHaveALocationAndACause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"- rename: {from: spec.size, to: spec.size}", "the same path"},
      {"- exclusive: [spec.size, spec.size]", "named twice"},
      {"- renam: {from: spec.a, to: spec.size}", "did you mean rename?"},
      {"- rename: {form: spec.a, to: spec.size}", "did you mean from?"},
      {"- rename: {from: spec.project, to: spec.size}", "of type string"},
      {"- reference: {from: spec.a, to: spec.size}", "is not a reference"},
      {"- trimPrefix: {path: spec.size, prefix: a}", "not a string"},
      {"- rename: {from: spec.a, to: spec.size}\n- ignore: {path: spec.a}", "by two rules"},
      {"- rename: {from: spec.a, to: spec.b}\n- rename: {from: spec.b, to: spec.a}", "cycle"},
      {"- exclusive: [spec.size, spec.project]\n- default: {path: spec.size, value: 1}",
       "could never be set"},
  };
  for (const auto& [fields, cause] : cases) {
    EXPECT_THAT(get_decorate_error(fields), ::testing::StartsWith("rules.yaml:"));
    EXPECT_THAT(get_decorate_error(fields), HasSubstr(cause));
  }
}

TEST(Rules, TheJsonSchemaHasEachKindAndItsKeys) {
  const Value schema =
      from_yaml(value_or_throw(read_file(get_source_path("docs/rules.schema.json"))));
  const Value& kinds = schema["properties"]["fields"]["items"]["properties"];
  EXPECT_EQ(kinds.members().size(), rules::get_rule_kinds().size() + 1);
  for (const std::string& kind : rules::get_rule_kinds()) {
    EXPECT_FALSE(kinds[kind].is_null()) << kind;
    for (const Member& key : kinds[kind]["properties"].members()) {
      EXPECT_THAT(get_decorate_error("- " + kind + ": {" + key.key + "s: 1}"),
                  HasSubstr("did you mean " + key.key + "?"));
    }
  }
}

}  // namespace
}  // namespace crdsmith::testing

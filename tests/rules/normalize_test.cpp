#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "schema/structural_check.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/random/generators.hpp"

namespace crdsmith::testing {
namespace {

const rules::Normalizer& get_gadget_normalizer() {
  static const auto kNormalizer =
      value_or_throw(load_normalizer(make_gadget_crd(make_gadget_schema()), get_gadget_rules()));
  return kNormalizer;
}

rules::NormalizeOptions make_normalize_options() {
  return {.controller = "operator", .is_manifest = true};
}

Value normalize_copy(Value object) {
  value_or_throw(get_gadget_normalizer().normalize(object, make_normalize_options()));
  return object;
}

Value normalize_spec(std::string_view spec) {
  return normalize_copy(make_gadget_object(spec))["spec"];
}

std::string get_normalize_error(std::string_view spec) {
  Value object = make_gadget_object(spec);
  const Result<> result = get_gadget_normalizer().normalize(object, make_normalize_options());
  return result ? "no error" : result.error().message;
}

// `owners` maps each field manager to its fieldsV1 for the spec.
Value make_owned_gadget(std::string_view spec, std::string_view owners) {
  Value object = make_gadget_object(spec);
  for (const Value by_manager = from_yaml(owners);
       const auto& [manager, fields] : by_manager.members()) {
    object.ensure("metadata")
        .ensure("managedFields")
        .append(Value::map({{"manager", manager}, {"fieldsV1", Value::map({{"f:spec", fields}})}}));
  }
  return object;
}

Value restore_gadget_spec(std::string_view reconciled, std::string_view original,
                          const std::vector<std::string>& removed_paths = {}) {
  Value object = make_gadget_object(reconciled);
  EXPECT_EQ(value_or_throw(get_gadget_normalizer().restore(object, make_gadget_object(original),
                                                           make_normalize_options())),
            removed_paths);
  return object["spec"];
}

TEST(Normalize, TraversesMapsAndNestedLists) {
  EXPECT_EQ(normalize_spec("{zones: {z: [[{share: 1}]]}, ports: [{name: a, debug: true}], "
                           "project: projects/p}"),
            from_yaml("{zones: {z: [[{weight: 1}]]}, ports: [{name: a}], project: p}"));
}

TEST(Normalize, AcceptsBothFieldsIfTheirValuesAreEqual) {
  EXPECT_EQ(normalize_spec("{id: a, idRef: {external: a}}"), from_yaml("idRef: {external: a}"));
  EXPECT_EQ(normalize_spec("{count: null, size: 1}"), from_yaml("size: 1"));
  EXPECT_EQ(get_normalize_error("{count: 2, size: 1}"), "spec.count and spec.size disagree");
}

TEST(Normalize, ARenameNeverWraps) {
  const auto renamer = value_or_throw(load_normalizer(
      make_gadget_crd(make_gadget_schema()), "- rename: {from: spec.oldRef, to: spec.idRef}"));
  Value object = make_gadget_object("{oldRef: {name: a}}");
  value_or_throw(renamer.normalize(object, {}));
  EXPECT_EQ(object["spec"], from_yaml("idRef: {name: a}"));
}

TEST(Normalize, TrimsOnePrefixUnlessTheRestWouldBeTrimmedAgain) {
  Value object = make_gadget_object("{project: projects/projects/p}");
  EXPECT_EQ(normalize_copy(object), object);
  value_or_throw(get_gadget_normalizer().normalize(object, {}));
  EXPECT_EQ(object["spec"]["project"], Value("projects/p"));
}

TEST(Normalize, RejectsANumberForAStringReference) {
  EXPECT_THAT(get_normalize_error("{hosts: [1.10]}"),
              ::testing::StartsWith("spec.hosts[0] must be a string"));
}

// Returns the normalized `spec`, and checks that `restore` reproduces the original object.
Value normalize_spec_with_rules(std::string_view fields, std::string_view field_schema,
                                std::string_view spec) {
  Value schema = make_gadget_schema();
  schema.ensure("properties").ensure("spec").ensure("properties").ensure("cfg") =
      from_yaml(field_schema);
  const auto normalizer = value_or_throw(load_normalizer(make_gadget_crd(schema), fields));
  const Value original = make_owned_gadget(spec, "user: {}");
  Value object = original;
  value_or_throw(normalizer.normalize(object, {}));
  Value result = object["spec"];
  value_or_throw(normalizer.restore(object, original, {}));
  EXPECT_EQ(object, original);
  return result;
}

TEST(Normalize, MovesAFieldBeforeRenamingItsParent) {
  const std::string outer = "- rename: {from: spec.conf, to: spec.cfg}\n";
  const std::string inner = "- rename: {from: spec.conf.num, to: spec.size}\n";
  for (const std::string& fields : {outer + inner, inner + outer}) {
    EXPECT_EQ(normalize_spec_with_rules(fields, "{type: object, properties: {k: {type: string}}}",
                                        "{conf: {num: 1, k: w}}"),
              from_yaml("{cfg: {k: w}, size: 1}"));
  }
}

TEST(Normalize, RemovesAParentThatHasOnlyLegacyFields) {
  EXPECT_EQ(normalize_spec_with_rules(
                "- rename: {from: spec.old.inner.num, to: spec.size}\n- rename: {from: "
                "spec.cfg.was, to: spec.region}",
                "{type: object, properties: {k: {type: string}}}",
                "{old: {inner: {num: 1}}, cfg: {was: r}}"),
            from_yaml("{cfg: {}, size: 1, region: r}"));
}

TEST(Normalize, ALegacyFieldOverridesADefaultedSuccessor) {
  EXPECT_EQ(normalize_spec_with_rules(
                "- rename: {from: spec.conf, to: spec.cfg}",
                "{type: object, default: {}, properties: {m: {type: string, default: a}}}",
                "{conf: {m: b}, cfg: {m: a}}"),
            from_yaml("cfg: {m: b}"));
  EXPECT_EQ(
      normalize_spec_with_rules("- rename: {from: spec.m, to: spec.cfg.m}",
                                "{type: object, default: {m: a}, properties: {m: {type: string}}}",
                                "{m: b, cfg: {m: a}}"),
      from_yaml("cfg: {m: b}"));
}

TEST(Normalize, AnEmptyListMovesUnlessTheSuccessorIsSet) {
  EXPECT_EQ(normalize_spec("{hosts: []}"), from_yaml("hostRefs: []"));
  EXPECT_EQ(normalize_spec("{hosts: [], hostRefs: [{name: a}]}"),
            from_yaml("hostRefs: [{name: a}]"));
}

TEST(Normalize, ReportsTheIndexOfAnInvalidItem) {
  EXPECT_THAT(get_normalize_error("{ports: [null]}"),
              ::testing::StartsWith("spec.ports[0] must be an object"));
  EXPECT_THAT(get_normalize_error("{ports: [{}, x]}"),
              ::testing::StartsWith("spec.ports[1] must be"));
  EXPECT_THAT(get_normalize_error("{hosts: [a, null]}"),
              ::testing::StartsWith("spec.hosts[1] must be"));
}

TEST(Normalize, OwnershipMovesWithTheWholeValue) {
  EXPECT_EQ(normalize_copy(make_owned_gadget("{quota: {a: 1}}", "user: {'f:quota': {'f:a': {}}}")),
            make_owned_gadget("{limits: {a: 1}}", "user: {'f:limits': {'f:a': {}}}"));
  EXPECT_EQ(
      normalize_copy(make_owned_gadget("{ports: [{name: a, ip: x}]}",
                                       R"(user: {'f:ports': {'k:{"name":"a"}': {'f:ip': {}}}})")),
      make_owned_gadget(
          "{ports: [{name: a, ipRef: {external: x}}]}",
          R"(user: {'f:ports': {'k:{"name":"a"}': {'f:ipRef': {'f:external': {}}}}})"));
}

TEST(Normalize, FindsEscapedPathElementsInALongList) {
  std::string others;
  for (int i = 0; i < 40; ++i) others += R"('k:{"name":"p)" + std::to_string(i) + R"("}': {}, )";
  const auto format_owners = [&](const std::string& name, const std::string& fields) {
    return "user: {'f:ports': {" + others + R"('k:{"name":")" + name + R"("}': )" + fields + "}}";
  };
  EXPECT_EQ(normalize_copy(make_owned_gadget("{ports: [{name: '<', ip: x}]}",
                                             format_owners(R"(\u003c)", "{'.': {}, 'f:ip': {}}"))),
            make_owned_gadget("{ports: [{name: '<', ipRef: {external: x}}]}",
                              format_owners("<", "{'.': {}, 'f:ipRef': {'f:external': {}}}")));
}

TEST(Normalize, TheUsersLegacyFieldOverridesTheControllersSuccessor) {
  for (const int count : {1, 3}) {
    const Value result =
        normalize_copy(make_owned_gadget("{size: 1, count: " + std::to_string(count) + "}",
                                         "{operator: {'f:size': {}}, user: {'f:count': {}}}"));
    EXPECT_EQ(result["spec"], Value::map({{"size", count}}));
    EXPECT_EQ(result["metadata"]["managedFields"].items()[1]["fieldsV1"],
              from_yaml("'f:spec': {'f:size': {}}"));
  }
}

TEST(Normalize, AnUnownedValueStaysUnowned) {
  EXPECT_EQ(normalize_copy(make_owned_gadget("{count: 1, region: r}", "user: {'f:region': {}}")),
            make_owned_gadget("{size: 1, region: r}", "user: {'f:region': {}}"));
}

TEST(Restore, ItemsAreMatchedByKey) {
  const std::string original = "{ports: [{name: a, ip: '1'}, {name: b, ip: '2'}]}";
  EXPECT_EQ(restore_gadget_spec(
                "{ports: [{name: b, ipRef: {external: '2'}}, {name: a, ipRef: {external: '1'}}]}",
                original),
            from_yaml("ports: [{name: b, ip: '2'}, {name: a, ip: '1'}]"));
  EXPECT_EQ(restore_gadget_spec("{ports: [{name: b, ipRef: {external: '2'}}]}", original,
                                {"spec.ports[0]"}),
            from_yaml("ports: [{name: b, ip: '2'}]"));
  EXPECT_EQ(restore_gadget_spec("{zones: {z: [[{name: b, weight: 5}, {name: a, weight: 6}]]}}",
                                "{zones: {z: [[{name: a, share: 1}, {name: b, weight: 2}]]}}"),
            from_yaml("zones: {z: [[{name: b, weight: 5}, {name: a, share: 6}]]}"));
}

TEST(Restore, RejectsAmbiguousItems) {
  const auto keyless = value_or_throw(
      load_normalizer(make_gadget_crd(make_gadget_schema()),
                      "- rename: {from: 'spec.hostRefs[*].host', to: 'spec.hostRefs[*].name'}"));
  Value object = make_gadget_object("{hostRefs: [{name: c}, {name: d}]}");
  const auto result =
      keyless.restore(object, make_gadget_object("{hostRefs: [{host: a}, {host: b}]}"), {});
  ASSERT_FALSE(result);
  EXPECT_THAT(result.error().message, ::testing::HasSubstr("cannot determine which item"));
  object = make_gadget_object("{hostRefs: [{name: a, external: other}]}");
  EXPECT_FALSE(
      keyless.restore(object, make_gadget_object("{hostRefs: [{host: a, external: one}]}"), {}));
}

TEST(Restore, MatchesAKeylessItemByItsValues) {
  const auto keyless = value_or_throw(
      load_normalizer(make_gadget_crd(make_gadget_schema()),
                      "- rename: {from: 'spec.hostRefs[*].host', to: 'spec.hostRefs[*].name'}"));
  const Value original = make_gadget_object("{hostRefs: [{host: a}, {name: b}]}");
  Value object = make_gadget_object("{hostRefs: [{name: b, external: a}, {name: a, external: b}]}");
  value_or_throw(keyless.restore(object, original, {}));
  EXPECT_EQ(object["spec"],
            from_yaml("hostRefs: [{name: b, external: a}, {host: a, external: b}]"));
  object = make_gadget_object("{hostRefs: [{name: a, external: c}, {name: a, external: d}]}");
  EXPECT_FALSE(keyless.restore(object, original, {}));
}

TEST(Restore, CreatesANullSpec) {
  EXPECT_EQ(restore_gadget_spec("null", "{usage: {a: 1}}"), from_yaml("usage: {a: 1}"));
}

TEST(Restore, AMirrorCopiesItsSource) {
  Value object = make_gadget_object("{}");
  object.ensure("status") = from_yaml("usage: {a: 2}");
  value_or_throw(get_gadget_normalizer().restore(object, make_gadget_object("{usage: {a: 1}}"),
                                                 make_normalize_options()));
  EXPECT_EQ(object["spec"], from_yaml("usage: {a: 2}"));
}

Value generate_gadget() {
  const auto pick_field = [](const std::vector<std::string>& choices) {
    const std::string& choice = choices[generate_bounded_int(static_cast<int>(choices.size()))];
    return choice.empty() ? choice : choice + ", ";
  };
  std::string ports;
  for (int remaining_count = generate_bounded_int(4); remaining_count > 0; --remaining_count) {
    ports += "{" + pick_field({"", "ip: a", "ip: null", "ipRef: {name: a}", "ip: a, ipRef: null"}) +
             pick_field({"", "debug: false"}) + "name: p" + std::to_string(remaining_count) + "}, ";
  }
  std::string spec = "{ports: [" + ports + "], ";
  for (const std::vector<std::string>& choices : std::vector<std::vector<std::string>>{
           {"", "count: 1", "size: 2", "count: 3, size: 3", "count: null, size: 4"},
           {"id: a", "idRef: {name: a}", "id: a, idRef: {external: a}"},
           {"", "hosts: []", "hosts: [a, a]", "hosts: [], hostRefs: [{external: b}]"},
           {"", "quota: {a: 1}", "limits: {}", "usage: {a: 1}"},
           {"", "region: south", "region: null"},
           {"", "project: projects/p", "project: p"},
           {"", "zones: {z: [[{share: 1}, {weight: 1}], [], [{name: a, share: 2}]]}"}}) {
    spec += pick_field(choices);
  }
  return generate_bounded_int(2) == 0
             ? make_gadget_object(spec + "}")
             : make_owned_gadget(spec + "}", "{a: {'f:count': {}, 'f:id': {}}, b: {'f:size': {}}}");
}

RC_GTEST_PROP(Normalize, MatchesTheUndecoratedCrdAndIsRevertedByRestore, ()) {
  const Value original = generate_gadget();
  Value object = original;
  value_or_throw(get_gadget_normalizer().normalize(object, {}));
  RC_ASSERT(
      schema::find_structural_violations(object, schema::Schema::compile_root(make_gadget_schema()))
          .empty());
  RC_ASSERT(object["spec"]["idRef"].is_map() && object["spec"]["region"].is_string());
  RC_ASSERT(normalize_copy(object) == object);
  RC_ASSERT(value_or_throw(get_gadget_normalizer().restore(object, original, {})).empty());
  RC_ASSERT(object == original);
}

}  // namespace
}  // namespace crdsmith::testing

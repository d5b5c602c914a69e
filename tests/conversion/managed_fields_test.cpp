#include <gmock/gmock.h>

#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

class TranslatedFieldSets : public ::testing::Test {
 protected:
  void load_steps(const std::string& v1, const std::string& v2, const std::string& steps,
                  const std::string& spec) {
    converter_ = value_or_throw(load_converter({v1, v2}, format_version_edge(steps)));
    object_ = make_versioned_gadget("v1", spec);
  }

  static fieldpath::FieldSet make_spec_field_set(const std::string& fields) {
    return value_or_throw(fieldpath::FieldSet::parse(Value::map({{"f:spec", from_yaml(fields)}})));
  }

  Value translate_fields(const std::string& fields, const char* from, const char* to) const {
    return value_or_throw(
               converter_.translate_field_set(make_spec_field_set(fields), object_, from, to))
        .fields.to_fields_v1();
  }

  void expect_equivalent_field_sets(const std::string& v1, const std::string& v2) const {
    EXPECT_EQ(translate_fields(v1, "v1", "v2"), make_spec_field_set(v2).to_fields_v1());
    EXPECT_EQ(translate_fields(v2, "v2", "v1"), make_spec_field_set(v1).to_fields_v1());
  }

  conversion::Converter converter_;
  Value object_;
  std::string associative_list_keywords_ =
      "{x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}";
};

TEST_F(TranslatedFieldSets, FollowMovedAndChangedValues) {
  load_steps(
      "{host: string, port: string, ip: string, tags: string}",
      "{at: {host: string, tls: boolean}, port: integer, ip: {external: string}, tags: [string]}",
      R"~([rename: {from: spec.host, to: spec.at.host}, default: {path: spec.at.tls, value: true},
            changeType: {path: spec.port}, reference: {path: spec.ip},
            cel: {path: spec.tags, forward: "self.split(',')", backward: "self.join(',')"}])~",
      "{host: a, port: '080', ip: b, tags: 'c,d'}");
  expect_equivalent_field_sets("{'f:host': {}}", "{'f:at': {'f:host': {}}}");
  expect_equivalent_field_sets("{'f:ip': {}, 'f:port': {}}",
                               "{'f:ip': {'f:external': {}}, 'f:port': {}}");
  expect_equivalent_field_sets("{'.': {}, 'f:tags': {}}", "{'.': {}, 'f:tags': {}}");
}

TEST_F(TranslatedFieldSets, FollowItemsIntoAMap) {
  load_steps("{env: [{name: string, text: string}, " + associative_list_keywords_ + "]}",
             "{env: {each: {text: string}}}", "[listToMap: {path: spec.env, key: name}]",
             "{env: [{name: b, text: x}, {name: a, text: z}]}");
  expect_equivalent_field_sets(
      R"({'f:env': {'k:{"name":"b"}': {'.': {}, 'f:name': {}, 'f:text': {}}}})",
      "{'f:env': {'f:b': {'.': {}, 'f:text': {}}}}");
  expect_equivalent_field_sets(R"({'f:env': {'k:{"name":"a"}': {'f:text': {}}}})",
                               "{'f:env': {'f:a': {'f:text': {}}}}");
}

TEST_F(TranslatedFieldSets, FollowARenamedListKey) {
  load_steps(
      "{env: [{name: string}, " + associative_list_keywords_ + "]}",
      "{env: [{id: string}, {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id]}]}",
      R"([rename: {from: "spec.env[*].name", to: "spec.env[*].id"}])", "{env: [{name: a}]}");
  expect_equivalent_field_sets(R"({'f:env': {'k:{"name":"a"}': {'.': {}, 'f:name': {}}}})",
                               R"({'f:env': {'k:{"id":"a"}': {'.': {}, 'f:id': {}}}})");
}

TEST_F(TranslatedFieldSets, ContainAnAtomicParentAsOneField) {
  load_steps("{ref: {name: string, kind: string}}", "{refs: [{name: string, kind: string}]}",
             "[toList: {from: spec.ref, to: spec.refs}]", "{ref: {name: a, kind: b}}");
  EXPECT_EQ(translate_fields("{'f:ref': {'f:name': {}}}", "v1", "v2"),
            from_yaml("{'f:spec': {'f:refs': {}}}"));
  EXPECT_EQ(translate_fields("{'f:refs': {}}", "v2", "v1"),
            from_yaml("{'f:spec': {'f:ref': {'.': {}, 'f:kind': {}, 'f:name': {}}}}"));
}

TEST_F(TranslatedFieldSets, ContainTheAnnotationWhileItPreservesAnOwnedField) {
  load_steps("{old: string}", "{}", "[remove: {path: spec.old}]", "{old: a}");
  object_.ensure("metadata").ensure("managedFields") = from_yaml(R"(
- {manager: me, operation: Apply, apiVersion: example.com/v1, fieldsType: FieldsV1,
   fieldsV1: {'f:spec': {'f:old': {}}}})");
  Value object = object_;
  EXPECT_EQ(value_or_throw(converter_.convert_with_managed_fields(object, "v2")),
            std::vector<std::string>{"me: spec.old"});
  EXPECT_EQ(object["metadata"]["managedFields"].items()[0]["fieldsV1"],
            from_yaml("{'f:metadata': {'f:annotations': {'f:crdsmith/kept': {}}}}"));
  EXPECT_EQ(value_or_throw(converter_.convert_with_managed_fields(object, "v1")),
            std::vector<std::string>());
  EXPECT_EQ(object, object_);
}

}  // namespace
}  // namespace crdsmith::testing

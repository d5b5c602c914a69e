#include "fieldpath/field_set.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "fieldpath/managed_fields.hpp"
#include "fieldpath/moved_fields.hpp"
#include "support/random/generators.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

using fieldpath::FieldSet;

FieldSet parse_fields(std::string_view text) {
  return value_or_throw(FieldSet::parse(from_yaml(text)));
}

TEST(FieldSet, UnionKeepsAMemberThatHasChildren) {
  FieldSet set = parse_fields("{f:a: {}}");
  set.union_with_set(parse_fields("{f:a: {f:b: {}}}"));
  EXPECT_EQ(set.to_fields_v1(), from_yaml("{f:a: {.: {}, f:b: {}}}"));
}

TEST(FieldSet, KeysAreComparedInCanonicalForm) {
  EXPECT_EQ(parse_fields(R"({'k:{"b":"\u003c","a":1}': {}})"),
            parse_fields(R"({'k:{"a":1,"b":"<"}': {}})"));
  EXPECT_EQ(parse_fields("{'v:-0.0': {}}"), parse_fields("{'v:0': {}}"));
}

TEST(FieldSet, ParseReportsAMalformedKey) {
  for (const char* key : {"x:a", "k:[1]", "v:{", "i:-1", "a"}) {
    EXPECT_EQ(FieldSet::parse(Value::map({{key, Value::map()}})).error().message,
              "fieldsV1 contains a malformed key: " + to_json(key));
  }
}

TEST(FieldSet, InsertAddsAPathWithoutItsPrefixes) {
  FieldSet set;
  set.insert(std::vector<std::string>{"f:a", "f:b"});
  EXPECT_EQ(set, parse_fields("{f:a: {f:b: {}}}"));
  EXPECT_TRUE(set.contains(std::vector<std::string>{"f:a", "f:b"}));
  EXPECT_FALSE(set.contains(std::vector<std::string>{"f:a"}));
  EXPECT_FALSE(set.contains(std::vector<std::string>{"f:a", "f:b", "f:c"}));
}

RC_GTEST_PROP(FieldSet, SatisfiesSetAlgebra, ()) {
  const FieldSet first = FieldSet::from_value(generate_any_value());
  const FieldSet second = FieldSet::from_value(generate_any_value());
  FieldSet both = first;
  both.union_with_set(second);
  RC_ASSERT(value_or_throw(FieldSet::parse(both.to_fields_v1())) == both);

  FieldSet only_first = both;
  only_first.subtract(second);
  RC_ASSERT(!only_first.intersects(second));
  RC_ASSERT(first.intersects(second) == (only_first != first));
  RC_ASSERT(value_or_throw(FieldSet::parse(only_first.to_fields_v1())) == only_first);

  FieldSet intersection = first;
  intersection.intersect_with_set(second);
  RC_ASSERT(intersection.empty() != first.intersects(second));
  FieldSet expected_intersection = first;
  expected_intersection.subtract(only_first);
  RC_ASSERT(intersection == expected_intersection);

  only_first.union_with_set(second);
  RC_ASSERT(only_first == both);
}

TEST(ManagedFields, MergesOnlyEntriesWithTheSameKey) {
  fieldpath::ManagedFields entries;
  merge_entry(entries,
              {"a", "Update", "g/v1", "", "2030-01-02T00:00:00Z", parse_fields("{f:x: {}}")});
  merge_entry(entries,
              {"a", "Update", "g/v1", "", "2030-01-01T00:00:00Z", parse_fields("{f:z: {}}")});
  merge_entry(entries, {"a", "Update", "g/v1", "status", "", parse_fields("{f:status: {}}")});
  merge_entry(entries, {"a", "Update", "g/v2", "", "", parse_fields("{f:x: {}}")});
  merge_entry(entries, {"a", "Apply", "g/v1", "", "", parse_fields("{f:x: {}}")});
  ASSERT_EQ(entries.size(), 4);
  EXPECT_EQ(entries[0].fields, parse_fields("{f:x: {}, f:z: {}}"));
  EXPECT_EQ(entries[0].time, "2030-01-02T00:00:00Z");
}

std::string find_first_moved_field(std::string_view owned, std::string_view before,
                                   std::string_view after) {
  const Value old = from_yaml(before);
  const auto paths =
      find_moved_fields(parse_fields(owned), old.is_null() ? nullptr : &old, from_yaml(after));
  return paths.empty() ? "nothing" : paths.front().to_string();
}

TEST(MovedFields, FindsFieldsThatAConversionMoves) {
  EXPECT_EQ(find_first_moved_field("{f:a: {}}", "{a: 1, b: 2}", "{a: 1, c: 2}"), "nothing");
  EXPECT_EQ(find_first_moved_field("{f:a: {}}", "{a: '1'}", "{a: 1}"), "nothing");
  EXPECT_EQ(find_first_moved_field("{f:b: {}}", "{a: 1, b: 2}", "{a: 1, c: 2}"), "b");
  EXPECT_EQ(find_first_moved_field("{f:a: {}}", "{a: x}", "{a: {name: x}}"), "a");
  EXPECT_EQ(find_first_moved_field("{f:a: {}}", "{a: 1, b: 2}", "{a: 2, b: 1}"), "a");
  EXPECT_EQ(find_first_moved_field("{f:b: {}}", "null", "{a: 1}"), "b");
}

TEST(MovedFields, FindsListItemsByKeyOrValue) {
  const char* port = R"({f:l: {'k:{"id":2}': {f:port: {}}}})";
  EXPECT_EQ(find_first_moved_field(port, "{l: [{id: 1}, {id: 2, port: 8}]}",
                                   "{l: [{id: 2, port: 8}, {id: 1}]}"),
            "nothing");
  EXPECT_EQ(
      find_first_moved_field(port, "{l: [{id: 1}, {id: 2, port: 8}]}", "{l: [{id: 2, to: 8}]}"),
      "l[1].port");
  EXPECT_EQ(find_first_moved_field(R"({f:l: {'v:"b"': {}}})", "{l: [a, b]}", "{l: [A, B]}"),
            "l[1]");
}

}  // namespace
}  // namespace crdsmith::testing

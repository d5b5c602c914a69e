#include <gmock/gmock.h>

#include "conversion/self_test/self_test.hpp"
#include "encoding/json/json.hpp"
#include "sampling/object_generator.hpp"
#include "schema/structural_check.hpp"
#include "schema/walk.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"
#include "support/random/random.hpp"

namespace crdsmith::testing {
namespace {

class RoundTrips : public ::testing::Test {
 protected:
  // Calls `check(first, second, from, to)` with two valid objects of the version `from`, for each
  // other version `to`.
  template <class Check>
  void for_each_case(const Check& check) {
    for (const std::string& from : converter_.get_versions()) {
      sampling::ObjectGenerator generator(converter_.get_crd(from), from, 1);
      for (int count = 0; count < 100; ++count) {
        const Value first = generator.generate_object().value_or(Value());
        const Value second = generator.generate_object().value_or(Value());
        for (const std::string& to : converter_.get_versions()) {
          SCOPED_TRACE(to_json(first) + " to " + to);
          if (to != from) check(first, second, from, to);
          if (HasFailure()) return;
        }
      }
    }
  }

  Value convert_object_to_version(const std::string& version, const Value& object) const {
    return convert_object_or_throw(converter_, object, version);
  }

  conversion::Converter converter_ =
      value_or_throw(load_converter(get_all_step_specs(), get_all_step_versions()));
  Random random_{1};
};

TEST_F(RoundTrips, LoseNothingByAnyRoute) {
  for_each_case([&](const Value& object, const Value&, const std::string& from,
                    const std::string& to) {
    Value intermediate = convert_object_to_version(to, object);
    EXPECT_TRUE(schema::find_structural_violations(intermediate, converter_.get_schema(to)).empty())
        << to_json(intermediate);
    for (int hop_count = 0; hop_count < 3; ++hop_count)
      intermediate = convert_object_to_version(
          converter_.get_versions()[random_.pick_random_index(3)], intermediate);
    EXPECT_EQ(convert_object_to_version(from, intermediate), object);
  });
}

TEST_F(RoundTrips, KeepEditsMadeInTheOtherVersion) {
  for_each_case([&](const Value& object, const Value& other, const std::string& from,
                    const std::string& to) {
    const Value other_spec = convert_object_to_version(to, other)["spec"];
    Value edited = convert_object_to_version(to, object);
    if (edited["spec"].is_null()) return;
    for (const auto& [key, schema] : converter_.get_schema(to).properties.at("spec").properties) {
      if (random_.draw_boolean_with_odds(6)) edited.ensure("spec").erase(key);
      if (random_.draw_boolean_with_odds(3) && other_spec.find(key) != nullptr)
        edited.ensure("spec").ensure(key) = other_spec[key];
    }
    const Value back = convert_object_to_version(from, edited);
    EXPECT_TRUE(schema::find_structural_violations(back, converter_.get_schema(from)).empty())
        << to_json(back);
    EXPECT_EQ(convert_object_to_version(to, back)["spec"], edited["spec"]);
  });
}

TEST_F(RoundTrips, AnEditOfOneFieldLeavesTheOthersUnchanged) {
  for_each_case(
      [&](const Value& object, const Value&, const std::string& from, const std::string& to) {
        if (object["spec"].is_null()) return;
        Value edited = convert_object_to_version(to, object);
        Value expected = object;
        edited.ensure("spec").ensure("note") = expected.ensure("spec").ensure("note") = "edited";
        EXPECT_EQ(convert_object_to_version(from, edited), expected);
      });
}

TEST_F(RoundTrips, ObjectsWithWrongTypesStillConvert) {
  const Value invalid_values =
      from_yaml("[null, 1, a, [], [null, 1, {}], {}, {name: [], external: {}}]");
  for_each_case([&](Value object, const Value&, const std::string& from, const std::string& to) {
    schema::walk_value(object.ensure("spec"), &schema::Schema::get_untyped_schema(), {},
                       [&](const auto&, Value& part, const auto*) {
                         if (!random_.draw_boolean_with_odds(6)) return true;
                         part = random_.pick_item(invalid_values);
                         return false;
                       });
    object.erase("metadata");
    EXPECT_EQ(convert_object_to_version(from, convert_object_to_version(to, object))["apiVersion"],
              object["apiVersion"]);
  });
}

TEST_F(RoundTrips, EveryLossOfOwnershipIsReported) {
  for_each_case([&](const Value& object, const Value&, const std::string& from,
                    const std::string& to) {
    fieldpath::FieldSet owned;
    owned.set_field(
        "spec",
        fieldpath::FieldSet::from_value(object, converter_.get_schema(from)).get_field("spec"));
    const auto intermediate =
        value_or_throw(converter_.translate_field_set(owned, object, from, to));
    const auto back =
        value_or_throw(converter_.translate_field_set(intermediate.fields, object, to, from))
            .fields;
    fieldpath::FieldSet lost = owned;
    lost.subtract(back);
    lost.for_each_member(object, object, [&](const Path& path, const Value* value, const Value*) {
      const bool is_reported =
          std::ranges::any_of(intermediate.preserved_paths,
                              [&](const Path& preserved) { return path.starts_with(preserved); });
      EXPECT_TRUE(is_reported || (value != nullptr && value->is_map())) << path.to_string();
    });
  });
}

TEST(SelfTest, FindsTheSmallestObjectWithAnInvalidResult) {
  const auto converter = value_or_throw(
      load_converter({"{mode: {is: {type: string, enum: [A, B]}}, size: integer}",
                      "{mode: {is: {type: string, enum: [X]}}, size: integer}"},
                     format_version_edge("[renameValues: {path: spec.mode, values: {A: X}}]")));
  const auto results = conversion::run_self_test(converter, {.count = 30});
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].smallest_failure["spec"], from_yaml("{mode: B}"));
  EXPECT_THAT(results[0].failure_message, ::testing::HasSubstr("invalid in v2: spec.mode"));
  EXPECT_EQ(results[1].object_count, 30);
  EXPECT_EQ(results[1].failure_count, 0);
}

}  // namespace
}  // namespace crdsmith::testing

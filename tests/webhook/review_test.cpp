#include "webhook/review.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <array>

#include "conversion/converter.hpp"
#include "encoding/json/item_stream.hpp"
#include "encoding/json/json.hpp"
#include "support/cluster/webhook_process.hpp"
#include "support/random/generators.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

Result<webhook::ReviewResult> handle_request(std::string_view request) {
  static const auto kConverters = [] {
    const TemporaryDirectory files;
    const std::vector<std::string> rules = {
        files.write_file("a.yaml", format_color_move_rules("a.test")),
        files.write_file("b.yaml", format_color_move_rules("b.test"))};
    const std::vector<schema::Manifest> crds = {{schema::Crd(make_color_move_crd("a.test")), "a"},
                                                {schema::Crd(make_color_move_crd("b.test")), "b"}};
    return value_or_throw(
        conversion::Converters::load(value_or_throw(rules::RuleFiles::read(rules)), crds));
  }();
  return webhook::handle_conversion_review(kConverters, request);
}

Value get_response(std::string_view request) {
  return value_or_throw(
      parse_json(value_or_throw(handle_request(request)).body, "answer"))["response"];
}

Value make_widget(const std::string& api_version, std::string_view spec) {
  return Value::map({{"apiVersion", api_version},
                     {"kind", "Widget"},
                     {"metadata", from_yaml("{namespace: team, name: w}")},
                     {"spec", from_yaml(spec)}});
}

TEST(ConversionReview, ConvertsObjectsOfMixedVersionsInOrderForEachCrd) {
  for (const std::string group : {"a.test", "b.test"}) {
    const std::string v1 = group + "/v1";
    const Value response = get_response(format_conversion_review(
        {make_widget(v1 + "alpha1", "{color: red}"), make_widget(v1, "{size: 9007199254740993}")},
        v1));
    EXPECT_EQ(response["uid"], "the-uid");
    EXPECT_EQ(response["result"], from_yaml("{status: Success}"));
    EXPECT_EQ(response["convertedObjects"],
              Value::list({make_widget(v1, "{paint: {color: red}}"),
                           make_widget(v1, "{size: 9007199254740993}")}));
  }
}

TEST(ConversionReview, AcceptsAnyMemberOrderAndAnEmptyObjectList) {
  const Value old = make_widget("a.test/v1alpha1", "{color: red}");
  EXPECT_EQ(get_response(R"({"request": {"objects": [)" + to_json(old) + R"(], "uid": "the-uid",
                "desiredAPIVersion": "a.test/v1"},
                "kind": "ConversionReview", "apiVersion": "apiextensions.k8s.io/v1"})"),
            get_response(format_conversion_review({old}, "a.test/v1")));
  EXPECT_EQ(get_response(format_conversion_review({}, "a.test/v1"))["convertedObjects"],
            Value::list());
}

TEST(ConversionReview, FailsAsAWholeAndNamesTheObject) {
  const Value good = make_widget("a.test/v1alpha1", "{color: red}");
  Value oversized = make_widget("a.test/v1", "{}");
  oversized.ensure("spec").ensure("finish") = std::string(300'000, 'x');
  const std::vector<std::tuple<Value, std::string, std::string>> cases = {
      {make_widget("c.test/v1", "{}"), "a.test/v1", "unknown_kind"},
      {make_widget("a.test/v9", "{}"), "a.test/v1", "unknown_version"},
      {good, "a.test/v9", "unknown_version"},
      {good, "b.test/v1", "unknown_version"},
      {oversized, "a.test/v1alpha1", "conversion"}};
  for (const auto& [object, desired, reason] : cases) {
    const std::string request = format_conversion_review({good, object, good}, desired);
    const webhook::ReviewResult failed = value_or_throw(handle_request(request));
    EXPECT_EQ(failed.failure.value_or(webhook::ReviewFailure()).reason, reason);
    EXPECT_TRUE(failed.converted.empty());
    const Value response = get_response(request);
    EXPECT_EQ(response["uid"], "the-uid");
    EXPECT_EQ(response["result"]["status"], "Failure");
    EXPECT_THAT(response["result"]["message"].text(), HasSubstr("Widget team/w: "));
    EXPECT_TRUE(response["convertedObjects"].is_null());
  }
}

TEST(ConversionReview, RespondsInTheVersionOfTheRequest) {
  for (const std::string version : {"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"}) {
    const std::string request =
        replace_all(format_conversion_review({make_widget("a.test/v1alpha1", "{}")}, "a.test/v1"),
                    "apiextensions.k8s.io/v1", version);
    const Value reply =
        value_or_throw(parse_json(value_or_throw(handle_request(request)).body, "answer"));
    EXPECT_EQ(reply["apiVersion"], version);
    EXPECT_EQ(reply["response"]["convertedObjects"], Value::list({make_widget("a.test/v1", "{}")}));
  }
}

TEST(ConversionReview, NamesAnObjectThatItCannotParse) {
  const Value good = make_widget("a.test/v1alpha1", R"({color: '"},{"name":"\'})");
  Value deep = make_widget("a.test/v1alpha1", "{metadata: {name: inner}}");
  deep.ensure("data") = "NESTED";
  deep.ensure("metadata") = from_yaml("{labels: {name: label}, name: deep, namespace: team}");
  const std::string nested = std::string(2000, '[') + std::string(2000, ']');
  const Error error =
      handle_request(replace_all(format_conversion_review({good, good, deep, good}, "a.test/v1"),
                                 R"("NESTED")", nested))
          .error_or(Error());
  EXPECT_THAT(error.message, ::testing::StartsWith("Widget team/deep: "));
  EXPECT_THAT(error.message, HasSubstr("nested deeper"));
  EXPECT_THAT(error.hint, HasSubstr("through a.test/v1alpha1"));
}

TEST(ConversionReview, RejectsAMalformedRequest) {
  const std::string good = format_conversion_review({}, "a.test/v1");
  for (const std::string& request :
       std::vector<std::string>{"", "[]", good + good, replace_all(good, "k8s.io/v1", "k8s.io/v2"),
                                replace_all(good, "uid", "id"), replace_all(good, "[]", "{}"),
                                replace_all(good, "[]", R"([],"objects":[])")}) {
    EXPECT_FALSE(handle_request(request)) << request;
  }
}

RC_GTEST_PROP(ConversionReview, ReturnsJsonOrAnErrorForCorruptedInput, ()) {
  Value object = make_widget("a.test/v1", "{finish: matt, paint: {color: red}}");
  object.ensure(*rc::gen::element<std::string>("spec", "metadata", "status")) =
      generate_any_value();
  std::string request = format_conversion_review({object, object}, "a.test/v1alpha1");
  const int edits = generate_bounded_int(3);
  for (int i = 0; i < edits; ++i) {
    request[generate_bounded_int(static_cast<int>(request.size()))] = *rc::gen::arbitrary<char>();
  }
  const auto result = handle_request(request);
  RC_ASSERT(result.has_value() || edits > 0);
  if (!result) return;
  const Value response = value_or_throw(parse_json(result->body, "answer"))["response"];
  RC_ASSERT((response["result"]["status"] == "Failure") == result->failure.has_value());
}

constexpr std::array<std::string_view, 2> kKeys = {"a", "b"};

RC_GTEST_PROP(JsonItemHandler, StreamsExactlyTheItemsOfTheList, ()) {
  Value document = generate_any_value(4);
  if (generate_bounded_int(2) == 0)
    document.ensure("a").ensure("b") = Value::list({generate_any_value(), generate_any_value()});
  std::vector<Value> taken;
  const JsonItemHandler items{kKeys, [](std::string_view, const Value&) {},
                              [&](Value& item) {
                                taken.push_back(item);
                                return true;
                              }};
  Value remainder = value_or_throw(parse_json(to_json(document), "text", items));
  RC_ASSERT(remainder["a"]["b"].items().empty());
  for (const Value& item : taken) remainder.ensure("a").ensure("b").append(item);
  RC_ASSERT(remainder == value_or_throw(parse_json(to_json(document), "text")));
}

TEST(JsonItems, LimitsItemSizeButNotItemCount) {
  const JsonItemHandler items{kKeys, [](std::string_view, const Value&) {},
                              [](Value&) { return true; }, 4};
  EXPECT_TRUE(parse_json(R"({"a": {"b": [[1, 2], [3, 4], [5, 6], [7, 8]]}})", "text", items));
  EXPECT_EQ(parse_json(R"({"a": {"b": [[1, 2, 3, 4, 5]]}})", "text", items).error().message,
            "text: more than 4 values at once");
}

}  // namespace
}  // namespace crdsmith::testing

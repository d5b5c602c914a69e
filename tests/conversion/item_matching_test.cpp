#include <gmock/gmock.h>

#include "conversion/preserved/item_matching.hpp"
#include "conversion/self_test/item_edit_check.hpp"
#include "conversion/self_test/self_test.hpp"
#include "encoding/json/json.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"
#include "support/random/random.hpp"

namespace crdsmith::testing {
namespace {

// Only v1 has the `weight` field of a port.
class KeylessItems : public ::testing::Test {
 protected:
  Value edit_ports(const Value& v1_ports, const Value& v2_ports) const {
    Value object = make_versioned_gadget("v1", "{}");
    object.ensure("spec").ensure("ports") = v1_ports;
    object = convert_object_or_throw(converter_, object, "v2");
    object.ensure("spec").ensure("ports") = v2_ports;
    return convert_object_or_throw(converter_, object, "v1")["spec"]["ports"];
  }

  // Returns the weight of each port after `v1_ports` is edited to `v2_ports` in v2, or 0 for a port
  // without a weight.
  std::vector<std::int64_t> get_weights(const char* v1_ports, const char* v2_ports) const {
    const Value ports = edit_ports(from_yaml(v1_ports), from_yaml(v2_ports));
    std::vector<std::int64_t> weights;
    for (const Value& port : ports.items()) weights.push_back(port["weight"].integer());
    return weights;
  }

  conversion::Converter converter_ = value_or_throw(
      load_converter({"{ports: [{name: string, port: integer, host: string, weight: integer}]}",
                      "{ports: [{name: string, port: integer, host: string}]}"},
                     format_version_edge(R"([remove: {path: "spec.ports[*].weight"}])")));
};

using ::testing::ElementsAre;

TEST_F(KeylessItems, AnyEditOfOneItemPreservesEveryWeight) {
  Random random(1);
  // The set of values is small, so items are often equal before or after the edit.
  const auto randomize = [&](Value& port) {
    port.erase("port");
    port.erase("host");
    if (!random.draw_boolean_with_odds(4)) port.ensure("port") = random.pick_random_index(3);
    if (!random.draw_boolean_with_odds(4)) port.ensure("host") = random.pick_text({"a", "b"});
  };
  for (int round = 0; round < 400; ++round) {
    Value original = Value::list(std::vector(1 + random.pick_random_index(5), Value::map()));
    for (int weight = 0; Value& port : original.items()) {
      randomize(port);
      if (!random.draw_boolean_with_odds(4)) port.ensure("weight") = ++weight;
    }
    Value expected = original;
    randomize(expected.items()[random.pick_random_index(expected.items().size())]);
    Value edited = expected;
    for (Value& port : edited.items()) port.erase("weight");
    ASSERT_EQ(edit_ports(original, edited), expected) << to_json(original);
  }
}

TEST_F(KeylessItems, AnEditedItemIsFoundAmongAddedAndRemovedOnes) {
  const char* ports = "[{port: 1, host: a, weight: 1}, {port: 2, host: b, weight: 2}]";
  EXPECT_THAT(get_weights(ports, "[{port: 9, host: b}]"), ElementsAre(2));
  EXPECT_THAT(get_weights(ports, "[{port: 7}, {port: 9, host: a}, {port: 2, host: b}]"),
              ElementsAre(0, 1, 2));
  EXPECT_THAT(get_weights(ports, "[{port: 2, host: a}, {port: 3, host: b}]"), ElementsAre(1, 2));
  EXPECT_THAT(get_weights(ports, "[{port: 9, host: b}, {port: 8, host: a}]"), ElementsAre(2, 1));
}

TEST_F(KeylessItems, ANewItemAtAnotherIndexDoesNotMatchARemovedItem) {
  const char* ports = "[{port: 1, host: a, weight: 1}, {port: 2, host: b, weight: 2}]";
  EXPECT_THAT(get_weights(ports, "[{port: 2, host: b}, {port: 3, host: a}]"), ElementsAre(2, 0));
  EXPECT_THAT(
      get_weights("[{port: 1, host: a, weight: 1}, {port: 2, host: a}]", "[{port: 2, host: a}]"),
      ElementsAre(0));
}

TEST_F(KeylessItems, ARenamedItemKeepsItsValuesButAReplacedOneDoesNot) {
  const char* ports = "[{name: web, port: 1, weight: 1}]";
  EXPECT_THAT(get_weights(ports, "[{name: http, port: 1}]"), ElementsAre(1));
  EXPECT_THAT(get_weights(ports, "[{name: dns, port: 53}]"), ElementsAre(0));
  EXPECT_THAT(get_weights(ports, "[{name: web, port: 1}, {name: web, port: 2}]"),
              ElementsAre(1, 0));
}

TEST_F(KeylessItems, AListWhoseSummariesDoNotFitStillConverts) {
  Value object = make_versioned_gadget("v1", "{ports: [{weight: 1}]}");
  for (int port = 0; port < 12'000; ++port)
    object.ensure("spec").ensure("ports").append(Value::map({{"port", port}}));
  EXPECT_EQ(
      convert_object_or_throw(converter_, convert_object_or_throw(converter_, object, "v2"), "v1"),
      object);
}

TEST_F(KeylessItems, AnEditInAListTooLongForSummariesPreservesEveryWeight) {
  struct Case {
    int item_count;
    int weight_interval;
    int distinct_port_count;
  };
  for (const auto [item_count, weight_interval, distinct_port_count] :
       {Case{5'000, 1, 5'000}, Case{12'000, 1'000, 7'000}, Case{21'000, 1'000, 21'000}}) {
    Value original = make_versioned_gadget("v1", "{ports: []}");
    for (int index = 0; index < item_count; ++index) {
      Value port = Value::map({{"port", index % distinct_port_count}});
      if (index % weight_interval == 0) port.ensure("weight") = index + 1;
      original.ensure("spec").ensure("ports").append(std::move(port));
    }
    const Value in_v2 = convert_object_or_throw(converter_, original, "v2");
    ASSERT_THAT(in_v2["metadata"]["annotations"]["crdsmith/kept"].text(),
                ::testing::Not(::testing::HasSubstr(R"("items")")));
    // The second edit makes an item equal to the first item, which has a weight.
    for (const auto& [index, port] : {std::pair(3'000, -1), std::pair(item_count - 1, 0)}) {
      Value edited = in_v2;
      Value expected = original;
      for (Value* object : {&edited, &expected})
        object->ensure("spec").ensure("ports").items()[index].ensure("port") = port;
      EXPECT_TRUE(convert_object_or_throw(converter_, edited, "v1") == expected)
          << item_count << " " << index;
    }
  }
}

TEST(ListChecksum, FindsOnlyASingleEditedItem) {
  const std::string checksum =
      conversion::compute_list_checksum(std::vector<std::string>{"a", "b", "a"});
  const std::vector<std::string_view> candidates = {"a", "b"};
  const auto edited =
      conversion::find_edited_item(checksum, std::vector<std::string>{"a", "x", "a"}, candidates)
          .value_or(conversion::EditedItem());
  EXPECT_EQ(edited.index, 1);
  EXPECT_EQ(edited.old_identity, "b");
  for (const std::vector<std::string>& identities : std::vector<std::vector<std::string>>{
           {"a", "b", "a"}, {"b", "a", "a"}, {"x", "b", "x"}, {"a", "a", "x"}, {"a", "a"}, {}})
    EXPECT_FALSE(conversion::find_edited_item(checksum, identities, candidates))
        << join_strings(identities);
  EXPECT_FALSE(
      conversion::find_edited_item("malformed", std::vector<std::string>{"a"}, candidates));
}

TEST(KeylessLists, OfScalarsAndOfListsKeepValuesThroughAnEditOfAnotherItem) {
  const auto converter = value_or_throw(load_converter(
      {"{modes: [string], grid: [[{size: integer, weight: integer}]]}",
       "{modes: [string], grid: [[{size: integer}]]}"},
      format_version_edge(
          R"([renameValues: {path: "spec.modes[*]", values: {A: X, B: X}, back: {X: A}},
                   remove: {path: "spec.grid[*][*].weight"}])")));
  Value object = convert_object_or_throw(
      converter, make_versioned_gadget("v1", "{modes: [B, C], grid: [[{size: 1, weight: 1}]]}"),
      "v2");
  object.ensure("spec") = from_yaml("{modes: [D, X], grid: [[{size: 2}]]}");
  EXPECT_EQ(convert_object_or_throw(converter, object, "v1")["spec"],
            from_yaml("{modes: [D, B], grid: [[{size: 2, weight: 1}]]}"));
}

TEST(SelfTest, FindsAValueThatAnEditOfAListItemLoses) {
  // The CEL expression drops the second list, which the annotation restores only if the first list
  // is unchanged.
  const auto converter = value_or_throw(load_converter(
      {"{rows: [[string]]}", "{cells: [string]}"},
      format_version_edge("[cel: {from: spec.rows, to: spec.cells, "
                          "forward: 'size(self) > 0 ? self[0] : []', backward: '[self]'}]")));
  const Value object = make_versioned_gadget("v1", "{rows: [[a], [b]]}");
  EXPECT_EQ(conversion::check_item_edits(converter, object,
                                         convert_object_or_throw(converter, object, "v2"))
                .error_or(Error())
                .message,
            "it loses spec.rows[1] when spec.cells[0] is edited in v2");
  EXPECT_THAT(conversion::run_self_test(converter, {.count = 30}).front().failure_message,
              ::testing::HasSubstr("is edited in v2"));
}

}  // namespace
}  // namespace crdsmith::testing

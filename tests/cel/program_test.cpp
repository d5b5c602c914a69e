#include "cel/program.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cel/check/fields.hpp"
#include "cel/eval/json.hpp"
#include "support/random/generators.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::cel {
namespace {

using ::testing::HasSubstr;

// Returns "true", "false", or the compile or evaluation error of `source`.
std::string evaluate_condition(const std::string& source) {
  const auto program = Program::compile(source, {});
  if (!program) return program.error().message;
  const Arena arena;
  const Datum value = program->evaluate({}).value;
  return value.is_error() ? std::string(value.get_text()) : value.get_bool() ? "true" : "false";
}

Result<Value> evaluate_expression_to_value(const std::string& source) {
  const Program program = testing::value_or_throw(Program::compile(source, {}));
  const Arena arena;
  return to_value(program.evaluate({}).value);
}

std::string repeat_text(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(CelProgram, ReportsTheLocationOfEachError) {
  EXPECT_EQ(evaluate_condition("'é' == 1 ||\n  missing(1)"),
            "ERROR: <input>:1:5: found no matching overload for '_==_' applied to '(string, int)'\n"
            " | 'é' == 1 ||\n | ....^\n"
            "ERROR: <input>:2:10: undeclared reference to 'missing'\n"
            " |   missing(1)\n | .........^");
}

TEST(CelProgram, SetsInvalidCelSourceOnlyForSyntaxAndTypeErrors) {
  const auto get_error = [](const char* source) {
    return Program::compile(source, {}).error_or(Error());
  };
  for (const char* source : {"1 +", "1 + 'a'", "[1, 'a']"}) {
    EXPECT_EQ(get_error(source).code, ErrorCode::InvalidCelSource) << source;
  }
  const Error constant_error = get_error("int('a')");
  EXPECT_THAT(constant_error.message, HasSubstr("type conversion error"));
  EXPECT_EQ(constant_error.code, ErrorCode::Unspecified);
}

TEST(CelProgram, ShortCircuitOperandDoesNotSuppressAPanic) {
  const auto root = schema::Schema::compile_root(testing::from_yaml(
      "{type: object, properties: {s: {type: array, x-kubernetes-list-type: set, "
      "items: {type: array, items: {type: integer}}}}}"));
  const Value object = testing::from_yaml("{s: [[1]]}");
  const Variable self{"self", get_schema_type(root).value_or(Type())};
  const Program program =
      testing::value_or_throw(Program::compile("self.s != self.s || true", {&self, 1}, {{36}}));
  const Arena arena;
  EXPECT_TRUE(program.evaluate(std::array{Datum::wrap_value(object, root)}).value.is_panic());
}

TEST(CelProgram, EscapesBytesInSyntaxErrors) {
  EXPECT_THAT(evaluate_condition(R"((1 b'\xff'))"), HasSubstr(R"(mismatched input 'b"\xff"')"));
}

TEST(CelProgram, ShortCircuitOperandSuppressesErrors) {
  EXPECT_EQ(evaluate_condition("1 / 0 == 1 || true"), "true");
  EXPECT_EQ(evaluate_condition("1 / 0 == 1 && true"), "division by zero");
  EXPECT_EQ(evaluate_condition("[0, 1].all(x, 1 / x == 2)"), "false");
  EXPECT_EQ(evaluate_condition("[0, 1].exists_one(x, 1 / x == 1)"), "division by zero");
}

TEST(CelProgram, LimitsDepthAndLengthButAcceptsLongLogicalChains) {
  EXPECT_THAT(evaluate_condition(repeat_text("(", 300) + "true" + repeat_text(")", 300)),
              HasSubstr("recursion limit"));
  EXPECT_THAT(evaluate_condition("1" + repeat_text(" + 1", 300) + " > 0"),
              HasSubstr("recursion depth"));
  EXPECT_THAT(evaluate_condition(repeat_text(" ", 100'000) + "true"),
              HasSubstr("size exceeds limit"));
  EXPECT_THAT(evaluate_condition("[1]" + repeat_text(".map(x, {x: x})", 40) + " == []"),
              HasSubstr("too large"));
  EXPECT_EQ(evaluate_condition("true" + repeat_text(" && true", 5000)), "true");
}

TEST(CelProgram, StopsExponentialEvaluationAtTheCostLimit) {
  const std::string ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
  const std::string doubled = "[[1]]" + repeat_text(".map(x, [x, x])", 60);
  for (const std::string& source :
       {repeat_text(ten + ".all(x, ", 12) + "true" + repeat_text(")", 12),
        "[[1]]" + repeat_text(".map(x, x + x)", 60) + " == []",
        join_strings(std::vector<std::string>(2, doubled), " == ")}) {
    EXPECT_THAT(evaluate_condition(source), HasSubstr("cost limit exceeded"));
  }
}

TEST(CelProgram, RejectsExponentiallyLargeTypes) {
  std::string loops;
  std::string equations = "true";
  for (int i = 0; i < 60; ++i) {
    loops += fmt::format("[].all(x{}, ", i);
    if (i > 0) equations += fmt::format(" && x{0} == {{x{1}: x{1}}}", i - 1, i);
  }
  EXPECT_THAT(evaluate_condition(loops + equations + repeat_text(")", 60)), HasSubstr("too large"));
  EXPECT_EQ(evaluate_condition("true" + repeat_text(" && [1] == [1]", 7000)), "true");
}

TEST(CelProgram, LimitsTheEntriesThatAComprehensionAccumulates) {
  EXPECT_THAT(evaluate_condition("[lists.range(5000).transformMap(i, v, v)].all(m,"
                                 " lists.range(50000).transformMapEntry(i, v, m) == m)"),
              HasSubstr("64 MiB"));
}

TEST(CelProgram, RejectsResultsOverTheSizeOrDepthLimit) {
  const std::string deeper =
      ".map(x, dyn(" + repeat_text("[", 100) + "x" + repeat_text("]", 100) + "))";
  EXPECT_TRUE(evaluate_expression_to_value("[1]" + repeat_text(deeper, 9)));
  for (const std::string& steps :
       {repeat_text(".map(x, dyn([x, x]))", 60), repeat_text(deeper, 11)}) {
    EXPECT_EQ(evaluate_expression_to_value("[1]" + steps).error_or(Error()).message,
              "the result would exceed 64 MiB, or 1000 levels");
  }
}

TEST(CelProgram, ReplacesInvalidUtf8InResults) {
  EXPECT_EQ(evaluate_expression_to_value("url('/?%ab=%c3%a9%ff').getQuery()"),
            testing::from_yaml("{\uFFFD: [é\uFFFD]}"));
}

TEST(CelProgram, ExposesOnlyNameFieldsOfMetadata) {
  const auto root = schema::Schema::compile_root(testing::from_yaml("type: object"));
  const Variable self{"self", get_schema_type(root).value_or(Type())};
  EXPECT_TRUE(Program::compile("self.metadata.name + self.kind != ''", {&self, 1}));
  EXPECT_FALSE(Program::compile("has(self.metadata.labels)", {&self, 1}));
}

TEST(CelFields, EscapingRoundTrips) {
  EXPECT_TRUE(rc::check([] {
    std::string key = "a";
    for (int left = testing::generate_bounded_int(5); left > 0; --left)
      key += *rc::gen::element<std::string>("b", "-", ".", "/", "__c");
    RC_ASSERT(unescape_field(escape_field(key).value_or("")) == key);
  }));
  EXPECT_EQ(escape_field("namespace"), "__namespace__");
  EXPECT_EQ(escape_field("a b"), std::nullopt);
}

}  // namespace
}  // namespace crdsmith::cel

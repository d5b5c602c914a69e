#include <gmock/gmock.h>

#include "cel/program.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::cel {
namespace {

using ::testing::HasSubstr;
using Table = std::vector<std::pair<std::string, std::string>>;

// Returns the value of `source` formatted with %s, or the error message.
std::string evaluate_and_format_expression(const std::string& source,
                                           Environment environment = {}) {
  const Program program =
      testing::value_or_throw(Program::compile("'%s'.format([" + source + "])", {}, environment));
  const Arena arena;
  return std::string(program.evaluate({}).value.get_text());
}

void expect_results(const Table& table) {
  for (const auto& [source, expected] : table)
    EXPECT_EQ(evaluate_and_format_expression(source), expected) << source;
}

TEST(CelLibraries, ConvertsTypes) {
  expect_results({{"string(1000000.0)", "1e+06"},
                  {"string(123456.5)", "123456.5"},
                  {"duration('1m1.5s')", "61.5s"},
                  {"timestamp('2020-01-01T00:00:00.50+01:00')", "2020-01-01T00:00:00.5+01:00"},
                  {"timestamp(0).getHours('Asia/Tokyo')", "9"},
                  {"int('1' + 'x')", "type conversion error from 'string' to 'int'"},
                  {"uint(0 - 1)", "unsigned integer overflow"}});
}

TEST(CelLibraries, IndexesStringsByCharacter) {
  expect_results({{"'é☃é'.lastIndexOf('é')", "2"},
                  {"'é☃é'.substring(1, 2)", "☃"},
                  {"'é☃'.charAt(3)", "index out of range: 3"},
                  {"'é☃a'.split('', 2)", R"(["é", "☃a"])"},
                  {"'é☃'.replace('', '-')", "-é-☃-"},
                  {"'%.1f %x'.format([1234.56, 'é'])", "1,234.6 c3a9"}});
}

TEST(CelLibraries, ParsesKubernetesTypes) {
  expect_results(
      {{"url('https://[::1]:8/a b?k=1&k=2').getQuery()", R"({"k":["1", "2"]})"},
       {"cidr('10.1.2.3/8').masked().containsIP('10.9.9.9')", "true"},
       {"quantity('1Ki').sub(24).asInteger()", "1000"},
       {"quantity('1000m').isInteger()", "false"},
       {"semver('v1', true).isGreaterThan(semver('1.0.0-rc.1'))", "true"},
       {"format.dns1123Label().validate('a.b').value()", R"(["must not contain dots"])"}});
}

TEST(CelLibraries, EvaluatesListExtensionFunctions) {
  const Table table = {{"lists.range(3)", "[0, 1, 2]"},
                       {"lists.range(-1)", "lists.range: size must be non-negative, got -1"},
                       {"[1, 2, 3].slice(1, 3)", "[2, 3]"},
                       {"[1].slice(0, 2)", "cannot slice(0, 2), list is length 1"},
                       {"[1].slice(-1, 0)", "cannot slice(-1, 0), negative indexes not supported"},
                       {"[[[1]], [], [[2]]].flatten()", "[[1], [2]]"},
                       {"[[[1]], 2].flatten(2)", "[1, 2]"},
                       {"[[1]].flatten(-1)", "level must be non-negative"},
                       {"[1, 2].reverse()", "[2, 1]"},
                       {"[1, 2, 1.0, 2u].distinct()", "[1, 2]"},
                       {"['b', 'c', 'a'].sort()", R"(["a", "b", "c"])"},
                       {"[1, 'a'].sort()", "list elements must have the same type"},
                       {"['bb', 'c', 'aa'].sortBy(x, size(x))", R"(["c", "bb", "aa"])"}};
  expect_results(table);
  for (const auto& row : table) {
    const std::string source = "'%s'.format([" + row.first + "])";
    EXPECT_FALSE(Program::compile(source, {}, {{33}})) << source;
    EXPECT_TRUE(Program::compile(source, {}, {{34}})) << source;
    EXPECT_FALSE(Program::compile(source, {}, {{34}, Environment::Mode::NewExpressions})) << source;
    EXPECT_TRUE(Program::compile(source, {}, {{35}, Environment::Mode::NewExpressions})) << source;
  }
}

// No supported release accepts isMask in a new CEL validation rule, so tests/e2e cannot cover it.
TEST(CelLibraries, EvaluatesIsMask) {
  expect_results(
      {{"cidr('10.0.0.0/8').isMask()", "true"}, {"cidr('10.0.0.1/8').isMask()", "false"}});
  EXPECT_FALSE(Program::compile("cidr('::/0').isMask()", {}, {{37}}));
}

TEST(CelLibraries, EnforcesResultSizeAndCostLimits) {
  const std::string text = "'" + std::string(10'000, 'a') + "'";
  EXPECT_THAT(evaluate_and_format_expression(text + ".replace('', " + text + ")"),
              HasSubstr("64 MiB"));
  EXPECT_THAT(evaluate_and_format_expression(text + ".split('').join(" + text + ")"),
              HasSubstr("64 MiB"));
  EXPECT_THAT(evaluate_and_format_expression("quantity('1e2000000000').add(1).isInteger()", {{37}}),
              HasSubstr("1000 digits"));
  EXPECT_EQ(evaluate_and_format_expression(
                "quantity('1e2000000000').compareTo(quantity('1e-2000000000'))"),
            "1");
  EXPECT_THAT(evaluate_and_format_expression("'%.2000000000f'.format([1.0])"),
              HasSubstr("at most 255"));
  for (const char* source : {"lists.range(1000000)", "lists.range(200000).distinct()",
                             "lists.range(200000).reverse().sort()",
                             "sets.equivalent(lists.range(200000), lists.range(200000))"}) {
    EXPECT_THAT(evaluate_and_format_expression(source), HasSubstr("cost limit exceeded")) << source;
  }
}

TEST(CelLibraries, EnforcesLimitsOnSharedNestedLists) {
  std::string shared = "[['']]";
  for (int i = 0; i < 60; ++i) shared += ".map(x, dyn([x, x]))";
  EXPECT_THAT(evaluate_and_format_expression(shared + ".flatten(99)"), HasSubstr("64 MiB"));
  EXPECT_THAT(evaluate_and_format_expression(shared + ".indexOf(1)"),
              HasSubstr("cost limit exceeded"));
  EXPECT_THAT(evaluate_and_format_expression(shared), HasSubstr("64 MiB"));
  // `all` continues after an error, and the failing call has almost no cost.
  EXPECT_THAT(evaluate_and_format_expression(
                  "[" + shared + "].all(x, lists.range(50000).all(i, '%s'.format([x]) == ''))"),
              HasSubstr("cost limit exceeded"));
}

}  // namespace
}  // namespace crdsmith::cel

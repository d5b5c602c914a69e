#include <fmt/format.h>
#include <gmock/gmock.h>

#include <ranges>

#include "encoding/json/json.hpp"
#include "input/documents.hpp"
#include "schema/manifests.hpp"
#include "support/fixtures/spec_change.hpp"
#include "support/programs.hpp"
#include "support/random/random_cost_rules.hpp"
#include "validation/cost/cost_report.hpp"
#include "validation/crd/crd_check.hpp"

// The oracle is bench/baseline/crdoracle, which calls k8s.io/apiextensions-apiserver.
namespace crdsmith::testing {
namespace {

std::vector<Value> estimate_costs_with_oracle(const std::vector<Value>& crds) {
  const TemporaryDirectory files;
  std::vector<std::string> command = {
      "go", "run", "-C", get_source_path("bench/baseline"), "./crdoracle", "-estimates"};
  for (const Value& crd : crds)
    command.push_back(files.write_file(fmt::format("{}.json", command.size()), to_json(crd)));
  std::vector<Value> results;
  for (const std::string& line : split_nonempty_parts(run_program_or_throw(command), '\n'))
    results.push_back(value_or_throw(parse_json(line, "")));
  return results;
}

struct CostComparison {
  void compare_estimates(const Value& crd, const Value& expected) {
    std::size_t count = 0;
    for (const auto& schema :
         validation::cost::build_cost_report(crd, k8s::kNewestVersion).schemas) {
      for (const validation::cost::ExpressionReport& expression : schema.expressions) {
        ++count;
        rule_count += expression.is_message ? 0 : 1;
        bounded_count += expression.cost < 1'000'000'000'000 ? 1 : 0;
        EXPECT_EQ(std::to_string(expression.cost), expected["estimates"][expression.field].text())
            << expected["name"].text() << " " << expression.field << "\n"
            << expression.source;
      }
    }
    EXPECT_EQ(count, expected["estimates"].members().size()) << expected["name"].text();
    expression_count += count;
  }

  // The API server reports a random subset of the expressions with equal cost, so only the number
  // of these errors is compared.
  void compare_errors(const Value& crd, const Value& expected) {
    const auto select_cost_errors = [](std::vector<std::string> errors) {
      std::erase_if(errors, [](const std::string& error) { return !error.contains(" cost "); });
      for (std::string& error : errors) {
        if (const std::size_t start = error.find("Forbidden: contributed"); start != error.npos)
          error.erase(0, start);
      }
      std::ranges::sort(errors);
      return errors;
    };
    const std::vector<std::string> errors = select_cost_errors(
        {std::from_range, std::views::transform(validation::check_crd(schema::Crd(crd)),
                                                validation::format_with_field)});
    EXPECT_EQ(errors, select_cost_errors(expected["errors"].texts())) << expected["name"].text();
    error_count += errors.size();
  }

  void compare_crds(const std::vector<Value>& crds) {
    const std::vector<Value> results = estimate_costs_with_oracle(crds);
    ASSERT_EQ(results.size(), crds.size());
    for (const auto& [crd, expected] : std::views::zip(crds, results)) {
      compare_estimates(crd, expected);
      compare_errors(crd, expected);
    }
    fmt::println("{} CRDs, {} rules, {} expressions, {} of them bounded, {} cost errors",
                 crds.size(), rule_count, expression_count, bounded_count, error_count);
  }

  std::size_t rule_count = 0;
  std::size_t expression_count = 0;
  std::size_t bounded_count = 0;
  std::size_t error_count = 0;
};

std::size_t get_cost_test_parameter(const char* name, std::size_t default_value) {
  return parse_number<std::size_t>(get_environment_variable(name)).value_or(default_value);
}

// CRDSMITH_COST_RULES sets the number of generated CEL validation rules, and CRDSMITH_COST_SEED the
// seed.
TEST(CelCostOracle, AgreesOnGeneratedRules) {
  constexpr std::size_t kRulesPerCrd = 20;
  const std::size_t rule_count = get_cost_test_parameter("CRDSMITH_COST_RULES", 1500);
  Random random(static_cast<std::uint32_t>(get_cost_test_parameter("CRDSMITH_COST_SEED", 1)));
  std::vector<Value> crds;
  while (crds.size() * kRulesPerCrd < rule_count) {
    crds.push_back(make_crd_with_schema(fmt::format("g{}.example.com", crds.size()),
                                        make_random_schema_with_rules(random, kRulesPerCrd))
                       .get_document());
  }
  CostComparison comparison;
  comparison.compare_crds(crds);
  EXPECT_GT(comparison.rule_count, rule_count * 9 / 10);
  EXPECT_GT(comparison.bounded_count, comparison.expression_count / 2);
  EXPECT_GT(comparison.error_count, rule_count / 10);
}

// CRDSMITH_COST_CRDS replaces the fixture with a colon-separated list of files and directories.
TEST(CelCostOracle, AgreesOnManifests) {
  std::vector<std::string> paths =
      split_nonempty_parts(get_environment_variable("CRDSMITH_COST_CRDS"), ':');
  if (paths.empty()) paths.push_back(get_source_path("tests/conformance/cel_cost.yaml"));
  std::vector<Value> crds;
  for (const std::string& file : value_or_throw(list_files(paths))) {
    for (const Document& document : value_or_throw(read_documents(std::vector{file}))) {
      if (schema::is_crd(document.root)) crds.push_back(document.root);
    }
  }
  CostComparison comparison;
  comparison.compare_crds(crds);
  EXPECT_GT(comparison.rule_count, 0U);
}

}  // namespace
}  // namespace crdsmith::testing

#include <fmt/format.h>
#include "cel/program.hpp"
#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "support/random/random_expression.hpp"

namespace crdsmith::testing {
namespace {

constexpr const char* kPadding = R"(, which: {type: integer},
    outer: {type: array, maxItems: 1000, items: {type: integer}},
    coarse: {type: array, maxItems: 1000, items: {type: integer}},
    fine: {type: array, maxItems: 9000, items: {type: integer}})";

// CRDSMITH_SEED sets the seed of the random expressions.
class CelLanguage : public ClusterTest {
 protected:
  // Returns a CRD with the CEL validation rules `rules`. The message of each is its index.
  Value make_crd_with_rules(const std::vector<std::string>& rules) const {
    Value crd = widgets_.build_crd({{"v1", std::string(kExpressionFields) + kPadding}}, "v1");
    Value& spec = get_root_schema(crd).ensure("properties").ensure("spec");
    for (std::size_t index = 0; const std::string& rule : rules) {
      spec.ensure("x-kubernetes-validations")
          .append(Value::map({{"rule", rule}, {"message", fmt::format("#{}#", index++)}}));
    }
    return crd;
  }

  Result<cel::Program> compile_rule(
      const std::string& rule,
      cel::Environment::Mode mode = cel::Environment::Mode::StoredExpressions) const {
    const cel::Variable self{"self", cel::get_schema_type(spec_).value_or(cel::Type())};
    auto program = TRY(cel::Program::compile(rule, {&self, 1}, {server_version_, mode}));
    if (program.get_result_type().kind != cel::Kind::Bool)
      return make_bad_input_error("must evaluate to a bool");
    return program;
  }

  cel::EvaluationResult evaluate_rule(const std::string& rule, const Value& spec) const {
    const cel::Datum self = cel::Datum::wrap_value(spec, spec_);
    return value_or_throw(compile_rule(rule)).evaluate({&self, 1});
  }

  Value get_error_causes(const std::string& path, const Value& object) const {
    const client::Request request{"POST", path, {{"dryRun", "All"}}, to_json(object)};
    return value_or_throw(plane_.get_admin_client().send_request(request))
        .body["details"]["causes"];
  }

  Value get_spec_error_causes(const Value& spec) const {
    return get_error_causes(widgets_.get_resource("v1").format_path("default"),
                            widgets_.build_object("v1", "w", to_json(spec)));
  }

  // Returns the API server's error for each of `rules` that it rejects, keyed by index.
  std::map<std::size_t, std::string> get_rule_errors(const std::vector<std::string>& rules) const {
    std::map<std::size_t, std::string> reasons;
    const Value found = get_error_causes("/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                                         make_crd_with_rules(rules));
    for (const Value& cause : found.items()) {
      const std::string& field = cause["field"].text();
      if (field.ends_with("].rule"))
        reasons[std::stoul(field.substr(field.rfind('[') + 1))] += cause["message"].text();
    }
    return reasons;
  }

  std::vector<std::string> generate_expressions(std::size_t count) {
    std::set<std::string> distinct;
    while (distinct.size() < count) distinct.insert(make_random_expression(engine_));
    return {distinct.begin(), distinct.end()};
  }

  std::vector<std::string> filter_accepted_rules(const std::vector<std::string>& rules) const {
    const auto refused = get_rule_errors(rules);
    std::vector<std::string> accepted_rules;
    for (std::size_t i = 0; i < rules.size(); ++i) {
      if (!refused.contains(i)) accepted_rules.push_back(rules[i]);
    }
    return accepted_rules;
  }

  const k8s::KubernetesVersion server_version_ = get_server_version();
  std::mt19937 engine_{
      parse_number<unsigned>(get_environment_variable("CRDSMITH_SEED")).value_or(1)};
  const schema::Schema spec_ =
      *schema::Crd(make_crd_with_rules({})).build_schema("v1").find_member("spec");
};

TEST_F(CelLanguage, CompilesTheSameRulesAsTheServer) {
  std::vector<std::string> rules = generate_expressions(500);
  rules.insert(rules.end(), {"1 +",
                             "self.in",
                             "a.b(",
                             "'a' 'b'",
                             "!-self.count",
                             "--1 == 1",
                             "[,] == []",
                             "[1,] == [1]",
                             "1 = 1",
                             "b'\\u00e9' == b''",
                             "'\\400' == ''",
                             "1e999 > 0.0",
                             "0x == 0",
                             "9223372036854775808 > 0",
                             ".self.flag",
                             "has(self)",
                             "has(self.?count)",
                             "self.list.all(1, true)",
                             "self.list.all(x, x, true)",
                             "while",
                             "self.if > 0",
                             "self.a__dot__b > 0",
                             "true // why\n&& true",
                             "[1, 'a'] == []",
                             "'%s'.format([1, 'a']) == ''",
                             "duration('x') > self.wait",
                             "self.text.matches('(')",
                             "self.text.find('(') == ''",
                             "int('x') > 0",
                             "nothing(1)",
                             "self.list.existsOne(x, true)",
                             "self.name()",
                             "dyn(self).allowed()",
                             "null == self.count",
                             "null == self.wait",
                             "self.inner == self.ports[0]",
                             "self.inner.all(x, true)"});
  const auto refused = get_rule_errors(rules);
  EXPECT_GT(refused.size(), 50);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const std::string server_result = refused.contains(i) ? refused.at(i) : "";
    const auto local_result = compile_rule(rules[i], cel::Environment::Mode::NewExpressions);
    EXPECT_EQ(local_result.has_value(),
              server_result.empty() || server_result.contains("exceeds budget"))
        << rules[i] << "\n"
        << server_result << (local_result ? "" : local_result.error().message);
  }
}

TEST_F(CelLanguage, ReturnsTheSameValueOrErrorAsTheServer) {
  const std::vector<std::string> rules = filter_accepted_rules(generate_expressions(400));
  widgets_.install_crd(make_crd_with_rules(rules));
  std::map<std::string, int> counts;
  for (int round = 0; round < 15; ++round) {
    const Value spec = from_yaml(make_random_expression_input(engine_));
    const Value found = get_spec_error_causes(spec);
    for (std::size_t i = 0; i < rules.size(); ++i) {
      std::string server_result = "true";
      for (const Value& cause : found.items()) {
        if (cause["message"].text().ends_with(fmt::format("#{}#", i))) {
          server_result = cause["message"].text().contains(" rule: #") ? "error" : "false";
        }
      }
      const cel::Arena arena;
      const cel::Datum value = evaluate_rule(rules[i], spec).value;
      const bool is_true = value.get_kind() == cel::Kind::Bool && value.get_bool();
      EXPECT_EQ(value.is_error() ? "error"
                : is_true        ? "true"
                                 : "false",
                server_result)
          << rules[i] << "\n"
          << to_json(spec);
      ++counts[server_result];
    }
  }
  EXPECT_THAT(counts, ::testing::Each(::testing::Pair(::testing::_, ::testing::Gt(500))));
}

// Padding raises the cost of each CEL validation rule, as crdsmith computes it, to exactly the
// limit and then to the limit plus one.
TEST_F(CelLanguage, ComputesTheSameCostAsTheServer) {
  std::vector<std::string> rules = filter_accepted_rules(generate_expressions(60));
  for (std::size_t i = 0; i < rules.size(); ++i) {
    rules[i] = fmt::format(
        "self.which != {} || ({} || true) && self.outer.all(o, 0 in self.coarse) && 0 in self.fine",
        i, rules[i]);
  }
  widgets_.install_crd(make_crd_with_rules(rules));
  const auto make_zeros = [](std::uint64_t count) {
    return Value::list(std::vector<Value>(count, 0));
  };
  int compared = 0;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    Value spec = from_yaml(make_random_expression_input(engine_));
    spec.ensure("which") = i;
    spec.ensure("outer") = make_zeros(995);
    spec.ensure("coarse") = make_zeros(998);
    spec.ensure("fine") = make_zeros(1);
    const cel::Arena arena;
    // After an error, the API server's cost depends on which operands it had evaluated.
    if (evaluate_rule(replace_all(rules[i], " || true) && self.outer", ") && self.outer"), spec)
            .value.is_error())
      continue;
    const std::uint64_t remaining_cost = cel::kCallCostLimit - evaluate_rule(rules[i], spec).cost;
    for (const std::uint64_t excess : {0, 1}) {
      spec.ensure("fine") = make_zeros(1 + remaining_cost + excess);
      EXPECT_EQ(evaluate_rule(rules[i], spec).exceeds_limit, excess == 1);
      EXPECT_EQ(to_json(get_spec_error_causes(spec)).contains("cost limit exceeded"), excess == 1)
          << rules[i];
    }
    ++compared;
  }
  EXPECT_GT(compared, 10);
}

}  // namespace
}  // namespace crdsmith::testing

#include <gmock/gmock.h>

#include <ranges>

#include <fmt/format.h>
#include "compat/check.hpp"
#include "compat/witness/differential_validator.hpp"
#include "encoding/json/json.hpp"
#include "support/fixtures/spec_change.hpp"
#include "support/random/random_constraints.hpp"
#include "support/random/random_crd_change.hpp"
#include "support/random/random_values.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::compat {
namespace {

using testing::collect_nodes;
using testing::Random;

// Mutates `root`: removes a keyword from one node, changes a number by 1, or copies a keyword from
// a node of the same type.
Value mutate_schema(Value root, Random& random) {
  Value source_schema = testing::make_random_constrained_schema(random);
  std::vector<Value*> nodes;
  std::vector<Value*> source_nodes;
  collect_nodes(root.ensure("properties").ensure("spec"), nodes);
  collect_nodes(source_schema.ensure("properties").ensure("spec"), source_nodes);
  Value& node = *nodes[random.pick_random_index(nodes.size())];
  std::erase_if(source_nodes, [&](const Value* it) { return (*it)["type"] != node["type"]; });
  const Value& source = source_nodes.empty() || random.draw_boolean_with_odds(2)
                            ? node
                            : *source_nodes[random.pick_random_index(source_nodes.size())];
  const Member keyword = source.members()[random.pick_random_index(source.members().size())];
  if (&source != &node) {
    node.ensure(keyword.key) = keyword.value;
  } else if (keyword.value.is_number() && !random.draw_boolean_with_odds(3)) {
    node.ensure(keyword.key) = keyword.value.real() + (random.draw_boolean_with_odds(2) ? 1 : -1);
  } else {
    node.erase(keyword.key);
  }
  return root;
}

// CRDSMITH_CHANGES sets the number of random changes.
TEST(CheckProperty, SafeVerdictsHaveNoCounterexampleAndWitnessesAreValid) {
  std::map<std::string_view, int> counts;
  for (std::uint32_t seed = 0;
       seed <
       parse_number<std::uint32_t>(get_environment_variable("CRDSMITH_CHANGES")).value_or(400);
       ++seed) {
    Random random(seed);
    Value before = testing::make_random_constrained_schema(random);
    Value after = mutate_schema(before, random);
    if (random.draw_boolean_with_odds(2)) std::swap(before, after);
    const schema::Crd old_crd = testing::make_crd_with_schema("example.com", before);
    const schema::Crd new_crd = testing::make_crd_with_schema("example.com", after);
    const k8s::KubernetesVersion release{k8s::kNewestVersion.minor - static_cast<int>(seed % 5)};
    if (before == after || !validation::check_crd(old_crd, release).empty() ||
        !validation::check_crd(new_crd, release).empty())
      continue;
    SCOPED_TRACE(fmt::format("seed {}\n{}\n{}", seed, to_json(before), to_json(after)));
    const DifferentialValidator validator(old_crd, new_crd, "v1", release);
    auto findings = check_crd_change(old_crd, new_crd, release);
    std::erase_if(findings, [](const Finding& it) { return it.kind == FindingClass::Ownership; });
    for (const Finding& finding : findings) {
      ++counts[get_class_name(finding.kind)];
      if (finding.kind == FindingClass::Unknown) continue;
      EXPECT_EQ(validator.classify_outcome(
                    finding.witness, finding.previous.is_null() ? nullptr : &finding.previous),
                finding.kind);
    }
    if (!findings.empty()) continue;
    ++counts["safe"];
    testing::RandomValues values(random);
    for (int i = 0; i < 40; ++i) {
      Value object = values.make_likely_valid_value(validator.get_old_schema());
      validator.set_object_identity(object);
      ASSERT_EQ(validator.classify_outcome(object), std::nullopt) << to_json(object);
    }
  }
  EXPECT_GT(counts["safe"], 30);
  EXPECT_GT(counts["rejects"], 30);
  EXPECT_LT(counts["unknown"] * 4, counts["rejects"]);
  for (const auto& [name, count] : counts) RecordProperty(std::string(name), count);
}

}  // namespace
}  // namespace crdsmith::compat

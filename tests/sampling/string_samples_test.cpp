#include <gtest/gtest.h>

#include <ranges>
#include <set>

#include "base/text.hpp"
#include "encoding/json/json.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/formats/pattern.hpp"
#include "sampling/format_bounds.hpp"
#include "sampling/samples.hpp"
#include "support/random/random_values.hpp"

namespace crdsmith::sampling {
namespace {

using testing::Random;

std::string make_random_pattern(Random& random, int depth) {
  if (depth == 0) {
    return random.pick_text({"a",    "b",    "é",    ".",           "[a-]",     "[^a]",
                             "[]a]", "\\d",  "\\W",  "[[:upper:]]", "\\x41",    "\\n",
                             "^",    "$",    "\\b",  "\\B",         "\\Qa.\\E", "{",
                             "(?i)", "(?m)", "(?s)", "\\pL",        "\\."});
  }
  const std::string first = make_random_pattern(random, depth - 1);
  if (random.draw_boolean_with_odds(3))
    return random.pick_text({"(", "(?:", "(?i:"}) + first + ")" +
           random.pick_text({"*", "+?", "?", "{2}", "{0,2}", "{1,}", ""});
  return first + random.pick_text({"", "", "|"}) + make_random_pattern(random, depth - 1);
}

TEST(StringSamples, CoverEveryCombinationOfPatternMatches) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const BoundaryValues boundary_values{
        .sizes = {2}, .patterns = {make_random_pattern(random, 3), make_random_pattern(random, 2)}};
    const auto get_match_results = [&](const Sample& sample) {
      std::vector<bool> results = {sample.size <= 2};
      for (const std::string& pattern : boundary_values.patterns)
        results.push_back(
            formats::Pattern::get_or_compile_pattern(pattern)->has_match(sample.value.text()));
      return results;
    };
    Samples samples;
    add_strings(boundary_values, samples);
    ASSERT_TRUE(samples.are_complete)
        << join_strings(std::vector<std::string>(std::from_range, boundary_values.patterns), "  ");
    const std::set<std::vector<bool>> covered(
        std::from_range, samples.values | std::views::transform(get_match_results));
    for (int i = 0; i < 200; ++i) {
      std::string text;
      for (std::size_t remaining = random.pick_random_index(6); remaining > 0; --remaining)
        text += random.pick_text({"a", "b", "A", "é", "É", "1", "\n", ".", "{", "-", "]"});
      samples.add_value(text);
      ASSERT_TRUE(covered.contains(get_match_results(samples.values.back())))
          << join_strings(std::vector<std::string>(std::from_range, boundary_values.patterns), "  ")
          << " on " << to_json(text);
    }
  }
}

TEST(FormatBounds, ApproximateEachFormatFromBothSides) {
  Random random(1);
  for (const FormatBounds& bounds : list_format_bounds()) {
    const formats::FormatCheck is_valid = formats::find_string_format(bounds.format);
    ASSERT_TRUE(is_valid != nullptr && is_valid(bounds.example)) << bounds.format;
    const char* inner =
        bounds.subset_pattern != nullptr ? bounds.subset_pattern : bounds.superset_pattern;
    Samples samples;
    add_strings({.sizes = {1, 3, 8, 20, 62, 63, 252, 253, 255},
                 .patterns = {bounds.superset_pattern, inner}},
                samples);
    for (int i = 0; i < 500; ++i) {
      std::string text = bounds.example;
      for (std::size_t remaining = 1 + random.pick_random_index(2); remaining > 0; --remaining) {
        text.replace(random.pick_random_index(text.size() + 1), random.pick_random_index(3),
                     random.pick_text(
                         {"", "0", "9", "a", "F", "-", ":", ".", " ", "/", "=", "@", "+", "\n"}));
      }
      samples.add_value(text);
    }
    for (const Sample& sample : samples.values) {
      const std::string& text = sample.value.text();
      if (sample.size > bounds.max_length.value_or(sample.size)) {
        EXPECT_FALSE(is_valid(text)) << bounds.format << " " << to_json(text);
        continue;
      }
      EXPECT_EQ(
          formats::Pattern::get_or_compile_pattern(is_valid(text) ? bounds.superset_pattern : inner)
              ->has_match(text),
          is_valid(text))
          << bounds.format << " " << to_json(text);
    }
  }
}

}  // namespace
}  // namespace crdsmith::sampling

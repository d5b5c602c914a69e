#include "value/difference.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/random/generators.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

TEST(Differences, ReportMissingAndChangedPaths) {
  const Value before = from_yaml("{a: [1, {b: 2}], c.d: 1, same: 1}");
  const Value after = from_yaml("{a: [3, {}], same: 1.0, added: 1}");
  std::vector<std::string> paths;
  for (const Difference& difference : compute_differences(before, after)) {
    paths.push_back(difference.path.to_string() +
                    (difference.new_value != nullptr ? " changed" : ""));
  }
  EXPECT_EQ(paths, (std::vector<std::string>{"a[0] changed", "a[1].b", "[\"c.d\"]"}));
}

RC_GTEST_PROP(SchemaDiff, AreEmptyBothWaysOnlyForEqualValues, ()) {
  const Value first = generate_any_value(2);
  const Value second = generate_bounded_int(2) == 0 ? first : generate_any_value(2);
  RC_ASSERT((compute_differences(first, second).empty() &&
             compute_differences(second, first).empty()) == (first == second));
}

}  // namespace
}  // namespace crdsmith::testing

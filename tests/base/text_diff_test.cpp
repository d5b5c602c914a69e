#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <ranges>

#include "base/text_diff.hpp"

namespace crdsmith::testing {
namespace {

RC_GTEST_PROP(Diff, HunksTransformTheOldSequenceIntoTheNew, ()) {
  const auto letters = rc::gen::container<std::string>(rc::gen::element('a', 'b', 'c'));
  const std::string old_text = *letters;
  const std::string new_text = *letters;
  std::string patched = old_text;
  const auto hunks = compute_hunks(old_text.size(), new_text.size(),
                                   [&](auto i, auto j) { return old_text[i] == new_text[j]; });
  for (const Hunk& hunk : std::views::reverse(hunks)) {
    patched.replace(hunk.old_begin, hunk.old_end - hunk.old_begin, new_text, hunk.new_begin,
                    hunk.new_end - hunk.new_begin);
  }
  RC_ASSERT(patched == new_text);
}

TEST(Diff, MatchesUnifiedDiffFormat) {
  EXPECT_EQ(
      format_unified_diff("f", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n",
                          "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\nten"),
      "--- f\n+++ f\n@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n@@ -7,4 +8,4 @@\n 7\n 8\n 9\n-10\n+ten\n"
      "\\ No newline at end of file\n");
}

}  // namespace
}  // namespace crdsmith::testing

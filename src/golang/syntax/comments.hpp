#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace crdsmith::golang {

// Each element includes its // or /* */ delimiters.
using Comments = std::vector<std::string_view>;

// The comments between two declarations, grouped as in controller-gen.
struct CommentGroups {
  Comments trailing;  // The comments on the last line of the previous declaration.
  Comments earlier;
  Comments block;  // The last group before `doc`.
  Comments doc;    // The group directly above the next declaration.
};

enum class PrecedingToken : std::uint8_t { None, Bracket, Declaration };

// `text` must contain only comments, whitespace and semicolons.
CommentGroups group_comments(std::string_view text, PrecedingToken preceding);

// Finds the comments above each item of a bracketed list.
class CommentScanner {
 public:
  explicit CommentScanner(const char* after_bracket) : end_(after_bracket) {}

  // Must be called for each item, in source order.
  CommentGroups get_preceding_comments(std::string_view item);

 private:
  const char* end_;
  PrecedingToken preceding_ = PrecedingToken::Bracket;
};

}  // namespace crdsmith::golang

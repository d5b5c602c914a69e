#pragma once

#include <cstddef>
#include <map>
#include <string_view>
#include <vector>

#include "golang/source_file.hpp"

namespace crdsmith::generators {

// Comment text without delimiters and directives. Each line is a view into its source file.
using CommentLines = std::vector<std::string_view>;

// Finds comments by line number alone, as applyconfiguration-gen does. Unlike a Go doc comment, a
// comment at the end of a line belongs to the next line.
class SourceComments {
 public:
  // Returns the comment group that ends on the line above `location`.
  CommentLines get_adjacent_comment_lines(const golang::SourceLocation& location);
  // Returns the comment group that ends two lines above the adjacent group, or two lines above
  // `location` if there is no adjacent group.
  CommentLines get_detached_comment_lines(const golang::SourceLocation& location);

 private:
  struct Group {
    std::size_t first_line = 0;
    std::size_t last_line = 0;
    golang::Comments comments;
  };

  struct FileIndex {
    explicit FileIndex(std::string_view text);
    std::size_t get_line_number(std::string_view range) const;
    const Group* find_comment_group(std::size_t last_line) const;

    std::vector<const char*> line_ends;
    std::vector<Group> groups;
  };

  const FileIndex& get_index(const golang::SourceFile& file);

  std::map<const golang::SourceFile*, FileIndex> indexes_;
};

// Removes the leading and trailing characters that have Unicode's White_Space property.
std::string_view strip_unicode_whitespace(std::string_view text);

}  // namespace crdsmith::generators

#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "encoding/yaml/edit/yaml_editor.hpp"

namespace crdsmith {

// Replaces the range [begin, end) of a YAML text.
struct TextEdit {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;  // The replacement text, with LF line endings.
  // The column of the comments and actions in the range that are retained in the file.
  std::size_t column = 0;
  // The part of the range from this offset to `end` belongs to removed keys.
  std::size_t removed_begin = std::string::npos;
  bool is_inline = false;  // Whether YAML tokens may follow the range on its line.
};

// Applies `edits`, which must not overlap. A comment or template action in a replaced range is
// retained in the file, unless `is_written` is true for its offset or it belongs to a removed key.
EditedYaml apply_text_edits(const SourceLines& source, std::vector<TextEdit> edits,
                            CommentPolicy comment_policy,
                            const std::function<bool(std::size_t)>& is_written);

}  // namespace crdsmith

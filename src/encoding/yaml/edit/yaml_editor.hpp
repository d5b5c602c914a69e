#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "encoding/yaml/edit/source_lines.hpp"

namespace crdsmith {

// With Keep, an alias is not edited, because a change to its anchor may produce the desired value.
// With Expand, an alias that differs is replaced by the desired value.
enum class AliasPolicy : std::uint8_t { Keep, Expand };

// With Remove, the comments of a removed key are removed with it. With Preserve they are retained
// in the file, and a value that has another path in the desired document counts as moved: its
// source text and comments move with it.
enum class CommentPolicy : std::uint8_t { Remove, Preserve };

struct EditOptions {
  AliasPolicy aliases = AliasPolicy::Keep;
  CommentPolicy comment_policy = CommentPolicy::Remove;
  bool has_positions = true;  // Whether the positions of desired values refer to this text.
  bool avoids_block_scalars = false;
};

struct EditedYaml {
  std::string text;
  // The offsets in the source of the comments and actions that were deleted with a removed key.
  std::vector<std::size_t> deleted_offsets;
};

// Edits the text of the values that differ from `desired`, matching the surrounding layout.
// `parsed` was read from `source`.
EditedYaml edit_yaml(const SourceLines& source, const ParsedYaml& parsed,
                     std::span<const Value> desired, const EditOptions& options);

}  // namespace crdsmith

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace crdsmith {

class YamlEvents;

// The byte range and the style of a value in a YAML text.
struct SyntaxNode {
  // An alias and a map with a merge key have the style Scalar: they can only be replaced
  // atomically.
  enum class Style : std::uint8_t { Scalar, Block, Flow };

  std::size_t begin = 0;
  std::size_t end = 0;
  Style style = Style::Scalar;
  bool is_map = false;
  std::string anchor;
  std::string key;  // `key`, `key_begin` and `key_end` are set for a member of a map.
  std::size_t key_begin = 0;
  std::size_t key_end = 0;
  std::vector<SyntaxNode> children;  // In source order.
};

// Initializes `node` from its first event, which must be the current one. `segment_offset` is the
// offset in the file of the text that `events` parses.
void begin_syntax_node(SyntaxNode& node, YamlEvents& events, std::size_t segment_offset);

// Completes `node` from its last event, which must be the current one. `text` is the whole file.
void end_syntax_node(SyntaxNode& node, YamlEvents& events, std::size_t segment_offset,
                     std::string_view text);

}  // namespace crdsmith

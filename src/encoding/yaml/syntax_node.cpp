#include "encoding/yaml/syntax_node.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "encoding/yaml/events.hpp"

namespace crdsmith {

void begin_syntax_node(SyntaxNode& node, YamlEvents& events, std::size_t segment_offset) {
  const yaml_event_t& event = events.get_event();
  node.anchor = events.get_anchor();
  node.begin = segment_offset + events.get_offset(event.start_mark);
  node.is_map = event.type == YAML_MAPPING_START_EVENT;
  if (node.is_map || event.type == YAML_SEQUENCE_START_EVENT) {
    const bool is_flow = node.is_map ? event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                                     : event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    node.style = is_flow ? SyntaxNode::Style::Flow : SyntaxNode::Style::Block;
  }
}

void end_syntax_node(SyntaxNode& node, YamlEvents& events, std::size_t segment_offset,
                     std::string_view text) {
  const yaml_event_t& event = events.get_event();
  // libyaml's end mark of a block includes its trailing comments and blank lines.
  if (node.style == SyntaxNode::Style::Block) {
    node.end = node.children.back().end;
  } else {
    node.end = segment_offset + events.get_offset(event.end_mark);
    const bool keeps_blank_lines =
        event.type == YAML_SCALAR_EVENT && events.get_scalar().ends_with("\n\n");
    while (node.end > node.begin && strip_whitespace(text.substr(node.end - 1, 1)).empty()) {
      --node.end;
      if (text[node.end] == '\n' && keeps_blank_lines && text[node.end - 1] != '\r') break;
    }
  }
  if (std::ranges::contains(node.children, "<<", &SyntaxNode::key))
    node.style = SyntaxNode::Style::Scalar;
}

}  // namespace crdsmith

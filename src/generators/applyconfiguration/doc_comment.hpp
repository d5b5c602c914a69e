#pragma once

#include <string>
#include <vector>

namespace crdsmith::generators {

// Reformats a doc comment as gofmt does: one empty line between paragraphs, "#" before headings,
// typographic quotes, and link definitions last. `lines` have no "//". They must not be indented,
// so the comment has no lists and no code blocks.
std::vector<std::string> reformat_doc_comment(const std::vector<std::string>& lines);

}  // namespace crdsmith::generators

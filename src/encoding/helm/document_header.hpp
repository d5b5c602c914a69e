#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crdsmith {

struct DocumentHeader {
  std::string api_version;
  std::string kind;
  std::string last_key;  // The last top-level key of the document.

  auto operator<=>(const DocumentHeader&) const = default;
};

// Returns one header for each document of `text`, and at least one. Reads only the unindented
// lines, so `text` need not be valid YAML.
std::vector<DocumentHeader> scan_document_headers(std::string_view text);

}  // namespace crdsmith

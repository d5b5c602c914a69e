#include "encoding/helm/document_header.hpp"

#include <ranges>

#include "base/text.hpp"

namespace crdsmith {
namespace {

std::string read_header_scalar(std::string_view text) {
  text = strip_whitespace(text.substr(0, text.find(" #")));
  return replace_all(replace_all(text, "\"", ""), "'", "");
}

}  // namespace

std::vector<DocumentHeader> scan_document_headers(std::string_view text) {
  std::vector<DocumentHeader> headers(1);
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part);
    if (line.starts_with("---")) headers.emplace_back();
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || std::string_view(" \t#-").contains(line[0])) continue;
    DocumentHeader& header = headers.back();
    header.last_key = read_header_scalar(line.substr(0, colon));
    if (header.last_key == "kind") header.kind = read_header_scalar(line.substr(colon + 1));
    if (header.last_key == "apiVersion")
      header.api_version = read_header_scalar(line.substr(colon + 1));
  }
  return headers;
}

}  // namespace crdsmith

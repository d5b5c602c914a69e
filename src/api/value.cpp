#include "crdsmith/value.hpp"

#include <fmt/format.h>

#include "input/document_parser.hpp"

namespace crdsmith {

Result<Value> parse_value(std::string_view text, std::string_view name) {
  std::vector<Value> documents = TRY(parse_documents(text, name));
  if (documents.size() == 1) return std::move(documents.front());
  return make_bad_input_error(fmt::format("{} has {}, but one is expected", name,
                                          format_count(documents.size(), "document")));
}

}  // namespace crdsmith

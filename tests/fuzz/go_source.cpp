#include <string>

#include "fuzz/targets.hpp"
#include "golang/output/header_comments.hpp"
#include "golang/syntax/parser.hpp"

namespace crdsmith::fuzz {
namespace {

void require_range_within_source(std::string_view range, std::string_view source) {
  require_property(range.begin() >= source.begin() && range.end() <= source.end(),
                   "a source range is inside its declaration");
}

void check_type_ranges(const golang::TypeExpr& type, std::string_view source) {
  require_range_within_source(type.source, source);
  for (const golang::TypeExpr& operand : type.operands) check_type_ranges(operand, source);
  for (const golang::Field& field : type.fields) {
    require_range_within_source(field.source, source);
    check_type_ranges(field.type, source);
  }
}

}  // namespace

// The input is a Go file.
void fuzz_go_source(std::string_view input) {
  std::string joined;
  for (const golang::Declaration& declaration : golang::split_declarations(input)) {
    joined.append(declaration.trivia).append(declaration.text);
    const auto get_checked_elements = [&]<class T>(golang::ParseResult<T> parsed) {
      if (!parsed) require_range_within_source(parsed.error(), declaration.text);
      return std::move(parsed).value_or(std::vector<T>());
    };
    if (declaration.keyword == "import") get_checked_elements(parse_imports(declaration));
    if (declaration.keyword == "const") get_checked_elements(parse_constants(declaration));
    if (!declaration.method_name.empty()) get_checked_elements(parse_method(declaration));
    if (declaration.keyword != "type") continue;
    for (const golang::TypeDecl& type : get_checked_elements(parse_types(declaration, {})))
      check_type_ranges(type.type, declaration.text);
  }
  require_property(joined == input, "the declarations and their trivia cover the file");
  if (const auto header = golang::format_header_comments(input))
    require_property(golang::format_header_comments(*header).has_value(),
                     "a formatted header contains only comments");
}

}  // namespace crdsmith::fuzz

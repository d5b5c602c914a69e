#include "golang/syntax/declarations.hpp"

namespace crdsmith::golang {

std::vector<Declaration> split_declarations(std::string_view source) {
  using enum Token::Kind;
  std::vector<Declaration> declarations;
  Scanner scanner(source);
  while (true) {
    const char* previous_end = scanner.get_previous_end();
    while (scanner.is_at(Semicolon)) scanner.consume_token();
    const char* start = scanner.get_token().text.begin();
    Declaration& declaration = declarations.emplace_back(std::string_view(previous_end, start));
    if (scanner.is_at(End)) return declarations;

    if (scanner.is_at(Keyword)) declaration.keyword = scanner.consume_token();
    if (scanner.is_at(Identifier)) {
      declaration.name = scanner.consume_token();
    } else if (declaration.keyword == "func" && scanner.is_at("(")) {
      scanner.skip_token_tree();
      if (scanner.is_at(Identifier)) declaration.method_name = scanner.consume_token();
    }
    while (!scanner.is_at(Semicolon) && !scanner.is_at(End)) scanner.skip_token_tree();
    declaration.text = {start, scanner.get_previous_end()};
  }
}

}  // namespace crdsmith::golang

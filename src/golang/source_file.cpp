#include "golang/source_file.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::golang {
namespace {

// Removes leading ASCII bytes from `text` in 8-byte words.
void skip_ascii_words(std::string_view& text) {
  constexpr std::uint64_t kHighBits = 0x8080'8080'8080'8080;
  for (std::uint64_t word = 0; text.size() >= sizeof(word); text.remove_prefix(sizeof(word))) {
    std::memcpy(&word, text.data(), sizeof(word));
    if ((word & kHighBits) != 0) return;
  }
}

std::string_view skip_valid_utf8(std::string_view text) {
  for (std::size_t length = 1; length > 0; text.remove_prefix(length)) {
    skip_ascii_words(text);
    formats::consume_matching_prefix(text, [](char c) { return formats::is_ascii(c); });
    length = formats::get_character_length(text);
  }
  return text;
}

}  // namespace

SourceFile::SourceFile(Package& package, std::filesystem::path path, std::string text,
                       Diagnostics& diagnostics)
    : package_(package),
      path_(std::move(path)),
      text_(std::move(text)),
      diagnostics_(diagnostics) {}

std::string_view SourceFile::get_package_name() const {
  std::string_view remainder = text_;
  remainder.remove_prefix(get_leading_trivia(remainder).size());
  remainder.remove_prefix(get_leading_identifier(remainder).size());
  return get_leading_identifier(remainder.substr(get_leading_trivia(remainder).size()));
}

bool SourceFile::contains_text(std::string_view text) const {
  // `contains` searches for the first character with memchr, which is fastest if that character is
  // infrequent.
  if (!text.empty() && !formats::is_lower(text.front())) return text_.contains(text);
  return memmem(text_.data(), text_.size(), text.data(), text.size()) != nullptr;
}

bool SourceFile::has_markers() const {
  for (std::size_t plus = 0; (plus = text_.find('+', plus + 1)) != std::string::npos;) {
    const std::size_t before = text_.find_last_not_of(" \t", plus - 1);
    if (before != std::string::npos && text_[before] == '/') return true;
  }
  return false;
}

const std::vector<Declaration>& SourceFile::get_declarations() {
  if (!declarations_.empty()) return declarations_;
  if (const std::string_view remainder = skip_valid_utf8(text_); !remainder.empty())
    report_diagnostic(remainder, "this is not UTF-8",
                      "save the file as UTF-8, which go build needs too");
  return declarations_ = split_declarations(text_);
}

CommentGroups SourceFile::get_declaration_comments(const Declaration& declaration) {
  return group_comments(declaration.trivia, &declaration == get_declarations().data()
                                                ? PrecedingToken::None
                                                : PrecedingToken::Declaration);
}

template <class T>
std::vector<T> SourceFile::unwrap_or_report_errors(ParseResult<T> parsed) const {
  if (!parsed)
    report_diagnostic(parsed.error(), "this is not valid Go", "run go build for details");
  return std::move(parsed).value_or(std::vector<T>());
}

void SourceFile::index_types() {
  if (std::exchange(is_indexed_, true)) return;
  for (const Declaration& declaration : get_declarations()) {
    if (declaration.keyword != "type") continue;
    if (declaration.name.empty()) {
      parse_type_declaration(declaration);
    } else {
      unparsed_types_.emplace(declaration.name, &declaration);
    }
  }
}

void SourceFile::parse_type_declaration(const Declaration& declaration) {
  for (TypeDecl& type :
       unwrap_or_report_errors(parse_types(declaration, get_declaration_comments(declaration)))) {
    type.file = this;
    const std::string_view name = type.name;
    types_.emplace(name, std::move(type));
  }
}

const TypeDecl* SourceFile::find_type(std::string_view name) {
  if (!is_indexed_ && !contains_text(name)) return nullptr;
  index_types();
  if (const auto unparsed = unparsed_types_.extract(name))
    parse_type_declaration(*unparsed.mapped());
  const auto type = types_.find(name);
  return type != types_.end() ? &type->second : nullptr;
}

std::vector<const TypeDecl*> SourceFile::get_all_types() {
  if (!contains_text("type")) return {};
  index_types();
  for (const auto& [name, declaration] : std::exchange(unparsed_types_, {}))
    parse_type_declaration(*declaration);
  std::vector<const TypeDecl*> types;
  types.reserve(types_.size());
  for (const auto& [name, type] : types_) types.push_back(&type);
  return types;
}

const std::vector<Import>& SourceFile::get_imports() {
  if (imports_) return *imports_;
  std::vector<Import> imports;
  for (const Declaration& declaration : get_declarations()) {
    if (declaration.keyword == "import")
      imports.append_range(unwrap_or_report_errors(parse_imports(declaration)));
  }
  return imports_.emplace(std::move(imports));
}

std::vector<const ConstantDecl*> SourceFile::find_constants(std::string_view word) {
  std::vector<const ConstantDecl*> constants;
  if (!contains_text("const") || (!word.empty() && !contains_text(word))) return constants;
  for (const Declaration& declaration : get_declarations()) {
    if (declaration.keyword != "const" || !declaration.text.contains(word)) continue;
    const auto [parsed, is_inserted] = constants_.try_emplace(&declaration);
    if (is_inserted) parsed->second = unwrap_or_report_errors(parse_constants(declaration));
    for (ConstantDecl& constant : parsed->second) {
      constant.file = this;
      constants.push_back(&constant);
    }
  }
  return constants;
}

std::vector<MethodDecl> SourceFile::parse_methods(std::string_view name) {
  std::vector<MethodDecl> methods;
  if (declarations_.empty() && !contains_text(name)) return methods;
  for (const Declaration& declaration : get_declarations()) {
    if (declaration.method_name != name) continue;
    for (MethodDecl& method : unwrap_or_report_errors(parse_method(declaration))) {
      method.file = this;
      methods.push_back(std::move(method));
    }
  }
  return methods;
}

void SourceFile::report_diagnostic(std::string_view source_range, std::string message,
                                   std::string hint, Diagnostic::Severity severity) const {
  constexpr std::size_t kMaxSourceLineLength = 2000;
  if (!lines_) lines_.emplace(text_);
  const std::size_t offset = source_range.data() - text_.data();
  const std::size_t start = lines_->get_line_start(offset);
  const std::size_t length = lines_->get_line_end(start) - start;
  const std::filesystem::path relative = path_.lexically_proximate(std::filesystem::current_path());
  diagnostics_.insert({
      .file = (relative.string().starts_with("../..") ? path_ : relative).string(),
      .line = static_cast<std::uint32_t>(lines_->get_line_number(offset)),
      .column = static_cast<std::uint32_t>(offset - start + 1),
      .message = std::move(message),
      .hint = std::move(hint),
      .source_line = text_.substr(start, length <= kMaxSourceLineLength ? length : 0),
      .severity = severity,
  });
}

}  // namespace crdsmith::golang

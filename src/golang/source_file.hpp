#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "encoding/line_index.hpp"
#include "golang/syntax/parser.hpp"

namespace crdsmith::golang {

class Package;

// A Go source file. Each declaration is parsed on first use.
class SourceFile {
 public:
  SourceFile(Package& package, std::filesystem::path path, std::string text,
             Diagnostics& diagnostics);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile() = default;

  Package& get_package() const { return package_; }
  const std::filesystem::path& get_path() const { return path_; }
  std::string_view get_text() const { return text_; }
  std::string_view get_package_name() const;
  // Searches the source text, so that callers can skip a file without parsing it.
  bool contains_text(std::string_view text) const;
  bool has_markers() const;

  const std::vector<Declaration>& get_declarations();
  CommentGroups get_declaration_comments(const Declaration& declaration);

  const TypeDecl* find_type(std::string_view name);
  std::vector<const TypeDecl*> get_all_types();
  const std::vector<Import>& get_imports();
  // Returns the constants of each declaration that contains `word`; all if `word` is empty.
  std::vector<const ConstantDecl*> find_constants(std::string_view word);
  // Returns the methods called `name`, of all types.
  std::vector<MethodDecl> parse_methods(std::string_view name);

  // `source_range` must be a view into this file's text.
  void report_diagnostic(std::string_view source_range, std::string message, std::string hint = {},
                         Diagnostic::Severity severity = Diagnostic::Severity::Error) const;

 private:
  template <class T>
  std::vector<T> unwrap_or_report_errors(ParseResult<T> parsed) const;
  void index_types();
  void parse_type_declaration(const Declaration& declaration);

  Package& package_;
  const std::filesystem::path path_;
  const std::string text_;
  Diagnostics& diagnostics_;
  std::vector<Declaration> declarations_;
  bool is_indexed_ = false;
  std::map<std::string_view, const Declaration*> unparsed_types_;
  std::map<std::string_view, TypeDecl> types_;
  std::map<const Declaration*, std::vector<ConstantDecl>> constants_;
  std::optional<std::vector<Import>> imports_;
  mutable std::optional<LineIndex> lines_;  // Built lazily, on the first diagnostic.
};

// A range of a source file at which a diagnostic can be reported.
struct SourceLocation {
  const SourceFile* file = nullptr;
  std::string_view text;

  void report_error(std::string message, std::string hint = {}) const {
    file->report_diagnostic(text, std::move(message), std::move(hint));
  }
};

}  // namespace crdsmith::golang

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "golang/package.hpp"
#include "markers/misuse.hpp"

namespace crdsmith::markers {

// Like `SuggestionCheck`, for a marker on a field or type declaration whose type is `type`.
// `other_markers` are the valid markers of that declaration.
using TypedSuggestionCheck = std::function<Result<std::string>(
    const Marker& suggestion, const std::string& text, const golang::TypeExpr& type,
    const MarkerList& other_markers)>;

// Collects the markers of `registry` from comments. Invalid arguments are errors. Unknown and
// misplaced markers are reported with `misuse_severity` in the main modules, and ignored elsewhere,
// above commented-out code, or if `misuse_severity` is `std::nullopt`.
//
// The validity of a CRD marker depends on the schema, so the functions with a `check` parameter
// report the misuse of one only if `check` is set.
class MarkerCollector {
 public:
  MarkerCollector(const Registry& registry, std::optional<Diagnostic::Severity> misuse_severity)
      : registry_(registry), misuse_severity_(misuse_severity) {}

  // Reports no misuse.
  const MarkerList& get_package_markers(golang::Package& package);
  // `target` is kType, or kType and kKind.
  MarkerList get_type_markers(const golang::TypeDecl& type, unsigned target,
                              const TypedSuggestionCheck& check = {}) const;
  MarkerList get_field_markers(const golang::Field& field, const golang::SourceFile& file,
                               const TypedSuggestionCheck& check = {}) const;

  // Reports invalid markers on the fields of `type`, and in comments that are attached to no field.
  void check_field_markers(const golang::TypeExpr& type, const golang::SourceFile& file,
                           const TypedSuggestionCheck& check = {}) const;
  // Reports the misused markers in the comments of `file` that are outside all type declarations.
  // If `name_prefix` is not empty, reports only the misuses whose intended marker starts with
  // `name_prefix`; for a package-only marker, this includes misuses inside declarations and above
  // types.
  void check_package_markers(golang::SourceFile& file, std::string_view name_prefix = {}) const;

  // Reports the error in `result`, if any, as a misuse of `marker`. This is for a marker that
  // controller-gen accepts, but that cannot have its intended effect.
  void report_if_misuse(const Marker& marker, const Result<>& result) const;
  void report_misuse(const golang::SourceLocation& location, std::string message,
                     std::string hint) const;
  // Returns whether an error was reported for a marker in `comments`.
  bool has_marker_errors(const golang::Comments& comments) const;

 private:
  static constexpr std::size_t kAllComments = -1;

  // Comments, and the targets of the markers that have an effect in them.
  struct CommentRange {
    const golang::Comments& comments;
    unsigned target = 0;
    // A marker for one of these targets is collected from another CommentRange, and is not reported
    // as misplaced.
    unsigned other_targets = 0;
    // The number of leading comments that are not in the doc comment of a declaration.
    std::size_t detached_count = kAllComments;
  };

  // Appends the markers for the target of `range` to `markers`.
  void collect_markers(const CommentRange& range, const golang::SourceFile& file,
                       MarkerList& markers) const;
  // Reports each misuse in `range` for which `is_selected` returns true.
  void report_misuses(const CommentRange& range, const golang::SourceFile& file,
                      const std::function<bool(const Misuse&)>& is_selected,
                      const SuggestionCheck& check = {}) const;

  MarkerList collect_declaration_markers(std::initializer_list<CommentRange> ranges,
                                         const golang::TypeExpr& type,
                                         const golang::SourceFile& file,
                                         const TypedSuggestionCheck& check) const;
  bool reports_misuse_in(const golang::SourceFile& file) const {
    return misuse_severity_ && file.get_package().is_in_main_module();
  }
  void warn_about_commented_out_code(const MarkerList& markers) const;
  // Calls `visit` for each range of top-level comments. Its second argument is true for the
  // comments that `get_type_markers` reads too.
  void for_each_package_range(golang::SourceFile& file,
                              const std::function<void(const CommentRange&, bool)>& visit) const;

  const Registry& registry_;
  std::optional<Diagnostic::Severity> misuse_severity_;
  std::map<const golang::Package*, MarkerList> package_markers_;
  // Maps the "+" of each marker that has a diagnostic to its severity.
  mutable std::map<const char*, Diagnostic::Severity> reported_markers_;
  // The markers of other tools that were seen so far, up to and including their first "=".
  mutable std::set<std::string_view> foreign_markers_;
};

}  // namespace crdsmith::markers

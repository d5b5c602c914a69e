#include "markers/collector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "markers/source_comments.hpp"

namespace crdsmith::markers {
namespace {

using Severity = Diagnostic::Severity;

// `text` is the result of `get_marker_text`.
golang::SourceLocation get_marker_location(const golang::SourceFile& file, std::string_view text) {
  return {&file, {text.begin() - 1, text.end()}};
}

bool is_non_crd_misuse(const Misuse& misuse) {
  return misuse.definition != nullptr && is_non_crd_marker(misuse.definition->name);
}

bool is_type_group(const golang::Declaration& declaration) {
  return declaration.keyword == "type" && declaration.name.empty();
}

// Returns whether go/parser attaches a comment on the last line of `declaration` to it.
bool has_line_comment(const golang::Declaration& declaration) {
  const std::string_view body = declaration.text.substr(declaration.keyword.size());
  return declaration.keyword != "func" && declaration.keyword != "package" &&
         !strip_whitespace(body).starts_with('(');
}

}  // namespace

void MarkerCollector::collect_markers(const CommentRange& range, const golang::SourceFile& file,
                                      MarkerList& markers) const {
  for (std::size_t index = 0; index < range.comments.size(); ++index) {
    const std::string_view text = get_marker_text(range.comments[index]);
    const MarkerDefinition* definition = text.empty() ? nullptr : registry_.find_definition(text);
    if (definition == nullptr || (definition->targets & range.target) == 0) continue;
    // Above a type, a marker for both packages and types applies to the type.
    if (range.target == kPackage && (definition->targets & range.other_targets) != 0) continue;
    Marker marker{definition, {}, get_marker_location(file, text)};
    marker.is_on_commented_out_code = range.target != kPackage && index < range.detached_count &&
                                      precedes_commented_out_code(range.comments, index);
    auto arguments = parse_arguments(text, definition->name, definition->parameters);
    if (arguments) {
      marker.arguments = *std::move(arguments);
      markers.push_back(std::move(marker));
    } else if (!marker.is_on_commented_out_code) {
      marker.report_if_error(std::unexpected(std::move(arguments).error()));
      reported_markers_.emplace(marker.location.text.data(), Severity::Error);
    }
  }
}

void MarkerCollector::report_misuses(const CommentRange& range, const golang::SourceFile& file,
                                     const std::function<bool(const Misuse&)>& is_selected,
                                     const SuggestionCheck& check) const {
  if (!reports_misuse_in(file)) return;
  for (std::size_t index = 0; index < range.comments.size(); ++index) {
    const std::string_view text = get_marker_text(range.comments[index]);
    if (text.empty()) continue;
    const unsigned targets = range.target | range.other_targets;
    const MarkerDefinition* definition = registry_.find_definition(text);
    const golang::SourceLocation location = get_marker_location(file, text);
    if ((definition != nullptr && (definition->targets & targets) != 0) ||
        reported_markers_.contains(location.text.data()))
      continue;
    const std::string_view name = text.substr(0, std::min(text.find('='), text.size()) + 1);
    if (foreign_markers_.contains(name)) continue;
    std::optional<Misuse> misuse = diagnose_misuse(registry_, location, targets, check);
    if (!misuse) foreign_markers_.insert(name);
    if (misuse && is_selected(*misuse) &&
        (index >= range.detached_count || !precedes_commented_out_code(range.comments, index)))
      report_misuse(location, std::move(misuse->message), std::move(misuse->hint));
  }
}

void MarkerCollector::report_misuse(const golang::SourceLocation& location, std::string message,
                                    std::string hint) const {
  if (!misuse_severity_ || !reports_misuse_in(*location.file)) return;
  location.file->report_diagnostic(location.text, std::move(message), std::move(hint),
                                   *misuse_severity_);
  reported_markers_.emplace(location.text.data(), *misuse_severity_);
}

void MarkerCollector::report_if_misuse(const Marker& marker, const Result<>& result) const {
  if (!result)
    report_misuse(marker.location,
                  fmt::format("+{}: {}", marker.definition->name, result.error().message),
                  result.error().hint);
}

bool MarkerCollector::has_marker_errors(const golang::Comments& comments) const {
  if (reported_markers_.empty()) return false;
  return std::ranges::any_of(comments, [&](std::string_view comment) {
    const std::string_view text = get_marker_text(comment);
    if (text.empty()) return false;
    const auto found = reported_markers_.find(text.data() - 1);
    return found != reported_markers_.end() && found->second == Severity::Error;
  });
}

void MarkerCollector::warn_about_commented_out_code(const MarkerList& markers) const {
  for (const Marker& marker : markers) {
    const auto is_repeated = [&](const Marker& other) {
      return !other.is_on_commented_out_code && other.location.text == marker.location.text;
    };
    if (!marker.is_on_commented_out_code || !reports_misuse_in(*marker.location.file) ||
        std::ranges::any_of(markers, is_repeated))
      continue;
    marker.location.file->report_diagnostic(
        marker.location.text,
        fmt::format("+{} is above commented-out code, but is read for the next declaration",
                    marker.definition->name),
        "if it is not meant for that declaration, remove it or comment it out with a second //",
        Severity::Warning);
  }
}

MarkerList MarkerCollector::collect_declaration_markers(std::initializer_list<CommentRange> ranges,
                                                        const golang::TypeExpr& type,
                                                        const golang::SourceFile& file,
                                                        const TypedSuggestionCheck& check) const {
  MarkerList markers;
  for (const CommentRange& range : ranges) collect_markers(range, file, markers);
  std::ranges::stable_sort(markers, {},
                           [](const Marker& marker) { return marker.definition->order; });
  warn_about_commented_out_code(markers);
  const auto check_suggestion = [&](const Marker& suggestion, const std::string& text) {
    return check ? check(suggestion, text, type, markers) : text;
  };
  for (const CommentRange& range : ranges) {
    report_misuses(
        range, file, [&](const Misuse& misuse) { return check || is_non_crd_misuse(misuse); },
        std::ref(check_suggestion));
  }
  return markers;
}

void MarkerCollector::for_each_package_range(
    golang::SourceFile& file, const std::function<void(const CommentRange&, bool)>& visit) const {
  const golang::Declaration* previous = nullptr;
  for (const golang::Declaration& declaration : file.get_declarations()) {
    const golang::Declaration* preceding = std::exchange(previous, &declaration);
    if (is_type_group(declaration) && declaration.text.contains("+kubebuilder:")) {
      for (const golang::TypeDecl* type : file.get_all_types()) {
        if (type->name.begin() > declaration.text.begin() &&
            type->name.begin() < declaration.text.end())
          visit({type->preceding_comments, kPackage, kType | kKind}, true);
      }
    }
    if (!declaration.trivia.contains('+')) continue;
    const golang::CommentGroups groups = file.get_declaration_comments(declaration);
    const bool is_type = declaration.keyword == "type" && !declaration.name.empty();
    const bool is_package_doc = declaration.keyword == "package" || declaration.text.empty();
    const bool is_attached = preceding != nullptr && has_line_comment(*preceding);
    visit({groups.trailing, is_attached ? 0U : unsigned{kPackage}}, false);
    visit({groups.earlier, kPackage}, false);
    visit({groups.block, kPackage, is_type ? kType | kKind : 0U}, is_type);
    visit({groups.doc, is_package_doc ? unsigned{kPackage} : 0U, is_type ? kType | kKind : 0U,
           is_package_doc ? kAllComments : 0},
          is_type);
  }
}

const MarkerList& MarkerCollector::get_package_markers(golang::Package& package) {
  const auto [cached, is_inserted] = package_markers_.try_emplace(&package);
  MarkerList& markers = cached->second;
  if (!is_inserted) return markers;
  for (golang::SourceFile& file : package.get_files()) {
    if (!file.has_markers()) continue;
    for_each_package_range(
        file, [&](const CommentRange& range, bool) { collect_markers(range, file, markers); });
  }
  return markers;
}

MarkerList MarkerCollector::get_type_markers(const golang::TypeDecl& type, unsigned target,
                                             const TypedSuggestionCheck& check) const {
  return collect_declaration_markers(
      {{type.preceding_comments, target, kPackage}, {type.doc, target, 0, 0}}, type.type,
      *type.file, check);
}

MarkerList MarkerCollector::get_field_markers(const golang::Field& field,
                                              const golang::SourceFile& file,
                                              const TypedSuggestionCheck& check) const {
  const std::size_t detached_count = field.marker_comments.size() - field.doc.size();
  return collect_declaration_markers({{field.marker_comments, kField, 0, detached_count}},
                                     field.type, file, check);
}

void MarkerCollector::check_field_markers(const golang::TypeExpr& type,
                                          const golang::SourceFile& file,
                                          const TypedSuggestionCheck& check) const {
  collect_declaration_markers({{type.unattached_comments}}, type, file, check);
  for (const golang::TypeExpr& operand : type.operands) check_field_markers(operand, file, check);
  for (const golang::Field& field : type.fields) {
    get_field_markers(field, file, check);
    check_field_markers(field.type, file, check);
  }
}

void MarkerCollector::check_package_markers(golang::SourceFile& file,
                                            std::string_view name_prefix) const {
  if (!reports_misuse_in(file) || !file.has_markers()) return;
  const auto has_prefix = [&](const Misuse& misuse) {
    return name_prefix.empty() ||
           (misuse.definition != nullptr && misuse.definition->name.starts_with(name_prefix));
  };
  const auto is_only_for_packages = [&](const Misuse& misuse) {
    return !name_prefix.empty() && has_prefix(misuse) && misuse.definition->targets == kPackage;
  };
  std::set<const char*> visited_comments;
  for_each_package_range(file, [&](const CommentRange& range, bool is_above_type) {
    if (!is_above_type) return report_misuses(range, file, has_prefix);
    if (name_prefix.empty()) return;
    report_misuses(range, file, is_only_for_packages);
    for (const std::string_view comment : range.comments) visited_comments.insert(comment.data());
  });
  if (name_prefix.empty()) return;
  for (const golang::Declaration& declaration : file.get_declarations()) {
    if (!declaration.text.contains(name_prefix)) continue;
    golang::Comments comments = find_line_comments(declaration.text);
    std::erase_if(comments,
                  [&](std::string_view text) { return visited_comments.contains(text.data()); });
    report_misuses({comments}, file, is_only_for_packages);
  }
}

}  // namespace crdsmith::markers

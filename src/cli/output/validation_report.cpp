#include "cli/output/validation_report.hpp"

#include <fmt/format.h>

#include <utility>

#include "cli/output/cost_report.hpp"
#include "cli/output/reporters.hpp"
#include "encoding/json/json.hpp"
#include "operations/cluster_json.hpp"

namespace crdsmith::cli {
namespace {

using operations::DocumentResult;
using validation::FieldError;
using validation::VersionedError;

// Returns the API server's CauseType for `reason`. FieldUnknown and FieldDuplicate are specific to
// crdsmith.
const char* get_cause_type(FieldError::Reason reason) {
  switch (reason) {
    case FieldError::Reason::Invalid:
      return "FieldValueInvalid";
    case FieldError::Reason::TypeInvalid:
      return "FieldValueTypeInvalid";
    case FieldError::Reason::Required:
      return "FieldValueRequired";
    case FieldError::Reason::Forbidden:
      return "FieldValueForbidden";
    case FieldError::Reason::NotSupported:
      return "FieldValueNotSupported";
    case FieldError::Reason::Duplicate:
      return "FieldValueDuplicate";
    case FieldError::Reason::TooLong:
      return "FieldValueTooLong";
    case FieldError::Reason::TooMany:
      return "FieldValueTooMany";
    case FieldError::Reason::TooShort:
      return "FieldValueTooShort";
    case FieldError::Reason::TooFew:
      return "FieldValueTooFew";
    case FieldError::Reason::UnknownField:
      return "FieldUnknown";
    case FieldError::Reason::DuplicateField:
      return "FieldDuplicate";
  }
  std::unreachable();
}

// The API server has no CauseType for a warning.
const char* get_reason_name(const FieldError& error) {
  if (error.code == FieldError::Code::DeprecatedVersion) return "DeprecatedVersion";
  if (error.code == FieldError::Code::UnrecognizedFormat) return "UnrecognizedFormat";
  if (error.code == FieldError::Code::UnsatisfiableSchema) return "UnsatisfiableSchema";
  return get_cause_type(error.reason);
}

std::string format_subject(const DocumentResult& object_result) {
  return std::string(strip_whitespace(object_result.kind + " " + object_result.name));
}

ReportedDiagnostic build_validation_diagnostic(const std::string& file,
                                               const DocumentResult& object_result,
                                               const VersionedError& field_error) {
  return {{.file = file,
           .line = field_error.position.line,
           .column = field_error.position.column,
           .message = format_with_field(field_error) +
                      validation::format_version_label(field_error.kubernetes_versions),
           .hint = field_error.hint,
           .severity = field_error.is_warning ? Diagnostic::Severity::Warning
                                              : Diagnostic::Severity::Error},
          get_reason_name(field_error),
          format_subject(object_result),
          field_error.field};
}

std::string format_validation_counts(const ValidationStats& stats) {
  std::string text = fmt::format("{}: {} valid, {} invalid, {} skipped",
                                 format_count(stats.get_total_count(), "object"), stats.valid_count,
                                 stats.invalid_count, stats.skipped_count);
  if (stats.update_count > 0) text += "; " + format_count(stats.update_count, "update");
  if (stats.warning_count > 0) text += "; " + format_count(stats.warning_count, "warning");
  return text;
}

// Returns one line that lists the skipped kinds, or an empty string.
std::string format_skipped_kinds(const ValidationStats& stats) {
  std::vector<std::string> kinds;
  std::size_t other_count = stats.skipped_count;
  for (const auto& [kind, count] : stats.skipped_kinds) {
    kinds.push_back(fmt::format("{} {}", count, escape_text(kind)));
    other_count -= count;
  }
  if (other_count > 0) kinds.push_back(format_count(other_count, "other"));
  return kinds.empty() ? "" : fmt::format("Skipped, having no CRD here: {}\n", join_strings(kinds));
}

// The formats that list only diagnostics: text, SARIF and GitHub annotations.
class DiagnosticListReport : public ValidationReport {
 public:
  DiagnosticListReport(std::string_view format, Stream stream)
      : reporter_(make_reporter(format, stream)), lists_skipped_kinds_(format == "text") {}

  Result<> add_result(const std::string& file, const DocumentResult& object_result) override {
    for (const VersionedError& field_error : object_result.errors)
      TRY(reporter_->add_diagnostic(build_validation_diagnostic(file, object_result, field_error)));
    return object_result.costs.schemas.empty()
               ? Result<>()
               : costs_.append_bytes(format_cost_report(file, object_result.costs));
  }

  Result<> print_report(const ValidationStats& stats) const override {
    TRY(costs_.for_each_chunk(print_raw_text));
    return reporter_->print_report((lists_skipped_kinds_ ? format_skipped_kinds(stats) : "") +
                                   format_validation_counts(stats) + "\n");
  }

 private:
  std::unique_ptr<DiagnosticReporter> reporter_;
  bool lists_skipped_kinds_;
  Spool costs_;
};

Result<> append_json_item(Spool& items, const Value& item) {
  return items.append_bytes((items.size() > 0 ? ",\n" : "\n") + escape_json_text(to_json(item)));
}

class JsonReport : public ValidationReport {
 public:
  void enable_cost_output() override { lists_costs_ = true; }

  Result<> add_result(const std::string& file, const DocumentResult& object_result) override {
    for (const VersionedError& field_error : object_result.errors) {
      Value finding = Value::map({{"file", file},
                                  {"line", field_error.position.line},
                                  {"column", field_error.position.column},
                                  {"severity", field_error.is_warning ? "warning" : "error"},
                                  {"apiVersion", object_result.api_version},
                                  {"kind", object_result.kind},
                                  {"name", object_result.name},
                                  {"reason", get_reason_name(field_error)},
                                  {"field", field_error.field},
                                  {"message", field_error.message}});
      if (!field_error.hint.empty()) finding.ensure("hint") = field_error.hint;
      if (!field_error.kubernetes_versions.empty()) {
        finding.ensure("kubernetesVersions") =
            Value::list_of(operations::get_version_names(field_error.kubernetes_versions));
      }
      for (const validation::ProposedBound& bound : field_error.proposed_bounds) {
        finding.ensure("proposedBounds")
            .append(Value::map(
                {{"field", bound.field}, {"keyword", bound.keyword}, {"value", bound.value}}));
      }
      TRY(append_json_item(findings_, finding));
    }
    if (object_result.costs.schemas.empty()) return {};
    return append_json_item(costs_, serialize_cost_report(file, object_result.costs));
  }

  Result<> print_report(const ValidationStats& stats) const override {
    const Value summary = Value::map({{"valid", stats.valid_count},
                                      {"invalid", stats.invalid_count},
                                      {"skipped", stats.skipped_count},
                                      {"updates", stats.update_count},
                                      {"warnings", stats.warning_count}});
    TRY(print_raw_text("{\"findings\": ["));
    TRY(findings_.for_each_chunk(print_raw_text));
    if (lists_costs_) {
      TRY(print_raw_text("\n], \"costs\": ["));
      TRY(costs_.for_each_chunk(print_raw_text));
    }
    return print_raw_text(fmt::format("\n], \"summary\": {}}}\n", to_json(summary)));
  }

 private:
  Spool findings_;
  Spool costs_;
  bool lists_costs_ = false;
};

class JunitReport : public ValidationReport {
 public:
  Result<> add_result(const std::string& file, const DocumentResult& object_result) override {
    using enum JunitReporter::TestResult;
    std::vector<ReportedDiagnostic> diagnostics;
    diagnostics.reserve(object_result.errors.size());
    for (const VersionedError& field_error : object_result.errors)
      diagnostics.push_back(build_validation_diagnostic(file, object_result, field_error));
    const auto result = object_result.outcome == DocumentResult::Outcome::Invalid   ? Failed
                        : object_result.outcome == DocumentResult::Outcome::Skipped ? Skipped
                                                                                    : Passed;
    return reporter_.add_test_case(
        {file, object_result.position.line, format_subject(object_result), result}, diagnostics);
  }

  Result<> print_report(const ValidationStats&) const override {
    return reporter_.print_report("crdsmith validate");
  }

 private:
  JunitReporter reporter_;
};

}  // namespace

void ValidationStats::add_result(const DocumentResult& object_result) {
  constexpr std::size_t kMaxKindCount = 12;
  cost_report_count += object_result.costs.schemas.empty() ? 0 : 1;
  update_count += object_result.is_update ? 1 : 0;
  for (const VersionedError& field_error : object_result.errors)
    warning_count += field_error.is_warning ? 1 : 0;
  if (object_result.outcome == DocumentResult::Outcome::Installed) return;
  if (object_result.outcome != DocumentResult::Outcome::Skipped) {
    ++(object_result.outcome == DocumentResult::Outcome::Valid ? valid_count : invalid_count);
    return;
  }
  ++skipped_count;
  if (object_result.kind.empty()) return;
  const std::string kind = fmt::format("{} ({})", object_result.kind, object_result.api_version);
  if (skipped_kinds.size() < kMaxKindCount || skipped_kinds.contains(kind)) ++skipped_kinds[kind];
}

std::unique_ptr<ValidationReport> ValidationReport::make_report(std::string_view format,
                                                                Stream stream) {
  if (format == "json") return std::make_unique<JsonReport>();
  if (format == "junit") return std::make_unique<JunitReport>();
  return std::make_unique<DiagnosticListReport>(format, stream);
}

}  // namespace crdsmith::cli

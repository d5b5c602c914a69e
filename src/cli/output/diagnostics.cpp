#include "cli/output/diagnostics.hpp"

#include <algorithm>

#include "cli/output/reporters.hpp"

namespace crdsmith::cli {
namespace {

Value serialize_diagnostics(const Diagnostics& diagnostics) {
  Value list = Value::list();
  for (const Diagnostic& diagnostic : diagnostics) {
    list.append(Value::map({{"severity", get_severity_name(diagnostic)},
                            {"file", diagnostic.file},
                            {"line", diagnostic.line},
                            {"column", diagnostic.column},
                            {"message", diagnostic.message},
                            {"hint", diagnostic.hint}}));
  }
  return list;
}

}  // namespace

int report_diagnostics(const Diagnostics& diagnostics, Format format, Value& results) {
  const std::string error_label = apply_style(Stream::Diagnostics, TextStyle::Failure, "error");
  for (const Diagnostic& diagnostic : diagnostics)
    print_line(Stream::Diagnostics, format_diagnostic({diagnostic}, error_label));
  results.ensure("diagnostics") = serialize_diagnostics(diagnostics);
  if (!has_errors(diagnostics)) return 0;
  const auto error_count =
      std::ranges::count(diagnostics, Diagnostic::Severity::Error, &Diagnostic::severity);
  print_line(Stream::Diagnostics, format_count(error_count, "error") + ". Nothing was written.");
  if (format == Format::Json) print_json(results);
  return std::to_underlying(Error::Kind::BadInput);
}

}  // namespace crdsmith::cli

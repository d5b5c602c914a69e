#include "cli/output/reporters.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/byte_encoding.hpp"
#include "base/file.hpp"
#include "client/config/url.hpp"
#include "encoding/json/json.hpp"
#include "input/documents.hpp"

namespace crdsmith::cli {
namespace {

bool is_error(const Diagnostic& diagnostic) {
  return diagnostic.severity == Diagnostic::Severity::Error;
}

std::string format_diagnostic_location(const Diagnostic& diagnostic) {
  return format_location(diagnostic.file, {diagnostic.line, diagnostic.column});
}

std::string format_subject_and_message(const ReportedDiagnostic& diagnostic) {
  return diagnostic.subject.empty() ? diagnostic.message
                                    : diagnostic.subject + ": " + diagnostic.message;
}

// Appends the hint to the message, for output formats that have no separate hint field.
std::string format_message_with_hint(const ReportedDiagnostic& diagnostic) {
  return format_subject_and_message(diagnostic) +
         (diagnostic.hint.empty() ? "" : "; " + diagnostic.hint);
}

std::string escape_source_line(std::string_view line) {
  return escape_text(replace_all(line, "\t", "    "));
}

// SARIF and GitHub match paths against repository-relative paths, which contain no "./".
std::string normalize_report_path(const std::string& file) {
  return std::filesystem::path(file).lexically_normal();
}

// `text` must not contain control characters, which XML cannot represent.
std::string escape_xml(std::string text) {
  for (const auto& [character, entity] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    text = replace_all(text, character, entity);
  }
  return text;
}

class TerminalReporter : public DiagnosticReporter {
 public:
  explicit TerminalReporter(Stream stream) : stream_(stream) {}

  Result<> add_diagnostic(const ReportedDiagnostic& diagnostic) override {
    return lines_.append_bytes(format_diagnostic(diagnostic, error_label_) + "\n");
  }

  Result<> print_report(std::string_view summary) const override {
    TRY(lines_.for_each_chunk([&](std::string_view text) { return write_text(text); }));
    return write_text(summary);
  }

 private:
  Result<> write_text(std::string_view text) const {
    if (stream_ == Stream::Results) return print_raw_text(text);
    write_all_bytes(std::to_underlying(stream_), text);
    return {};
  }

  Stream stream_;
  std::string error_label_ = apply_style(stream_, TextStyle::Failure, "error");
  Spool lines_;
};

class GithubReporter : public DiagnosticReporter {
 public:
  Result<> add_diagnostic(const ReportedDiagnostic& diagnostic) override {
    std::string properties;
    std::string message = format_message_with_hint(diagnostic);
    if (diagnostic.file == get_input_name("-")) {
      message = format_diagnostic_location(diagnostic) + ": " + message;
    } else if (!diagnostic.file.empty()) {
      properties = fmt::format("file={},", escape_property(normalize_report_path(diagnostic.file)));
      if (diagnostic.line > 0)
        properties += fmt::format("line={},col={},", diagnostic.line, diagnostic.column);
    }
    return lines_.append_bytes(fmt::format("::{} {}title={}::{}\n", get_severity_name(diagnostic),
                                           properties, escape_property(diagnostic.rule),
                                           escape_message(message)));
  }

  Result<> print_report(std::string_view summary) const override {
    TRY(lines_.for_each_chunk(print_raw_text));
    return print_raw_text(summary);
  }

 private:
  // Line breaks need no percent-encoding, because `escape_text` replaces them.
  static std::string escape_message(std::string_view text) {
    return replace_all(escape_text(text), "%", "%25");
  }

  static std::string escape_property(std::string_view text) {
    return replace_all(replace_all(escape_message(text), ":", "%3A"), ",", "%2C");
  }

  Spool lines_;
};

class SarifReporter : public DiagnosticReporter {
 public:
  Result<> add_diagnostic(const ReportedDiagnostic& diagnostic) override {
    const std::string message = escape_message(format_message_with_hint(diagnostic));
    const Value result = Value::map({{"ruleId", diagnostic.rule},
                                     {"level", get_severity_name(diagnostic)},
                                     {"message", Value::map({{"text", message}})},
                                     {"locations", Value::list({build_location(diagnostic)})}});
    rules_.insert(diagnostic.rule);
    return results_.append_bytes((results_.size() > 0 ? ",\n" : "\n") + to_json(result));
  }

  Result<> print_report(std::string_view summary) const override {
    write_all_bytes(std::to_underlying(Stream::Diagnostics), summary);
    Value rules = Value::list();
    for (const std::string& rule : rules_) rules.append(Value::map({{"id", rule}}));
    const Value driver =
        Value::map({{"name", "crdsmith"}, {"version", CRDSMITH_VERSION}, {"rules", rules}});
    TRY(print_raw_text(fmt::format(
        R"({{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", )"
        R"("runs": [{{"tool": {{"driver": {}}}, "columnKind": "unicodeCodePoints", "results": [)",
        to_json(driver))));
    TRY(results_.for_each_chunk(print_raw_text));
    return print_raw_text("\n]}]}\n");
  }

 private:
  static std::string format_uri(const std::string& file) {
    return (file.starts_with('/') ? "file://" : "") +
           replace_all(client::escape_url_component(normalize_report_path(file)), "%2F", "/");
  }

  // Even in plain text, SARIF interprets {0} as a placeholder and [text](target) as a link.
  static std::string escape_message(std::string_view text) {
    return replace_all(replace_all(replace_all(escape_text(text), "{", "{{"), "}", "}}"), "](",
                       "\\](");
  }

  static Value build_location(const ReportedDiagnostic& diagnostic) {
    Value location = Value::map();
    if (!diagnostic.file.empty()) {
      Value& physical = location.ensure("physicalLocation");
      physical.ensure("artifactLocation").ensure("uri") = format_uri(diagnostic.file);
      if (diagnostic.line > 0) {
        physical.ensure("region") =
            Value::map({{"startLine", diagnostic.line}, {"startColumn", diagnostic.column}});
      }
    }
    if (!diagnostic.field.empty()) {
      location.ensure("logicalLocations")
          .append(Value::map({{"fullyQualifiedName", escape_text(diagnostic.field)}}));
    }
    return location;
  }

  Spool results_;
  std::set<std::string> rules_;
};

}  // namespace

const char* get_severity_name(const Diagnostic& diagnostic) {
  return is_error(diagnostic) ? "error" : "warning";
}

std::unique_ptr<DiagnosticReporter> make_reporter(std::string_view format, Stream stream) {
  if (format == "sarif") return std::make_unique<SarifReporter>();
  if (format == "github") return std::make_unique<GithubReporter>();
  return std::make_unique<TerminalReporter>(stream);
}

std::string format_diagnostic(const ReportedDiagnostic& diagnostic, std::string_view error_label) {
  std::string text;
  if (!diagnostic.file.empty()) text = escape_text(format_diagnostic_location(diagnostic)) + ": ";
  text += fmt::format("{}: {}", is_error(diagnostic) ? error_label : "warning",
                      escape_text(format_subject_and_message(diagnostic)));
  if (!diagnostic.source_line.empty()) {
    const std::string prefix = escape_source_line(
        std::string_view(diagnostic.source_line).substr(0, diagnostic.column - 1));
    text += fmt::format("\n  {}\n  {}^", escape_source_line(diagnostic.source_line),
                        std::string(to_code_points(prefix).size(), ' '));
  }
  if (!diagnostic.hint.empty()) text += "\n  " + escape_text(diagnostic.hint);
  return text;
}

Result<> JunitReporter::add_test_case(const TestCase& test_case,
                                      std::span<const ReportedDiagnostic> diagnostics) {
  std::string lines;
  std::string first_error;
  for (const ReportedDiagnostic& diagnostic : diagnostics) {
    lines += format_diagnostic(diagnostic) + "\n";
    if (first_error.empty() && is_error(diagnostic)) first_error = diagnostic.message;
  }
  ++test_count_;
  std::string body;
  if (test_case.result == TestResult::Failed) {
    ++failure_count_;
    body = fmt::format(R"(<failure message="{}">{}</failure>)",
                       escape_xml(escape_text(first_error)), escape_xml(lines));
  } else {
    if (test_case.result == TestResult::Skipped) {
      ++skipped_count_;
      body = "<skipped/>";
    }
    if (!lines.empty()) body += fmt::format("<system-out>{}</system-out>", escape_xml(lines));
  }
  return test_cases_.append_bytes(fmt::format(
      "<testcase classname=\"{0}\" name=\"{1}\" file=\"{0}\" line=\"{2}\">{3}</testcase>\n",
      escape_xml(escape_text(test_case.file)), escape_xml(escape_text(test_case.name)),
      test_case.line, body));
}

Result<> JunitReporter::print_report(std::string_view suite_name) const {
  TRY(print_raw_text(fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"{}\" "
      "tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
      suite_name, test_count_, failure_count_, skipped_count_)));
  TRY(test_cases_.for_each_chunk(print_raw_text));
  return print_raw_text("</testsuite>\n</testsuites>\n");
}

}  // namespace crdsmith::cli

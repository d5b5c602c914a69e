#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"
#include "base/spool.hpp"
#include "cli/output/console.hpp"

// Formats the diagnostics of any command for a terminal or a CI system.
namespace crdsmith::cli {

// A diagnostic with the attributes that CI systems display. Its text is not escaped.
struct ReportedDiagnostic : Diagnostic {
  std::string rule;     // A stable identifier of the kind of diagnostic.
  std::string subject;  // The object, such as "Widget default/blue"; may be empty.
  std::string field;    // The field path, which `message` also contains.
};

// Returns "error" or "warning".
const char* get_severity_name(const Diagnostic& diagnostic);

// Buffers diagnostics and writes nothing before `print_report`, so a failed run produces no partial
// report.
class DiagnosticReporter {
 public:
  DiagnosticReporter() = default;
  DiagnosticReporter(const DiagnosticReporter&) = delete;
  DiagnosticReporter& operator=(const DiagnosticReporter&) = delete;
  virtual ~DiagnosticReporter() = default;

  virtual Result<> add_diagnostic(const ReportedDiagnostic& diagnostic) = 0;
  // Prints the diagnostics and `summary`, which is empty or consists of escaped lines. If the
  // format cannot contain `summary`, it is written to standard error.
  virtual Result<> print_report(std::string_view summary) const = 0;
};

// `format` is "sarif" (2.1.0), "github" (workflow commands of GitHub Actions) or "text". Only text
// uses `stream`; the others write to standard output.
std::unique_ptr<DiagnosticReporter> make_reporter(std::string_view format,
                                                  Stream stream = Stream::Results);

// Returns "FILE:LINE:COLUMN: SEVERITY: SUBJECT: MESSAGE", then the source line with a caret and the
// hint, if there are any. `error_label` is the SEVERITY of an error, so that it can be styled.
std::string format_diagnostic(const ReportedDiagnostic& diagnostic,
                              std::string_view error_label = "error");

// A JUnit XML report, which also lists the subjects that have no diagnostic.
class JunitReporter {
 public:
  enum class TestResult : std::uint8_t { Passed, Failed, Skipped };

  struct TestCase {
    std::string file;
    std::uint32_t line = 0;
    std::string name;
    TestResult result = TestResult::Passed;
  };

  Result<> add_test_case(const TestCase& test_case,
                         std::span<const ReportedDiagnostic> diagnostics);
  Result<> print_report(std::string_view suite_name) const;

 private:
  Spool test_cases_;
  std::size_t test_count_ = 0;
  std::size_t failure_count_ = 0;
  std::size_t skipped_count_ = 0;
};

}  // namespace crdsmith::cli

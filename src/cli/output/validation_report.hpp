#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "cli/output/console.hpp"
#include "operations/batch_validator.hpp"

namespace crdsmith::cli {

struct ValidationStats {
  void add_result(const operations::DocumentResult& object_result);
  std::size_t get_total_count() const { return valid_count + invalid_count + skipped_count; }

  std::size_t valid_count = 0;
  std::size_t invalid_count = 0;
  std::size_t skipped_count = 0;
  std::size_t update_count = 0;
  std::size_t warning_count = 0;
  std::size_t cost_report_count = 0;
  std::map<std::string, std::size_t> skipped_kinds;  // Counts for the first 12 distinct kinds.
};

// Writes nothing before `print_report`, so a failed run produces no partial report.
class ValidationReport {
 public:
  // `format` is a value of -o. Only text uses `stream`; the others write to standard output.
  static std::unique_ptr<ValidationReport> make_report(std::string_view format,
                                                       Stream stream = Stream::Results);

  ValidationReport() = default;
  ValidationReport(const ValidationReport&) = delete;
  ValidationReport& operator=(const ValidationReport&) = delete;
  virtual ~ValidationReport() = default;

  // Includes `DocumentResult::costs` in the report. Only the text and JSON formats support costs.
  virtual void enable_cost_output() {}
  virtual Result<> add_result(const std::string& file,
                              const operations::DocumentResult& object_result) = 0;
  virtual Result<> print_report(const ValidationStats& stats) const = 0;
};

}  // namespace crdsmith::cli

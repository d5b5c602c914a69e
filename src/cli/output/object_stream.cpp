#include "cli/output/object_stream.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/object_printer.hpp"

namespace crdsmith::cli {

void print_skipped_count(std::size_t document_count) {
  if (document_count == 0) return;
  print_line(Stream::Diagnostics,
             fmt::format("Skipped {} of other kinds.", format_count(document_count, "document")));
}

void OperationPrinter::on_error(const std::string& subject, const Error& error) {
  print_error(subject, error);
  exit_code_ = std::max<int>(exit_code_, std::to_underlying(error.kind));
}

void OperationPrinter::on_note(const std::string& subject, const std::string& message) {
  print_note(subject + ": " + message);
}

Result<int> print_object_stream(const std::vector<std::string>& inputs, Format format,
                                const StreamOperation& operation) {
  ObjectPrinter printer(format);
  OperationPrinter observer;
  const operations::StreamSummary summary = TRY(operation(
      {inputs, [&](Value object) { return printer.add_object(std::move(object)); }, observer}));
  print_skipped_count(summary.skipped_count);
  if (observer.get_exit_code() == 0) TRY(printer.finish_output());
  return observer.get_exit_code();
}

}  // namespace crdsmith::cli

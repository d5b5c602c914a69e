#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "cli/output/console.hpp"
#include "operations/object_stream.hpp"

// The output of the commands that process objects from files.
namespace crdsmith::cli {

// Prints how many documents of other kinds a command skipped, unless `document_count` is zero.
void print_skipped_count(std::size_t document_count);

// Prints each error and note of an operation as a diagnostic.
class OperationPrinter : public operations::Observer {
 public:
  void on_error(const std::string& subject, const Error& error) override;
  void on_note(const std::string& subject, const std::string& message) override;

  // Returns the highest exit code of the errors so far, or 0.
  int get_exit_code() const { return exit_code_; }

 private:
  int exit_code_ = 0;
};

using StreamOperation =
    std::function<Result<operations::StreamSummary>(const operations::ObjectStream&)>;

// Runs `operation` on the objects in `inputs`, and prints the results unless any object fails.
// Returns the exit code.
Result<int> print_object_stream(const std::vector<std::string>& inputs, Format format,
                                const StreamOperation& operation);

}  // namespace crdsmith::cli

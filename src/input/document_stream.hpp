#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "input/documents.hpp"

namespace crdsmith {

class InputFile;
class DuplicateKeyCollector;

// Like `read_documents`, but streams the documents and List items, so that memory use is bounded.
// Parses in parallel on all cores, and calls `visit` on the calling thread in input order.
Result<> for_each_document(std::span<const std::string> inputs,
                           const std::function<Result<>(Document)>& visit);

// The UTF-8 text of one or more complete documents, or of a List that contains a range of the items
// of a larger List.
struct Batch {
  // Parses the text with `parse_documents`. `duplicate_keys` may be null.
  Result<std::vector<Value>> parse_text(DuplicateKeyCollector* duplicate_keys) const;

  std::string file;
  std::string text;
  std::uint32_t lines_before = 0;
  std::uint32_t columns_before = 0;
};

// Input files that can be read in batches, more than once. Pipes are spooled to allow that.
class Inputs {
 public:
  using BatchVisitor = std::function<Result<>(Batch)>;

  static Result<Inputs> open(std::span<const std::string> inputs);

  std::size_t size() const { return files_.size(); }
  // Concurrent calls are safe.
  Result<> for_each_batch(std::size_t file, const BatchVisitor& visit) const;

 private:
  std::vector<std::string> files_;
  std::map<std::size_t, std::shared_ptr<InputFile>> pipes_;
};

}  // namespace crdsmith

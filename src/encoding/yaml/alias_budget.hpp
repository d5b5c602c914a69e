#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace crdsmith {

// Limits the memory that the anchors and aliases of one YAML file copy. Offsets count characters.
class AliasBudget {
 public:
  void start_document(std::size_t offset) {
    document_offset_ = offset;
    bytes_before_document_ = copied_bytes_;
  }

  // Records a copy of `byte_count` bytes for the node that ends at `offset`. Returns a description
  // of the limit that is now exceeded, or `std::nullopt` if none is.
  std::optional<std::string> record_copy(std::size_t byte_count, std::size_t offset);

 private:
  std::size_t copied_bytes_ = 0;
  std::size_t bytes_before_document_ = 0;
  std::size_t document_offset_ = 0;
};

}  // namespace crdsmith

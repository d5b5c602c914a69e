#include "encoding/yaml/alias_budget.hpp"

#include <fmt/format.h>

namespace crdsmith {
namespace {

// The limit for one file, in bytes of memory.
constexpr std::size_t kMaxAliasBytes = std::size_t{128} << 20U;
// A document may copy only kBaseAliasBytes plus kMaxAliasGrowth times its length, so that many
// small files cannot each use kMaxAliasBytes.
constexpr std::size_t kMaxAliasGrowth = 1000;
constexpr std::size_t kBaseAliasBytes = std::size_t{1} << 20U;

}  // namespace

std::optional<std::string> AliasBudget::record_copy(std::size_t byte_count, std::size_t offset) {
  copied_bytes_ += byte_count;
  if (copied_bytes_ > kMaxAliasBytes) return fmt::format("{} MiB", kMaxAliasBytes >> 20U);
  if (copied_bytes_ - bytes_before_document_ >
      kBaseAliasBytes + (kMaxAliasGrowth * (offset - document_offset_))) {
    return fmt::format("{} times the document so far", kMaxAliasGrowth);
  }
  return std::nullopt;
}

}  // namespace crdsmith

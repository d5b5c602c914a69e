#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace crdsmith::conversion {
class Converters;
}

namespace crdsmith::webhook {

// The API server accepts objects of up to 3 MiB, and each serialized JSON value occupies at least
// two bytes.
inline constexpr std::size_t kMaxObjectValues = 2'000'000;

// The counts for one CRD and pair of versions. The views point into the converters, never into the
// request.
struct ConversionStats {
  std::string_view crd;
  std::string_view source_version;
  std::string_view target_version;
  std::size_t object_count = 0;
  // A failed CEL expression omits its target field, but the ConversionReview succeeds.
  std::size_t failed_expression_count = 0;
};

// The reason why a ConversionReview failed. It contains no object data except the name.
struct ReviewFailure {
  std::string_view reason;  // unknown_kind, unknown_version or conversion.
  std::string_view crd;     // Empty for an unknown kind.
  std::string object;
};

struct ReviewResult {
  std::string body;  // A ConversionReview, with status Failure if any object fails.
  std::string uid;
  std::vector<ConversionStats> converted;
  std::optional<ReviewFailure> failure;
};

// Handles a ConversionReview of apiextensions.k8s.io/v1 or v1beta1, with one parsed object in
// memory at a time. Returns an error only if `request` is not such a review or an object exceeds
// the parser's limits; the message may quote `request`. Thread-safe.
//
// If `finished_count` is not null, it receives the number of finished objects, even if an exception
// is thrown.
Result<ReviewResult> handle_conversion_review(const conversion::Converters& converters,
                                              std::string_view request,
                                              std::size_t* finished_count = nullptr);

// Returns `error` with the name of `request.objects[index]` and a remediation hint, or unchanged if
// the object has no name.
Error add_object_context(Error error, std::string_view request, std::size_t index);

}  // namespace crdsmith::webhook

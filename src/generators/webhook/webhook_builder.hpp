#pragma once

#include <optional>

#include "markers/collector.hpp"

namespace crdsmith::generators {

// Returns the element of `webhooks` for the +kubebuilder:webhook `marker`, or `std::nullopt` after
// an error. Reports as errors the values that controller-gen rejects, and as misuses the values
// that it ignores or that only the API server rejects.
std::optional<Value> build_webhook(const markers::Marker& marker,
                                   const markers::MarkerCollector& collector);

}  // namespace crdsmith::generators

#pragma once

#include <cstddef>

#include "value/value.hpp"

namespace crdsmith::validation::crd {

// The default of etcd's request size limit.
inline constexpr std::size_t kDefaultMaxBytes = std::size_t{3} << 19U;

// Returns the length of `value` in Go's JSON encoding, which escapes <, > and &.
std::size_t get_go_json_size(const Value& value);

// Returns false if `estimate_stored_size(crd)` is certain to be at most kDefaultMaxBytes. It does
// not serialize `crd`.
bool may_exceed_default_size(const Value& crd);

// Returns the approximate number of bytes that the API server sends to etcd for `crd`.
std::size_t estimate_stored_size(const Value& crd);

}  // namespace crdsmith::validation::crd

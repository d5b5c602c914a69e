#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "operations/observer.hpp"
#include "value/value.hpp"

namespace crdsmith::operations {

// Returns "FILE:LINE:COLUMN: KIND NAMESPACE/NAME".
std::string describe_object(const std::string& file, const Value& object);

// Empty input is an error, because a command that fails earlier in a pipeline produces it.
std::unexpected<Error> make_empty_input_error(const std::vector<std::string>& inputs);

// The inputs of an operation that transforms objects one at a time, and the callbacks for its
// results.
struct ObjectStream {
  std::vector<std::string> inputs;
  std::function<Result<>(Value object)> on_object;  // Called in input order.
  Observer& observer;
};

struct StreamSummary {
  std::size_t skipped_count = 0;  // Documents whose kind has no CRD.
};

struct ObjectTransform {
  std::function<bool(const Value& object)> has_known_kind;
  std::function<Result<>(const std::string& file, Value& object)> transform_object;
};

// If the transform fails, the object is passed to `Observer::on_error`, not to `on_object`.
Result<StreamSummary> transform_objects(const ObjectStream& stream,
                                        const ObjectTransform& transform);

}  // namespace crdsmith::operations

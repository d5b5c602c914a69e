#pragma once

#include "schema/schema.hpp"
#include "support/random/random.hpp"
#include "validation/object/validator.hpp"
#include "value/value.hpp"

namespace crdsmith::testing {

// Generates values for schema nodes, which must outlive this object and must not be moved.
class RandomValues {
 public:
  explicit RandomValues(Random& random) : random_(random) {}

  // Returns a value that is valid for `node`, or an invalid value if all attempts fail. The value
  // of a resource also has apiVersion, kind and metadata.
  Value make_likely_valid_value(const schema::Schema& node);
  // Returns `value` with some subtrees regenerated and some lists reversed.
  Value make_update(Value value, const schema::Schema& node);
  // Replaces, removes, duplicates or adds one subtree of `value`, regardless of the schema.
  void corrupt_value(Value& value);
  // Returns labels, annotations, finalizers or ownerReferences. A fraction of the results are
  // invalid.
  Value make_metadata();

 private:
  Value make_candidate(const schema::Schema& node);
  Value make_map(const schema::Schema& node);

  Random& random_;
  validation::ValueValidator validator_;
};

// Returns a scalar with the type and format of `node`, ignoring its other constraints.
Value make_random_scalar(Random& random, const schema::Schema& node);
// Returns the values of the `format` keyword for which `make_random_scalar` has samples.
Value get_sampled_formats();

}  // namespace crdsmith::testing

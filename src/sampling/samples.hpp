#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "schema/schema.hpp"
#include "value/value.hpp"

// Equivalence class sampling: for each combination of results that the predicates on a field can
// have, the samples include a value with that combination.
namespace crdsmith::sampling {

// The constants, factors, sizes and patterns in the predicates on one field.
struct BoundaryValues {
  std::vector<Value> constants;  // Numbers and strings that the field is compared with.
  std::set<double> factors;
  std::set<std::int64_t> sizes;  // Inclusive upper limits on the size.
  std::set<std::string> patterns;
  bool is_lenient = false;      // Also sample the numbers of `add_lenient_numbers`.
  bool includes_lists = false;  // Also sample lists, although the schema is of type string.
  // The release whose validation selects the numbers of `add_lenient_numbers`.
  k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion;
};

struct Sample {
  Value value;            // For a list or map, an empty container.
  std::int64_t size = 0;  // The number of characters, items or undeclared members.
};

// Ordered with the simplest values first.
struct Samples {
  std::vector<Sample> values;
  bool are_complete = true;  // False if a work limit was reached.

  void add_value(Value value);
};

// The maximum size of a string, list or map in a request.
inline constexpr std::int64_t kMaxSize = 3 << 20U;

// Returns the boundary values of the numeric limits, minLength and pattern of `node`.
BoundaryValues get_boundary_values(const schema::Schema& node);

// Returns a sample for each equivalence class of `boundaries`. `hints` add values, but no classes.
Samples generate_samples(const schema::Schema& schema, const BoundaryValues& boundaries,
                         const BoundaryValues& hints);

void add_strings(const BoundaryValues& boundaries, Samples& samples);
void add_numbers(const BoundaryValues& boundaries, bool only_integers, Samples& samples);
// Adds the numbers that the API server accepts only because it converts or rounds them: floats for
// an integer type or enum value, code points for a one-character string, and inexact multiples.
void add_lenient_numbers(const schema::Schema& schema, BoundaryValues boundaries, Samples& samples);

}  // namespace crdsmith::sampling

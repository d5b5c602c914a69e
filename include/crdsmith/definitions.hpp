#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "check.hpp"
#include "value.hpp"

namespace crdsmith {

// YAML or JSON in memory, with any number of documents.
struct Source {
  std::string_view name;  // Used in error messages.
  std::string_view text;
};

// The options of `normalize` and `restore`.
struct SpellingOptions {
  // The controller's field manager. A value that a user wrote takes precedence over one that only
  // this manager owns.
  std::string controller;
  // As in ValidateOptions. `restore` validates the values that it writes to deprecated fields.
  std::string kubernetes_version;
};

struct ResolveOptions {
  std::string controller;  // The controller's field manager. Required.
  // Treat each list in the spec as atomic, regardless of its items' field managers.
  bool lists_from_spec = false;
  std::string kubernetes_version;  // As in ValidateOptions.
};

struct ValidateOptions {
  const Value* old = nullptr;  // For an update: the stored object, in the same version.
  bool strict = true;          // If false, an unknown field is a warning instead of an error.
  bool with_status = false;    // Also validate status if the CRD has the status subresource.
  // A Kubernetes release such as "1.34", or a range such as "1.33-1.38". Empty means the newest
  // supported release.
  std::string kubernetes_version;
};

// A validation error or warning, with the message that the API server would return.
struct Objection {
  std::string field;  // Empty for the whole object.
  std::string message;
  // For a range of releases, those that report it, such as {"1.37", "1.38"}. Otherwise empty.
  std::vector<std::string> kubernetes_versions;
};

// The result of `validate`.
struct Admission {
  std::vector<Objection> errors;    // The API server accepts the object if this is empty.
  std::vector<Objection> warnings;  // Such as for a deprecated version.
  Value object;                     // Pruned and defaulted, as the API server would store it.
};

// The result of `restore`.
struct Restoration {
  Value object;
  // The list items of the original that were removed, so their deprecated fields are not restored.
  std::vector<std::string> unmatched;
};

// A program's CRDs and their rules files, with the operations that need no cluster.
//
// It is immutable and keeps no reference to its inputs. Copies are cheap, and all functions are
// thread-safe. An object is matched to a CRD by its apiVersion and kind; if none matches, the error
// is BadInput. Objects are taken by value, so move those that you no longer need.
class Definitions {
 public:
  // Both functions accept CRDs, rules files and at most one set file, in any order, and skip other
  // kinds. The rules files and the set file are checked against the CRDs. Directories are read
  // recursively.
  static Result<Definitions> read(const std::vector<std::string>& paths);
  static Result<Definitions> parse(std::span<const Source> sources);

  // Returns the names of the CRDs that `features` enable, or of all CRDs if there is no set file.
  // Returns a BadInput error for a feature that the set file does not name.
  Result<std::vector<std::string>> crds(const std::vector<std::string>& features = {}) const;

  // Moves the values of deprecated fields, and their ownership, to the fields that replace them.
  // Returns a Refused error if both fields are set to different values and ownership does not
  // determine precedence.
  Result<Value> normalize(Value object, const SpellingOptions& options = {}) const;

  // Returns `object` with its desired spec: the fields that users own, overlaid on the live state.
  // `live` is an object whose spec is that state, or null until the resource exists. Both are
  // normalized first. If `object` has no managedFields, its whole spec counts as owned. A
  // managedFields entry of another version is translated by the conversion steps. Returns a Refused
  // error if an entry cannot be translated, or if the desired spec is invalid.
  Result<Value> resolve(Value object, Value live, const ResolveOptions& options) const;

  // Converts a normalized or resolved object back to the deprecated fields of `original`, the
  // object before either operation. A change to a replacement field is written to its deprecated
  // field, and a changed default is preserved. Returns a Refused error if the deprecated field
  // cannot represent the value. Pass the same `options` as to `normalize`.
  Result<Restoration> restore(Value reconciled, const Value& original,
                              const SpellingOptions& options = {}) const;

  // Validates a create or an update as the API server does. An invalid object is not an Error; see
  // `Admission::errors`.
  Result<Admission> validate(Value object, const ValidateOptions& options = {}) const;

  // Converts `object` and its managedFields to a `version` such as "v1". Values that the version
  // cannot represent are preserved in the annotation crdsmith/kept. Returns a Refused error if a
  // CEL expression fails.
  Result<Value> convert(Value object, std::string_view version) const;

  // Returns the breaking changes from the CRDs of `old` to these CRDs, sorted by CRD name. Each
  // side is decorated by its own field rules, and set files are ignored. The removal of a version
  // is not a finding if these definitions have conversion steps for its CRD. Returns a BadInput
  // error if those steps do not cover every field, or if a schema keyword has the wrong type.
  Result<std::vector<CheckFinding>> check(const Definitions& old,
                                          const CheckOptions& options = {}) const;

 private:
  friend class Cluster;
  class State;

  explicit Definitions(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace crdsmith

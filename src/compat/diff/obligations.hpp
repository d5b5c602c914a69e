#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compat/finding.hpp"
#include "schema/schema.hpp"
#include "validation/object/compiled_rule.hpp"

namespace crdsmith::compat {

// A proof obligation: a property that all old objects must have for a change to be safe.
struct Obligation {
  enum class Kind : std::uint8_t {
    SatisfiesKeywords,  // The value satisfies `keywords`.
    SatisfiesRule,      // The value satisfies the CEL validation rule `rule`.
    IsResource,         // The value has the apiVersion, kind and metadata of an embedded resource.
    IsValidScaleField,  // The value satisfies `keywords` and has the Go type that /scale reads.
    IsWithinCostLimit,  // Some nested value is smaller than its size in `sizes`.
    IsNotNull,
    IsAbsent,        // The value is absent, because the new schema prunes it.
    IsSpecified,     // The request sets the value, whose default has changed.
    IsNotNullInput,  // The request has no null at `path`, which the old schema pruned or defaulted.
    IsNormalized,    // Decoding the value's metadata as an ObjectMeta leaves it unchanged.
  };

  Kind kind = Kind::SatisfiesKeywords;
  // A [*] step is a list item if its `in_list` element is true, and otherwise a member that neither
  // schema declares.
  Path path;
  std::vector<bool> in_list;
  const schema::Schema* old_node = nullptr;  // Null for a new field.
  const schema::Schema* new_node = nullptr;
  std::string message;
  std::shared_ptr<const schema::Schema> keywords;
  validation::CompiledRule rule;
  Value rule_entry;          // The item of x-kubernetes-validations that `rule` was compiled from.
  bool on_update = false;    // The obligation applies to updates.
  bool is_harmless = false;  // A counterexample causes no data loss, unless it is rejected.
  std::map<const schema::Schema*, std::int64_t> sizes;  // The size for each node of the old schema.
  std::string undecided_message;  // If not empty, replaces `message` in a finding of class Unknown.
  std::string message_suffix;     // Appended to `message` or `undecided_message`.
};

struct SchemaDiff {
  std::vector<Obligation> obligations;
  std::vector<Finding> ownership_findings;  // Findings that require no proof.
  std::vector<std::pair<Path, const schema::Schema*>> new_fields;
};

// Returns an obligation for each field that `new_scale` constrains and `old_scale` did not. These
// are the scale subresources of one version, or null.
std::vector<Obligation> compare_scale_subresources(const Value& old_scale, const Value& new_scale);

// Compares two root schemas. The result contains pointers into `old_root` and `new_root`.
// `prunes_nulls` is false if the old CRD has spec.preserveUnknownFields.
SchemaDiff compare_schemas(const schema::Schema& old_root, const schema::Schema& new_root,
                           bool prunes_nulls = true,
                           k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

}  // namespace crdsmith::compat

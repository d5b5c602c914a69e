#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/discovery.hpp"
#include "rollout/context.hpp"
#include "rollout/dependents/reference_move.hpp"
#include "rollout/preflight/sampler.hpp"

namespace crdsmith::rollout {

// Returns the item of `moves` that matches the kind in `reference`, or null.
const ReferenceMove* find_reference_move(const Value& reference,
                                         std::span<const ReferenceMove> moves);

// Returns the ownerReferences of `dependent` after applying `moves`.
Value move_references(const Value& dependent, std::span<const ReferenceMove> moves);

// Changes the ownerReferences of the dependents of one type, and preserves their field managers.
// Thread-safe.
class ReferenceWriter {
 public:
  // Reads the type's CRD, if it has one.
  ReferenceWriter(RolloutContext& context, client::ServedType type);

  // Returns the API resource to write. For a custom resource it is in the storage version, which
  // needs no conversion.
  const client::Resource& get_resource() const { return type_.resource; }

  // Returns a Refused error if the user is not authorized to update `dependent`.
  Result<> check_access(const Value& dependent) const;

  // Each function takes the metadata of `dependent`, and returns the reason why it cannot be
  // updated, or `std::nullopt`. `migrated_crds` are migrated before their objects are changed as
  // dependents.
  Result<std::optional<std::string>> check_dependent(const Value& dependent,
                                                     std::span<const ReferenceMove> moves,
                                                     const std::vector<std::string>& migrated_crds);
  Result<std::optional<std::string>> update_dependent(Value dependent,
                                                      std::span<const ReferenceMove> moves) const;

 private:
  Result<client::Request> build_patch(const Value& dependent,
                                      std::span<const ReferenceMove> moves) const;
  std::optional<std::string> describe_failure(const client::ApiResponse& reply,
                                              const Value& dependent) const;

  RolloutContext& context_;
  client::ServedType type_;
  std::optional<schema::Crd> crd_;
  bool loses_fields_on_write_ = false;
  Sampler sampler_;
};

}  // namespace crdsmith::rollout

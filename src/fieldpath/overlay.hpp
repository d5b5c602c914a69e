#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "fieldpath/field_set.hpp"
#include "fieldpath/managed_fields.hpp"

namespace crdsmith::fieldpath {

// The source of one value of the desired spec, or the reason that a live value is omitted.
struct Decision {
  enum class Reason : std::uint8_t {
    Owned,
    Pinned,
    WholeList,
    Untracked,
    New,
    Unowned,
    Conflict,
  };

  Path path;
  Reason reason;
  std::optional<Value> desired;
  std::optional<Value> live;
  Path conflicting_path;  // The enforced field that the live field conflicts with.

  bool is_drift() const { return desired != live; }
};

struct OverlayOptions {
  // Enforces each list of the spec as a whole, regardless of its field manager.
  bool lists_from_spec = false;
  std::vector<Path> pinned;  // The paths that are always enforced. They may contain [*].
};

// Returns the spec fields that field managers other than `controller` own, or `std::nullopt` if
// `object` has no managedFields. `translate`, if set, returns the fields of a managedFields entry
// whose version differs from the object's.
Result<std::optional<FieldSet>> get_user_owned_fields(
    const Value& object, std::string_view controller,
    const std::function<Result<FieldSet>(const ManagedFieldsEntry&)>& translate = {});

// Returns the desired spec: the `owned` fields of `spec` merged over `live`, which is null until
// the resource exists. `schema` is the schema of the whole object. `log` may be null.
Result<Value> overlay_owned_fields(const Value& spec, const std::optional<FieldSet>& owned,
                                   const Value& live, const schema::Schema& schema,
                                   const OverlayOptions& options,
                                   std::vector<Decision>* log = nullptr);

}  // namespace crdsmith::fieldpath

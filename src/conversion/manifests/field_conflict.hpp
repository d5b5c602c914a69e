#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conversion/manifests/kustomizations.hpp"
#include "conversion/steps/field_move.hpp"
#include "schema/schema.hpp"

// Finds the field paths in a kustomization whose semantics change when the manifests are edited.
namespace crdsmith::conversion {

// The changes that a command applies to the objects of one kind and version.
struct TypeChange {
  const schema::Schema* old_schema = nullptr;
  std::string new_version;
  std::vector<FieldMove> moves;  // In the order in which they are applied.
  // Transforms a partial object, and supplies its apiVersion and kind.
  std::function<Result<>(Value& object)> transform_object;
};

// Returns the path of a field for which `change` alters the effect of `access`, or `std::nullopt`.
Result<std::optional<Path>> find_conflicting_field(const FieldAccess& access,
                                                   const TypeChange& change);

// `access` belongs to a strategic merge patch that is also edited. Returns the path of a field that
// moves into or out of an object that `access` deletes or replaces, or `std::nullopt`.
std::optional<Path> find_reparented_field(const FieldAccess& access, const TypeChange& change);

// `new_patch` is the strategic merge patch `old_patch` after the edit. Returns a field that differs
// between editing the patched `object` and patching the edited `object`, if there is one.
std::optional<Path> find_differently_merged_field(const Value& object, const Value& old_patch,
                                                  const Value& new_patch, const TypeChange& change);

// Returns the parent of the field of `access` if `object` has it and `edited_object` does not.
std::optional<Path> find_removed_parent(const FieldAccess& access, const Value& object,
                                        const Value& edited_object);

// Returns the values that the strategic merge patch `document` sets, deletes or replaces.
std::vector<FieldAccess> list_merge_patch_writes(const Value& document);

}  // namespace crdsmith::conversion

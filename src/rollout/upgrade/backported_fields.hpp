#pragma once

#include <functional>

#include "value/value.hpp"

// Without a webhook, the API server parses an object with the schema of each version that a
// managedFields entry references. If one of those schemas lacks a field of the object, the API
// server cannot update managedFields, and before Kubernetes 1.37 it erases managedFields. Therefore
// the fields that exist only in the new storage version are backported to each version that will be
// removed.
namespace crdsmith::rollout {

// `version` and `source_version` are items of spec.versions.
void backport_fields(Value& version, const Value& source_version);
// Backports the schema of `source_version` to a schemaless `version`. A schemaless version treats
// each list as atomic, so server-side apply could not remove a list item while a managedFields
// entry references that version.
void backport_schema(Value& version, const Value& source_version);
void remove_backported_fields(Value& version);

// Calls `visit` for the schemas of the properties, items and additionalProperties of `node`.
void for_each_child_schema(Value& node, const std::function<void(Value&)>& visit);

}  // namespace crdsmith::rollout

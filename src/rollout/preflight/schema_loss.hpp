#pragma once

#include <string_view>

#include "rollout/preflight/object_findings.hpp"
#include "schema/crd.hpp"

// Detects the data loss when the server reads or writes an object with another schema.
namespace crdsmith::rollout {

// Adds to `findings` the values of `object` that `schema`, of `version`, drops or cannot track in
// managedFields. Omits the values that the schema `already_lost` also drops.
void add_schema_losses(ObjectFindings& findings, const Value& object, std::string_view version,
                       const schema::Schema& schema, const schema::Schema* already_lost = nullptr);

// Returns true only if no object that conforms to `source` loses data under `target`.
bool is_lossless(const schema::Schema& source, const schema::Schema& target);

// Returns whether the value at `path` is a default of `schema` that no field manager has set. The
// API server adds such a value to each read response, whether or not etcd contains the value.
bool is_implicit_default(const Value& object, const Path& path, const schema::Schema& schema);

}  // namespace crdsmith::rollout

#pragma once

#include <map>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace crdsmith::terraform {

// Maps a field's dotted Terraform path, without indexes, to the name of its reference in the CRD.
using References = std::map<std::string, std::string>;

// Returns the property name in `parent` for `field`, a Terraform path without indexes.
std::string find_property_name(const std::vector<std::string>& field, const References& references,
                               const schema::Schema& parent);

}  // namespace crdsmith::terraform

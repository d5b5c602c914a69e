#pragma once

#include <string>
#include <string_view>

namespace crdsmith::generators {

// Returns the default resource name of `kind`, in lowercase. A CRD's name must never change, so the
// result matches controller-gen even where it is incorrect English.
std::string get_plural_name(std::string_view kind);

}  // namespace crdsmith::generators

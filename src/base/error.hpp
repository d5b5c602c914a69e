#pragma once

#include <expected>
#include <string>

#include "crdsmith/result.hpp"

namespace crdsmith {

// Each function returns an Error with the `Error::Kind` in the function name. The return value
// converts to any Result.
[[gnu::cold]] std::unexpected<Error> make_refused_error(std::string message, std::string hint = {});
[[gnu::cold]] std::unexpected<Error> make_bad_input_error(std::string message,
                                                          std::string hint = {});
[[gnu::cold]] std::unexpected<Error> make_incomplete_error(std::string message,
                                                           std::string hint = {});

}  // namespace crdsmith

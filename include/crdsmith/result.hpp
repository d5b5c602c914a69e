#pragma once

// `Result<T>` is `std::expected<T, Error>`. `TRY(result)` evaluates to the value of `result`, or
// returns its error from the enclosing function. A TRY that is defined earlier is not replaced.

#include <cstdint>
#include <expected>
#include <string>
#include <utility>

namespace crdsmith {

// Identifies the errors that a caller handles, so that no code depends on the text of a message.
enum class ErrorCode : std::uint8_t {
  Unspecified,
  // The API server cannot decode an object that is stored in a version that its CRD lacks.
  UnknownStoredVersion,
  // The API server's call to a conversion webhook failed.
  ConversionWebhookFailed,
  // A CEL expression has a syntax error or a type error.
  InvalidCelSource,
};

struct Error {
  // The values are the program's exit codes.
  enum class Kind : std::uint8_t {
    Refused = 1,     // The request is valid, but is unsafe or conflicts with the current state.
    BadInput = 2,    // An argument is invalid. The same call will fail again.
    Incomplete = 3,  // A request to the cluster failed. The same call may succeed later.
  };

  Kind kind;
  std::string message;  // The location and the cause of the error.
  std::string hint;     // How to fix the error. May be empty.
  ErrorCode code = ErrorCode::Unspecified;
  int http_status = 0;  // Zero unless the API server responded with an error.
};

template <class T = void>
using Result = std::expected<T, Error>;

namespace detail {

// The error path of TRY. Because it is cold, compilers do not inline the moves and destructors of
// Error around it, which would otherwise be compiled again at each use.
[[gnu::cold]] std::unexpected<Error> propagate_error(Error&& error) noexcept;

template <class OtherError>
auto propagate_error(OtherError&& error) {
  return std::unexpected(std::forward<OtherError>(error));
}

}  // namespace detail
}  // namespace crdsmith

#ifndef TRY
#define TRY(...)                                                                                \
  ({                                                                                            \
    auto try_result = (__VA_ARGS__);                                                            \
    if (!try_result) return ::crdsmith::detail::propagate_error(std::move(try_result).error()); \
    *std::move(try_result);                                                                     \
  })
#endif

#include "base/error.hpp"

#include <utility>

namespace crdsmith {

std::unexpected<Error> detail::propagate_error(Error&& error) noexcept {
  return std::unexpected(std::move(error));
}

std::unexpected<Error> make_refused_error(std::string message, std::string hint) {
  return std::unexpected(Error{Error::Kind::Refused, std::move(message), std::move(hint)});
}

std::unexpected<Error> make_bad_input_error(std::string message, std::string hint) {
  return std::unexpected(Error{Error::Kind::BadInput, std::move(message), std::move(hint)});
}

std::unexpected<Error> make_incomplete_error(std::string message, std::string hint) {
  return std::unexpected(Error{Error::Kind::Incomplete, std::move(message), std::move(hint)});
}

}  // namespace crdsmith

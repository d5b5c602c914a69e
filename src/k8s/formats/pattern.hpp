#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace re2 {
class RE2;
}

namespace crdsmith::formats {

// A regular expression in Go's syntax. It is thread-safe, and copies share the compiled program.
class Pattern {
 public:
  // The error message contains the reason, without a location.
  static Result<Pattern> compile(std::string_view expression);
  // Like `compile`, with a bounded thread-local cache. The result is valid until the next call.
  static const Result<Pattern>& get_or_compile_pattern(std::string_view expression);

  const std::string& get_expression() const;
  // Returns true if the pattern matches anywhere in `text`.
  bool has_match(std::string_view text) const;
  // Returns the first `limit` non-overlapping matches in `text`.
  std::vector<std::string_view> find_all_substrings(std::string_view text, std::size_t limit) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace crdsmith::formats

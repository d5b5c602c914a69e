#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "value/path.hpp"
#include "value/value.hpp"

namespace crdsmith::rules {

using Keys = std::span<const std::string>;

// A path in a field rule or conversion step, split after its last [*].
struct FieldRef {
  static FieldRef from_path(const Path& path, std::string location);

  Path path;
  Path scope;                     // Matches each value that contains the field; empty for the root.
  std::vector<std::string> keys;  // The map keys after `scope`.
  std::string location;

  std::string to_string() const { return path.to_string(); }
  // Returns a BadInput error at `location`.
  std::unexpected<Error> make_error(std::string_view problem, std::string hint = {}) const;
};

// The arguments of one field rule or conversion step in a rules file.
class Arguments {
 public:
  Arguments(const Value& get_value, std::string file) : value_(get_value), file_(std::move(file)) {}
  // Wraps an argument value, which is nested in `outer`.
  Arguments(const Arguments& outer, const Value& get_value) : Arguments(get_value, outer.file_) {}

  const Value& operator[](std::string_view name) const { return value_[name]; }
  const Value& get_value() const { return value_; }

  Result<> check_keys(const std::vector<std::string>& names) const;
  Result<FieldRef> read_field(std::string_view name) const;
  // Parses `text` as a path. Unlike in `read_field`, the path may end in [*].
  Result<FieldRef> parse_path(const Value& text) const;
  // Returns an empty string if the argument is absent.
  Result<std::string> read_string(std::string_view name) const;
  // Accepts a list of strings or one string. Returns an empty list if the argument is absent.
  Result<std::vector<std::string>> read_strings(std::string_view name) const;
  Result<const Value*> get_required_argument(std::string_view name) const;

  std::string get_location(const Value& node) const {
    return format_location(file_, node.position());
  }
  std::unexpected<Error> make_error(const Value& node, std::string_view problem,
                                    std::string hint = {}) const;

 private:
  const Value& value_;
  std::string file_;
};

}  // namespace crdsmith::rules

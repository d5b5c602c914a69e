#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "value/path.hpp"

namespace crdsmith::schema {

// The path to a value, as a linked list on the stack. It allocates only when it is formatted.
struct FieldPath {
  enum class Step : std::uint8_t { Root, Field, MapKey, Index };

  const FieldPath* parent = nullptr;
  Step step = Step::Root;
  std::string_view key;  // For Step::Root, the name of the root value, which may be empty.
  std::size_t index = 0;

  FieldPath make_field_path(std::string_view name) const { return {this, Step::Field, name}; }
  FieldPath make_map_key_path(std::string_view name) const { return {this, Step::MapKey, name}; }
  FieldPath make_item_path(std::size_t item_index) const {
    return {this, Step::Index, {}, item_index};
  }

  Path to_path() const;
  // These functions return the API server's two formats: `spec.labels.key[0]` and
  // `spec.labels[key][0]`.
  std::string to_dotted_string() const;
  std::string to_bracketed_string() const;
};

}  // namespace crdsmith::schema

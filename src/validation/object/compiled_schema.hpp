#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/lazy.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/formats/pattern.hpp"
#include "schema/schema.hpp"
#include "validation/object/compiled_rule.hpp"
#include "validation/object/numbers.hpp"

namespace crdsmith::validation {

// A schema node and its precomputed validation data. It references only the child nodes that the
// schema declares.
struct CompiledSchema {
  const CompiledSchema* find_member(std::string_view key) const;
  const CompiledSchema* find_additional_properties() const { return additional_properties; }
  const CompiledSchema& get_item_schema() const;

  const Result<formats::Pattern>& get_pattern() const;
  // Returns `std::nullopt` if the node has no CEL type.
  const std::optional<std::vector<CompiledRule>>& get_rules() const;
  // Like `get_rules`, but always compiles in the StoredExpressions mode, regardless of
  // `environment.mode`.
  const std::optional<std::vector<CompiledRule>>& get_stored_rules() const;

  const schema::Schema* node = nullptr;
  cel::Environment environment;  // `environment.version` also applies to the OpenAPI keywords.
  // Sorted by property name.
  std::vector<std::pair<std::string_view, const CompiledSchema*>> properties;
  const CompiledSchema* additional_properties = nullptr;
  const CompiledSchema* items = nullptr;
  std::vector<const CompiledSchema*> all_of;
  std::vector<const CompiledSchema*> any_of;
  std::vector<const CompiledSchema*> one_of;
  const CompiledSchema* not_schema = nullptr;
  formats::FormatCheck format = nullptr;
  // Whether the API server recognizes the node's string or numeric `format`.
  bool has_format = false;
  NumericRange numeric_range = NumericRange::Unlimited;
  std::vector<std::string_view> enum_strings;  // The strings of `enum`, sorted.

  // Each flag is true if this node or a descendant uses the feature.
  bool has_rules = false;
  bool has_list_types = false;
  bool has_resources = false;

  const Lazy<Result<formats::Pattern>>* lazy_pattern = nullptr;
  Lazy<std::optional<std::vector<CompiledRule>>> lazy_rules;
  Lazy<std::optional<std::vector<CompiledRule>>> lazy_stored_rules;
};

// Compiles schema nodes and owns the results. The nodes must outlive the cache. Thread-safe.
class CompiledSchemaCache {
 public:
  explicit CompiledSchemaCache(cel::Environment environment = {}) : environment_(environment) {}

  const CompiledSchema& get_compiled_schema(const schema::Schema& node);

 private:
  const CompiledSchema& compile_node(const schema::Schema& node);

  cel::Environment environment_;
  std::mutex mutex_;
  std::unordered_map<const schema::Schema*, CompiledSchema> nodes_;
  std::map<std::string_view, Lazy<Result<formats::Pattern>>> patterns_;
};

// Returns the `type` keyword of `node`, or an empty string if it has none.
std::string_view get_type_name(const schema::Schema& node);

}  // namespace crdsmith::validation

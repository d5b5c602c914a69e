#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "k8s/kubernetes_version.hpp"
#include "schema/schema.hpp"

namespace crdsmith::cel::cost {

// The size of the largest request, which bounds every value whose schema has no size limit.
inline constexpr std::uint64_t kMaxRequestBytes = 3'145'728;

// The sizes that one API server release assumes for the values of schema nodes. Not thread-safe.
class SchemaSizes {
 public:
  explicit SchemaSizes(k8s::KubernetesVersion version) : version_(version) {}

  k8s::KubernetesVersion get_version() const { return version_; }

  // Returns "maxItems", "maxLength" or "maxProperties" if that keyword determines the size of
  // `node`, or else an empty string.
  std::string_view get_bound_keyword(const schema::Schema& node) const;
  // Returns the value of the keyword that `get_bound_keyword` returns for `node`: the value set by
  // `override_bound`, or else the declared value.
  std::optional<std::uint64_t> get_bound(const schema::Schema& node) const;
  // Replaces the declared bound of `node` with `bound`. If `bound` is `std::nullopt`, restores the
  // declared bound.
  void override_bound(const schema::Schema& node, std::optional<std::uint64_t> bound);

  // Returns the maximum number of bytes, items or map entries of `node`, or 0 for other types.
  std::uint64_t get_max_size(const schema::Schema& node);
  // Returns the number of values of `node` that fit in one request.
  std::uint64_t get_max_count_in_request(const schema::Schema& node);

  // Returns the schema that determines the size of the field `key` of `object`, or nullptr if CEL
  // has no such field. For apiVersion, kind and metadata, the result may be an implied schema that
  // this SchemaSizes owns.
  const schema::Schema* find_field(const schema::Schema& object, std::string_view key);

 private:
  std::uint64_t get_min_serialized_size(const schema::Schema& node);
  const schema::Schema& get_implied_metadata(const schema::Schema& resource,
                                             const schema::Schema& unbounded_metadata);

  k8s::KubernetesVersion version_;
  std::map<const schema::Schema*, std::uint64_t> overridden_bounds_;
  std::map<const schema::Schema*, schema::Schema> metadata_by_resource_;
};

}  // namespace crdsmith::cel::cost

#include "rollout/preflight/size_check.hpp"

#include <fmt/format.h>

#include "k8s/object_meta.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"
#include "schema/coerce.hpp"
#include "validation/crd/size.hpp"

namespace crdsmith::rollout {
namespace {

using validation::crd::get_go_json_size;

// Estimates the size of crdsmith's managedFields entry between the two writes, counting only the
// added fields that no other field manager owns.
std::size_t estimate_new_entry_size(const Value& old_object, const Value& new_object,
                                    const Rewrite& rewrite, const schema::Schema& schema) {
  constexpr std::size_t kEntryHeaderBytes = 256;
  fieldpath::FieldSet added = fieldpath::FieldSet::from_value(new_object, schema);
  added.subtract(fieldpath::FieldSet::from_value(old_object, schema));
  for (const fieldpath::ManagedFieldsEntry& entry : rewrite.entries) added.subtract(entry.fields);
  return get_go_json_size(added.to_fields_v1()) + kEntryHeaderBytes;
}

}  // namespace

std::size_t estimate_request_size(const Value& object) {
  // The etcd transaction contains the key three times. The constant covers the transaction's
  // framing, the key's prefix and the envelope of encryption at rest.
  constexpr std::size_t kOverheadBytes = 768;
  return get_go_json_size(object) + kOverheadBytes +
         (3 * (k8s::format_object_name(object).size() + object["apiVersion"].text().size()));
}

Result<ErrorResponse> SizeCheck::check_object(ObjectReview& review) {
  if (!review.rewrite || !(review.will_write || checks_unwritten_)) return std::nullopt;
  Rewrite& rewrite = *review.rewrite;
  Value object = rewrite.object;
  object.ensure("metadata").erase("managedFields");
  schema::apply_defaults(object, schema_);
  const std::size_t content_size = estimate_request_size(object);
  const std::size_t final_size =
      content_size + get_go_json_size(fieldpath::to_managed_fields(rewrite.entries));
  std::size_t peak_size = final_size;
  // The size of the field sets is bounded by a small multiple of the object's size.
  if (review.will_write && rewrite.saves_field_sets && !rewrite.entries.empty() &&
      final_size > max_bytes_ / 8) {
    peak_size = content_size +
                get_go_json_size(fieldpath::to_managed_fields(save_field_sets(rewrite.entries))) +
                estimate_new_entry_size(review.snapshot.object, object, rewrite, schema_);
  }
  // etcd has stored the object at its current size, regardless of the estimate.
  if (peak_size <= max_bytes_ || peak_size <= estimate_request_size(review.snapshot.object)) {
    return std::nullopt;
  }
  rewrite.saves_field_sets = false;
  if (content_size > max_bytes_) {
    review.findings.add(
        {Finding::Kind::Failure,
         review.name,
         {},
         fmt::format("it would take {} bytes, and etcd accepts {}", content_size, max_bytes_)});
  } else if (!rewrite.entries.empty()) {
    review.findings.add(
        {Finding::Kind::LostOwner, review.name, make_path({"metadata", "managedFields"}),
         fmt::format("with them the object would take {} bytes{}, and etcd accepts {}", peak_size,
                     final_size <= max_bytes_ ? " between its two writes" : "", max_bytes_)});
  }
  return std::nullopt;
}

}  // namespace crdsmith::rollout

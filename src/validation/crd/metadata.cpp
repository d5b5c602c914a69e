#include "validation/metadata/metadata.hpp"

#include "validation/crd/checks.hpp"

namespace crdsmith::validation::crd {

void check_metadata(const FieldContext& crd) {
  constexpr schema::FieldPath kMetadataPath{.key = "metadata"};
  Value decoded = crd["metadata"];
  // In a CRD, ObjectMeta is the field `metadata` of a Go struct.
  if (std::optional<FieldError> mismatch =
          decode_metadata(decoded, kMetadataPath, crd.get_errors(), "metadata")) {
    crd.get_errors().push_back(*std::move(mismatch));
    return;
  }
  // The API server clears the namespace and sets the generation.
  for (const char* key : {"namespace", "generation"}) decoded.erase(key);
  validation::check_metadata(decoded, kMetadataPath, {crd.get_kubernetes_version()},
                             crd.get_errors());

  const FieldContext metadata = crd.get_child("metadata");
  const Value& spec = crd["spec"];
  const std::string expected = spec["names"]["plural"].text() + "." + spec["group"].text();
  for (const char* key : {"name", "generateName"}) {
    if (!decoded[key].is_null() && decoded[key].text() != expected)
      metadata.add_invalid_error(key, R"(must be spec.names.plural+"."+spec.group)");
  }
  if (decoded["name"].is_null())
    metadata.add_required_error("name", "name or generateName is required");
}

}  // namespace crdsmith::validation::crd

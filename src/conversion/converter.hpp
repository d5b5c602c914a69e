#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "conversion/preserved/annotation.hpp"
#include "conversion/steps/field_move.hpp"
#include "fieldpath/field_set.hpp"
#include "rules/rule_file.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::conversion {

// The annotation that preserves the values that an object's version cannot represent.
inline constexpr std::string_view kPreservedDataAnnotation = "crdsmith/kept";

// The field set of one field manager, translated to another version.
struct TranslatedFieldSet {
  fieldpath::FieldSet fields;
  // The owned fields that the target version cannot represent. If there are any, `fields` contains
  // the annotation, unless the conversion steps would restore the values without the annotation.
  std::vector<Path> preserved_paths;
};

// Converts the objects of one CRD between its versions, which are named without their group. It
// retains no reference to the arguments of `load`. Thread-safe, and cheap to copy.
class Converter {
 public:
  // `crds` are revisions of one CRD, such as the live revision followed by the next revision. The
  // last revision that defines a version provides its schema. `rules` may be null. Conversion steps
  // also chain through a version that no revision defines. Between versions that no conversion
  // steps connect, only apiVersion changes, and the fields must be the same. The error lists each
  // field that no conversion step covers.
  static Result<Converter> load(const rules::RuleFile* rules, std::span<const schema::Crd> crds);

  const std::string& get_crd_name() const;
  const std::string& get_group() const;
  const std::vector<std::string>& get_versions() const;
  // Returns the revision that provides the schema of `version`, decorated by the field rules.
  const schema::Crd& get_crd(std::string_view version) const;
  const schema::Schema& get_schema(std::string_view version) const;

  // Returns whether converting from `from` to `to` changes only apiVersion.
  bool changes_only_api_version(std::string_view from, std::string_view to) const;
  // Returns the FieldMove of each conversion step from `from` to `to`, in order.
  std::vector<FieldMove> list_field_moves(std::string_view from, std::string_view to) const;

  // Converts `object` from the version in its apiVersion to `to`. In metadata, it changes only
  // kPreservedDataAnnotation. `object` may be partial or invalid. Returns an error only if a
  // version is unknown or the annotations exceed the API server's size limit; `object` is then
  // unspecified. The message contains no field values.
  //
  // A CEL expression that fails produces no value, and its input is preserved. Its error, which may
  // contain field values, is appended to `failures`.
  Result<> convert(Value& object, std::string_view to,
                   std::vector<std::string>* failures = nullptr) const;

  // Returns a copy whose conversions do not fail at the annotations' size limit. They drop the
  // largest preserved fields until the annotations are within the limit.
  Converter make_lossy_copy() const;
  // Returns the fields that the result of `make_lossy_copy` drops from `object`, largest first.
  Result<std::vector<DroppedField>> find_oversized_fields(Value object, std::string_view to) const;

  // Translates `owned` from version `from` to version `to`. `object` may be in any version.
  Result<TranslatedFieldSet> translate_field_set(const fieldpath::FieldSet& owned,
                                                 const Value& object, std::string_view from,
                                                 std::string_view to) const;

  // Like `convert`, and also migrates each managedFields entry to `to`. Returns "MANAGER: PATH" for
  // each owned field that `to` cannot represent.
  Result<std::vector<std::string>> convert_with_managed_fields(
      Value& object, std::string_view to, std::vector<std::string>* failures = nullptr) const;

 private:
  struct State;

  Result<std::vector<DroppedField>> convert_and_drop_fields(
      Value& object, std::string_view to, std::vector<std::string>* failures) const;

  std::shared_ptr<const State> state_;
  bool drops_oversized_fields_ = false;
};

// The converters of any number of CRDs.
class Converters {
 public:
  // Manifests with the same name are revisions of one CRD. Returns an error if one of `files` is
  // for a CRD that is not in `crds`.
  static Result<Converters> load(const rules::RuleFiles& files,
                                 std::span<const schema::Manifest> crds);

  // Returns the converter for the group and kind of `object`, or nullptr.
  const Converter* find(const Value& object) const;
  std::span<const Converter> get_all() const { return converters_; }

 private:
  std::vector<Converter> converters_;
  std::multimap<std::string, std::size_t, std::less<>> by_kind_;
};

}  // namespace crdsmith::conversion

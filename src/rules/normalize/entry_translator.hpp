#pragma once

#include <functional>
#include <string_view>

#include "base/lazy.hpp"
#include "fieldpath/managed_fields.hpp"
#include "rules/rule_file.hpp"

namespace crdsmith::rules {

// Returns the fields of `object` that correspond to `owned`, a field set of version `from`.
using FieldSetConverter = std::function<Result<fieldpath::FieldSet>(
    const fieldpath::FieldSet& owned, const Value& object, std::string_view from)>;

// Implemented by the conversion layer, which this layer cannot include. `rules` may be null.
using FieldSetConverterFactory = Result<FieldSetConverter> (*)(const RuleFile* rules,
                                                               const schema::Crd& crd);

// Translates stale managedFields entries: those whose apiVersion differs from the object's.
// Thread-safe. The converter is loaded for the first stale entry.
class EntryTranslator {
 public:
  // `rules` may be null, and must outlive the translator. If `factory` is null, no conversion step
  // is applied.
  EntryTranslator(FieldSetConverterFactory factory, const RuleFile* rules, schema::Crd crd)
      : factory_(factory), rules_(rules), crd_(std::move(crd)) {}

  // Returns the fields that `entry` owns in the version of `object`, or a Refused error if neither
  // the conversion steps nor the CRD determine them.
  Result<fieldpath::FieldSet> translate_fields(const fieldpath::ManagedFieldsEntry& entry,
                                               const Value& object) const;

  // Rewrites each stale managedFields entry to the version of `object`, without changing its index.
  // An entry that cannot be translated stays stale.
  void translate_entries(Value& object) const;

 private:
  Result<fieldpath::FieldSet> translate_without_steps(const fieldpath::ManagedFieldsEntry& entry,
                                                      const Value& object) const;

  FieldSetConverterFactory factory_;
  const RuleFile* rules_;
  schema::Crd crd_;
  Lazy<Result<FieldSetConverter>> converter_;
};

// Returns whether `entry_api_version` is set and differs from the apiVersion of `object`.
bool is_stale_entry(std::string_view entry_api_version, const Value& object);

}  // namespace crdsmith::rules

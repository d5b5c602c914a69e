#include "conversion/managed_fields/field_set_converter.hpp"

#include "conversion/converter.hpp"
#include "k8s/group_version.hpp"

namespace crdsmith::conversion {

Result<rules::FieldSetConverter> load_field_set_converter(const rules::RuleFile* rules,
                                                          const schema::Crd& crd) {
  Converter loaded = TRY(Converter::load(rules, {&crd, 1}));
  return [converter = std::move(loaded)](const fieldpath::FieldSet& owned, const Value& object,
                                         std::string_view from) -> Result<fieldpath::FieldSet> {
    const std::string to = k8s::get_version(object);
    return TRY(converter.translate_field_set(owned, object, from, to)).fields;
  };
}

}  // namespace crdsmith::conversion

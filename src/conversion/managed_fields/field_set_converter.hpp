#pragma once

#include "rules/normalize/entry_translator.hpp"

namespace crdsmith::conversion {

// The rules::FieldSetConverterFactory that applies the conversion steps of `rules`.
Result<rules::FieldSetConverter> load_field_set_converter(const rules::RuleFile* rules,
                                                          const schema::Crd& crd);

}  // namespace crdsmith::conversion

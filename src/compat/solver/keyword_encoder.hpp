#pragma once

#include "compat/solver/term_encoder.hpp"

namespace crdsmith::compat {

// Returns the condition under which `value` satisfies the keywords of `node`, excluding its CEL
// validation rules and nested schemas.
Formula encode_keywords(TermEncoder& encoder, const GuardedValue& value,
                        const schema::Schema& node);

}  // namespace crdsmith::compat

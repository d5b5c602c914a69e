#include <fmt/format.h>

#include "rules/fields/ignore.hpp"
#include "rules/fields/schema_edit.hpp"

namespace crdsmith::rules {
namespace {

// A field rule for an output field that has moved, usually to the status. The legacy field is
// ignored as input, and `restore` copies the new field's value to the legacy field for old clients.
class MirrorRule : public IgnoreRule {
 public:
  Result<> read_arguments(const Arguments& arguments) override {
    TRY(arguments.check_keys({"path", "of", "key", "description"}));
    TRY(read_common_arguments(arguments));
    source_ = TRY(arguments.read_field("of"));
    if (source_.scope != field_.scope || source_.path.starts_with(field_.path) ||
        field_.path.starts_with(source_.path)) {
      return source_.make_error(
          "path and of must be separate fields, with the same prefix up to their last [*]");
    }
    return {};
  }

  Result<> decorate(Value& schema) const override {
    TRY(check_list_keys(schema, field_, list_keys_));
    TRY(add_legacy_field(
        schema, field_, *TRY(find_field_schema(schema, source_)), description_,
        fmt::format("DEPRECATED. A copy of `{}`; setting it has no effect.", source_.to_string())));
    return {};
  }

  Result<> finish_restore(ObjectEdit& edit) const override {
    return edit.for_each_in_scope(field_, list_keys_, [&]() -> Result<> {
      const Value* source = TRY(edit.find(source_.keys));
      return source != nullptr ? edit.set_field(field_.keys, *source) : Result<>();
    });
  }

 private:
  FieldRef source_;
};

}  // namespace

Result<RulePointer> read_mirror(const Arguments& arguments) {
  return read_rule<MirrorRule>(arguments);
}

}  // namespace crdsmith::rules

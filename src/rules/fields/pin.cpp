#include "rules/fields/rule.hpp"
#include "rules/fields/schema_edit.hpp"

namespace crdsmith::rules {
namespace {

// A field rule for a field whose desired value is always read from the spec, regardless of its
// field manager. Only Resolver uses this field rule.
class PinRule : public Rule {
 public:
  Result<> read_arguments(const Arguments& arguments) {
    TRY(arguments.check_keys({"path"}));
    field_ = TRY(arguments.read_field("path"));
    if (field_.path.get_steps().front() == Path::Step("spec")) return {};
    return field_.make_error("only a field of the spec can be pinned");
  }

  RuleEffects get_effects() const override { return {.subject = &field_, .pins_subject = true}; }

  Result<> decorate(Value& schema) const override {
    TRY(find_field_schema(schema, field_));
    return {};
  }

  Result<> normalize(ObjectEdit&) const override { return {}; }

 private:
  FieldRef field_;
};

}  // namespace

Result<RulePointer> read_pin(const Arguments& arguments) { return read_rule<PinRule>(arguments); }

}  // namespace crdsmith::rules

#include <fmt/format.h>

#include "rules/fields/rule.hpp"
#include "rules/fields/schema_edit.hpp"

namespace crdsmith::rules {
namespace {

class ExclusiveRule : public Rule {
 public:
  Result<> read_arguments(const Arguments& arguments) {
    if (arguments.get_value().items().size() < 2)
      return arguments.make_error(arguments.get_value(),
                                  "exclusive takes a list of two or more paths");
    for (const Value& text : arguments.get_value().items()) {
      FieldRef field = TRY(arguments.parse_path(text));
      if (field.keys.empty())
        return field.make_error("the path must end in a field's name", "remove the last [*]");
      for (const FieldRef& earlier : fields_) TRY(check_siblings(earlier, field));
      fields_.push_back(std::move(field));
    }
    return {};
  }

  RuleEffects get_effects() const override {
    RuleEffects effects{.subject = &fields_.front()};
    for (const FieldRef& field : fields_) effects.exclusive_fields.push_back(&field);
    return effects;
  }

  Result<> decorate(Value& schema) const override {
    std::vector<std::string> names;
    for (const FieldRef& field : fields_) {
      TRY(check_optional_field(schema, field));
      names.push_back(field.keys.back());
    }
    add_exclusivity_constraint(*TRY(find_ancestor_schema(schema, fields_.front())), names);
    return {};
  }

  Result<> normalize(ObjectEdit& edit) const override {
    return edit.for_each_in_scope(fields_.front(), no_keys_, [&]() -> Result<> {
      const FieldRef* first = nullptr;
      for (const FieldRef& field : fields_) {
        const Value* value = TRY(edit.find(field.keys));
        if (value == nullptr || value->is_null()) continue;
        if (first != nullptr) {
          return make_refused_error(
              fmt::format("{} and {} exclude each other", edit.format_path(first->keys),
                          edit.format_path(field.keys)),
              "remove one");
        }
        first = &field;
      }
      return {};
    });
  }

 private:
  std::vector<FieldRef> fields_;
  std::vector<std::string> no_keys_;
};

}  // namespace

Result<RulePointer> read_exclusive(const Arguments& arguments) {
  return read_rule<ExclusiveRule>(arguments);
}

}  // namespace crdsmith::rules

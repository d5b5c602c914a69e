#include <fmt/format.h>

#include "rules/fields/rule.hpp"
#include "rules/fields/schema_edit.hpp"

namespace crdsmith::rules {
namespace {

class TrimPrefixRule : public Rule {
 public:
  Result<> read_arguments(const Arguments& arguments) {
    TRY(arguments.check_keys({"path", "prefix", "key"}));
    field_ = TRY(arguments.parse_path(*TRY(arguments.get_required_argument("path"))));
    prefix_ = TRY(arguments.read_string("prefix"));
    list_keys_ = TRY(arguments.read_strings("key"));
    advice_ = "drop the prefix " + prefix_;
    mapping_ = {field_.keys, [this](const Value& value, const schema::Schema&) -> Value {
                  if (!value.is_string() || value.text().starts_with(prefix_)) return value;
                  return prefix_ + value.text();
                }};
    if (prefix_.empty()) return arguments.make_error(arguments.get_value(), "prefix is missing");
    return {};
  }

  RuleEffects get_effects() const override { return {.subject = &field_}; }

  Result<> decorate(Value& schema) const override {
    TRY(check_list_keys(schema, field_, list_keys_));
    if ((*TRY(find_field_schema(schema, field_)))["type"].text() == "string") return {};
    return field_.make_error(field_.to_string() + " is not a string",
                             "for a list of strings, end the path in [*]");
  }

  Result<> normalize(ObjectEdit& edit) const override {
    return edit.for_each_in_scope(field_, list_keys_, [&]() -> Result<> {
      const Value* value = TRY(edit.find(field_.keys));
      if (value == nullptr || value->is_null()) return {};
      if (!value->is_string()) {
        return make_bad_input_error(fmt::format("{} must be a string, not {}",
                                                edit.format_path(field_.keys), value->type_name()));
      }
      if (!value->text().starts_with(prefix_)) return {};
      const std::string rest = value->text().substr(prefix_.size());
      if (edit.get_options().is_manifest && rest.starts_with(prefix_)) return {};
      const std::size_t first_change = edit.get_change_count();
      TRY(edit.set_field(field_.keys, rest, advice_));
      edit.group_changes(first_change, mapping_);
      return {};
    });
  }

 private:
  FieldRef field_;
  std::string prefix_;
  std::string advice_;
  std::vector<std::string> list_keys_;
  ReverseMapping mapping_;
};

}  // namespace

Result<RulePointer> read_trim_prefix(const Arguments& arguments) {
  return read_rule<TrimPrefixRule>(arguments);
}

}  // namespace crdsmith::rules

#include <fmt/format.h>

#include "rules/fields/field_replacement.hpp"
#include "rules/fields/schema_edit.hpp"

namespace crdsmith::rules {
namespace {

class RenameRule : public FieldReplacementRule {
 public:
  Result<> read_arguments(const Arguments& arguments) {
    TRY(arguments.check_keys({"from", "to", "key", "description"}));
    return read_common_arguments(arguments);
  }

  Result<> decorate(Value& schema) const override {
    const Value successor = *TRY(find_field_schema(schema, to_));
    const Value legacy = TRY(declare_legacy_field(schema, successor));
    if (legacy["type"] != successor["type"]) {
      return from_.make_error(
          fmt::format("{} is of type {}, but {} is of type {}", from_.to_string(),
                      legacy["type"].text(), to_.to_string(), successor["type"].text()),
          "a rename keeps the value; from a string to a reference, use reference");
    }
    return require_either_field(schema);
  }

 private:
  // If the successor was required, requires either the successor or the legacy field.
  Result<> require_either_field(Value& schema) const {
    if (!make_optional(*TRY(find_ancestor_schema(schema, to_)), to_.keys.back())) return {};
    const std::size_t shared = count_common_keys();
    const Keys successor = Keys(to_.keys).subspan(shared);
    Value alternatives = Value::list(
        {make_presence_schema(Keys(from_.keys).subspan(shared)), make_presence_schema(successor)});
    for (std::size_t levels = 1; levels < successor.size(); ++levels) {
      const Keys parent = successor.first(successor.size() - levels);
      if (!(*TRY(find_ancestor_schema(schema, to_, levels)))["required"].is_null() &&
          is_required(*TRY(find_ancestor_schema(schema, to_, levels + 1)), parent.back())) {
        break;
      }
      if (make_optional(*TRY(find_ancestor_schema(schema, to_, levels + 1)), parent.back()))
        continue;
      // The successor was required only if this optional parent was present.
      alternatives.append(Value::map({{"not", make_presence_schema(parent)}}));
      break;
    }
    add_constraint(*TRY(find_ancestor_schema(schema, to_, successor.size())), "anyOf",
                   std::move(alternatives));
    return {};
  }

  Result<Value> convert_value(Value legacy, const ObjectEdit&) const override { return legacy; }
  std::optional<Value> convert_to_legacy_value(const Value& successor,
                                               const schema::Schema&) const override {
    return successor;
  }
  const std::vector<std::string>& get_owned_suffix(const Value&) const override {
    return no_suffix_;
  }

  std::vector<std::string> no_suffix_;
};

}  // namespace

Result<RulePointer> read_rename(const Arguments& arguments) {
  return read_rule<RenameRule>(arguments);
}

}  // namespace crdsmith::rules

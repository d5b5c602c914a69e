#include "support/random/random_rules.hpp"

#include <string>

#include "base/text.hpp"

namespace crdsmith::testing {
namespace {

std::string escape_cel_field(const std::string& field) {
  if (field == "namespace") return "__namespace__";
  return replace_all(replace_all(field, "-", "__dash__"), ".", "__dot__");
}

bool has_cel_type(const Value& schema) {
  for (const char* inner : {"items", "additionalProperties"}) {
    if (schema[inner].is_map()) return has_cel_type(schema[inner]);
  }
  return schema["type"].is_string() || schema["x-kubernetes-int-or-string"].is_true();
}

// In a condition, `$` is a placeholder for the value.
std::string make_string_condition(Random& random, const std::string& format) {
  if (format == "byte") return random.pick_text({"size($) < 3", "$ != b'a'"});
  if (format == "duration")
    return random.pick_text({"$ >= duration('1h')", "$.getMinutes() != 90"});
  if (format == "date" || format == "date-time") {
    return random.pick_text({"$ > timestamp('2000-01-01T00:00:00Z')", "$.getFullYear() != 1999"});
  }
  return random.pick_text({"size($) < 4", "$ != 'a'", "!$.startsWith('ab')", "$.matches('^[a-z]')",
                           "$.matches('[^c]')", "$.lowerAscii() == $", "!($ in ['b', '12'])",
                           "$.split('-').size() == 1", "$.substring(1) != 'b'",
                           "!isIP($) || ip($).family() == 4", "!isQuantity($)",
                           "$.indexOf('b') != 1", "$ < 'b' || int($) > 0", "$.charAt(0) != 'A'"});
}

std::string make_condition(Random& random, const Value& schema, const std::string& subject);

std::string make_element_condition(Random& random, const Value& element, const std::string& subject,
                                   bool is_map) {
  const std::string variable = "v" + std::to_string(subject.size());
  const std::string inner =
      make_condition(random, element, is_map ? "$[" + variable + "]" : variable);
  // The API server iterates over a map in random order, so only one key may fail the condition.
  const std::string guard = is_map ? variable + " != 'k' || " : "";
  const std::string call = "(" + variable + ", " + guard + inner + ")";
  switch (random.pick_random_index(4)) {
    case 0:
      return "size($) == 0 || $.exists" + call;
    case 1:
      return "$.filter" + call + ".size() != 1";
    default:
      return "$.all" + call;
  }
}

std::string make_object_condition(Random& random, const Value& schema) {
  const auto properties = schema["properties"].members();
  if (schema["x-kubernetes-embedded-resource"].is_true() && random.draw_boolean_with_odds(2)) {
    return random.pick_text({"$.kind == 'Thing'", "!has($.metadata) || $.metadata.name != 'B'"});
  }
  if (properties.empty()) return "$ == $";
  const auto& [key, property] = properties[random.pick_random_index(properties.size())];
  if (!has_cel_type(property) || key == "metadata") return "$ == $";
  const std::string field = "$." + escape_cel_field(key);
  if (random.draw_boolean_with_odds(6))
    return random.draw_boolean_with_odds(2) ? "has(" + field + ")"
                                            : "$.?" + escape_cel_field(key) + ".hasValue()";
  return (random.draw_boolean_with_odds(6) ? "" : "!has(" + field + ") || ") +
         make_condition(random, property, field);
}

std::string make_value_condition(Random& random, const Value& schema, const std::string& subject) {
  const std::string& type = schema["type"].text();
  if (type == "string") return make_string_condition(random, schema["format"].text());
  if (type == "boolean") return random.pick_text({"$", "$ || !$", "$ == true"});
  if (type == "number")
    return random.pick_text({"$ >= 0.5", "$ * 2.0 < 9.0", "$ != 1.0", "int($) < 3"});
  if (type == "integer") {
    return random.pick_text({"$ >= 0", "$ % 2 == 0", "12 / $ != 4", "$ * $ < 200", "$ < 10.5"});
  }
  if (type == "array") {
    if (!random.draw_boolean_with_odds(3))
      return make_element_condition(random, schema["items"], subject, false);
    // On the API server, concatenating a set of numbers modifies it for subsequent CEL validation
    // rules.
    const bool may_sum =
        schema["items"]["type"] != "number" || schema["x-kubernetes-list-type"] != "set";
    return random.pick_text(
        {"size($) != 2", "$[0] == $[0]", may_sum ? "$ + $ != $ || size($) == 0" : "$ == $"});
  }
  if (schema["additionalProperties"].is_map()) {
    if (!random.draw_boolean_with_odds(3))
      return make_element_condition(random, schema["additionalProperties"], subject, true);
    return random.pick_text(
        {"size($) < 3", "!('k' in $)", "$['k'] == $['k']", "$[?'n'].hasValue()"});
  }
  if (type == "object") return make_object_condition(random, schema);
  return random.pick_text({"type($) == int ? $ < 10 : $.endsWith('%')", "$ != 1", "$ > 0"});
}

std::string make_condition(Random& random, const Value& schema, const std::string& subject) {
  std::string text = make_value_condition(random, schema, subject);
  if (random.draw_boolean_with_odds(5)) {
    text += random.draw_boolean_with_odds(3) ? ") && (" : ") || (";
    text += make_value_condition(random, schema, subject);
  }
  return replace_all("((" + text + "))", "$", subject);
}

void add_message(Random& random, const Value& schema, Value& entry) {
  if (random.draw_boolean_with_odds(2))
    entry.ensure("message") = random.pick_text({"is wrong", " has <spaces> "});
  if (random.draw_boolean_with_odds(4)) {
    entry.ensure("messageExpression") = random.pick_text(
        {"' made ' + 'up '", "''", "'two\\nlines'", "['a'][1]", "self == self ? 'same' : 'other'",
         "oldSelf == oldSelf ? 'old' : 'other'"});
  }
  if (random.draw_boolean_with_odds(4)) {
    entry.ensure("reason") = random.pick_text(
        {"FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"});
  }
  if (!random.draw_boolean_with_odds(3)) return;
  if (schema["additionalProperties"].is_map()) entry.ensure("fieldPath") = ".k";
  if (const auto properties = schema["properties"].members(); !properties.empty()) {
    entry.ensure("fieldPath") =
        "['" + properties[random.pick_random_index(properties.size())].key + "']";
  }
}

}  // namespace

Value make_random_rule(Random& random, const Value& schema, bool has_old_value) {
  if (!has_cel_type(schema)) return {};
  Value entry;
  std::string rule = make_condition(random, schema, "self");
  if (has_old_value && random.draw_boolean_with_odds(6)) {
    rule = random.draw_boolean_with_odds(2)
               ? "self == oldSelf"
               : rule + " || !" + make_condition(random, schema, "oldSelf");
  } else if (has_old_value && random.draw_boolean_with_odds(8)) {
    rule += " || oldSelf.hasValue() && !" + make_condition(random, schema, "oldSelf.value()");
    entry.ensure("optionalOldSelf") = true;
  }
  entry.ensure("rule") = rule;
  add_message(random, schema, entry);
  return entry;
}

}  // namespace crdsmith::testing

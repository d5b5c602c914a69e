#include <fmt/format.h>

#include <algorithm>

#include <compare>
#include <cstdint>

#include <optional>
#include <utility>

#include "base/byte_encoding.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/numbers.hpp"
#include "k8s/release_changes.hpp"
#include "validation/object/numbers.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation {
namespace {

using schema::Schema;

bool has_type(const Value& value, const Schema& node, bool is_int_or_string,
              k8s::KubernetesVersion kubernetes_version) {
  const bool accepts_integers = is_int_or_string || node.type == Schema::Type::Number;
  switch (value.type()) {
    case Value::Type::Null:
      return node.nullable;
    case Value::Type::Boolean:
      return node.type == Schema::Type::Boolean;
    case Value::Type::Integer:
      return accepts_integers;
    case Value::Type::Real:
      return accepts_integers && (!(node.is_integer || is_int_or_string) ||
                                  is_integer_within_tolerance(value.real(), kubernetes_version));
    case Value::Type::String:
      return is_int_or_string || node.type == Schema::Type::String;
    case Value::Type::List:
      return node.type == Schema::Type::List;
    case Value::Type::Map:
      break;
  }
  return node.type == Schema::Type::Map;
}

// The API server applies a new string format to defaults one release earlier than to object values.
formats::FormatCheck find_format_check_for_default(const CompiledSchema& compiled) {
  const std::string& name = compiled.node->format;
  const k8s::KubernetesVersion version = compiled.environment.version;
  const formats::FormatCheck check = formats::find_string_format(name, version);
  return check != nullptr ? check : formats::find_string_format(name, {version.minor + 1});
}

std::int64_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

// Returns the code point that Go's string(integer) encodes: U+FFFD if `integer` is not a valid code
// point.
char32_t to_rune(std::int64_t integer) {
  const bool is_surrogate = integer >= 0xD800 && integer <= 0xDFFF;
  return integer < 0 || integer > 0x10FFFF || is_surrogate ? U'\uFFFD'
                                                           : static_cast<char32_t>(integer);
}

// The API server first converts `value` to the Go type of `enum_value`, so 1.5 matches 1 and 65
// matches "A".
bool matches_enum_value(const Value& value, const Value& enum_value) {
  if (value.type() == Value::Type::Real && enum_value.type() == Value::Type::Integer) {
    return truncate_to_int64(value.real()) == enum_value.integer();
  }
  if (value.type() == Value::Type::Integer && enum_value.is_string()) {
    return count_characters(enum_value.text()) == 1 &&
           to_code_points(enum_value.text()).front() == to_rune(value.integer());
  }
  return !value.is_null() && value == enum_value;
}

std::string format_go_number(const Value& number) {
  return number.type() == Value::Type::Real ? formats::format_go_double(number.real())
                                            : to_go_json(number);
}

// Returns `path` in the syntax of OpenAPI validation messages.
std::string format_openapi_name(const FieldPath& path) {
  const FieldPath* first = &path;
  while (first->parent != nullptr && first->parent->parent != nullptr) first = first->parent;
  return (first->step == FieldPath::Step::MapKey ? "." : "") + path.to_dotted_string();
}

// Validates a value against OpenAPI keywords. Each check returns a score that increases with the
// number of keywords that applied and matched. If all alternatives of an anyOf or oneOf fail, the
// API server reports the one with the highest score.
class OpenApiChecker {
 public:
  enum class Subject : std::uint8_t { Value, Default };

  struct MatchResult {
    const CompiledSchema* compiled = nullptr;
    bool is_match = false;
    int score = -1;
  };

  // If `errors` is null, errors are only counted, which suffices for most anyOf and oneOf
  // alternatives.
  OpenApiChecker(std::string_view field, FieldErrorList* errors,
                 k8s::KubernetesVersion kubernetes_version, Subject subject = Subject::Value)
      : field_(field),
        errors_(errors),
        kubernetes_version_(kubernetes_version),
        subject_(subject) {}

  int check_with_ratcheting(const CorrelatedValue& correlated, const FieldPath& path) {
    const std::size_t previous_count = error_count_;
    const int score = check_node(correlated, path);
    if (error_count_ != previous_count && correlated.is_unchanged()) {
      if (errors_ != nullptr) errors_->resize(errors_->size() - (error_count_ - previous_count));
      error_count_ = previous_count;
    }
    return score;
  }

  MatchResult try_schema(const Value& value, const CompiledSchema* compiled,
                         const FieldPath& path) const {
    OpenApiChecker counter({}, nullptr, kubernetes_version_, subject_);
    const int score = counter.check_with_ratcheting({value, nullptr, *compiled}, path);
    return {compiled, counter.error_count_ == 0, score};
  }

 private:
  template <class ErrorFactory>
  void report_error(const ErrorFactory& make_error) {
    ++error_count_;
    if (errors_ != nullptr) errors_->push_back(make_error());
  }

  std::string format_field(const FieldPath& path) const {
    const std::string name = path.to_dotted_string();
    return std::string(field_) + (field_.empty() || name.empty() ? "" : ".") + name;
  }

  FieldError make_in_body_error(const FieldPath& path, const Value& source,
                                const Value& quoted_value, std::string_view detail) const {
    return make_invalid_error_with_value(
        format_field(path), source, quoted_value,
        fmt::format("{} in body {}", format_openapi_name(path), detail));
  }

  void report_type_error(const FieldPath& path, const Value& source, std::string_view expected_type,
                         std::string_view actual_type) {
    report_error([&] {
      FieldError error = make_in_body_error(path, source, actual_type,
                                            fmt::format("must be of type {}: {}", expected_type,
                                                        formats::quote_go_string(actual_type)));
      error.reason = FieldError::Reason::TypeInvalid;

      return error;
    });
  }

  void report_junctor_error(const FieldPath& path, const Value& source, std::string_view detail) {
    report_error([&] {
      return make_invalid_error_with_value(
          std::string(field_), source, "",
          fmt::format("{} {}", formats::quote_go_string(format_openapi_name(path)), detail));
    });
  }

  int check_node(const CorrelatedValue& correlated, const FieldPath& path) {
    const Value& value = correlated.get_value();
    const CompiledSchema& compiled = correlated.get_schema();
    int score = check_type(value, compiled, path);
    if (!value.is_null()) score += 4 + check_junctors(value, compiled, path);
    if (value.is_string()) score += check_string(value, compiled, path);
    if (value.is_number()) score += check_number(value, compiled, path);
    if (value.is_list()) score += check_list(correlated, path);
    if (compiled.node->enum_values.is_list()) check_enum(value, compiled, path);
    if (value.is_map()) score += check_map(correlated, path);
    return score;
  }

  int check_type(const Value& value, const CompiledSchema& compiled, const FieldPath& path) {
    const Schema& node = *compiled.node;
    const int base_score = value.is_null() ? 0 : 1;
    const bool is_default = subject_ == Subject::Default;
    const bool is_int_or_string = node.is_int_or_string && !is_default;
    if (has_type(value, node, is_int_or_string, kubernetes_version_)) return base_score + 1;
    const bool has_format =
        (is_default ? !node.format.empty() : compiled.has_format) && !value.is_null();
    if (node.type == Schema::Type::Any && !is_int_or_string && !has_format) return 1 - base_score;
    const bool is_sequence = value.is_string() || value.is_list();
    const std::string_view go_type = !value.is_number()                  ? ""
                                     : value.type() == Value::Type::Real ? "float64"
                                                                         : "int64";
    if (has_format && !is_sequence && go_type != node.format) {
      report_type_error(path, value, node.format, go_type);
    } else if (has_format && is_sequence && node.type != Schema::Type::Number &&
               !is_int_or_string) {
      return base_score + 1;  // With a format, any list or string is accepted.
    } else if (is_int_or_string) {
      report_type_error(path, value, "integer,string", value.type_name());
    } else {
      report_type_error(path, value, get_type_name(node), value.type_name());
    }
    return base_score;
  }

  int check_alternatives(const Value& value, const std::vector<const CompiledSchema*>& alternatives,
                         bool is_one_of, const FieldPath& path) {
    MatchResult best;
    int match_count = 0;
    for (const CompiledSchema* compiled : alternatives) {
      const MatchResult result = try_schema(value, compiled, path);
      if (match_count == 0 && (result.is_match || result.score > best.score)) best = result;
      if (result.is_match && ++match_count == 1 && !is_one_of) break;
    }
    if (match_count == 1) return best.score;
    const std::string found =
        match_count == 0 ? "none valid" : fmt::format("{} valid alternatives", match_count);
    report_junctor_error(path, value,
                         is_one_of ? "must validate one and only one schema (oneOf). Found " + found
                                   : "must validate at least one schema (anyOf)");
    if (match_count > 0) return 0;
    return errors_ != nullptr ? check_with_ratcheting({value, nullptr, *best.compiled}, path)
                              : best.score;
  }

  int check_junctors(const Value& value, const CompiledSchema& compiled, const FieldPath& path) {
    int score = 0;
    if (!compiled.any_of.empty()) score += check_alternatives(value, compiled.any_of, false, path);
    if (!compiled.one_of.empty()) score += check_alternatives(value, compiled.one_of, true, path);
    std::size_t failure_count = 0;
    for (const CompiledSchema* subschema : compiled.all_of) {
      const std::size_t previous_count = error_count_;
      score += check_with_ratcheting({value, nullptr, *subschema}, path);
      if (error_count_ != previous_count) ++failure_count;
    }
    if (failure_count > 0) {
      report_junctor_error(
          path, value,
          fmt::format("must validate all the schemas (allOf){}",
                      failure_count == compiled.all_of.size() ? ". None validated" : ""));
    }
    if (compiled.not_schema != nullptr && try_schema(value, compiled.not_schema, path).is_match) {
      report_junctor_error(path, value, "must not validate the schema (not)");
    }
    return score;
  }

  int check_string(const Value& value, const CompiledSchema& compiled, const FieldPath& path) {
    const std::string& text = value.text();
    const auto& [min_length, max_length] = compiled.node->length;
    if (max_length && std::ssize(text) > *max_length && count_characters(text) > *max_length) {
      report_error([&, limit = *max_length] {
        return make_too_long_error(format_field(path), value, limit, kubernetes_version_);
      });
    } else if (min_length && count_characters(text) < *min_length) {
      report_error([&, limit = *min_length] {
        if (k8s::has_change(kubernetes_version_, k8s::Change::TooShortErrors))
          return make_too_short_error(format_field(path), value, limit);
        return make_in_body_error(path, value, value,
                                  fmt::format("should be at least {} chars long", limit));
      });
    } else if (compiled.lazy_pattern != nullptr) {
      check_pattern(value, compiled, path);
    }
    const formats::FormatCheck format =
        subject_ == Subject::Default ? find_format_check_for_default(compiled) : compiled.format;
    if (format == nullptr) return 1;
    if (!format(text)) report_type_error(path, value, compiled.node->format, text);
    return 2;
  }

  void check_pattern(const Value& value, const CompiledSchema& compiled, const FieldPath& path) {
    const auto& pattern = compiled.get_pattern();
    if (pattern && pattern->has_match(value.text())) return;
    report_error([&] {
      const std::string pattern_error =
          pattern ? "" : ", but pattern is invalid: " + pattern.error().message;
      return make_in_body_error(
          path, value, value,
          fmt::format("should match '{}{}'", compiled.node->pattern, pattern_error));
    });
  }

  // Returns whether `number` is within `compiled.numeric_range`. `subject` identifies `number` in
  // the error message.
  bool check_numeric_range(const Value& number, std::string_view subject, const Value& source,
                           const CompiledSchema& compiled, const FieldPath& path) {
    if (fits_numeric_range(number, compiled.numeric_range)) return true;
    report_error([&] {
      return make_invalid_error_with_value(
          std::string(field_), source, "",
          fmt::format(
              "{} value must be of type {} {} in {}", subject, get_type_name(*compiled.node),
              compiled.has_format ? "with format " + compiled.node->format : "(default format)",
              format_openapi_name(path)));
    });
    return false;
  }

  // Returns `value` and `limit` as the API server compares them: as integers if `value` is an
  // integer and `limit` is within `compiled.numeric_range`, and otherwise as floats.
  std::pair<Value, Value> convert_operands(const Value& value, double limit,
                                           std::string_view subject, const CompiledSchema& compiled,
                                           const FieldPath& path) {
    if (check_numeric_range(limit, subject, value, compiled, path) &&
        value.type() == Value::Type::Integer)
      return {value, truncate_to_int64(limit)};
    Value real = value.real();
    real.set_position(value.position());
    return {std::move(real), limit};
  }

  int check_number(const Value& value, const CompiledSchema& compiled, const FieldPath& path) {
    const Schema& node = *compiled.node;
    const auto check_bound = [&](const schema::Bound& bound, bool is_minimum) {
      const auto [number, limit] = convert_operands(
          value, bound.limit, is_minimum ? "Minimum boundary" : "Maximum boundary", compiled, path);
      const std::partial_ordering order = number.type() == Value::Type::Integer
                                              ? number.integer() <=> limit.integer()
                                              : number.real() <=> limit.real();
      if (std::is_eq(order) ? !bound.is_exclusive : std::is_gt(order) == is_minimum) return;
      report_error([&] {
        return make_in_body_error(
            path, number, number,
            fmt::format("should be {} than {}{}", is_minimum ? "greater" : "less",
                        bound.is_exclusive ? "" : "or equal to ", format_go_number(limit)));
      });
    };
    check_numeric_range(value, "Checked", value, compiled, path);
    if (node.multiple_of) {
      const auto [number, factor] =
          convert_operands(value, *node.multiple_of, "MultipleOf", compiled, path);
      check_multiple_of_keyword(number, factor, path);
    }
    if (node.minimum) check_bound(*node.minimum, true);
    if (node.maximum) check_bound(*node.maximum, false);
    return 2;
  }

  void check_multiple_of_keyword(const Value& value, const Value& factor, const FieldPath& path) {
    const double real = factor.real();
    if (real <= 0) {
      return report_error([&] {
        return make_invalid_error_with_value(
            format_field(path), value, factor,
            fmt::format("factor MultipleOf declared for {} must be positive: {}",
                        format_openapi_name(path), format_go_number(factor)));
      });
    }
    const bool is_multiple =
        value.type() == Value::Type::Integer
            ? value.integer() % factor.integer() == 0
            : is_multiple_within_tolerance(value.real(), real, kubernetes_version_);
    if (is_multiple) return;
    report_error([&] {
      return make_in_body_error(path, value, value,
                                "should be a multiple of " + format_go_number(factor));
    });
  }

  void check_enum(const Value& value, const CompiledSchema& compiled, const FieldPath& path) {
    const auto enum_values = compiled.node->enum_values.items();
    const auto matches = [&](const Value& enum_value) {
      return matches_enum_value(value, enum_value);
    };
    const bool is_listed =
        value.is_string()
            ? std::ranges::binary_search(compiled.enum_strings, std::string_view(value.text()))
            : std::ranges::any_of(enum_values, matches);
    if (enum_values.empty() || is_listed) return;
    report_error([&] {
      std::vector<std::string> names;
      for (const Value& enum_value : enum_values) {
        names.push_back(enum_value.is_string() ? enum_value.text() : to_go_json(enum_value));
      }
      return make_unsupported_error(format_field(path), value, names, kubernetes_version_);
    });
  }

  void check_element_count(const Value& value, std::int64_t count, const schema::SizeRange& size,
                           std::string_view noun, const FieldPath& path) {
    if (size.min && count < *size.min) {
      report_error([&, limit = *size.min] {
        if (k8s::has_change(kubernetes_version_, k8s::Change::TooShortErrors))
          return make_too_few_error(format_field(path), value, limit);
        return make_in_body_error(path, value, count,
                                  fmt::format("should have at least {} {}", limit, noun));
      });
    }
    if (size.max && count > *size.max) {
      report_error([&, limit = *size.max] {
        return make_too_many_error(format_field(path), value, limit, kubernetes_version_);
      });
    }
  }

  int check_list(const CorrelatedValue& correlated, const FieldPath& path) {
    const CompiledSchema& compiled = correlated.get_schema();
    const auto items = correlated.get_value().items();
    int score = 2;
    for (std::size_t index = 0; compiled.items != nullptr && index < items.size(); ++index) {
      score += check_with_ratcheting(correlated.correlate_item(items[index]),
                                     path.make_item_path(index));
    }
    check_element_count(correlated.get_value(), std::ssize(items), compiled.node->item_count,
                        "items", path);
    return score;
  }

  int check_map(const CorrelatedValue& correlated, const FieldPath& path) {
    const Value& map = correlated.get_value();
    const CompiledSchema& compiled = correlated.get_schema();
    check_element_count(map, std::ssize(map.members()), compiled.node->member_count, "properties",
                        path);
    int score = 1;
    for (const Member& member : map.members()) {
      if (const CompiledSchema* member_schema = compiled.find_member(member.key)) {
        score += check_with_ratcheting(correlated.correlate_member(member, *member_schema),
                                       member_schema == compiled.additional_properties
                                           ? path.make_map_key_path(member.key)
                                           : path.make_field_path(member.key));
      } else if (compiled.node->forbids_additional_properties) {
        report_error([&] {
          return make_invalid_error_with_value(format_field(path), member.value, member.key,
                                               fmt::format("{}.{} in body is a forbidden property",
                                                           format_openapi_name(path), member.key));
        });
      }
    }
    for (const std::string& key : compiled.node->required) {
      if (map.find(key) != nullptr) continue;
      report_error(
          [&] { return make_required_error(format_field(path.make_field_path(key)), map); });
    }
    return score;
  }

  std::string_view field_;
  FieldErrorList* errors_;
  k8s::KubernetesVersion kubernetes_version_;
  Subject subject_;
  std::size_t error_count_ = 0;
};

}  // namespace

bool satisfies_keywords(const Value& value, const CompiledSchema& compiled) {
  return OpenApiChecker({}, nullptr, compiled.environment.version)
      .try_schema(value, &compiled, {})
      .is_match;
}

void check_default_keywords(const Value& value, const CompiledSchema& compiled,
                            std::string_view field, FieldErrorList& errors) {
  OpenApiChecker(field, &errors, compiled.environment.version, OpenApiChecker::Subject::Default)
      .check_with_ratcheting({value, nullptr, compiled}, {});
}

void check_keywords(const CorrelatedValue& correlated, std::string_view field,
                    FieldErrorList& errors) {
  OpenApiChecker(field, &errors, correlated.get_schema().environment.version)
      .check_with_ratcheting(correlated, {});
}

}  // namespace crdsmith::validation

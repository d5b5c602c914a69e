#include "compat/diff/obligations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "compat/diff/messages.hpp"
#include "compat/diff/null_handling.hpp"
#include "compat/diff/numeric_formats.hpp"
#include "compat/solver/model.hpp"
#include "encoding/json/json.hpp"
#include "k8s/formats/openapi.hpp"
#include "schema/coerce.hpp"
#include "schema/resource.hpp"
#include "value/difference.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;

// Returns whether two subschemas of allOf, anyOf, oneOf or not are syntactically equal.
bool are_constraints_equal(const Schema& a, const Schema& b) {
  const auto get_keywords = [](const Schema& it) {
    return std::tie(it.type, it.is_integer, it.format, it.pattern, it.enum_values, it.minimum,
                    it.maximum, it.multiple_of, it.length, it.item_count, it.member_count,
                    it.required);
  };
  const auto are_pointees_equal = [](const auto& x, const auto& y) {
    return x && y ? are_constraints_equal(*x, *y) : x == y;
  };
  return get_keywords(a) == get_keywords(b) && are_pointees_equal(a.not_schema, b.not_schema) &&
         are_pointees_equal(a.items, b.items) &&
         std::ranges::equal(a.all_of, b.all_of, are_constraints_equal) &&
         std::ranges::equal(a.any_of, b.any_of, are_constraints_equal) &&
         std::ranges::equal(a.one_of, b.one_of, are_constraints_equal) &&
         std::ranges::equal(a.properties, b.properties, [](auto& x, auto& y) {
           return x.first == y.first && are_constraints_equal(x.second, y.second);
         });
}

class SchemaComparison {
 public:
  SchemaComparison(bool prunes_nulls, k8s::KubernetesVersion kubernetes_version)
      : prunes_nulls_(prunes_nulls), kubernetes_version_(kubernetes_version) {}

  SchemaDiff build_diff(const Schema& old_root, const Schema& new_root) && {
    compare_nodes(old_root, new_root, Level::Root);
    return std::move(diff_);
  }

 private:
  Obligation& add_obligation(Obligation::Kind kind, const Schema* old_schema,
                             const Schema* new_schema, std::string message) {
    return diff_.obligations.emplace_back(kind, path_, in_list_, old_schema, new_schema,
                                          std::move(message));
  }

  // Returns whether constraints are evaluated on an unchanged value, which has the same nested
  // types and defaults.
  bool compare_nodes(const Schema& old_schema, const Schema& new_schema, Level level) {
    if (&old_schema == &new_schema) return true;
    new_ancestors_.push_back(&new_schema);
    const std::size_t first_obligation = diff_.obligations.size();
    bool is_view_unchanged =
        std::tie(old_schema.type, old_schema.is_integer, old_schema.is_int_or_string,
                 old_schema.format, old_schema.list_type) ==
        std::tie(new_schema.type, new_schema.is_integer, new_schema.is_int_or_string,
                 new_schema.format, new_schema.list_type);
    if (may_have_type(old_schema, Schema::Type::Map) &&
        may_have_type(new_schema, Schema::Type::Map))
      is_view_unchanged &= compare_members(old_schema, new_schema, level);
    // A list without an item schema is its own item schema, which would cause infinite recursion.
    const bool has_other_items = &old_schema.get_item_schema() != &old_schema ||
                                 &new_schema.get_item_schema() != &new_schema;
    if (has_other_items && may_have_type(old_schema, Schema::Type::List) &&
        may_have_type(new_schema, Schema::Type::List)) {
      const auto step = path_.enter_step(Path::Wildcard());
      in_list_.push_back(true);
      compare_nulls(old_schema.get_item_schema(), new_schema.get_item_schema());
      is_view_unchanged &= compare_nodes(
          old_schema.get_item_schema(), new_schema.get_item_schema(),
          get_child_level(level, {}, &old_schema.get_item_schema(), &new_schema.get_item_schema()));
      in_list_.pop_back();
    }
    new_ancestors_.pop_back();
    const std::size_t inner_end = diff_.obligations.size();
    if (old_schema.nullable && !new_schema.nullable)
      add_obligation(Obligation::Kind::IsNotNull, &old_schema, &new_schema,
                     "null is no longer allowed");
    if (new_schema.is_resource && !old_schema.is_resource)
      add_obligation(Obligation::Kind::IsResource, &old_schema, &new_schema,
                     "it must now be an embedded resource");
    // If the new schema prunes metadata.labels, the pruning is reported instead.
    if (const Schema* metadata = new_schema.find_member("metadata");
        old_schema.is_resource && !new_schema.is_resource && metadata != nullptr &&
        metadata->find_member("labels") != nullptr) {
      add_obligation(
          Obligation::Kind::IsNormalized, &old_schema, &new_schema,
          "it is no longer an embedded resource, so its metadata is stored as it is written");
    }
    compare_values(old_schema, new_schema, is_view_unchanged);
    compare_numeric_formats(old_schema, new_schema);
    compare_containers(old_schema, new_schema, is_view_unchanged);
    compare_schema_combinators(old_schema, new_schema, is_view_unchanged);
    compare_rules(old_schema, new_schema, is_view_unchanged);
    compare_merge_strategies(old_schema, new_schema);
    const auto obligations = diff_.obligations.begin();
    std::rotate(obligations + static_cast<std::ptrdiff_t>(first_obligation),
                obligations + static_cast<std::ptrdiff_t>(inner_end), diff_.obligations.end());
    return is_view_unchanged;
  }

  // Returns whether `old_schema` and `new_schema` handle a null at the current path differently.
  bool compare_nulls(const Schema& old_schema, const Schema& new_schema) {
    if (!prunes_nulls_) return false;
    const std::optional<NullChange> change =
        compare_null_handling(old_schema, new_schema, in_list_.back());
    if (!change) return false;
    // The model represents null fields, so the obligations of their ancestors cover them. It does
    // not represent null map entries.
    const bool is_entry = std::holds_alternative<Path::Wildcard>(path_.get_steps().back());
    const auto observes_nulls = [](const Schema* node) { return depends_on_null_entries(*node); };
    add_obligation(Obligation::Kind::IsNotNullInput, &old_schema, &new_schema, change->message)
        .is_harmless = change->only_keeps_null &&
                       !(is_entry && std::ranges::any_of(new_ancestors_, observes_nulls));
    return !is_entry;
  }

  // Without a `key`, compares the members that neither map declares.
  bool compare_member(const Schema& old_map, const Schema& new_map,
                      std::optional<std::string_view> key, Level level) {
    const bool is_named = key.has_value();
    const Schema* old_schema =
        key ? find_member_schema(&old_map, *key, level) : old_map.find_additional_properties();
    const Schema* new_schema =
        key ? find_member_schema(&new_map, *key, level) : new_map.find_additional_properties();
    const auto step = path_.enter_step(key ? Path::Step(std::string(*key)) : Path::Wildcard());
    in_list_.push_back(false);
    // The API server decodes these fields before it prunes nulls.
    const bool prunes_outer_nulls = prunes_nulls_;
    if (key && old_map.is_resource && schema::is_resource_field(*key)) prunes_nulls_ = false;
    // A default under additionalProperties replaces only a null.
    const auto get_default = [&](const Schema* node) {
      const bool is_property = node != nullptr && node != old_map.find_additional_properties() &&
                               node != new_map.find_additional_properties();
      return is_property ? node->default_value : Value();
    };
    const auto get_expanded_default = [&](const Schema* node) {
      Value value = get_default(node);
      if (old_schema != nullptr && !value.is_null()) schema::apply_defaults(value, *old_schema);
      return value;
    };
    bool is_view_unchanged = get_expanded_default(old_schema) == get_expanded_default(new_schema);
    if (old_schema != nullptr && new_schema == nullptr) {
      add_obligation(Obligation::Kind::IsAbsent, old_schema, new_schema,
                     is_named ? "the field is removed"
                              : "fields that the schema does not name are no longer kept");
      is_view_unchanged = false;
    } else if (!is_view_unchanged) {
      add_obligation(
          Obligation::Kind::IsSpecified, old_schema, new_schema,
          old_schema == nullptr
              ? "the new field has the default " + format_truncated_json(new_schema->default_value)
              : format_change("the default", get_default(old_schema), get_default(new_schema)))
          .is_harmless = old_schema == nullptr;
    }
    // A changed default also replaces a null, unless the field is nullable.
    if (old_schema != nullptr && new_schema != nullptr &&
        (is_view_unchanged || new_schema->nullable) && compare_nulls(*old_schema, *new_schema))
      is_view_unchanged = false;
    if (old_schema == nullptr && new_schema != nullptr && is_named)
      diff_.new_fields.emplace_back(path_, new_schema);
    if (old_schema != nullptr && new_schema != nullptr) {
      is_view_unchanged &=
          compare_nodes(*old_schema, *new_schema,
                        get_child_level(level, key.value_or(""), old_schema, new_schema));
    }
    prunes_nulls_ = prunes_outer_nulls;
    in_list_.pop_back();
    return is_view_unchanged;
  }

  bool compare_members(const Schema& old_schema, const Schema& new_schema, Level level) {
    std::set<std::string_view> keys;
    keys.insert_range(std::views::keys(old_schema.properties));
    keys.insert_range(std::views::keys(new_schema.properties));
    if (old_schema.is_resource && !new_schema.is_resource)
      keys.insert_range(schema::kResourceFields);
    bool is_view_unchanged = true;
    for (const std::string_view key : keys)
      is_view_unchanged &= compare_member(old_schema, new_schema, key, level);
    // ObjectMeta determines the metadata fields of a resource.
    if (level == Level::EmbeddedMetadata) return is_view_unchanged;
    return compare_member(old_schema, new_schema, std::nullopt, level) && is_view_unchanged;
  }

  void add_keyword_obligation(const Schema& old_schema, const Schema& new_schema, Schema keywords,
                              std::string message) {
    add_obligation(Obligation::Kind::SatisfiesKeywords, &old_schema, &new_schema,
                   std::move(message))
        .keywords = std::make_shared<Schema>(std::move(keywords));
  }

  void compare_size(const Schema& old_schema, const Schema& new_schema,
                    schema::SizeRange Schema::* member, std::string_view noun,
                    bool is_view_unchanged) {
    for (const auto end : {&schema::SizeRange::min, &schema::SizeRange::max}) {
      const auto old_value = old_schema.*member.*end;
      const auto new_value = new_schema.*member.*end;
      const bool is_minimum = end == &schema::SizeRange::min;
      if (!new_value || (is_view_unchanged && old_value &&
                         (is_minimum ? new_value <= old_value : new_value >= old_value)))
        continue;
      Schema keywords;
      keywords.*member.*end = new_value;
      add_keyword_obligation(old_schema, new_schema, std::move(keywords),
                             format_change(fmt::format("{}{}", is_minimum ? "min" : "max", noun),
                                           old_value ? Value(*old_value) : Value(), *new_value));
    }
  }

  void compare_values(const Schema& old_schema, const Schema& new_schema, bool is_view_unchanged) {
    const auto add = [&](Schema keywords, std::string message) {
      add_keyword_obligation(old_schema, new_schema, std::move(keywords), std::move(message));
    };
    if (format_type(old_schema) != format_type(new_schema)) {
      add({.type = new_schema.type,
           .nullable = true,
           .is_integer = new_schema.is_integer,
           .is_int_or_string = new_schema.is_int_or_string},
          fmt::format("the type changes from {} to {}", format_type(old_schema),
                      format_type(new_schema)));
    }
    const auto is_scalar = [](const Value& choice) {
      return !choice.is_map() && !choice.is_list();
    };
    const bool keeps_enum_values =
        old_schema.enum_values.is_list() &&
        find_missing_items(old_schema.enum_values, new_schema.enum_values).empty() &&
        (is_view_unchanged || std::ranges::all_of(old_schema.enum_values.items(), is_scalar));
    if (new_schema.enum_values.is_list() && !keeps_enum_values)
      add({.enum_values = new_schema.enum_values},
          format_enum_change(old_schema.enum_values, new_schema.enum_values));
    if (new_schema.minimum && new_schema.minimum != old_schema.minimum)
      add({.minimum = new_schema.minimum},
          format_bound_change("minimum", old_schema.minimum, *new_schema.minimum));
    if (new_schema.maximum && new_schema.maximum != old_schema.maximum)
      add({.maximum = new_schema.maximum},
          format_bound_change("maximum", old_schema.maximum, *new_schema.maximum));
    if (new_schema.multiple_of && new_schema.multiple_of != old_schema.multiple_of) {
      add({.multiple_of = new_schema.multiple_of},
          format_change("multipleOf",
                        old_schema.multiple_of ? Value(*old_schema.multiple_of) : Value(),
                        *new_schema.multiple_of));
    }
    compare_size(old_schema, new_schema, &Schema::length, "Length", true);
    const auto to_value_or_null = [](const std::string& it) {
      return it.empty() ? Value() : Value(it);
    };
    if (is_list_accepted_as_string(old_schema, kubernetes_version_) &&
        new_schema.type == Schema::Type::String &&
        formats::find_string_format(new_schema.format, kubernetes_version_) == nullptr) {
      add({.type = Schema::Type::String, .nullable = true},
          format_change("the format", to_value_or_null(old_schema.format),
                        to_value_or_null(new_schema.format)));
    }
    if (!new_schema.pattern.empty() && new_schema.pattern != old_schema.pattern)
      add({.pattern = new_schema.pattern},
          format_change("the pattern", to_value_or_null(old_schema.pattern), new_schema.pattern));
    if (!new_schema.format.empty() && new_schema.format != old_schema.format &&
        new_schema.type != Schema::Type::Number) {
      const Schema format{.format = new_schema.format};
      // The model applies a format to non-string values only under allOf.
      add(is_typeless(new_schema) ? Schema{.all_of = {format}} : format,
          format_change("the format", to_value_or_null(old_schema.format), new_schema.format));
    }
  }

  void compare_numeric_formats(const Schema& old_schema, const Schema& new_schema) {
    if (!enforces_numeric_format(new_schema, kubernetes_version_)) return;
    const bool is_same_type = format_type(old_schema) == format_type(new_schema);
    // A value of another type satisfies this schema, because the type has its own obligation.
    const Schema other_types{.not_schema = std::make_shared<Schema>(
                                 make_numeric_type({.is_integer = new_schema.is_integer}))};
    if (const auto limit = describe_unrepresentable_limit(new_schema, kubernetes_version_)) {
      if (is_same_type && describe_unrepresentable_limit(old_schema, kubernetes_version_)) return;
      add_keyword_obligation(old_schema, new_schema, other_types,
                             *limit + ", so no value is valid");
    } else if (!get_numeric_format_limits(new_schema).empty() &&
               !(is_same_type && old_schema.format == new_schema.format)) {
      add_keyword_obligation(
          old_schema, new_schema, {.any_of = {other_types, make_numeric_type(new_schema)}},
          format_change("the format",
                        old_schema.format.empty() || old_schema.format == new_schema.format
                            ? Value()
                            : Value(old_schema.format),
                        new_schema.format));
    }
  }

  void compare_containers(const Schema& old_schema, const Schema& new_schema,
                          bool is_view_unchanged) {
    compare_size(old_schema, new_schema, &Schema::item_count, "Items", true);
    compare_size(old_schema, new_schema, &Schema::member_count, "Properties", is_view_unchanged);
    for (const std::string& key : new_schema.required) {
      const Schema* old_property = old_schema.find_member(key);
      if (std::ranges::contains(old_schema.required, key) &&
          (old_property == nullptr || old_property->default_value.is_null()))
        continue;
      add_keyword_obligation(
          old_schema, new_schema, {.required = {key}},
          old_property == nullptr ? "the new field is required" : "the field is now required");
    }
    if (new_schema.forbids_additional_properties && !old_schema.forbids_additional_properties) {
      Schema keywords{.forbids_additional_properties = true};
      for (const std::string& key : std::views::keys(new_schema.properties))
        keywords.properties[key];
      add_keyword_obligation(old_schema, new_schema, std::move(keywords),
                             "other fields are now forbidden");
    }
    const bool keeps_keys = old_schema.list_type == new_schema.list_type &&
                            old_schema.list_keys == new_schema.list_keys && is_view_unchanged;
    if (new_schema.list_type != Schema::ListType::Atomic && !keeps_keys) {
      add_keyword_obligation(old_schema, new_schema,
                             {.type = Schema::Type::List,
                              .nullable = true,
                              .list_type = new_schema.list_type,
                              .list_keys = new_schema.list_keys},
                             new_schema.list_keys.empty() ? "items must now be unique"
                                                          : "items must now differ in " +
                                                                join_strings(new_schema.list_keys));
    }
  }

  void compare_schema_combinators(const Schema& old_schema, const Schema& new_schema,
                                  bool is_view_unchanged) {
    const auto add = [&](Schema keywords, std::string_view name, bool existed) {
      add_keyword_obligation(
          old_schema, new_schema, std::move(keywords),
          fmt::format("{} {}", name, existed ? "accepts other values than before" : "is added"));
    };
    for (const Schema& part : new_schema.all_of) {
      if (is_view_unchanged && std::ranges::any_of(old_schema.all_of, [&](const Schema& it) {
            return are_constraints_equal(it, part);
          }))
        continue;
      add({.all_of = {part}}, "a constraint under allOf", false);
    }
    if (!new_schema.any_of.empty() &&
        !(is_view_unchanged &&
          std::ranges::equal(old_schema.any_of, new_schema.any_of, are_constraints_equal)))
      add({.any_of = new_schema.any_of}, "anyOf", !old_schema.any_of.empty());
    if (!new_schema.one_of.empty() &&
        !(is_view_unchanged &&
          std::ranges::equal(old_schema.one_of, new_schema.one_of, are_constraints_equal)))
      add({.one_of = new_schema.one_of}, "oneOf", !old_schema.one_of.empty());
    if (new_schema.not_schema &&
        !(is_view_unchanged && old_schema.not_schema &&
          are_constraints_equal(*old_schema.not_schema, *new_schema.not_schema)))
      add({.not_schema = new_schema.not_schema}, "not", old_schema.not_schema != nullptr);
  }

  void compare_rules(const Schema& old_schema, const Schema& new_schema, bool is_view_unchanged) {
    for (const Value& entry : new_schema.x_validations.items()) {
      const auto is_same_rule = [&](const Value& it) {
        return it["rule"] == entry["rule"] && it["optionalOldSelf"] == entry["optionalOldSelf"];
      };
      const bool existed = std::ranges::any_of(old_schema.x_validations.items(), is_same_rule);
      if (existed && is_view_unchanged) continue;
      const auto rule = validation::compile_rule(
          entry, new_schema, cel::get_schema_type(new_schema).value_or(cel::Type()),
          {kubernetes_version_});
      const std::string subject =
          fmt::format("the {}rule {}", existed ? "" : "new ", format_rule(entry));
      const auto add_rule_obligation = [&](const char* requests, bool on_update) {
        Obligation& added =
            add_obligation(Obligation::Kind::SatisfiesRule, &old_schema, &new_schema,
                           fmt::format("{} refuses {} that were valid", subject, requests));
        added.undecided_message =
            fmt::format("{} may refuse {} that were valid", subject, requests);
        added.rule = rule;
        added.rule_entry = entry;
        added.on_update = on_update;
      };
      if (!rule.uses_old_self || rule.has_optional_old_self) add_rule_obligation("values", false);
      if (rule.uses_old_self) add_rule_obligation("updates", true);
    }
  }

  void compare_merge_strategies(const Schema& old_schema, const Schema& new_schema) {
    const bool are_lists =
        may_have_type(old_schema, Schema::Type::List) && new_schema.type == Schema::Type::List;
    const bool are_maps =
        may_have_type(old_schema, Schema::Type::Map) && new_schema.type == Schema::Type::Map;
    if (!are_lists && !are_maps) return;
    const std::string old_value = format_merge_strategy(old_schema, are_lists);
    const std::string new_value = format_merge_strategy(new_schema, are_lists);
    if (old_value == new_value) return;
    // Field managers that shared a set now get an apply conflict, but every set is a valid atomic
    // list.
    const bool is_harmless = old_schema.list_type == Schema::ListType::Set &&
                             new_schema.list_type == Schema::ListType::Atomic;
    diff_.ownership_findings.push_back(
        {.path = path_,
         .kind = FindingClass::Ownership,
         .message = fmt::format("server-side apply merged it {}, and now merges it {}", old_value,
                                new_value),
         .is_harmless = is_harmless});
  }

  bool prunes_nulls_;
  k8s::KubernetesVersion kubernetes_version_;
  std::vector<const Schema*> new_ancestors_;
  Path path_;
  std::vector<bool> in_list_;
  SchemaDiff diff_;
};

}  // namespace

SchemaDiff compare_schemas(const Schema& old_root, const Schema& new_root, bool prunes_nulls,
                           k8s::KubernetesVersion kubernetes_version) {
  return SchemaComparison(prunes_nulls, kubernetes_version).build_diff(old_root, new_root);
}

}  // namespace crdsmith::compat

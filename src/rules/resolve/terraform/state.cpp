#include "rules/resolve/terraform/state.hpp"

#include <algorithm>
#include <set>

#include "base/option_name.hpp"
#include "encoding/json/json.hpp"
#include "fieldpath/path_element.hpp"

namespace crdsmith::terraform {
namespace {

using schema::Schema;

void collect_resources(const Value& module, std::vector<const Value*>& resources) {
  for (const Value& resource : module["resources"].items()) {
    if (resource["mode"].text() != "data") resources.push_back(&resource);
  }
  for (const Value& child : module["child_modules"].items()) collect_resources(child, resources);
}

// Returns whether `value` is the zero value that Terraform stores for an unset field.
bool is_zero(const Value& value) {
  return value.is_null() || value == Value("") || value == Value(false) || value == Value(0) ||
         value == Value::list() || value == Value::map();
}

Value remove_zero_values(const Value& value) {
  Value kept = value.is_map() ? Value::map() : value;
  for (const auto& [key, member] : value.members()) {
    if (!is_zero(member)) kept.ensure(key) = remove_zero_values(member);
  }
  for (Value& item : kept.items()) item = remove_zero_values(item);
  return kept;
}

// Removes zero values from items without list keys, so that explicit zero values compare equal.
std::vector<Value> normalize_items(std::span<const Value> items, const Schema& list) {
  std::vector<Value> copies(std::from_range, items);
  if (list.list_keys.empty()) std::ranges::transform(items, copies.begin(), remove_zero_values);
  return copies;
}

bool contains_sensitive_attribute(const AttributeSchema& attribute_schema) {
  return attribute_schema.is_sensitive ||
         std::ranges::any_of(attribute_schema.fields, [](const auto& field) {
           return contains_sensitive_attribute(field.second);
         });
}

// One value of the state, with the corresponding schemas and spec value.
struct Source {
  const Value& value;
  const Value& sensitive_values;  // The corresponding subtree of `sensitive_values`.
  const AttributeSchema& attribute_schema;
  const Schema& schema;
  const Value& spec;
  std::span<const std::string> keys;  // The keys of the enclosing associative list.
};

class StateConverter {
 public:
  explicit StateConverter(const References& references) : references_(references) {}

  Value convert_section(const std::vector<std::string>& keys, const Source& source,
                        bool computed_only) {
    path_ = Path().append_keys(keys);
    mark_sensitive_paths(source.attribute_schema, source.schema, false);
    Value converted = Value::map();
    for (const Member& field : source.value.members()) {
      const auto attribute_schema = source.attribute_schema.fields.find(field.key);
      if (attribute_schema != source.attribute_schema.fields.end() &&
          attribute_schema->second.is_computed_only == computed_only) {
        add_field(converted, field, source, false);
      }
    }
    return converted;
  }

  std::vector<Path> get_sensitive_paths() const { return {sensitive_.begin(), sensitive_.end()}; }

 private:
  // Uses only the schemas, since the spec can set a field that is absent from the state.
  void mark_sensitive_paths(const AttributeSchema& attribute_schema, const Schema& schema,
                            bool is_element) {
    if (attribute_schema.is_sensitive) sensitive_.insert(path_);
    const bool is_list = schema.type == Schema::Type::List;
    if (is_list || (attribute_schema.is_map && !is_element &&
                    schema.find_additional_properties() != nullptr)) {
      const auto step = path_.enter_step(Path::Wildcard());
      mark_sensitive_paths(
          attribute_schema,
          is_list ? schema.get_item_schema() : *schema.find_additional_properties(),
          is_element || !is_list);
      return;
    }
    for (const auto& [name, inner] : attribute_schema.fields) {
      field_.push_back(name);
      const std::string key = find_property_name(field_, references_, schema);
      if (const Schema* member = schema.find_member(key)) {
        // Without a schema, a block may be a list or an object, so the entire block is redacted.
        const auto step = path_.enter_step(key);
        if (member->type == Schema::Type::Any && contains_sensitive_attribute(inner))
          sensitive_.insert(path_);
        mark_sensitive_paths(inner, *member, false);
      }
      field_.pop_back();
    }
  }

  // `is_element` is true inside a value of the map that the attribute schema describes.
  Value convert_value(const Source& source, bool is_element) {
    const auto& [value, sensitive_values, attribute_schema, schema, spec, keys] = source;
    if (sensitive_values.is_true()) sensitive_.insert(path_);
    // Terraform has no int-or-string, and stores null for an empty list or map.
    if (schema.type == Schema::Type::Any && spec.is_number() && value.text() == to_json(spec))
      return spec;
    if (value.is_null() && is_zero(spec) && (spec.is_list() || attribute_schema.is_map))
      return spec;
    if (value.is_list() && schema.type == Schema::Type::Map && value.items().size() <= 1) {
      if (value.items().empty()) return {};
      return convert_value(
          {value.items()[0], get_item_or_null(sensitive_values, 0), attribute_schema, schema, spec},
          is_element);
    }
    if (value.is_list()) return convert_list(source, is_element);
    if (value.is_map()) {
      Value converted = Value::map();
      for (const Member& field : value.members())
        add_field(converted, field, source, attribute_schema.is_map && !is_element);
      return converted;
    }
    return schema.type == Schema::Type::Map ? wrap_scalar(source) : value;
  }

  static const Value& get_item_or_null(const Value& list, std::size_t index) {
    static const Value kNull;
    return index < list.items().size() ? list.items()[index] : kNull;
  }

  // Converts a scalar to a reference or a secret object. The state contains only the resolved value
  // of a reference by name, so the spec's reference is kept.
  Value wrap_scalar(const Source& source) const {
    const char* key = references_.contains(join_strings(field_, ".")) ? "external" : "value";
    if (source.schema.find_member(key) == nullptr) return source.value;
    if (source.spec.is_map() && source.spec[key].is_null()) return source.spec;
    if (source.value.is_null() || source.value == Value("")) return {};
    return Value::map(
        {{key, source.value.is_string() ? source.value.text() : to_json(source.value)}});
  }

  void add_field(Value& converted, const Member& field, const Source& parent, bool is_data) {
    static const AttributeSchema kUnknown;
    const auto match = parent.attribute_schema.fields.find(field.key);
    const bool is_named = !is_data && match != parent.attribute_schema.fields.end();
    const AttributeSchema& unnamed = is_data ? parent.attribute_schema : kUnknown;
    const AttributeSchema& attribute_schema = is_named ? match->second : unnamed;
    if (is_named) field_.push_back(field.key);
    const std::string key =
        is_named ? find_property_name(field_, references_, parent.schema) : field.key;
    if (const Schema* schema = parent.schema.find_member(key)) {
      const auto step = path_.enter_step(key);
      const Value& spec = parent.spec[key];
      Value value = convert_value(
          {field.value, parent.sensitive_values[field.key], attribute_schema, *schema, spec},
          is_data);
      const bool keeps_zero = !is_named || !spec.is_null() || attribute_schema.is_required ||
                              !schema->default_value.is_null() ||
                              std::ranges::contains(parent.keys, key);
      if (!value.is_null() && (keeps_zero || !is_zero(field.value)))
        converted.ensure(key) = std::move(value);
    }
    if (is_named) field_.pop_back();
  }

  Value convert_list(const Source& source, bool is_element) {
    const auto step = path_.enter_step(Path::Wildcard());
    const auto convert_item = [&](std::size_t index, const Value& spec) {
      return convert_value(
          {source.value.items()[index], get_item_or_null(source.sensitive_values, index),
           source.attribute_schema, source.schema.get_item_schema(), spec, source.schema.list_keys},
          is_element);
    };
    const std::size_t count = source.value.items().size();
    const auto desired = source.spec.items();
    Value converted = Value::list();
    if (!source.attribute_schema.is_set && source.schema.list_type == Schema::ListType::Atomic) {
      for (std::size_t i = 0; i < count; ++i)
        converted.append(convert_item(i, get_item_or_null(source.spec, i)));
      return converted;
    }
    std::vector<bool> is_matched(count);
    std::vector<Value> unmatched_items;
    unmatched_items.reserve(count);
    for (std::size_t i = 0; i < count; ++i) unmatched_items.push_back(convert_item(i, Value()));
    const auto matches =
        fieldpath::match_items(normalize_items(desired, source.schema),
                               normalize_items(unmatched_items, source.schema), source.schema);
    for (const auto& [element, index] : matches) {
      if (index) is_matched[*index] = true;
    }
    std::size_t next_unmatched = 0;
    for (std::size_t i = 0; i < desired.size(); ++i) {
      std::optional<std::size_t> match_index = matches[i].match_index;
      // Without list keys, an item that is a reference by name can be matched only with a remaining
      // unmatched item.
      if (!match_index && source.schema.list_keys.empty()) {
        while (next_unmatched < count && is_matched[next_unmatched]) ++next_unmatched;
        if (next_unmatched < count) match_index = next_unmatched++;
      }
      if (!match_index) continue;
      is_matched[*match_index] = true;
      converted.append(convert_item(*match_index, desired[i]));
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (!is_matched[i]) converted.append(std::move(unmatched_items[i]));
    }
    return converted;
  }

  const References& references_;
  std::vector<std::string> field_;  // The current Terraform path.
  Path path_;
  std::set<Path> sensitive_;
};

}  // namespace

bool is_terraform_state(const Value& document) { return document["format_version"].is_string(); }

Result<Value> find_resource(const Value& state, const std::string& address) {
  std::vector<const Value*> resources;
  collect_resources(state["values"]["root_module"], resources);
  std::vector<std::string> addresses;
  for (const Value* resource : resources) {
    addresses.push_back((*resource)["address"].text());
    if (addresses.back() == address || (address.empty() && resources.size() == 1)) return *resource;
  }
  if (resources.empty())
    return make_bad_input_error(
        "the state has no resources",
        "if the resource does not exist yet, drop " + format_option("live"));
  if (address.empty())
    return make_bad_input_error(
        "the state has " + format_count(resources.size(), "resource"),
        "choose one, as in " + format_option("address") + " " + addresses.front());
  return make_bad_input_error("the state has no resource " + address,
                              suggest_name(address, addresses, "terraform state list shows them"));
}

LiveState convert_resource(const Value& resource, const AttributeSchema& attribute_schema,
                           const Mapping& mapping, const Schema& schema, const Value& spec) {
  StateConverter converter(mapping.references);
  const auto convert_section = [&](const std::vector<std::string>& keys, const Value& desired,
                                   bool computed_only) {
    const Schema* inner = find_schema(schema, keys);
    if (inner == nullptr) return Value::map();
    return converter.convert_section(
        keys, {resource["values"], resource["sensitive_values"], attribute_schema, *inner, desired},
        computed_only);
  };
  return {convert_section(mapping.spec_keys, spec, false),
          convert_section(mapping.status_keys, Value(), true), converter.get_sensitive_paths()};
}

}  // namespace crdsmith::terraform

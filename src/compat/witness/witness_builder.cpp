#include "compat/witness/witness_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "encoding/json/json.hpp"
#include "schema/resource.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;

bool is_present(const SymbolicValue& symbol) {
  return symbol.presence->assigned_sample->value.is_true();
}

// Returns a, b, ..., z, ba, bb, ... for `number` 0, 1, ...
std::string format_base26(std::size_t number) {
  constexpr std::size_t kLetterCount = 26;
  return (number >= kLetterCount ? format_base26(number / kLetterCount) : "") +
         static_cast<char>('a' + number % kLetterCount);
}

// Returns variants of `base` that differ for each `number`. They are not necessarily valid.
std::vector<Value> generate_variants(const Value& base, const Schema& schema, std::size_t number) {
  if (const auto choices = schema.enum_values.items(); !choices.empty())
    return {choices[number % choices.size()]};
  if (base.is_number()) {
    const auto step = static_cast<std::int64_t>(static_cast<double>(number) *
                                                std::max(1.0, schema.multiple_of.value_or(1)));
    const auto start = static_cast<std::int64_t>(std::clamp(base.real(), -1e18, 1e18));
    return {start + step, start - step};
  }
  if (!base.is_string()) return {number % 2 == 1};
  const std::string& text = base.text();
  std::vector<Value> texts;
  for (const std::string& affix : {format_base26(number), std::to_string(number)}) {
    const std::size_t replaced = std::min(affix.size(), text.size());
    texts.insert(texts.end(), {text.substr(0, text.size() - replaced) + affix, text + affix,
                               affix + text.substr(replaced), affix + text});
  }
  return texts;
}

class WitnessBuilder {
 public:
  WitnessBuilder(bool are_distinct, k8s::KubernetesVersion kubernetes_version)
      : are_distinct_(are_distinct), validator_(kubernetes_version) {}

  Value build_value(const SymbolicValue& symbol) {
    for (const auto& [flag, override_value] : symbol.overrides) {
      if (flag->assigned_sample->value.is_true()) return override_value;
    }
    const Sample& sample = *symbol.value->assigned_sample;
    Value value = sample.value;
    if (value.is_list()) fill_list(symbol, static_cast<std::size_t>(sample.size), value);
    if (value.is_map()) fill_map(symbol, static_cast<std::size_t>(sample.size), value);
    return value;
  }

 private:
  void vary_value(Value& value, const Schema& schema, const std::vector<std::string>& keys,
                  std::size_t number) {
    if (value.is_list() && !value.items().empty())
      return vary_value(value.items().front(), schema.get_item_schema(), {}, number);
    if (value.is_map()) {
      std::vector<std::string> varied = keys;
      if (keys.empty()) {
        for (const Member& member : value.members()) varied.push_back(member.key);
      }
      for (const std::string& key : varied) {
        // An enum often determines which other fields are valid.
        const Schema* field = schema.find_member(key);
        if (field == nullptr || value.find(key) == nullptr ||
            (keys.empty() && field->enum_values.is_list()))
          continue;
        vary_value(value.ensure(key), *field, {}, number);
      }
      return;
    }
    for (Value& variant : generate_variants(value, schema, number)) {
      if (variant.type() != value.type() || variant == value) continue;
      if (!validator_.check_constraints(variant, schema).empty() ||
          !validator_.check_rules(variant, schema).empty())
        continue;
      value = std::move(variant);
      return;
    }
  }

  void fill_list(const SymbolicValue& symbol, std::size_t size, Value& list) {
    const Schema& schema = *symbol.old_schema;
    std::unordered_set<std::string> seen;
    for (const SymbolicValue* item : symbol.items) {
      if (!is_present(*item)) continue;
      list.append(build_value(*item));
      seen.insert(to_json(list.items().back()));
    }
    const Value base = list.items().empty() ? Value("a") : list.items().back();
    const bool must_differ = schema.list_type != Schema::ListType::Atomic;
    constexpr std::size_t kMaxExtraAttempts = 50;
    for (std::size_t number = 1; list.items().size() < size; ++number) {
      Value item = base;
      if (must_differ || are_distinct_)
        vary_value(item, schema.get_item_schema(), schema.list_keys, number);
      if (!must_differ || seen.insert(to_json(item)).second || number > size + kMaxExtraAttempts)
        list.append(std::move(item));
    }
  }

  void fill_map(const SymbolicValue& symbol, std::size_t size, Value& map) {
    const bool is_embedded = symbol.old_schema->is_resource && symbol.level != Level::Root;
    const auto is_declared = [&](const std::string& key) {
      return (is_embedded && schema::is_resource_field(key)) ||
             symbol.old_schema->properties.contains(key) ||
             (symbol.new_schema != nullptr && symbol.new_schema->properties.contains(key));
    };
    std::map<std::string, Value> members;
    std::size_t additional_count = 0;
    for (const auto& [key, field] : symbol.fields) {
      if (field->null_input != nullptr && field->null_input->assigned_sample->value.is_true())
        members[key] = Value();
      if (!is_present(*field)) continue;
      members[key] = build_value(*field);
      additional_count += is_declared(key) ? 0 : 1;
    }
    const auto add = [&](const std::string& key, const Value& value) {
      const bool is_added = !is_declared(key) && !symbol.fields.contains(key) &&
                            members.try_emplace(key, value).second;
      additional_count += is_added ? 1 : 0;
      return is_added;
    };
    Value last = "a";
    std::size_t number = 0;
    for (const SymbolicValue* entry : symbol.entries) {
      if (!is_present(*entry) || additional_count >= size) continue;
      last = build_value(*entry);
      for (std::string key = build_value(*entry->key).text(); !add(key, last);)
        key = format_base26(number++);
    }
    while (additional_count < size) add(format_base26(number++), last);
    for (auto& [key, value] : members) map.ensure(key) = std::move(value);
    if (is_embedded) {
      if (!map["apiVersion"].text().contains('/')) map.ensure("apiVersion") = "v1";
      if (map["kind"].text().empty()) map.ensure("kind") = "ConfigMap";
    }
  }

  bool are_distinct_;
  validation::ValueValidator validator_;
};

}  // namespace

Value build_witness(const SymbolicValue& symbol, bool are_distinct,
                    k8s::KubernetesVersion kubernetes_version) {
  return WitnessBuilder(are_distinct, kubernetes_version).build_value(symbol);
}

}  // namespace crdsmith::compat

#include "sampling/object_generator.hpp"

#include <algorithm>
#include <utility>

#include "encoding/json/json.hpp"
#include "sampling/format_bounds.hpp"
#include "sampling/samples.hpp"

namespace crdsmith::sampling {
namespace {

using Type = schema::Schema::Type;

constexpr std::size_t kMaxObjectAttemptCount = 24;
constexpr std::size_t kMaxGeneratedItemCount = 3;
constexpr std::int64_t kMaxGeneratedStringLength = 300;

bool is_scalar_or_enum(const schema::Schema& node) {
  return !node.enum_values.items().empty() ||
         (node.type != Type::List && node.type != Type::Map && node.properties.empty());
}

// Returns values that often expose errors in conversion steps.
Value get_edge_case_values() {
  return *parse_json(
      R"(["a", "b", "web", "a.b-c", "Zz", "", "80", "08", "true", "a/b:c", 0, 1, 80, -1, 0.5,
          true, false, {"a": [1]}])",
      "");
}

}  // namespace

validation::FieldErrorList admit_object_with_status(const validation::Validator& validator,
                                                    Value& object) {
  validation::FieldErrorList errors =
      validator.admit(object, nullptr, {.status = validation::StatusWrite::Validated});
  std::erase_if(errors, [](const validation::FieldError& error) { return error.is_warning; });
  return errors;
}

ObjectGenerator::ObjectGenerator(const schema::Crd& crd, const std::string& version,
                                 std::uint32_t seed, k8s::KubernetesVersion kubernetes_version)
    : validator_(crd, version, kubernetes_version),
      value_validator_(kubernetes_version),
      base_object_(Value::map({{"apiVersion", crd.get_api_version(version)},
                               {"kind", crd.get_kind()},
                               {"metadata", Value::map({{"name", "example"}})}})),
      engine_(seed) {}

std::optional<Value> ObjectGenerator::generate_object() {
  density_ = 3 + draw_index(7);
  return generate_map(validator_.get_schema(), base_object_, [&](Value& object) {
    return admit_object_with_status(validator_, object).empty();
  });
}

const std::vector<Value>& ObjectGenerator::get_scalar_candidates(const Schema& node) {
  const auto [entry, is_new] = scalar_candidates_.try_emplace(&node);
  std::vector<Value>& valid = entry->second;
  if (!is_new) return valid;
  Value candidates = node.enum_values.items().empty() ? get_edge_case_values() : node.enum_values;
  if (const auto* bounds = sampling::find_format_bounds(node.format))
    candidates.append(bounds->example);
  for (sampling::Sample& sample :
       sampling::generate_samples(node, sampling::get_boundary_values(node), {}).values) {
    if (sample.size <= std::max(kMaxGeneratedStringLength, node.length.min.value_or(0)))
      candidates.append(std::move(sample.value));
  }
  for (Value& candidate : candidates.items()) {
    if (!std::ranges::contains(valid, candidate) && value_validator_.admit(candidate, node).empty())
      valid.push_back(std::move(candidate));
  }
  return valid;
}

std::optional<Value> ObjectGenerator::generate_value(const Schema& node) {
  if (is_scalar_or_enum(node)) {
    const std::vector<Value>& values = get_scalar_candidates(node);
    return values.empty() ? std::nullopt : std::optional(values[draw_index(values.size())]);
  }
  if (node.nullable && draw_index(10) == 0) return Value();
  if (node.type == Type::List) return generate_list(node);
  const Value start = node.is_resource ? base_object_ : Value::map();
  return generate_map(node, start,
                      [&](Value& object) { return value_validator_.admit(object, node).empty(); });
}

std::optional<Value> ObjectGenerator::generate_list(const Schema& node) {
  const auto min_count = static_cast<std::size_t>(node.item_count.min.value_or(0));
  const std::size_t desired_count = std::max(min_count, draw_index(kMaxGeneratedItemCount + 1));
  Value list = Value::list();
  for (std::size_t attempt = 0; list.items().size() < desired_count && attempt < desired_count + 2;
       ++attempt) {
    std::optional<Value> item = generate_value(node.get_item_schema());
    if (!item) continue;
    Value extended = list;
    extended.append(*std::move(item));
    if (extended.items().size() < min_count || value_validator_.admit(extended, node).empty())
      list = std::move(extended);
  }
  return value_validator_.admit(list, node).empty() ? std::optional(std::move(list)) : std::nullopt;
}

// Each attempt selects the fields and generates the scalars again. Containers are generated once,
// which avoids a run time that is exponential in the depth.
std::optional<Value> ObjectGenerator::generate_map(const Schema& node, const Value& start,
                                                   const std::function<bool(Value&)>& admit) {
  std::map<std::string, const Schema*> fields;
  for (const auto& [key, property] : node.properties) fields.emplace(key, &property);
  if (const Schema* other = node.find_additional_properties()) {
    for (const char* key : {"a", "b", "web"}) fields.emplace(key, other);
  }
  std::map<std::string, std::optional<Value>> generated;
  for (std::size_t attempt = 0; attempt < kMaxObjectAttemptCount; ++attempt) {
    Value object = start;
    const std::size_t density = attempt == 0 ? density_ : draw_index(10);
    for (const auto& [key, field] : fields) {
      const bool is_included = std::ranges::contains(node.required, key) ||
                               draw_index(10) < (node.is_resource ? 9 : density);
      if (!is_included || start.find(key) != nullptr) continue;
      if (is_scalar_or_enum(*field) || !generated.contains(key))
        generated[key] = generate_value(*field);
      if (const std::optional<Value>& value = generated[key]) object.ensure(key) = *value;
    }
    if (admit(object)) return object;
  }
  return std::nullopt;
}

}  // namespace crdsmith::sampling

#include "conversion/manifests/placeholder_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "encoding/helm/template_renderer.hpp"
#include "k8s/group_version.hpp"
#include "schema/walk.hpp"
#include "value/difference.hpp"

namespace crdsmith::conversion {
namespace {

using schema::Schema;

// As a string, the marker represents the sampled value. As a key, it represents additional members
// of a map.
constexpr std::string_view kMarker = "(crdsmith marker)";

void substitute_sample(Value& value, const Value& sample) {
  if (value.text() == kMarker) {
    value = sample;
    return;
  }
  for (Value& item : value.items()) substitute_sample(item, sample);
  for (const Member& member : value.members())
    substitute_sample(const_cast<Value&>(member.value), sample);
  if (value.find(kMarker) == nullptr) return;
  value.erase(kMarker);
  for (const auto& [key, member] : sample.members()) value.ensure(key) = member;
}

Result<Value> convert_object_body(const Converter& converter, Value object,
                                  std::string_view version) {
  TRY(converter.convert(object, version));
  object.erase("metadata");
  return object;
}

// `marked` contains the marker once. Returns the path of a value that the conversion would change.
Result<std::optional<Path>> find_changed_path(const Converter& converter, const Value& marked,
                                              std::span<const Value> samples,
                                              std::string_view version) {
  const Value converted = TRY(convert_object_body(converter, marked, version));
  for (const Value& sample : samples) {
    Value original = marked;
    substitute_sample(original, sample);
    Value expected = TRY(convert_object_body(converter, original, version));
    Value actual = converted;
    substitute_sample(actual, sample);
    if (actual == expected) continue;
    auto found = compute_differences(actual, expected);
    if (found.empty()) found = compute_differences(expected, actual);
    return found.front().path;
  }
  return std::nullopt;
}

}  // namespace

PlaceholderCheck::PlaceholderCheck(std::span<const Document> rule_documents) {
  for (const Document& document : rule_documents) {
    for (const Value& entry : document.root["versions"].items())
      collect_step_arguments(entry["steps"]);
  }
}

void PlaceholderCheck::collect_step_arguments(const Value& argument) {
  for (const Value& item : argument.items()) collect_step_arguments(item);
  for (const auto& [key, member] : argument.members()) {
    if (key == "values" || key == "back") {
      for (const Member& renamed : member.members())
        enum_values_.insert({renamed.key, renamed.value.text()});
    } else {
      collect_step_arguments(member);
    }
  }
  // An earlier conversion step may have moved the parent, so each suffix of a path is a candidate.
  if (const auto path = Path::parse(argument.text())) {
    for (auto steps = path->get_steps(); !steps.empty(); steps = steps.subspan(1))
      path_suffixes_.emplace(std::from_range, steps);
  }
}

// Adds sample values for `schema` that contain the field at `steps`, and one sample that contains
// only the parent of that field.
void PlaceholderCheck::add_samples(const Schema& schema, std::span<const Path::Step> steps,
                                   std::vector<Value>& samples) const {
  using enum Schema::Type;
  if (steps.empty()) {
    // A conversion step accepts a value of the wrong type only if the step does not read the value.
    samples.append_range(std::array{Value::map({{"sample", 1}}), Value(1), Value("1")});
    if (schema.type == List) samples.push_back(Value::list({"1"}));
    if (schema.type == String || schema.type == Any) samples.append_range(enum_values_);
    return;
  }
  const auto* key = std::get_if<std::string>(&steps.front());
  std::vector<Value> inner;
  if (key == nullptr && (schema.type == List || schema.type == Any)) {
    add_samples(schema.get_item_schema(), steps.subspan(1), inner);
    for (Value& item : inner) samples.push_back(Value::list({std::move(item)}));
    return;
  }
  const Schema* member =
      key != nullptr ? schema.find_member(*key) : schema.find_additional_properties();
  if (schema.type != Map && schema.type != Any) return;
  if (steps.size() == 1) samples.push_back(Value::map());
  if (member != nullptr) add_samples(*member, steps.subspan(1), inner);
  for (Value& value : inner)
    samples.push_back(Value::map({{key != nullptr ? *key : "key", std::move(value)}}));
}

std::vector<Value> PlaceholderCheck::make_samples(const Schema& schema) const {
  std::vector<Value> samples;
  for (const auto& steps : path_suffixes_) add_samples(schema, steps, samples);
  return samples;
}

Result<> PlaceholderCheck::check_object(const Converter& converter, const Value& object,
                                        std::string_view version) {
  const std::string old_version = k8s::get_version(object);
  if (converter.changes_only_api_version(old_version, version)) return {};
  Value marked = object;
  marked.erase("metadata");
  Result<> result;
  const auto check_value = [&](const schema::FieldPath& field_path, Value& value,
                               const Schema* schema) {
    const auto keys = value.members() | std::views::transform(&Member::key);
    const auto placeholder_key = std::ranges::find_if(keys, contains_placeholder);
    const bool has_more_keys = placeholder_key != keys.end();
    if (!result || schema == nullptr || (!has_more_keys && !contains_placeholder(value.text())))
      return result.has_value();
    const std::string placeholder = has_more_keys ? *placeholder_key : value.text();
    const std::string path = field_path.to_path().to_string();
    const std::string cache_key =
        fmt::format("{} {} {} {}", converter.get_crd_name(), old_version, path,
                    join_strings(std::vector<std::string>(std::from_range, keys)));
    if (checked_.contains(cache_key)) return true;

    std::vector<Value> samples = make_samples(*schema);
    if (has_more_keys) {
      // A template action outputs neither a key that the template already contains nor a status.
      std::erase_if(samples, [&](const Value& sample) {
        return sample.members().empty() || value.find(sample.members()[0].key) != nullptr ||
               schema->find_member(sample.members()[0].key) == nullptr ||
               (path.empty() && sample.members()[0].key == "status");
      });
    }
    const Value original = value;
    (has_more_keys ? value.ensure(kMarker) : value) = has_more_keys ? Value("") : Value(kMarker);
    const auto changed = find_changed_path(converter, marked, samples, version);
    value = original;
    if (!changed) {
      result = std::unexpected(changed.error());
    } else if (*changed) {
      result = make_refused_error(
          fmt::format("{} prints {} of {}, and converting to {} changes {}", placeholder,
                      has_more_keys ? "fields" : "the value", path.empty() ? "the object" : path,
                      version, (*changed)->to_string()),
          "convert this template and the chart's values by hand, and leave the file out of "
          "the inputs");
    } else {
      checked_.insert(cache_key);
    }
    return result.has_value();
  };
  schema::walk_value(marked, &converter.get_schema(old_version), {}, check_value);
  return result;
}

}  // namespace crdsmith::conversion

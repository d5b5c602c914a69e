#include "soak/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "encoding/json/json.hpp"

namespace crdsmith::testing::soak {
namespace {

// Between the two writes of an object, this key stores the field sets of its field managers.
constexpr const char* kMemo = "f:crdsmith/memo";
constexpr const char* kShape = "crdsmithShape";

std::string get_api_version_suffix(const Value& object_or_entry) {
  const std::string& api_version = object_or_entry["apiVersion"].text();
  return api_version.substr(api_version.find('/') + 1);
}

Value get_value_at_field_path(const Value& root, const std::vector<std::string>& path,
                              const std::string& prefix = "") {
  const Value* node = &root;
  for (const std::string& step : path) node = &(*node)[prefix + step];
  return *node;
}

std::string get_field_text(const Api& api, const Value& object, const Field& field) {
  const std::string shape =
      object[kShape].is_null() ? get_api_version_suffix(object) : object[kShape].text();
  const Value value = get_value_at_field_path(object, api.get_field_path(field, shape));
  if (field.list == Field::List::None) return value.text();
  std::vector<std::string> names;
  for (const Value& item : value.items()) names.push_back(item["name"].text());
  return join_strings(names);
}

bool is_owned(const Api& api, const Value& object, const Field& field, const std::string& text) {
  return std::ranges::any_of(object["metadata"]["managedFields"].items(), [&](const Value& entry) {
    if (entry["manager"].text() != field.manager) return false;
    std::vector<std::string> path = api.get_field_path(field, get_api_version_suffix(entry));
    const auto contains_field = [&](const Value& fields) {
      const Value node = get_value_at_field_path(fields, path, "f:");
      return field.list == Field::List::Associative
                 ? !node["k:" + to_json(Value::map({{"name", text}}))].is_null()
                 : !node.is_null();
    };
    return contains_field(entry["fieldsV1"]) || contains_field(entry["fieldsV1"][kMemo]);
  });
}

std::vector<std::string> get_version_names(const Value& crd) {
  std::vector<std::string> names;
  for (const Value& version : crd["spec"]["versions"].items()) {
    names.push_back(version["name"].text());
  }
  return names;
}

void check_versions(const Value& crd, const Value& object, std::vector<std::string>& violations) {
  const std::string& name = object["metadata"]["name"].text();
  if (!std::ranges::contains(crd["status"]["storedVersions"].texts(),
                             get_api_version_suffix(object))) {
    violations.push_back(fmt::format("{} is stored as {}, which storedVersions lacks: {}", name,
                                     get_api_version_suffix(object), to_json(object)));
  }
  for (const Value& entry : object["metadata"]["managedFields"].items()) {
    if (std::ranges::contains(get_version_names(crd), get_api_version_suffix(entry))) continue;
    violations.push_back(
        fmt::format("{} has a managedFields entry in the removed version {}, so its next "
                    "write erases all its field managers: {}",
                    name, get_api_version_suffix(entry), to_json(object)));
  }
}

}  // namespace

std::vector<std::string> check_invariants(const Api& api, const StoredState& stored,
                                          const WriteHistory& history,
                                          const WriteHistory::Checkpoint& checkpoint) {
  std::vector<std::string> violations;
  for (const Value& object : stored.objects) check_versions(stored.crd, object, violations);
  for (std::size_t index = 0; index < WriteHistory::kObjectCount; ++index) {
    const std::string name = WriteHistory::get_object_name(index);
    const auto match = std::ranges::find(stored.objects, name, [](const Value& object) {
      return object["metadata"]["name"].text();
    });
    const Value object = match != stored.objects.end() ? *match : Value();
    if (!object.is_null() &&
        history.get_possible_values(checkpoint, index, 0) == std::vector<std::string>{""}) {
      violations.push_back(fmt::format("{} was deleted, and is back: {}", name, to_json(object)));
      continue;
    }
    for (std::size_t i = 0; i < kFields.size(); ++i) {
      const Field& field = kFields.at(i);
      const std::string text = get_field_text(api, object, field);
      const std::vector<std::string> possible = history.get_possible_values(checkpoint, index, i);
      if (!std::ranges::contains(possible, text)) {
        violations.push_back(fmt::format("{} lost a write: {} is '{}', not '{}': {}", name,
                                         field.path, text, join_strings(possible, "' or '"),
                                         to_json(object)));
      } else if (!text.empty() && !is_owned(api, object, field, text)) {
        violations.push_back(fmt::format("{} lost an owner: {} does not own {}: {}", name,
                                         field.manager, field.path, to_json(object)));
      }
    }
  }
  return violations;
}

std::vector<std::string> check_final_state(const Api& api, const StoredState& stored) {
  std::vector<std::string> violations;
  const std::vector<std::string> only_new = {kNew};
  if (get_version_names(stored.crd) != only_new ||
      stored.crd["status"]["storedVersions"].texts() != only_new ||
      !stored.crd["metadata"]["annotations"]["crdsmith/migration"].is_null()) {
    violations.push_back("the CRD is not the final one: " + to_json(stored.crd));
  }
  for (const Value& object : stored.objects) {
    const auto is_crdsmith_entry = [](const Value& entry) {
      return entry["manager"].text().starts_with("crdsmith") || !entry["fieldsV1"][kMemo].is_null();
    };
    if (!object[kShape].is_null() ||
        std::ranges::any_of(object["metadata"]["managedFields"].items(), is_crdsmith_entry)) {
      violations.push_back("an object has only the first of its two writes: " + to_json(object));
    }
    // The next client-side apply removes a field only if the last-applied-configuration annotation
    // contains the field at its new path.
    const Field& field = *std::ranges::find(kFields, Field::Write::ClientSideApply, &Field::write);
    const Value manifest =
        parse_json(object["metadata"]["annotations"][kLastApplied].text(), "").value_or(Value());
    const std::vector<std::string> path = api.get_field_path(field, kNew);
    if (get_value_at_field_path(manifest, path) != get_value_at_field_path(object, path) ||
        (!manifest.is_null() && get_api_version_suffix(manifest) != kNew)) {
      violations.push_back("the last applied manifest is not converted: " + to_json(object));
    }
  }
  return violations;
}

}  // namespace crdsmith::testing::soak

#include "fieldpath/managed_fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::fieldpath {

bool ManagedFieldsEntry::has_same_key(const ManagedFieldsEntry& other) const {
  return manager == other.manager && operation == other.operation &&
         subresource == other.subresource &&
         (operation == "Apply" || api_version == other.api_version);
}

Result<ManagedFields> parse_managed_fields(const Value& object) {
  if (const Value& list = object["metadata"]["managedFields"]; !list.is_null() && !list.is_list())
    return make_bad_input_error("metadata.managedFields must be a list");
  ManagedFields entries;
  for (const Value& item : k8s::get_managed_fields(object)) {
    Result<FieldSet> fields = FieldSet::parse(item["fieldsV1"]);
    const std::string& operation = item["operation"].text();
    if (operation != "Apply" && operation != "Update") {
      fields = make_bad_input_error("the operation must be Apply or Update");
    }
    if (const Value& type = item["fieldsType"]; !type.is_null() && type.text() != "FieldsV1") {
      fields = make_bad_input_error(
          fmt::format("the fieldsType is {}, but only FieldsV1 is supported", type.text()));
    }
    if (!fields) {
      return make_bad_input_error(fmt::format("metadata.managedFields[{}] ({}): {}", entries.size(),
                                              item["manager"].text(), fields.error().message));
    }
    entries.emplace_back(item["manager"].text(), operation, item["apiVersion"].text(),
                         item["subresource"].text(), item["time"].text(), *std::move(fields));
  }
  return entries;
}

Value to_managed_fields(std::span<const ManagedFieldsEntry> entries) {
  Value list = Value::list();
  for (const ManagedFieldsEntry& entry : entries) {
    if (entry.fields.empty()) continue;
    Value item = Value::map({{"apiVersion", entry.api_version},
                             {"fieldsType", "FieldsV1"},
                             {"manager", entry.manager},
                             {"operation", entry.operation}});
    item.ensure("fieldsV1") = entry.fields.to_fields_v1();
    if (!entry.subresource.empty()) item.ensure("subresource") = entry.subresource;
    if (!entry.time.empty()) item.ensure("time") = entry.time;
    list.append(std::move(item));
  }
  // A single empty managedFields entry is the documented way to clear managedFields.
  if (list.items().empty()) list.append(Value::map());
  return list;
}

void merge_entry(ManagedFields& entries, ManagedFieldsEntry entry) {
  const auto existing = std::ranges::find_if(
      entries, [&](const ManagedFieldsEntry& other) { return other.has_same_key(entry); });
  if (existing == entries.end()) {
    entries.push_back(std::move(entry));
    return;
  }
  existing->fields.union_with_set(entry.fields);
  existing->time = std::max(existing->time, entry.time);
}

std::vector<std::string> get_entry_versions(const Value& object) {
  std::vector<std::string> versions;
  for (const Value& item : k8s::get_managed_fields(object)) {
    versions.push_back(k8s::get_version(item));
  }
  return versions;
}

}  // namespace crdsmith::fieldpath

#include "cli/output/ownership_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/time.hpp"
#include "cli/output/console.hpp"
#include "client/request.hpp"
#include "encoding/json/json.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "fieldpath/managed_fields.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::cli {
namespace {

using fieldpath::ManagedFieldsEntry;

struct ManagedField {
  bool is_present = false;
  std::vector<const ManagedFieldsEntry*> owners;
};
using ManagedFieldMap = std::map<Path, ManagedField>;

ManagedFieldMap collect_managed_fields(const Value& object, const fieldpath::ManagedFields& entries,
                                       const std::string& manager) {
  ManagedFieldMap fields;
  for (const ManagedFieldsEntry& entry : entries) {
    entry.fields.for_each_member(object, object,
                                 [&](const Path& path, const Value* value, const Value*) {
                                   ManagedField& field = fields[path];
                                   field.is_present = value != nullptr;
                                   field.owners.push_back(&entry);
                                 });
  }
  std::erase_if(fields, [&](const auto& field) {
    return !manager.empty() &&
           !std::ranges::contains(field.second.owners, manager, &ManagedFieldsEntry::manager);
  });
  return fields;
}

bool is_stale_entry(const ManagedFieldsEntry& entry, const Value& object) {
  return entry.api_version != object["apiVersion"].text();
}

std::string format_age(Timestamp time) {
  const auto seconds = std::max<std::int64_t>((get_current_timestamp() - time).count(), 0);
  for (const auto& [length, unit] : {std::pair(86400, 'd'), {3600, 'h'}, {60, 'm'}}) {
    if (seconds >= length) return fmt::format("{}{}", seconds / length, unit);
  }
  return fmt::format("{}s", seconds);
}

Value redact_secret_data(Value object) {
  if (object["apiVersion"].text() != "v1" || object["kind"].text() != "Secret") return object;
  // The last-applied-configuration annotation contains a copy of the data.
  for (Value* map : {object.find("data"), object.find("stringData"),
                     object.ensure("metadata").find("annotations")}) {
    if (map == nullptr) continue;
    for (const Member& member : map->members()) *map->find(member.key) = "(hidden)";
  }
  return object;
}

class OwnershipTreePrinter {
 public:
  OwnershipTreePrinter(const Value& object, const ManagedFieldMap& fields, bool shows_all)
      : object_(object), fields_(fields), shows_all_(shows_all) {}

  void print_children(const Value& value, bool is_atomic_owned) {
    for (const auto& [key, member] : value.members()) {
      YamlWriter writer;
      writer.write_member(key, Value(), 0);
      std::string label = std::move(writer).take_output();
      const bool is_simple = !label.contains('\n');
      print_node(key, is_simple ? label.substr(0, label.rfind(' ')) : to_json(key) + ":", member,
                 is_atomic_owned);
    }
    for (std::size_t index = 0; const Value& item : value.items())
      print_node(index++, "-", item, is_atomic_owned);
  }

  std::string format_field_managers(const ManagedField& field) const {
    std::vector<std::string> owners;
    for (const ManagedFieldsEntry* entry : field.owners) {
      std::vector<std::string> attributes = {entry->operation};
      if (!entry->subresource.empty()) attributes.push_back(entry->subresource);
      if (const auto time = parse_timestamp(entry->time))
        attributes.push_back(format_age(*time) + " ago");
      if (is_stale_entry(*entry, object_)) attributes.push_back("stale at " + entry->api_version);
      owners.push_back(fmt::format("{} ({})", entry->manager, join_strings(attributes)));
    }
    return join_strings(owners);
  }

 private:
  void print_node(Path::Step step, const std::string& label, const Value& value,
                  bool is_atomic_owned) {
    std::string line = std::string(2 * path_.get_steps().size(), ' ') + label;
    const auto path_scope = path_.enter_step(std::move(step));
    const auto field = fields_.find(path_);
    const auto next = fields_.upper_bound(path_);
    const bool has_owned_children = next != fields_.end() && next->first.starts_with(path_);
    const bool is_owned = field != fields_.end();
    if (!shows_all_ && !is_atomic_owned && !is_owned && !has_owned_children) return;
    if (value.members().empty() && value.items().empty()) line += " " + to_json(value);
    const std::string owners = is_owned ? "  # " + format_field_managers(field->second) : "";
    print_line(Stream::Results,
               escape_text(line) +
                   (is_owned ? apply_style(Stream::Results, TextStyle::Faint, owners) : ""));
    print_children(value, is_atomic_owned || (is_owned && !has_owned_children));
  }

  const Value& object_;
  const ManagedFieldMap& fields_;
  bool shows_all_;
  Path path_;
};

}  // namespace

Result<> print_ownership_tree(const Value& object, const std::string& manager) {
  const fieldpath::ManagedFields entries = TRY(fieldpath::parse_managed_fields(object));
  const ManagedFieldMap fields = collect_managed_fields(object, entries, manager);
  Value redacted = redact_secret_data(object);
  redacted.ensure("metadata").erase("managedFields");
  OwnershipTreePrinter tree(object, fields, manager.empty());
  print_line(Stream::Results, escape_text(fmt::format("--- # {} {}", object["kind"].text(),
                                                      k8s::format_object_name(object))));
  tree.print_children(redacted, false);
  for (const auto& [path, field] : fields) {
    if (field.is_present) continue;
    print_line(Stream::Results,
               escape_text(fmt::format("# Owned, but absent: {}: {}", path.to_string(),
                                       tree.format_field_managers(field))));
  }
  if (entries.empty())
    print_line(Stream::Results,
               "# No managedFields. kubectl get needs --show-managed-fields to print them.");
  return {};
}

Result<Value> build_ownership_report(const Value& object, const std::string& manager) {
  const fieldpath::ManagedFields entries = TRY(fieldpath::parse_managed_fields(object));
  Value fields = Value::list();
  for (const auto& [path, field] : collect_managed_fields(object, entries, manager)) {
    Value owners = Value::list();
    for (const ManagedFieldsEntry* entry : field.owners) {
      owners.append(Value::map({{"manager", entry->manager},
                                {"operation", entry->operation},
                                {"subresource", entry->subresource},
                                {"apiVersion", entry->api_version},
                                {"time", entry->time},
                                {"stale", is_stale_entry(*entry, object)}}));
    }
    fields.append(Value::map(
        {{"path", path.to_string()}, {"present", field.is_present}, {"owners", owners}}));
  }
  return Value::map(
      {{"kind", object["kind"]}, {"name", k8s::format_object_name(object)}, {"fields", fields}});
}

}  // namespace crdsmith::cli

#include <algorithm>
#include <set>

#include "validation/crd/checks.hpp"

namespace crdsmith::validation::crd {
namespace {

constexpr std::string_view kListType = "x-kubernetes-list-type";
constexpr std::string_view kMapType = "x-kubernetes-map-type";
constexpr std::string_view kKeys = "x-kubernetes-list-map-keys";

void check_set_item(const FieldContext& item) {
  constexpr std::string_view kDetail =
      "must be atomic as item of a list with x-kubernetes-list-type=set";
  if (item.get_text("type") == "array" && item.has_member(kListType) &&
      item.get_text(kListType) != "atomic")
    item.add_invalid_error(kListType, kDetail);
  // The API server quotes the list type in this error too.
  if (item.get_text("type") == "object" && item.get_text(kMapType) != "atomic")
    item.add_invalid_error_with_value(kMapType, item[kListType], kDetail);
}

void check_list_map_key(const FieldContext& item, const std::string& name) {
  const FieldContext key = item.get_property(name);
  if (item.get_text("type") == "object" &&
      (key.get_text("type") == "array" || key.get_text("type") == "object")) {
    key.add_invalid_error_with_value(
        "type", "object", "must be a scalar type if parent array's x-kubernetes-list-type is map");
  }
  if (!key.has_member("default") && !std::ranges::contains(item["required"].items(), Value(name))) {
    key.add_required_error(
        "default",
        "this property is in x-kubernetes-list-map-keys, so it must have a default or be "
        "a required property");
    key.set_last_error_code(FieldError::Code::OptionalListMapKey);
  }
  if (key.has_member("nullable"))
    key.add_forbidden_error(
        "nullable", "this property is in x-kubernetes-list-map-keys, so it cannot be nullable");
}

void check_associative_list(const FieldContext& list) {
  if (!list.has_nonempty_member(kKeys))
    list.add_required_error(kKeys, "must not be empty if x-kubernetes-list-type is map");
  if (!list.has_member("items")) {
    list.add_required_error("items", "must have a schema if x-kubernetes-list-type is map");
    return;
  }
  if (!list["items"].is_map()) {
    list.add_invalid_error("items",
                           "must only have a single schema if x-kubernetes-list-type is map");
    return;
  }
  const FieldContext item = list.get_child("items");
  const bool is_object = item.get_text("type") == "object";
  if (!is_object)
    item.add_invalid_error("type",
                           "must be object if parent array's x-kubernetes-list-type is map");
  std::set<std::string> seen;
  for (const std::string& name : list[kKeys].texts()) {
    if (item["properties"].find(name) != nullptr) {
      check_list_map_key(item, name);
    } else if (is_object) {
      list.add_invalid_slice_error(kKeys, list[kKeys],
                                   "entries must all be names of item properties");
    }
    if (!seen.insert(name).second && is_object)
      list.add_invalid_slice_error(kKeys, list[kKeys], "must not contain duplicate entries");
  }
}

}  // namespace

void check_list_and_map_types(const FieldContext& node) {
  if (node.has_member(kMapType)) {
    if (node.get_text("type") != "object")
      node.add_required_or_invalid_error("type",
                                         "must be object if x-kubernetes-map-type is specified");
    node.check_enum(kMapType, {"atomic", "granular"});
  }
  const std::string& list_type = node.get_text(kListType);
  if (node.has_nonempty_member(kKeys) && list_type != "map")
    node.add_required_or_invalid_error(kListType,
                                       "must be map if x-kubernetes-list-map-keys is non-empty");
  if (!node.has_member(kListType)) return;

  if (node.get_text("type") != "array") {
    node.add_required_or_invalid_error("type",
                                       "must be array if x-kubernetes-list-type is specified");
  } else if (list_type == "set") {
    check_set_item(node.get_child("items"));
  }
  node.check_enum(kListType, {"atomic", "set", "map"});
  if (list_type == "map") check_associative_list(node);
  if ((list_type == "map" || list_type == "set") && node["items"]["nullable"].is_true()) {
    node.get_child("items").add_forbidden_error(
        "nullable", "cannot be nullable when x-kubernetes-list-type is " + list_type);
  }
}

}  // namespace crdsmith::validation::crd

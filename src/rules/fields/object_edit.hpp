#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fieldpath/field_set.hpp"
#include "k8s/kubernetes_version.hpp"
#include "rules/arguments.hpp"
#include "schema/schema.hpp"

namespace crdsmith::rules {

// The mapping with which `restore` converts a value that the controller changed back to the field
// that the user wrote.
struct ReverseMapping {
  std::vector<std::string> keys;  // The field that contains the value after normalization.
  // Converts `value` to the type of the user's field, whose schema is `target`. Returns
  // std::nullopt if that field cannot represent `value`. The function is empty if the user's field
  // did not supply the value.
  std::function<std::optional<Value>(const Value& value, const schema::Schema& target)> convert;
};

// One change that normalization made. `restore` reverts the changes in reverse order.
struct Change {
  Path scope;  // Has concrete indexes and keys in place of [*].
  std::vector<std::string> keys;
  std::optional<Value> before;  // `std::nullopt` if the field was absent.
  std::size_t created_parent_count = 0;
  const std::vector<std::string>* list_keys = nullptr;  // The field rule's `key` argument.
  std::string advice;          // The deprecation advice; empty unless the field is deprecated.
  bool only_if_empty = false;  // Reverted only if the field is then an empty map.
  // Set on the first change of a group, which is the change to the field that the user wrote.
  const ReverseMapping* reverse_mapping = nullptr;
  bool continues_group = false;  // Reverted together with the previous change.
};

struct NormalizeOptions {
  // The field manager of the controller; the user did not write its fields.
  std::string controller;
  // The result replaces the user's manifest, so it will be defaulted and normalized again.
  bool is_manifest = false;
  // The releases on which a value that `restore` writes to a deprecated field must be valid.
  k8s::KubernetesVersionRange kubernetes_versions;
};

// Edits one object and its managedFields. Each `keys` parameter is relative to the value that
// `for_each_in_scope` is visiting.
class ObjectEdit {
 public:
  enum class Owner : std::uint8_t { None, Controller, User };

  // `log` may be null.
  ObjectEdit(Value& object, const schema::Schema& schema, const NormalizeOptions& options,
             std::vector<Change>* log)
      : object_(object), schema_(schema), options_(options), log_(log) {}

  // Calls `visit` for each value that matches `field.scope`. `list_keys` is recorded in the change
  // log.
  Result<> for_each_in_scope(const FieldRef& field, const std::vector<std::string>& list_keys,
                             const std::function<Result<>()>& visit);

  // Returns nullptr if the field is absent; a null value counts as present. Returns an error if an
  // ancestor is not an object.
  Result<Value*> find(const std::vector<std::string>& keys) const;
  // `advice` names the replacement for a deprecated field or value.
  Result<> set_field(const std::vector<std::string>& keys, Value value,
                     const std::string& advice = {});
  Value remove_field(const std::vector<std::string>& keys, const std::string& advice);
  // Makes `restore` remove the field at `keys`, which the user did not write.
  void mark_generated_field(const std::vector<std::string>& keys);

  std::size_t get_change_count() const { return log_ != nullptr ? log_->size() : 0; }
  // Groups the changes from index `first` to the end of the change log. `mapping` must outlive the
  // log.
  void group_changes(std::size_t first, const ReverseMapping& mapping);

  Owner get_owner(const std::vector<std::string>& keys);
  // Transfers the ownership of `from` to the field at `to` followed by `suffix`. If `to` is empty,
  // removes the ownership.
  void move_ownership(const std::vector<std::string>& from, const std::vector<std::string>& to,
                      const std::vector<std::string>& suffix = {});
  // Stores the results of `move_ownership` in the object's managedFields.
  void write_managed_fields();

  // Returns nullptr if the schema does not declare the field.
  const schema::Schema* find_schema(std::span<const std::string> keys) const;
  bool is_from_cluster() const;
  const NormalizeOptions& get_options() const { return options_; }
  std::string format_path(const std::vector<std::string>& keys) const {
    return path_.append_keys(keys).to_string();
  }

 private:
  struct OwnedFields {
    fieldpath::FieldSet fields;  // Empty if the entry's fieldsV1 is malformed.
    bool is_controller = false;
    bool is_modified = false;
  };

  // Returns one item for each managedFields entry. The entries are parsed on the first call.
  std::span<OwnedFields> get_owned_fields();
  Result<> visit_scope(Value& value, std::span<const Path::Step> steps,
                       const std::function<Result<>()>& visit);
  // Returns the fieldsV1 path of the field, or `std::nullopt` if it is inside an atomic list or
  // map.
  std::optional<std::vector<std::string>> get_path_elements(
      const std::vector<std::string>& keys) const;
  Change* log_change(const std::vector<std::string>& keys, const Value* before);

  Value& object_;
  const schema::Schema& schema_;
  const NormalizeOptions& options_;
  std::vector<Change>* log_;
  std::vector<OwnedFields> owned_fields_;
  Path path_;
  Value* container_ = nullptr;
  const std::vector<std::string>* list_keys_ = nullptr;
};

}  // namespace crdsmith::rules

#include "validation/object/validator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "k8s/object_meta.hpp"
#include "k8s/release_changes.hpp"
#include "schema/coerce.hpp"
#include "validation/metadata/metadata.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation {
namespace {

constexpr FieldPath kMetadata{.key = "metadata"};
// A placeholder for the five random characters that the API server appends to a truncated
// generateName.
constexpr std::string_view kGeneratedSuffix = "xxxxx";
constexpr std::size_t kMaxNamePrefixLength = 58;

bool is_unknown_field(const FieldError& error) {
  return error.reason == FieldError::Reason::UnknownField;
}

bool is_cel_blocking_error(const FieldError& error) {
  using enum FieldError::Reason;
  return !error.is_warning &&
         std::ranges::contains(std::array{NotSupported, Required, TooLong, TooMany, TypeInvalid},
                               error.reason);
}

void evaluate_rules_unless_blocked(const CorrelatedValue& correlated, std::string_view field,
                                   FieldErrorList& errors) {
  if (!correlated.get_schema().has_rules) return;
  if (std::ranges::none_of(errors, is_cel_blocking_error))
    return evaluate_rules(correlated, field, errors);
  errors.push_back(
      make_invalid_error_with_value(std::string(field), correlated.get_value(), {},
                                    "some validation rules were not checked because the object was "
                                    "invalid; correct the existing errors to complete validation",
                                    correlated.get_schema().environment.version));
  errors.back().code = FieldError::Code::RulesSkipped;
}

// If the old value has any list type error, all list type errors of the new value are ratcheted.
void check_new_list_types(const CorrelatedValue& correlated, std::string_view field,
                          FieldErrorList& errors) {
  const std::size_t previous_count = errors.size();
  check_list_types(correlated.get_value(), correlated.get_schema(), field, errors);
  if (errors.size() == previous_count || correlated.get_old_value() == nullptr) return;
  FieldErrorList old_errors;
  check_list_types(*correlated.get_old_value(), correlated.get_schema(), field, old_errors);
  if (!old_errors.empty()) errors.resize(previous_count);
}

// Prunes and defaults `value`. Returns false if the API server cannot decode it.
bool prune_and_default_object(Value& value, const CompiledSchema& compiled, RootKind root_kind,
                              std::string_view field, FieldErrorList& errors) {
  const FieldPath path{.key = field};
  for (const schema::PrunedField& pruned : schema::prune_unknown_fields(value, *compiled.node)) {
    errors.push_back(make_unknown_field_error(path.make_field_path(pruned.field).to_dotted_string(),
                                              pruned.position));
  }
  schema::apply_defaults(value, *compiled.node);
  return decode_embedded_resources(value, compiled, root_kind, field, errors);
}

void append_errors(FieldErrorList& errors, FieldErrorList added_errors) {
  errors.insert(errors.end(), std::move_iterator(added_errors.begin()),
                std::move_iterator(added_errors.end()));
}

FieldErrorList remove_duplicate_errors(FieldErrorList errors) {
  if (errors.size() < 2) return errors;
  std::set<std::tuple<std::string, std::string, bool>> seen;
  std::erase_if(errors, [&](const FieldError& error) {
    return !seen.emplace(error.field, error.message, error.is_warning).second;
  });
  return errors;
}

// Removes the fields that the API server overwrites.
void prepare_metadata(Value& metadata, bool is_create, bool is_namespaced) {
  for (const char* key : {"creationTimestamp", "generation", "selfLink"}) metadata.erase(key);
  if (!is_namespaced) metadata.erase("namespace");
  for (const char* key : {"deletionGracePeriodSeconds", "deletionTimestamp", "uid"}) {
    if (is_create) metadata.erase(key);
  }
}

// Copies the server-set metadata of `object` to `old`, for CEL validation rules that compare whole
// objects. The generation differs if anything outside metadata changed.
void copy_server_set_metadata(Value& old, const Value& object) {
  const auto is_unchanged = [&](const Member& member) {
    return member.key == "metadata" || old[member.key] == member.value;
  };
  Value& metadata = old.ensure("metadata");
  k8s::remove_server_fields(metadata);
  for (const k8s::ObjectMetaField& field : k8s::kObjectMetaFields) {
    if (!field.is_set_by_server) continue;
    if (const Value* new_value = object["metadata"].find(field.name))
      metadata.ensure(field.name) = *new_value;
  }
  if (!std::ranges::all_of(object.members(), is_unchanged)) metadata.ensure("generation") = 0;
}

}  // namespace

bool has_errors(const FieldErrorList& errors) {
  return !std::ranges::all_of(errors, &FieldError::is_warning);
}

ValueValidator::ValueValidator(k8s::KubernetesVersion kubernetes_version)
    : cache_(std::make_shared<CompiledSchemaCache>(cel::Environment{kubernetes_version})) {}

FieldErrorList ValueValidator::admit(Value& value, const schema::Schema& node,
                                     std::string_view field) const {
  const CompiledSchema& compiled = cache_->get_compiled_schema(node);
  FieldErrorList errors;
  if (!prune_and_default_object(value, compiled, RootKind::Subtree, field, errors)) return errors;
  append_errors(errors, check_constraints(value, node, field));
  evaluate_rules_unless_blocked({value, nullptr, compiled}, field, errors);
  return errors;
}

FieldErrorList ValueValidator::check_constraints(const Value& value, const schema::Schema& node,
                                                 std::string_view field, const Value* old) const {
  const CorrelatedValue correlated(value, old, cache_->get_compiled_schema(node));
  FieldErrorList errors;
  check_keywords(correlated, field, errors);
  check_embedded_resources(value, correlated.get_schema(), RootKind::Subtree, field, errors);
  check_new_list_types(correlated, field, errors);
  return remove_duplicate_errors(std::move(errors));
}

bool ValueValidator::satisfies_keywords(const Value& value, const schema::Schema& node) const {
  return validation::satisfies_keywords(value, cache_->get_compiled_schema(node));
}

FieldErrorList ValueValidator::check_rules(const Value& value, const schema::Schema& node,
                                           std::string_view field, const Value* old) const {
  FieldErrorList errors;
  evaluate_rules({value, old, cache_->get_compiled_schema(node)}, field, errors);
  return errors;
}

struct Validator::State {
  State(const schema::Crd& crd, std::string_view version, k8s::KubernetesVersion kubernetes_version)
      : schema(crd.build_schema(version)),
        cache({kubernetes_version}),
        compiled(cache.get_compiled_schema(schema)),
        is_pruning_enabled(crd.is_pruning_enabled()),
        is_namespaced(crd.is_namespaced()),
        has_status_subresource(crd.get_version(version)["subresources"]["status"].is_map()),
        scale(crd.get_version(version)["subresources"]["scale"]) {}

  bool decode_object(Value& object, FieldErrorList& errors) const {
    Value& metadata = object.ensure("metadata");
    if (metadata.position().line == 0) metadata.set_position(object.position());
    if (std::optional<FieldError> mismatch = decode_metadata(metadata, kMetadata, errors)) {
      errors.push_back(*std::move(mismatch));
      return false;
    }
    if (is_pruning_enabled)
      return prune_and_default_object(object, compiled, RootKind::Object, {}, errors);
    // Without pruning, nulls are preserved too, and the CRD cannot have defaults.
    schema::normalize_numbers(object);
    return decode_embedded_resources(object, compiled, RootKind::Object, {}, errors);
  }

  FieldErrorList validate_write(Value& object, Value* old) const {
    FieldErrorList errors;
    Value& metadata = object.ensure("metadata");
    prepare_metadata(metadata, old == nullptr, is_namespaced);
    remove_duplicate_owner_references(metadata, errors);
    const Value& prefix = metadata["generateName"];
    const bool is_unnamed = metadata["name"].is_null();
    if (is_unnamed && prefix.is_null()) {
      errors.push_back(
          make_required_error("metadata.name", metadata, "name or generateName is required"));
    } else if (is_unnamed) {
      Value name = prefix.text().substr(0, kMaxNamePrefixLength).append(kGeneratedSuffix);
      name.set_position(prefix.position());
      metadata.ensure("name") = std::move(name);
    }
    const k8s::KubernetesVersion version = compiled.environment.version;
    check_metadata(
        metadata, kMetadata,
        {version, old != nullptr ? NameFormat::PathSegment : NameFormat::Subdomain, old == nullptr},
        errors);
    if (old != nullptr) {
      check_metadata_update(metadata, (*old)["metadata"], errors);
      if (!schema.x_validations.is_null()) copy_server_set_metadata(*old, object);
    }

    const CorrelatedValue correlated = CorrelatedValue::from_object(object, old, compiled);
    check_keywords(correlated, {}, errors);
    check_scale_spec(object, scale, errors);
    check_scale_status(object, scale, errors);
    check_embedded_resources(object, compiled, RootKind::Object, {}, errors);
    check_new_list_types(correlated, {}, errors);
    evaluate_rules_unless_blocked(correlated, {}, errors);
    if (!has_errors(errors)) {
      check_new_finalizer_names(metadata, old != nullptr ? (*old)["metadata"] : Value(), version,
                                errors);
    }
    return errors;
  }

  // Validates a write of `status` to `object` through the status subresource.
  FieldErrorList validate_status_write(Value& object, Value status) const {
    const Value old = object;
    const Value& written = object.ensure("status") = std::move(status);
    FieldErrorList errors;
    const k8s::KubernetesVersion version = compiled.environment.version;
    const bool is_ratcheted = k8s::has_change(version, k8s::Change::StatusRatcheting);
    if (const CompiledSchema* status_schema = compiled.find_member("status")) {
      check_keywords({written, is_ratcheted ? old.find("status") : nullptr, *status_schema},
                     k8s::has_change(version, k8s::Change::StatusErrorPaths) ? "status" : "",
                     errors);
    }
    check_scale_status(object, scale, errors);
    const CorrelatedValue correlated = CorrelatedValue::from_object(object, &old, compiled);
    check_new_list_types(correlated, {}, errors);
    evaluate_rules_unless_blocked(correlated, {}, errors);
    for (FieldError& error : errors) error.is_warning &= is_ratcheted;
    return errors;
  }

  // The API server applies the default of a dropped status when it reads the object.
  void restore_default_status(Value& object) const {
    const CompiledSchema* status = compiled.find_member("status");
    if (status == nullptr || status->node->default_value.is_null()) return;
    if (object.find("status") == nullptr) {
      Value& restored = object.ensure("status") = status->node->default_value;
      schema::apply_defaults(restored, *status->node);
    }
  }

  FieldErrorList validate_object_and_status(Value& object, Value* old,
                                            StatusWrite status_write) const {
    if (!has_status_subresource) return validate_write(object, old);
    std::optional<Value> status;
    if (Value* new_value = object.find("status")) status = std::move(*new_value);
    object.erase("status");
    if (const Value* old_status = old != nullptr ? old->find("status") : nullptr) {
      object.ensure("status") = *old_status;
    }
    FieldErrorList errors = validate_write(object, old);
    restore_default_status(object);
    if (status && status_write == StatusWrite::Validated) {
      append_errors(errors, validate_status_write(object, *std::move(status)));
    }
    return errors;
  }

  schema::Schema schema;
  CompiledSchemaCache cache;
  const CompiledSchema& compiled;
  bool is_pruning_enabled;
  bool is_namespaced;
  bool has_status_subresource;
  Value scale;
};

Validator::Validator(const schema::Crd& crd, std::string_view version,
                     k8s::KubernetesVersion kubernetes_version)
    : state_(std::make_shared<State>(crd, version, kubernetes_version)) {}

const schema::Schema& Validator::get_schema() const { return state_->schema; }

FieldErrorList Validator::admit(Value& object, const Value* old, const Options& options) const {
  FieldErrorList errors;
  const bool is_decoded = state_->decode_object(object, errors);
  if (options.fields == FieldValidation::Ignore) std::erase_if(errors, is_unknown_field);
  for (FieldError& error : errors) {
    error.is_warning = options.fields == FieldValidation::Warn && is_unknown_field(error);
  }
  if (!is_decoded || (has_errors(errors) && !options.continues_after_unknown_fields)) return errors;

  std::optional<Value> stored;
  if (old != nullptr) {
    FieldErrorList ignored;
    state_->decode_object(stored.emplace(*old), ignored);
  }
  const bool is_named = !object["metadata"]["name"].is_null();
  append_errors(errors, state_->validate_object_and_status(object, stored ? &*stored : nullptr,
                                                           options.status));
  if (!is_named) object.ensure("metadata").erase("name");
  return remove_duplicate_errors(std::move(errors));
}

}  // namespace crdsmith::validation

#include "compat/witness/differential_validator.hpp"

#include <algorithm>

#include "compat/witness/whole_floats.hpp"
#include "schema/coerce.hpp"
#include "validation/metadata/metadata.hpp"
#include "validation/object/stages.hpp"
#include "value/difference.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;
using validation::FieldValidation;
using ValuePredicate = std::function<bool(const Value& value)>;

// Returns whether a value at the first `steps` steps of the obligation's path satisfies
// `predicate`.
bool has_match_at_path(const Obligation& obligation, std::size_t steps, const Value& value,
                       const Schema* old_node, const Schema* new_node,
                       const ValuePredicate& predicate, std::size_t step = 0) {
  if (step == steps) return predicate(value);
  const auto has_match_in_child = [&](const Value& inner, const auto& get_child_schema) {
    return has_match_at_path(
        obligation, steps, inner, old_node != nullptr ? get_child_schema(*old_node) : nullptr,
        new_node != nullptr ? get_child_schema(*new_node) : nullptr, predicate, step + 1);
  };
  if (obligation.in_list[step]) {
    return std::ranges::any_of(value.items(), [&](const Value& item) {
      return has_match_in_child(item, [](const Schema& list) { return &list.get_item_schema(); });
    });
  }
  const auto* key = std::get_if<std::string>(&obligation.path.get_steps()[step]);
  return std::ranges::any_of(value.members(), [&](const Member& member) {
    const auto is_other = [&](const Schema* map) {
      return map == nullptr || map->find_member(member.key) == map->find_additional_properties();
    };
    return (key != nullptr ? member.key == *key : is_other(old_node) && is_other(new_node)) &&
           has_match_in_child(member.value,
                              [&](const Schema& map) { return map.find_member(member.key); });
  });
}

Value prune_and_default_object(Value object, const Schema& schema) {
  schema::prune_unknown_fields(object, schema);
  schema::apply_defaults(object, schema);
  return object;
}

// Defaulting converts integer-valued floats to integers, as kubectl does. A `1.0` that a client
// sends directly is decoded as a float, so this function copies the floats of `request` back into
// `admitted`.
void restore_integer_valued_floats(Value& admitted, const Value& request) {
  if (request.type() == Value::Type::Real && admitted.is_number()) admitted = request;
  for (std::size_t index = 0; index < std::min(admitted.items().size(), request.items().size());
       ++index)
    restore_integer_valued_floats(admitted.items()[index], request.items()[index]);
  for (const auto& [key, member] : request.members()) {
    if (Value* admitted_member = admitted.find(key))
      restore_integer_valued_floats(*admitted_member, member);
  }
}

// Returns whether a CEL validation rule or the scale subresource rejects `admitted` with the
// integer-valued floats of `request` restored.
bool rejects_integer_valued_floats(Value admitted, const Value& request, const Value* previous,
                                   const Schema& schema, const Value& scale,
                                   k8s::KubernetesVersion kubernetes_version) {
  restore_integer_valued_floats(admitted, request);
  const Value stored = previous != nullptr ? prune_and_default_object(*previous, schema) : Value();
  validation::FieldErrorList errors =
      validation::ValueValidator(kubernetes_version)
          .check_rules(admitted, schema, {}, previous != nullptr ? &stored : nullptr);
  validation::check_scale_spec(admitted, scale, errors);
  validation::check_scale_status(admitted, scale, errors);
  return validation::has_errors(errors);
}

bool has_unnormalized_metadata(const Value& resource) {
  Value metadata = resource["metadata"];
  validation::FieldErrorList ignored;
  return metadata.is_map() && !validation::decode_metadata(metadata, {}, ignored) &&
         metadata != resource["metadata"];
}

// Returns whether the field of the `scale` subresource at `path` is invalid in `object`.
bool violates_scale(const Value& object, const Value& scale, const Path& path) {
  validation::FieldErrorList errors;
  validation::check_scale_spec(object, scale, errors);
  validation::check_scale_status(object, scale, errors);
  return std::ranges::any_of(errors, [&](const validation::FieldError& error) {
    return Path().append_keys(split_nonempty_parts(error.field, '.')) == path;
  });
}

}  // namespace

bool evaluate_rule(const validation::CompiledRule& rule, const Schema& node, const Value& value,
                   const Value* previous) {
  if (!rule.rule || value.is_null()) return true;
  const cel::Arena arena(rule.rule->get_environment().version);
  const std::optional<cel::Datum> before =
      previous != nullptr ? std::optional(cel::Datum::wrap_value(*previous, node)) : std::nullopt;
  const std::array values = {cel::Datum::wrap_value(value, node),
                             rule.has_optional_old_self ? cel::Datum::make_optional(before)
                                                        : before.value_or(cel::Datum())};
  const cel::Datum result = rule.rule->evaluate(values).value;
  return result.get_kind() == cel::Kind::Bool && result.get_bool();
}

Value ReadPath::read_stored_value(Value admitted) const {
  // Only the storage version's defaults apply to a read.
  Value stored = prune_and_default_object(std::move(admitted), *storage);
  schema::prune_unknown_fields(stored, *reader);
  schema::prune_nulls(stored, *reader);
  return stored;
}

DifferentialValidator::DifferentialValidator(const schema::Crd& old_crd, const schema::Crd& new_crd,
                                             const std::string& version,
                                             k8s::KubernetesVersion kubernetes_version)
    : kubernetes_version_(kubernetes_version),
      old_(old_crd, version, kubernetes_version),
      new_(new_crd, version, kubernetes_version),
      api_version_(old_crd.get_api_version(version)),
      kind_(old_crd.get_kind()),
      is_namespaced_(old_crd.is_namespaced()),
      old_subresources_(old_crd.get_version(version)["subresources"]),
      new_subresources_(new_crd.get_version(version)["subresources"]) {}

DifferentialValidator DifferentialValidator::copy_with_read_paths(const ReadPath& old_path,
                                                                  const ReadPath& new_path) const {
  DifferentialValidator copy = *this;
  copy.read_paths_ = {old_path, new_path};
  return copy;
}

void DifferentialValidator::set_object_identity(Value& object) const {
  object.ensure("apiVersion") = api_version_;
  object.ensure("kind") = kind_;
  if (is_namespaced_) object.ensure("metadata").ensure("namespace") = "default";
}

bool DifferentialValidator::violates_obligation(const Obligation& obligation, const Value& object,
                                                const Value* previous) const {
  const std::size_t steps = obligation.path.get_steps().size();
  const auto has_match = [&](const Value& root, const ValuePredicate& predicate) {
    return has_match_at_path(obligation, steps, root, &get_old_schema(), &get_new_schema(),
                             predicate);
  };
  if (obligation.kind == Obligation::Kind::IsAbsent)
    return has_match(object, [](const Value&) { return true; });
  if (obligation.kind == Obligation::Kind::IsNotNull ||
      obligation.kind == Obligation::Kind::IsNotNullInput)
    return has_match(object, [](const Value& value) { return value.is_null(); });
  if (obligation.kind == Obligation::Kind::IsNormalized)
    return has_match(object, has_unnormalized_metadata);
  if (obligation.kind == Obligation::Kind::IsWithinCostLimit) return exceeds_cost_limit(object);

  if (obligation.kind == Obligation::Kind::IsSpecified) {
    const auto& key = std::get<std::string>(obligation.path.get_steps().back());
    return has_match_at_path(
        obligation, steps - 1, object, &get_old_schema(), &get_new_schema(),
        [&](const Value& map) { return map.is_map() && map.find(key) == nullptr; });
  }
  const validation::ValueValidator value_validator(kubernetes_version_);
  const Value stored =
      previous != nullptr ? prune_and_default_object(*previous, get_new_schema()) : Value();
  Value admitted = prune_and_default_object(object, get_new_schema());
  if (depends_on_integer_valued_floats(object, kubernetes_version_))
    restore_integer_valued_floats(admitted, object);
  if (obligation.kind == Obligation::Kind::IsValidScaleField)
    return violates_scale(admitted, new_subresources_["scale"], obligation.path);
  if (new_subresources_["status"].is_map() && steps == 0 && object.find("status") == nullptr)
    admitted.erase("status");
  return has_match(admitted, [&](const Value& value) {
    switch (obligation.kind) {
      case Obligation::Kind::SatisfiesRule:
        if (!obligation.on_update || !obligation.rule.uses_old_self)
          return !evaluate_rule(obligation.rule, *obligation.new_node, value, nullptr);
        return has_match(stored, [&](const Value& before) {
          return !before.is_null() &&
                 !evaluate_rule(obligation.rule, *obligation.new_node, value, &before);
        });
      case Obligation::Kind::IsResource: {
        Value copy = value;
        return !value_validator.admit(copy, *obligation.new_node).empty();
      }
      default:
        return !value_validator.check_constraints(value, *obligation.keywords).empty();
    }
  });
}

bool DifferentialValidator::exceeds_cost_limit(const Value& object) const {
  // Validates `object` as an update of itself, so that CEL transition rules are evaluated too.
  Value admitted = object;
  const validation::Options options{FieldValidation::Ignore, validation::StatusWrite::Validated};
  return std::ranges::any_of(new_.admit(admitted, &object, options), [](const auto& error) {
    return error.code == validation::FieldError::Code::CostLimitExceeded;
  });
}

std::optional<FindingClass> DifferentialValidator::classify_outcome(const Value& object,
                                                                    const Value* previous) const {
  const validation::Options strict{.status = validation::StatusWrite::Validated};
  if (previous != nullptr) {
    Value stored = *previous;
    if (validation::has_errors(old_.admit(stored, nullptr, strict))) return std::nullopt;
  }
  Value before = object;
  if (validation::has_errors(old_.admit(before, previous, strict))) return std::nullopt;
  const bool has_whole_floats = depends_on_integer_valued_floats(object, kubernetes_version_);
  if (has_whole_floats &&
      rejects_integer_valued_floats(before, object, previous, get_old_schema(),
                                    old_subresources_["scale"], kubernetes_version_))
    return std::nullopt;
  Value after = object;
  if (validation::has_errors(new_.admit(after, previous, {FieldValidation::Ignore, strict.status})))
    return FindingClass::Rejects;
  if (has_whole_floats &&
      rejects_integer_valued_floats(after, object, previous, get_new_schema(),
                                    new_subresources_["scale"], kubernetes_version_))
    return FindingClass::Rejects;
  if (read_paths_) {
    // With the status subresource, a create discards the default of `status`.
    if (object.find("status") == nullptr) {
      if (old_subresources_["status"].is_map()) before.erase("status");
      if (new_subresources_["status"].is_map()) after.erase("status");
    }
    before = read_paths_->first.read_stored_value(std::move(before));
    after = read_paths_->second.read_stored_value(std::move(after));
  }
  for (Value* stored : {&before, &after}) stored->ensure("metadata").erase("namespace");
  if (before == after) return std::nullopt;
  // Only submitted fields can be pruned; a removed default is a change.
  Value submitted = object;
  submitted.erase("metadata");
  if (read_paths_) {
    for (const schema::Schema* root : {read_paths_->first.storage, read_paths_->first.reader})
      schema::prune_unknown_fields(submitted, *root);
  }
  const auto is_dropped = [](const Difference& difference) {
    return difference.new_value == nullptr;
  };
  return std::ranges::any_of(compute_differences(submitted, after), is_dropped)
             ? FindingClass::Prunes
             : FindingClass::Changes;
}

}  // namespace crdsmith::compat

#include "rollout/apply/apply_plan.hpp"

#include <array>

#include "base/byte_encoding.hpp"

namespace crdsmith::rollout {
namespace {

using fieldpath::FieldSet;
using fieldpath::ManagedFieldsEntry;

constexpr std::array kMetadataFields = {"labels", "annotations"};

const Value& get_ca_bundle(const Value& crd) {
  return crd["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"];
}

Value& ensure_client_config(Value& crd) {
  return crd.ensure("spec").ensure("conversion").ensure("webhook").ensure("clientConfig");
}

const FieldSet& get_conversion_fields(const FieldSet& fields) {
  return fields.get_field("spec").get_field("conversion");
}

// spec.group is immutable, so only a field manager that sent the complete CRD owns it.
bool is_installer(const ManagedFieldsEntry& entry) {
  return !entry.fields.get_field("spec").get_field("group").empty();
}

// Preserves the live spec.conversion, or only its caBundle, for the field managers that set it
// after installation.
void preserve_foreign_conversion(const schema::Crd& live, const FieldSet& foreign_fields,
                                 Value& body, Value& outcome) {
  if (!live.has_conversion_webhook()) return;
  if (body["spec"]["conversion"].is_null() &&
      !get_conversion_fields(foreign_fields).get_field("strategy").empty()) {
    outcome.ensure("spec").ensure("conversion") = live.get_spec()["conversion"];
    return;
  }
  const Value& live_bundle = get_ca_bundle(live.get_document());
  if (body["spec"]["conversion"]["strategy"].text() != "Webhook" || live_bundle.is_null()) return;
  if (!get_ca_bundle(body).is_null() && get_ca_bundle(body) != live_bundle) return;
  ensure_client_config(outcome).ensure("caBundle") = live_bundle;
  if (get_conversion_fields(foreign_fields)
          .get_field("webhook")
          .get_field("clientConfig")
          .get_field("caBundle")
          .empty()) {
    ensure_client_config(body).ensure("caBundle") = live_bundle;
  } else {
    ensure_client_config(body).erase("caBundle");
  }
}

// Returns whether any label or annotation is added, changed or removed.
bool preserve_foreign_metadata(const schema::Crd& live, const DesiredCrd& desired,
                               const FieldSet& own, Value& body, Value& outcome) {
  bool changes = false;
  for (const char* field : kMetadataFields) {
    const Value& expected = desired.crd.get_metadata()[field];
    for (const auto& [key, value] : expected.members()) {
      const Value* present = live.get_metadata()[field].find(key);
      changes = changes || present == nullptr || present->text() != value.text();
    }
    for (const auto& [key, value] : live.get_metadata()[field].members()) {
      if (expected.find(key) != nullptr) continue;
      if (!own.get_field("metadata").get_field(field).get_field(key).empty()) {
        // With the field manager "helm", the chart's labels and annotations appear to be owned by
        // crdsmith.
        if (desired.field_manager != "helm") {
          changes = true;
          continue;
        }
        body.ensure("metadata").ensure(field).ensure(key) = value;
      }
      outcome.ensure("metadata").ensure(field).ensure(key) = value;
    }
  }
  return changes;
}

// Returns the fields that crdsmith must own exclusively: those that it applies, and those that must
// be removed.
FieldSet get_exclusive_fields(const schema::Crd& live, const Value& body, const Value& outcome,
                              const FieldSet& foreign_fields) {
  FieldSet claimed = FieldSet::from_value(Value::map({{"spec", live.get_spec()}}));
  claimed.subtract(foreign_fields);
  Value applied = Value::map({{"spec", body["spec"]}});
  Value containers;
  for (const char* field : kMetadataFields) {
    applied.ensure("metadata").ensure(field) = body["metadata"][field];
    containers.ensure("metadata").ensure(field);
  }
  // An injected caBundle would make a CRD without a webhook invalid.
  if (outcome["spec"]["conversion"]["strategy"].text() != "Webhook") {
    applied.ensure("spec").ensure("conversion") = live.get_spec()["conversion"];
  }
  claimed.union_with_set(FieldSet::from_value(applied));
  // The field manager that adds the first label owns the map itself, which does not conflict with
  // crdsmith's labels.
  claimed.subtract(FieldSet::from_value(containers));
  return claimed;
}

}  // namespace

Result<ApplyPlan> build_apply_plan(const DesiredCrd& desired, const schema::Crd* live) {
  Value body = desired.crd.get_document();
  // Manifests that rely on a CA injector often contain a blank caBundle placeholder. Applying the
  // placeholder would overwrite the injected caBundle, and prevent a new CRD from being
  // established.
  if (const Value& bundle = get_ca_bundle(body);
      bundle.is_string() && strip_whitespace(decode_base64(bundle.text()).value_or("?")).empty()) {
    ensure_client_config(body).erase("caBundle");
  }
  if (live == nullptr) return ApplyPlan{.body = body, .outcome = schema::Crd(body)};

  ManagedFieldsEntry own{desired.field_manager, "Apply", "apiextensions.k8s.io/v1"};
  fieldpath::ManagedFields entries = TRY(fieldpath::parse_managed_fields(live->get_document()));
  FieldSet foreign_fields;
  for (const ManagedFieldsEntry& entry : entries) {
    if (entry.has_same_key(own)) {
      own = entry;
    } else if (!is_installer(entry)) {
      foreign_fields.union_with_set(entry.fields);
    }
  }
  Value outcome = body;
  preserve_foreign_conversion(*live, foreign_fields, body, outcome);
  const bool changes_labels = preserve_foreign_metadata(*live, desired, own.fields, body, outcome);

  const FieldSet claimed = get_exclusive_fields(*live, body, outcome, foreign_fields);
  bool needs_transfer = !is_installer(own);
  for (ManagedFieldsEntry& entry : entries) {
    if (entry.has_same_key(own) || !entry.fields.intersects(claimed)) continue;
    entry.fields.subtract(claimed);
    needs_transfer = true;
  }
  own.fields = claimed;
  fieldpath::merge_entry(entries, std::move(own));
  return ApplyPlan{
      .body = std::move(body),
      .transferred_entries = needs_transfer ? std::optional(std::move(entries)) : std::nullopt,
      .outcome = schema::Crd(std::move(outcome)),
      .changes_metadata = changes_labels || needs_transfer,
  };
}

bool has_same_spec(const schema::Crd& expected, const schema::Crd& live) {
  Value spec = expected.get_spec();
  const auto fill = [](Value& field_value, Value fallback) {
    if (field_value.is_null()) field_value = std::move(fallback);
  };
  fill(spec.ensure("names").ensure("singular"), to_lowercase(expected.get_kind()));
  fill(spec.ensure("names").ensure("listKind"), expected.get_kind() + "List");
  fill(spec.ensure("conversion").ensure("strategy"), "None");
  if (!spec["preserveUnknownFields"].is_true()) spec.erase("preserveUnknownFields");
  return spec == live.get_spec();
}

}  // namespace crdsmith::rollout

#include "operations/batch_validator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/option_name.hpp"
#include "base/ordered_thread_pool.hpp"
#include "encoding/duplicate_keys.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/object_meta.hpp"
#include "registry/crd_errors.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::operations {
namespace {

struct BatchResult {
  std::string file;
  std::vector<DocumentResult> results;
};

validation::FieldErrorList find_duplicate_fields(const Value& document,
                                                 const DuplicateKeyCollector& duplicate_keys) {
  validation::FieldErrorList errors;
  for (const auto& [path, position] : duplicate_keys.find_duplicates(document)) {
    std::string field;
    for (const Path::Step& step : path.get_steps()) {
      const auto* key = std::get_if<std::string>(&step);
      field += key != nullptr ? (field.empty() ? "" : ".") + *key
                              : fmt::format("[{}]", std::get<std::size_t>(step));
    }
    errors.emplace_back(validation::FieldError::Reason::DuplicateField, field,
                        "duplicate field " + formats::quote_go_string(field), position);
  }
  return errors;
}

// Removes the errors about unknown and duplicate fields, or sets their severity, according to
// `level`.
void apply_field_validation(validation::FieldErrorList& errors, validation::FieldValidation level) {
  const auto is_strict_error = [](const validation::FieldError& error) {
    return error.reason == validation::FieldError::Reason::UnknownField ||
           error.reason == validation::FieldError::Reason::DuplicateField;
  };
  if (level == validation::FieldValidation::Ignore) std::erase_if(errors, is_strict_error);
  for (validation::FieldError& error : errors) {
    if (is_strict_error(error)) error.is_warning = level == validation::FieldValidation::Warn;
  }
}

// Validates `object` as a create or an update, and sets `result.is_update`.
Result<validation::FieldErrorList> validate_custom_resource(const BatchValidator& context,
                                                            const registry::ValidatorLookup& lookup,
                                                            Value& object, DocumentResult& result) {
  std::optional<Value> old_object = TRY(context.old_objects.find(object, lookup.is_namespaced));
  result.is_update = old_object.has_value();
  if (old_object && (*old_object)["apiVersion"] != object["apiVersion"]) {
    if (lookup.converts_by_webhook) {
      return make_bad_input_error(
          fmt::format("the old {} {} has apiVersion {}, and only its webhook can convert it",
                      result.kind, result.name, (*old_object)["apiVersion"].text()),
          fmt::format("get the object as {}, and pass that to {}", result.api_version,
                      format_option("old")));
    }
    old_object->ensure("apiVersion") = object["apiVersion"];
  }
  return admit_object(lookup, object, old_object ? &*old_object : nullptr, context.options);
}

// Validates one document on each release of a range, in ascending order.
class DocumentValidation {
 public:
  DocumentValidation(const BatchValidator& context, Value document,
                     const DuplicateKeyCollector& duplicate_keys)
      : context_(context),
        result_{.outcome = DocumentResult::Outcome::Valid,
                .position = document.position(),
                .api_version = document["apiVersion"].text(),
                .kind = document["kind"].text(),
                .name = k8s::format_object_name(document)},
        duplicate_errors_(find_duplicate_fields(document, duplicate_keys)),
        document_(std::move(document)) {
    if (schema::is_crd(document_)) crd_.emplace(std::move(document_));
  }

  Result<DocumentResult> validate_all_versions() && {
    Result<> status;
    validation::VersionedErrorList errors = validation::collect_versioned_errors(
        context_.kubernetes_versions, [&](k8s::KubernetesVersion version) {
          Result<validation::FieldErrorList> found = validate_document_on_version(version);
          if (!found) status = std::unexpected(found.error());
          return std::move(found).value_or(validation::FieldErrorList());
        });
    TRY(status);
    std::ranges::stable_sort(errors, {}, [](const validation::FieldError& error) {
      return std::pair(error.position.line, error.position.column);
    });
    if (!std::ranges::all_of(errors, &validation::FieldError::is_warning))
      result_.outcome = DocumentResult::Outcome::Invalid;
    result_.errors = std::move(errors);
    if (crd_ && context_.estimates_costs) {
      result_.costs = validation::cost::build_cost_report(crd_->get_document(),
                                                          context_.kubernetes_versions.last);
    }
    return std::move(result_);
  }

 private:
  Result<validation::FieldErrorList> validate_document_on_version(k8s::KubernetesVersion version) {
    validation::FieldErrorList errors = duplicate_errors_;
    if (crd_) {
      errors.append_range(registry::check_crd_with_warnings(*crd_, version));
    } else if (const auto lookup = TRY(context_.crds.find_validator(document_, version));
               lookup.validator != nullptr) {
      errors.append_range(TRY(validate_object_with_cache(lookup, version)));
    } else if (lookup.error) {
      errors.push_back(*lookup.error);
    } else {
      // A duplicate `kind` key is still reported: if the "---" separator between two documents is
      // missing, the second document overwrites the first.
      std::erase_if(errors,
                    [](const validation::FieldError& error) { return error.field != "kind"; });
      result_.outcome = DocumentResult::Outcome::Skipped;
    }
    apply_field_validation(errors, context_.options.fields);
    for (validation::FieldError& error : errors) {
      if (error.position.line == 0) error.position = result_.position;
    }
    return errors;
  }

  // The releases of a group differ only in their error messages, so an object without errors is
  // validated once per group.
  Result<validation::FieldErrorList> validate_object_with_cache(
      const registry::ValidatorLookup& lookup, k8s::KubernetesVersion version) {
    if (version <= last_clean_version_) return {};
    const bool is_last = version == context_.kubernetes_versions.last;
    Value object = is_last ? std::move(document_) : document_;
    validation::FieldErrorList errors =
        TRY(validate_custom_resource(context_, lookup, object, result_));
    if (context_.returns_stored_objects) result_.stored_object = std::move(object);
    if (is_last || !errors.empty()) return errors;
    for (const k8s::KubernetesVersionRange& group : lookup.entry->get_release_groups()) {
      if (group.contains(version)) last_clean_version_ = group.last;
    }
    return errors;
  }

  const BatchValidator& context_;
  DocumentResult result_;
  const validation::FieldErrorList duplicate_errors_;
  Value document_;
  std::optional<schema::Crd> crd_;
  k8s::KubernetesVersion last_clean_version_;
};

// For each text range that kubectl ignores, adds a warning to the result of the preceding document.
void add_ignored_text_warnings(const DuplicateKeyCollector& duplicate_keys,
                               std::vector<DocumentResult>& results) {
  for (const Position position : duplicate_keys.get_ignored_texts()) {
    const auto next =
        std::ranges::upper_bound(results, position.line, {},
                                 [](const DocumentResult& result) { return result.position.line; });
    if (next == results.begin()) continue;
    std::prev(next)->errors.push_back(
        {{.message = std::string(kIgnoredTextMessage), .position = position, .is_warning = true}});
  }
}

Result<BatchResult> validate_batch(const BatchValidator& context, const Batch& batch) {
  DuplicateKeyCollector duplicate_keys;
  std::vector<DocumentResult> results;
  for (Value& document : TRY(batch.parse_text(&duplicate_keys)))
    results.push_back(TRY(
        DocumentValidation(context, std::move(document), duplicate_keys).validate_all_versions()));
  add_ignored_text_warnings(duplicate_keys, results);
  return BatchResult{batch.file, std::move(results)};
}

}  // namespace

validation::FieldErrorList admit_object(const registry::ValidatorLookup& lookup, Value& object,
                                        const Value* old_object,
                                        const validation::Options& options) {
  validation::FieldErrorList errors = lookup.validator->admit(object, old_object, options);
  if (lookup.deprecation_warning != nullptr) {
    errors.insert(errors.begin(), *lookup.deprecation_warning)->position =
        object["apiVersion"].position();
  }
  return errors;
}

Result<> BatchValidator::validate_inputs(const Inputs& inputs,
                                         const ValidationVisitor& visit) const {
  OrderedThreadPool<BatchResult> workers([&](BatchResult batch_result) -> Result<> {
    for (DocumentResult& result : batch_result.results) TRY(visit(batch_result.file, result));
    return {};
  });
  for (std::size_t file_index = 0; file_index < inputs.size(); ++file_index) {
    TRY(inputs.for_each_batch(file_index, [&](Batch batch) {
      return workers.submit_job(
          [this, batch = std::move(batch)] { return validate_batch(*this, batch); });
    }));
  }
  return workers.wait_for_jobs();
}

}  // namespace crdsmith::operations

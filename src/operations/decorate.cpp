#include "operations/decorate.hpp"

#include "base/thread_pool.hpp"
#include "input/file_edit.hpp"
#include "k8s/object_meta.hpp"
#include "rules/rule_file.hpp"
#include "validation/crd/crd_check.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::operations {
namespace {

struct DecoratedCrd {
  std::string file;
  Value crd;
  Value original_template;  // Null unless the file may be a Helm template.
};

// The actions of a template may supply fields that appear to be missing, so for a template this
// returns only the errors that the original does not have.
validation::FieldErrorList find_decoration_errors(const DecoratedCrd& decorated,
                                                  std::vector<std::string> versions,
                                                  k8s::KubernetesVersion kubernetes_version) {
  if (versions.empty()) versions = schema::Crd(decorated.crd).get_version_names();
  validation::FieldErrorList errors =
      validation::check_crd_schemas(decorated.crd, versions, kubernetes_version);
  if (errors.empty()) return errors;
  for (const validation::FieldError& old_error :
       validation::check_crd_schemas(decorated.original_template, versions, kubernetes_version)) {
    std::erase_if(errors, [&](const validation::FieldError& error) {
      return error.message == old_error.message;
    });
  }
  return errors;
}

Diagnostics validate_decorated_crds(std::span<const DecoratedCrd> crds,
                                    const DecorateRequest& request) {
  std::vector<validation::FieldErrorList> errors_by_crd(crds.size());
  for_each_index(crds.size(), get_core_count(), [&](std::size_t index) {
    errors_by_crd[index] = validation::collect_labeled_errors(
        request.kubernetes_versions, [&](k8s::KubernetesVersion version) {
          return find_decoration_errors(crds[index], request.versions, version);
        });
  });
  Diagnostics diagnostics;
  for (std::size_t index = 0; index < crds.size(); ++index) {
    const DecoratedCrd& decorated = crds[index];
    // The position of an error may be in the rules file, if a field rule added the field.
    const Position position = decorated.crd.position();
    for (const validation::FieldError& error : errors_by_crd[index]) {
      diagnostics.insert(
          {.file = decorated.file,
           .line = position.line,
           .column = position.column,
           .message = validation::format_crd_error(decorated.crd, error),
           .hint = error.hint.empty()
                       ? "fix that part of the schema, or the field rule that changes it"
                       : error.hint,
           .severity =
               error.is_warning ? Diagnostic::Severity::Warning : Diagnostic::Severity::Error});
    }
  }
  return diagnostics;
}

}  // namespace

Result<DecorateResult> decorate_crds(const DecorateRequest& request,
                                     const std::function<Result<>(const Value& crd)>& on_crd) {
  const rules::RuleFiles rule_files = TRY(rules::RuleFiles::read(request.rule_inputs));
  DecorateResult result;
  std::vector<std::string> crd_names;
  std::vector<DecoratedCrd> decorated_crds;
  for (const std::string& path : TRY(list_files(request.inputs))) {
    const std::string file = get_input_name(path);
    std::string bytes = TRY(read_input(path));
    const bool may_be_template = bytes.contains("{{");
    bool has_crd = false;
    FileChange change =
        TRY(edit_documents(file, std::move(bytes), [&](Value& document) -> Result<> {
          if (!schema::is_crd(document)) return {};
          has_crd = true;
          TRY(schema::check_crd_version(document, format_location(file, document.position())));
          crd_names.push_back(k8s::format_object_name(document));
          Value original_template = may_be_template ? document : Value();
          TRY(rule_files.decorate(document, request.versions));
          if (rule_files.find(crd_names.back()) != nullptr)
            decorated_crds.emplace_back(file, document, std::move(original_template));
          return on_crd(document);
        }));
    if (has_crd) result.files.push_back(std::move(change));
  }
  TRY(rule_files.reject_unused_rules(crd_names));
  result.diagnostics = validate_decorated_crds(decorated_crds, request);
  return result;
}

}  // namespace crdsmith::operations

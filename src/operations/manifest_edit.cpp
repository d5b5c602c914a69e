#include "operations/manifest_edit.hpp"

#include <map>
#include <optional>

#include "base/text_file.hpp"
#include "encoding/helm/template_mask.hpp"
#include "input/documents.hpp"
#include "input/file_edit.hpp"
#include "input/template_check.hpp"
#include "operations/object_stream.hpp"

namespace crdsmith::operations {
namespace {

class ManifestEditor {
 public:
  ManifestEditor(const ManifestTransform& transform,
                 const conversion::Kustomizations& kustomizations, Observer& observer)
      : transform_(transform), kustomizations_(kustomizations), observer_(observer) {}

  Result<> edit_file(const std::string& file, std::string bytes) {
    const Result<EditableYaml> yaml = EditableYaml::parse(bytes, file);
    if (!yaml && !is_chart_template(file)) return std::unexpected(yaml.error());
    std::optional<TemplateCheck> template_check;
    if (!yaml || yaml->is_template()) {
      const std::filesystem::path chart = find_chart_directory(file);
      template_check.emplace(TRY(decode_text(bytes, file)), file,
                             named_templates_.try_emplace(chart, chart).first->second);
      bool renders_known_kind = false;
      const Result<> result = template_check->apply_change([&](Value& object) {
        has_objects_ = true;
        if (!transform_.has_known_kind(object)) return Result<>();
        renders_known_kind = true;
        return transform_.transform_object(file, object, ManifestForm::Rendered);
      });
      if (!result) return report_error("", result.error());
      if (const Result<> checked = reject_unchecked_objects(*template_check, false); !checked)
        return report_error("", checked.error());
      // A chart's other templates need not be YAML before they are rendered.
      if (!yaml && !renders_known_kind) return {};
      if (!yaml) {
        // The file cannot be edited, which is an error only if it needs an edit.
        if (template_check->check_edit(TRY(decode_text(bytes, file)))) return {};
        return make_bad_input_error(
            yaml.error().message,
            "this template is YAML only once it is rendered; edit it manually");
      }
    }

    const ManifestForm form = template_check                        ? ManifestForm::Template
                              : kustomizations_.is_patch_file(file) ? ManifestForm::Patch
                                                                    : ManifestForm::Plain;
    bool has_object_errors = false;
    const auto documents = TRY(apply_edit_to_documents(*yaml, [&](Value& object) -> Result<> {
      has_objects_ = true;
      if (!transform_.has_known_kind(object)) return {};
      const Value original = form == ManifestForm::Patch ? object : Value();
      Result<> result = transform_.transform_object(file, object, form);
      if (result && form == ManifestForm::Patch)
        result = conversion::check_converted_patch(original, object);
      if (result) return {};
      has_object_errors = true;
      return report_error(describe_object(file, object), result.error());
    }));
    if (has_object_errors) return {};

    Result<std::string> edited_bytes = documents == yaml->get_documents()
                                           ? bytes
                                           : yaml->apply_edit(documents, CommentPolicy::Preserve);
    if (!edited_bytes) return report_error("", edited_bytes.error());
    if (template_check) {
      Result<> result = reject_unchecked_objects(*template_check, *edited_bytes != bytes);
      if (result) result = template_check->check_edit(TRY(decode_text(*edited_bytes, file)));
      if (!result) return report_error("", result.error());
    }
    if (*edited_bytes != bytes)
      edits_.files.emplace_back(file, std::move(bytes), *std::move(edited_bytes));
    return {};
  }

  bool is_input_empty() const { return !has_objects_ && !edits_.has_errors; }
  ManifestEdits take_edits() && { return std::move(edits_); }

 private:
  // `is_edited` is true if the template is known to change.
  Result<> reject_unchecked_objects(const TemplateCheck& check, bool is_edited) const {
    for (const auto& [cause, header, error] : check.list_unchecked_objects()) {
      if (!transform_.has_known_kind(header)) continue;
      const bool requires_edit = transform_.requires_edit(header);
      const auto change = transform_.find_type_change(header);
      const bool may_change_fields = change && !change->moves.empty();
      using enum UncheckedObject::Cause;
      if ((cause == HiddenFields && may_change_fields && (requires_edit || is_edited)) ||
          (cause == PrintedByPartial && requires_edit) ||
          (cause == InvalidYaml && (requires_edit || may_change_fields)))
        return std::unexpected(error);
    }
    return {};
  }

  // Returns success, because the run continues with the next object or file.
  Result<> report_error(const std::string& subject, const Error& error) {
    observer_.on_error(subject, error);
    edits_.has_errors = true;
    return {};
  }

  const ManifestTransform& transform_;
  const conversion::Kustomizations& kustomizations_;
  Observer& observer_;
  std::map<std::filesystem::path, NamedTemplates> named_templates_;  // Keyed by chart directory.
  ManifestEdits edits_;
  bool has_objects_ = false;
};

}  // namespace

Result<ManifestEdits> edit_manifests(const std::vector<std::string>& inputs,
                                     const ManifestTransform& transform, Observer& observer) {
  const auto kustomizations = conversion::Kustomizations::find_kustomizations(inputs);
  ManifestEditor editor(transform, kustomizations, observer);
  for (const std::string& path : TRY(list_files(inputs)))
    TRY(editor.edit_file(get_input_name(path), TRY(read_input(path))));
  if (editor.is_input_empty()) return make_empty_input_error(inputs);
  ManifestEdits edits = std::move(editor).take_edits();
  if (edits.has_errors) return edits;
  for (const Error& error :
       find_incompatible_patches(kustomizations, edits.files, transform.find_type_change)) {
    observer.on_error("", error);
    edits.has_errors = true;
  }
  return edits;
}

}  // namespace crdsmith::operations

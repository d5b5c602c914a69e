#include "input/file_edit.hpp"

#include "input/documents.hpp"

namespace crdsmith {
namespace {

Result<> edit_document_or_items(Value& document, const std::function<Result<>(Value&)>& edit) {
  if (!is_list_document(document)) return document.is_null() ? Result<>() : edit(document);
  for (Value& item : document.find("items")->items()) {
    const bool had_version = item.find("apiVersion") != nullptr;
    const bool inherits = inherit_list_item_type(item, document);
    TRY(edit_document_or_items(item, edit));
    if (!inherits || item["apiVersion"] != document["apiVersion"]) continue;
    item.erase("kind");
    if (!had_version) item.erase("apiVersion");
  }
  return {};
}

}  // namespace

Result<std::vector<Value>> apply_edit_to_documents(const EditableYaml& yaml,
                                                   const std::function<Result<>(Value&)>& edit) {
  std::vector<Value> documents = yaml.get_documents();
  for (Value& document : documents) TRY(edit_document_or_items(document, edit));
  return documents;
}

Result<FileChange> edit_documents(const std::string& path, std::string bytes,
                                  const std::function<Result<>(Value&)>& edit) {
  const EditableYaml yaml = TRY(EditableYaml::parse(bytes, path));
  const std::vector<Value> documents = TRY(apply_edit_to_documents(yaml, edit));
  std::string after = documents == yaml.get_documents() ? bytes : TRY(yaml.apply_edit(documents));
  return FileChange{path, std::move(bytes), std::move(after)};
}

}  // namespace crdsmith

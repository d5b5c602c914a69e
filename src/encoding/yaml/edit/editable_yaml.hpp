#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "encoding/yaml/edit/yaml_editor.hpp"

namespace crdsmith {

// A YAML or JSON file, possibly a Helm template, whose content can be changed with minimal edits.
class EditableYaml {
 public:
  // `source` is the file's path. The file is a template if it is in a chart's templates directory,
  // or if it is valid YAML only after its actions are masked.
  static Result<EditableYaml> parse(std::string_view bytes, std::string source);

  bool is_template() const { return is_template_; }
  // An empty document is null.
  const std::vector<Value>& get_documents() const { return parsed_.documents; }

  // Returns the file's bytes with only the values that differ from `desired` changed. Reparses the
  // result, and returns an error unless the result contains exactly `desired`, and each comment and
  // template action that was not deleted with its key.
  Result<std::string> apply_edit(std::span<const Value> desired,
                                 CommentPolicy comment_policy = CommentPolicy::Remove) const;

 private:
  Result<> read_plain_yaml();
  Result<> read_template();
  Result<std::string> edit_text(std::span<const Value> desired, EditOptions options) const;

  std::string source_;
  bool is_template_ = false;
  std::string byte_order_mark_;
  std::string text_;    // UTF-8, without the byte order mark.
  std::string masked_;  // Empty unless the file is a template.
  TemplateSyntax syntax_;
  ParsedYaml parsed_;
};

}  // namespace crdsmith

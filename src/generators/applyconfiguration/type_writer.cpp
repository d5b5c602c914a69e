#include "generators/applyconfiguration/type_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include <ranges>
#include <span>
#include <utility>

#include "encoding/yaml/scalar_format.hpp"
#include "generators/applyconfiguration/doc_comment.hpp"
#include "generators/applyconfiguration/type_names.hpp"
#include "golang/syntax/scanner.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

// The text of these templates is controller-gen's output, including its grammatical errors.
constexpr std::string_view kConstructorTemplate = R"(
// {subject} constructs a declarative configuration of the {kind} type for use with
// apply.
func {kind}({parameters}) *{kind}ApplyConfiguration {{
{body}}}
)";

constexpr std::string_view kExtractTemplate = R"(
// Extract{kind}From extracts the applied configuration owned by fieldManager from
// {object} for the specified subresource. Pass an empty string for subresource to extract
// the main resource. Common subresources include "status", "scale", etc.
// {object} must be a unmodified {kind} API object that was retrieved from the Kubernetes API.
// Extract{kind}From provides a way to perform a extract/modify-in-place/apply workflow.
// Note that an extracted apply configuration will contain fewer fields than what the fieldManager previously
// applied if another fieldManager has updated or force applied any of the previously applied fields.
func Extract{kind}From({object} *{api_type}, fieldManager string, subresource string) (*{kind}ApplyConfiguration, error) {{
	b := &{kind}ApplyConfiguration{{}}
	err := {extract_into}({object}, {parser}().Type("{schema_name}"), fieldManager, b, subresource)
	if err != nil {{
		return nil, err
	}}
	b.WithName({object}.Name)
{set_namespace}
{set_type_meta}	return b, nil
}}

// Extract{kind} extracts the applied configuration owned by fieldManager from
// {object}. If no managedFields are found in {object} for fieldManager, a
// {kind}ApplyConfiguration is returned with only the Name, Namespace (if applicable),
// APIVersion and Kind populated. It is possible that no managed fields were found for because other
// field managers have taken ownership of all the fields previously owned by fieldManager, or because
// the fieldManager never owned fields any fields.
// {object} must be a unmodified {kind} API object that was retrieved from the Kubernetes API.
// Extract{kind} provides a way to perform a extract/modify-in-place/apply workflow.
// Note that an extracted apply configuration will contain fewer fields than what the fieldManager previously
// applied if another fieldManager has updated or force applied any of the previously applied fields.
func Extract{kind}({object} *{api_type}, fieldManager string) (*{kind}ApplyConfiguration, error) {{
	return Extract{kind}From({object}, fieldManager, "")
}}
)";

constexpr std::string_view kExtractSubresourceTemplate = R"(
// Extract{kind}{suffix} extracts the applied configuration owned by fieldManager from
// {object} for the {subresource} subresource.
func Extract{kind}{suffix}({object} *{api_type}, fieldManager string) (*{kind}ApplyConfiguration, error) {{
	return Extract{kind}From({object}, fieldManager, {quoted_subresource})
}}
)";

// One line of a struct declaration.
struct StructRow {
  std::vector<std::string> comments;
  std::string head;  // The name of the field, or the type of an embedded field.
  std::string type;  // Empty for an embedded field.
  std::string tag;
};

std::vector<std::string> remove_marker_lines(const CommentLines& comments) {
  std::vector<std::string> lines;
  for (const std::string_view comment : comments) {
    const std::string_view line = strip_unicode_whitespace(comment);
    if (!line.starts_with('+')) lines.emplace_back(line);
  }
  return lines;
}

void write_comment_lines(const std::vector<std::string>& lines, std::string_view indent,
                         std::string& out) {
  for (const std::string& line : lines)
    out.append(indent).append(line.empty() ? "//" : "// ").append(line).append("\n");
}

StructRow make_struct_row(const ApplyField& field, const ApplyPackage& package,
                          AliasedImports& imports) {
  StructRow row{.comments = remove_marker_lines(field.comments)};
  // Older controller-gen releases preserve the trailing empty lines of the comment.
  while (!package.has_old_code_generator() && !row.comments.empty() && row.comments.back().empty())
    row.comments.pop_back();
  const bool is_pointer = field.is_embedded ? !field.is_inline : !field.type.is_slice_or_map();
  std::string type =
      (is_pointer ? "*" : "") + format_apply_type(field.type.remove_pointers(), imports);
  if (field.is_embedded) {
    row.head = std::move(type);
    // gofmt treats a comment as a doc comment unless an identifier follows the comment.
    if (is_pointer) row.comments = reformat_doc_comment(row.comments);
  } else {
    row.head = field.name;
    row.type = std::move(type);
  }
  row.tag = "json:" + formats::quote_go_string(field.json_tag);
  row.tag = row.tag.contains('`') ? formats::quote_go_string(row.tag) : "`" + row.tag + "`";
  return row;
}

// Pads `cell` of each row to the maximum cell width in its block. A comment or an empty cell ends a
// block.
void align_struct_column(std::span<StructRow> rows, std::string StructRow::* cell) {
  const auto is_same_block = [&](const StructRow& upper, const StructRow& lower) {
    return lower.comments.empty() && !(upper.*cell).empty() && !(lower.*cell).empty();
  };
  for (auto begin = rows.begin(); begin != rows.end();) {
    auto end = std::ranges::adjacent_find(begin, rows.end(), std::not_fn(is_same_block));
    if (end != rows.end()) ++end;
    const std::span block(std::exchange(begin, end), end);
    std::size_t width = 0;
    for (const StructRow& row : block) width = std::max(width, count_characters(row.*cell));
    for (StructRow& row : block) {
      if (width > 0) (row.*cell).append(width + 1 - count_characters(row.*cell), ' ');
    }
  }
}

void write_apply_struct(const ApplyType& type, const ApplyPackage& package, AliasedImports& imports,
                        std::string& out) {
  const std::string kind = to_exported_name(type.decl->name);
  std::vector<std::string> doc = {
      fmt::format(
          "{0}ApplyConfiguration represents a declarative configuration of the {0} type for use",
          kind),
      "with apply.", ""};
  doc.append_range(remove_marker_lines(type.comments));
  out += '\n';
  write_comment_lines(reformat_doc_comment(doc), "", out);

  std::vector<StructRow> rows;
  rows.reserve(type.fields.size());
  for (const ApplyField& field : type.fields)
    rows.push_back(make_struct_row(field, package, imports));
  align_struct_column(rows, &StructRow::head);
  align_struct_column(rows, &StructRow::type);
  out += fmt::format("type {}ApplyConfiguration struct {{\n", kind);
  for (const StructRow& row : rows) {
    write_comment_lines(row.comments, "\t", out);
    out.append("\t").append(row.head).append(row.type).append(row.tag).append("\n");
  }
  out += "}\n";
}

std::string format_type_meta_calls(std::string_view kind, const ApplyPackage& package) {
  return fmt::format(
      "\tb.WithKind(\"{}\")\n\tb.WithAPIVersion({})\n", kind,
      formats::quote_go_string(package.group.empty() ? package.version
                                                     : package.group + "/" + package.version));
}

void write_apply_constructor(const ApplyType& type, const ApplyPackage& package, std::string& out) {
  const std::string kind = to_exported_name(type.decl->name);
  const std::string name = format_apply_type_name(kind);
  const bool has_name = type.tags.has_client;
  const bool has_namespace = has_name && !type.tags.is_cluster_scoped;
  const std::string body = has_name || type.has_type_meta
                               ? fmt::format("\tb := &{}{{}}\n{}{}{}\treturn b\n", name,
                                             has_name ? "\tb.WithName(name)\n" : "",
                                             has_namespace ? "\tb.WithNamespace(namespace)\n" : "",
                                             format_type_meta_calls(kind, package))
                               : fmt::format("\treturn &{}{{}}\n", name);
  const std::string_view parameters = has_namespace ? "name, namespace string"
                                      : has_name    ? "name string"
                                                    : "";
  out += fmt::format(kConstructorTemplate, fmt::arg("subject", has_name ? kind : name),
                     fmt::arg("kind", kind), fmt::arg("parameters", parameters),
                     fmt::arg("body", body));
}

// Returns the name of the parameter for an object of `kind`.
std::string choose_object_parameter_name(const std::string& kind) {
  std::string name = to_lowercase(kind.substr(0, 1)) + kind.substr(1);
  const bool is_reserved =
      golang::is_keyword(name) ||
      std::ranges::contains(
          std::initializer_list<std::string_view>{"b", "err", "nil", "internal", "managedfields",
                                                  "fieldManager", "subresource"},
          name);
  return is_reserved ? name + "Object" : name;
}

// Returns "RateLimit" for "rate-limit", and "Ratelimit" for "rateLimit".
std::string format_subresource_suffix(std::string_view subresource) {
  std::string words = to_lowercase(subresource);
  std::ranges::replace_if(
      words, [](char c) { return !formats::is_alphanumeric(c) && c != '_'; }, ' ');
  std::string suffix;
  for (const std::string& word : split_nonempty_parts(words, ' ')) suffix += to_exported_name(word);
  return suffix;
}

void write_extract_functions(const ApplyType& type, const ApplyPackage& package,
                             AliasedImports& imports, std::string& out) {
  const std::string kind = to_exported_name(type.decl->name);
  const std::string object = choose_object_parameter_name(kind);
  const std::string api_type =
      imports.qualify_name(package.source->get_import_path(), type.decl->name);
  const std::string extract_into = imports.qualify_name(kManagedFieldsPackage, "ExtractInto");
  const std::string parser = imports.qualify_name(package.base_import_path + "/internal", "Parser");
  out += fmt::format(
      kExtractTemplate, fmt::arg("kind", kind), fmt::arg("object", object),
      fmt::arg("api_type", api_type), fmt::arg("extract_into", extract_into),
      fmt::arg("parser", parser), fmt::arg("schema_name", type.schema_name),
      fmt::arg("set_namespace", type.tags.is_cluster_scoped
                                    ? std::string()
                                    : fmt::format("\tb.WithNamespace({}.Namespace)\n", object)),
      fmt::arg("set_type_meta", format_type_meta_calls(kind, package)));
  for (const std::string& subresource : type.tags.subresources) {
    out += fmt::format(kExtractSubresourceTemplate, fmt::arg("kind", kind),
                       fmt::arg("object", object), fmt::arg("api_type", api_type),
                       fmt::arg("suffix", format_subresource_suffix(subresource)),
                       fmt::arg("subresource", subresource),
                       fmt::arg("quoted_subresource", formats::quote_go_string(subresource)));
  }
}

}  // namespace

void write_apply_type(const ApplyType& type, const ApplyPackage& package, AliasedImports& imports,
                      std::string& out) {
  write_apply_struct(type, package, imports, out);
  write_apply_constructor(type, package, out);
  if (!type.schema_name.empty()) write_extract_functions(type, package, imports, out);
  if (type.tags.has_client || type.has_type_meta) {
    out += fmt::format("\nfunc (b {}) IsApplyConfiguration() {{}}\n",
                       format_apply_type_name(type.decl->name));
  }
}

}  // namespace crdsmith::generators

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text_file.hpp"
#include "encoding/json/json_prefix.hpp"
#include "encoding/line_scan.hpp"
#include "encoding/yaml/yaml_reader.hpp"
#include "input/document_parser.hpp"

namespace crdsmith {
namespace {

bool is_present(const Value& value) { return !value.is_null() && value != ""; }

Result<> add_items(Value list, std::string_view source, std::vector<Value>& documents) {
  for (Value& item : list.find("items")->items()) {
    inherit_list_item_type(item, list);
    if (!item.is_map()) {
      if (item.is_null()) continue;
      // The JSON parser records no position for a scalar item.
      const Position position = (item.position().line > 0 ? item : list).position();
      return make_bad_input_error(
          fmt::format("{}: an item of a List must be an object, not of type {}",
                      format_location(source, position), item.type_name()));
    }
    if (is_present(item["apiVersion"]) && !is_present(item["kind"])) {
      return make_bad_input_error(
          format_location(source, item.position()) + ": this item has an apiVersion but no kind",
          "add its kind");
    }
    if (is_list_document(item)) {
      TRY(add_items(std::move(item), source, documents));
    } else {
      documents.push_back(std::move(item));
    }
  }
  return {};
}

// kubectl treats every manifest that has the key `items` as a list, regardless of its kind.
Result<> add_document(Value document, std::string_view source, std::vector<Value>& documents) {
  if (is_list_document(document)) return add_items(std::move(document), source, documents);
  const Value* items = document.find("items");
  if (items != nullptr && is_kubernetes_manifest(document)) {
    if (items->is_null()) return {};
    return make_bad_input_error(
        format_location(source, items->position()) + ": items is not a list of objects",
        "kubectl takes a document with a top-level items key for a List; move the field into spec");
  }
  if (is_list_without_kind(document)) {
    return make_bad_input_error(
        format_location(source, document.position()) + ": this list has no kind",
        "kubectl writes the kind after the items, so the input may be truncated");
  }
  if (!document.is_null()) documents.push_back(std::move(document));
  return {};
}

}  // namespace

bool is_list_document(const Value& document) {
  const Value& items = document["items"];
  if (!items.is_list()) return false;
  const auto is_object = [](const Value& item) { return item.is_map() || item.is_null(); };
  return document["kind"].text().ends_with("List") ||
         (is_kubernetes_manifest(document) && std::ranges::all_of(items.items(), is_object));
}

bool is_list_without_kind(const Value& document) {
  return document.find("items") != nullptr && is_present(document["apiVersion"]) &&
         !is_present(document["kind"]);
}

bool inherit_list_item_type(Value& item, const Value& list) {
  std::string_view kind = list["kind"].text();
  if (kind.ends_with("List")) kind.remove_suffix(std::string_view("List").size());
  if (!item.is_map() || is_present(item["kind"]) || is_present(item["apiVersion"]) || kind.empty())
    return false;
  item.ensure("kind") = kind;
  item.ensure("apiVersion") = list["apiVersion"].text();
  return true;
}

Result<std::vector<Value>> parse_roots(std::string_view text, std::string_view source,
                                       Position start, DuplicateKeyCollector* duplicate_keys) {
  if (is_utf16(text))
    return parse_roots(TRY(decode_text(std::string(text), source)), source, start, duplicate_keys);
  text.remove_prefix(get_byte_order_mark(text).size());
  std::uint32_t lines_before = start.line - 1;
  if (!strip_whitespace(text).starts_with('{'))
    return parse_kubectl_yaml(text, source, lines_before, duplicate_keys, lines_before > 0);

  // kubectl reads a sequence of JSON values. It switches to YAML if the first or second one is not
  // JSON.
  JsonPrefix json = parse_json_prefix(text, source, start, duplicate_keys);
  if (!json.error) return std::move(json.values);
  std::string_view rest = json.rest;
  if (json.values.size() > 1 || !json.is_syntax_error) {
    if (strip_whitespace(rest).starts_with("---"))
      json.error->hint = "kubectl accepts --- only if it is between all JSON values of a file";
    return std::unexpected(*json.error);
  }
  if (!json.values.empty()) {
    rest.remove_prefix(rest.find_first_not_of(" \t\r"));
    if (rest.starts_with('\n')) rest.remove_prefix(1);
    lines_before += count_lines(text.substr(0, text.size() - rest.size()));
  }
  auto yaml = parse_kubectl_yaml(rest, source, lines_before, duplicate_keys, false);
  if (!yaml) {
    const std::string_view content = strip_whitespace(rest);
    const bool is_json =
        content.starts_with('{') && strip_whitespace(content.substr(1)).starts_with('"');
    return std::unexpected(is_json ? *json.error : yaml.error());
  }
  json.values.append_range(std::views::as_rvalue(*yaml));
  return std::move(json.values);
}

Result<std::vector<Value>> flatten_lists(std::vector<Value> roots, std::string_view source) {
  std::vector<Value> documents;
  for (Value& root : roots) TRY(add_document(std::move(root), source, documents));
  return documents;
}

Result<std::vector<Value>> parse_documents(std::string_view text, std::string_view source,
                                           std::uint32_t lines_before,
                                           DuplicateKeyCollector* duplicate_keys) {
  return flatten_lists(TRY(parse_roots(text, source, {lines_before + 1, 1}, duplicate_keys)),
                       source);
}

}  // namespace crdsmith

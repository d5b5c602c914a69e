#include "registry/crd_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/thread_pool.hpp"
#include "encoding/duplicate_keys.hpp"
#include "encoding/line_scan.hpp"
#include "encoding/yaml/yaml_reader.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::registry {
namespace {

// The text of one YAML document, or of several JSON values.
struct DocumentText {
  std::string_view file;
  std::string_view text;
  std::uint32_t line_offset;

  Result<std::vector<Value>> parse_values(InputContent content) const {
    DuplicateKeyCollector duplicate_keys;
    return parse_documents(text, file, line_offset,
                           content == InputContent::CrdsAndObjects ? &duplicate_keys : nullptr);
  }
};

bool may_contain_crd(std::string_view text) {
  constexpr std::string_view kKind = "CustomResourceDefinition";
  // A zero byte indicates UTF-16, in which the search cannot match.
  return memmem(text.data(), text.size(), kKind.data(), kKind.size()) != nullptr ||
         text.contains('\0');
}

Result<> for_each_document_text(const Inputs& inputs, std::size_t file_index, InputContent content,
                                const std::function<Result<>(const DocumentText&)>& visit) {
  return inputs.for_each_batch(file_index, [&](const Batch& batch) -> Result<> {
    const auto is_candidate = [&](std::string_view text) {
      return content == InputContent::Crds || may_contain_crd(text);
    };
    if (!is_candidate(batch.text)) return {};
    std::uint32_t line_offset = batch.lines_before;
    for (std::string_view remainder = batch.text; !remainder.empty();) {
      const std::string_view text = take_document(remainder);
      if (is_candidate(text)) TRY(visit({batch.file, text, line_offset}));
      if (!remainder.empty()) line_offset += count_lines(text);
    }
    return {};
  });
}

std::string_view consume_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

// Returns `text` without the block under the first line that consists of `key`, or `std::nullopt`
// if there is no such line.
std::optional<std::string> remove_block(std::string_view text, std::string_view key) {
  std::string_view remainder = text;
  std::string_view key_line;
  while (!remainder.empty() && strip_whitespace(key_line) != key)
    key_line = consume_line(remainder);
  if (remainder.empty()) return std::nullopt;
  std::string result(text.begin(), remainder.begin());
  const std::size_t indent = key_line.find(key);
  for (std::size_t offset = result.size() - 1; !remainder.empty();) {
    offset = find_next_line_within_indent(text, offset, indent);
    remainder = text.substr(offset);
    const std::string_view line = remainder.substr(0, remainder.find('\n'));
    const std::string_view content = strip_whitespace(line);
    const bool is_item = content.starts_with('-') && line.find('-') == indent;
    if (!is_item && !content.empty() && !content.starts_with('#')) break;
  }
  return result.append(remainder);
}

bool has_null_member(const Value& map, std::string_view key) {
  return map.find(key) != nullptr && map[key].is_null();
}

// Parses a CRD without spec.versions, metadata and status, which are nearly all of its text.
// Returns `std::nullopt` unless the parser finds a CRD in which exactly those blocks were removed.
std::optional<IndexedCrd> parse_crd_header(const DocumentText& document) {
  auto text = remove_block(document.text, "versions:");
  if (!text) return std::nullopt;
  std::vector<std::string> removed_keys;
  for (const std::string key : {"metadata", "status"}) {
    if (auto shortened_text = remove_block(*text, key + ":")) {
      text = std::move(shortened_text);
      removed_keys.push_back(key);
    }
  }
  auto values = parse_yaml(*text, document.file);
  if (!values || values->size() != 1) return std::nullopt;
  const schema::Crd crd(std::move(values->front()));
  const auto is_removed = [&](const auto& key) { return has_null_member(crd.get_document(), key); };
  if (!schema::is_crd(crd.get_document()) || !has_null_member(crd.get_spec(), "versions") ||
      !std::ranges::all_of(removed_keys, is_removed) || crd.get_group().empty() ||
      crd.get_kind().empty()) {
    return std::nullopt;
  }
  return IndexedCrd{crd.get_group(), crd.get_kind(), std::string(document.file)};
}

Result<schema::Crd> to_single_crd(std::vector<Value> values, std::string_view file) {
  if (values.size() == 1) return schema::Crd(std::move(values.front()));
  return make_bad_input_error(fmt::format("{} changed while it was read", file),
                              "run the command again");
}

Result<schema::Crd> reread_crd(const Inputs& inputs, std::size_t file_index, InputContent content,
                               std::uint32_t line_offset, std::string_view file) {
  std::vector<Value> values;
  TRY(for_each_document_text(inputs, file_index, content,
                             [&](const DocumentText& document) -> Result<> {
                               if (document.line_offset == line_offset)
                                 values = TRY(document.parse_values(content));
                               return {};
                             }));
  return to_single_crd(std::move(values), file);
}

Result<> index_file(const Inputs& inputs, std::size_t file_index, InputContent content,
                    std::vector<IndexedCrd>& crds) {
  const auto index_document = [&](const DocumentText& document) -> Result<> {
    std::optional<IndexedCrd> crd = parse_crd_header(document);
    if (!crd) {
      for (Value& value : TRY(document.parse_values(content))) {
        if (schema::is_crd(value))
          crds.push_back(index_crd(schema::Crd(std::move(value)), std::string(document.file)));
      }
      return {};
    }
    // Most files have one CRD and most CRDs are never loaded, so the text of the first CRD in a
    // file is not kept in memory.
    if (crds.empty()) {
      crd->load_crd = [&inputs, file_index, content, line_offset = document.line_offset,
                       file = crd->file] {
        return reread_crd(inputs, file_index, content, line_offset, file);
      };
    } else {
      crd->load_crd = [text = std::string(document.text), content,
                       line_offset = document.line_offset,
                       file = crd->file]() -> Result<schema::Crd> {
        return to_single_crd(TRY(DocumentText{file, text, line_offset}.parse_values(content)),
                             file);
      };
    }
    crds.push_back(*std::move(crd));
    return {};
  };
  return for_each_document_text(inputs, file_index, content, index_document);
}

}  // namespace

IndexedCrd index_crd(const schema::Crd& crd, std::string file) {
  return {crd.get_group(), crd.get_kind(), std::move(file),
          [crd] -> Result<schema::Crd> { return crd; }};
}

Result<std::vector<IndexedCrd>> index_crds(const Inputs& inputs, InputContent content) {
  std::vector<std::vector<IndexedCrd>> crds_by_file(inputs.size());
  std::vector<Result<>> results(inputs.size());
  for_each_index(inputs.size(), get_core_count(), [&](std::size_t file_index) {
    results[file_index] = index_file(inputs, file_index, content, crds_by_file[file_index]);
  });
  std::vector<IndexedCrd> crds;
  for (std::size_t file_index = 0; file_index < inputs.size(); ++file_index) {
    TRY(results[file_index]);
    for (IndexedCrd& crd : crds_by_file[file_index]) crds.push_back(std::move(crd));
  }
  return crds;
}

}  // namespace crdsmith::registry

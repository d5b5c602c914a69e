#include "generators/applyconfiguration/doc_comment.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

using DocParagraph = std::span<const std::string>;

constexpr std::string_view kDocUrlScheme = "(?:file|ftp|gopher|https?|mailto|nntp)://";

struct LinkDefinition {
  std::string text;
  std::string url;
};

// Returns the definitions if each line of `paragraph` has the form "[text]: URL".
std::optional<std::vector<LinkDefinition>> parse_link_definitions(DocParagraph paragraph) {
  if (!paragraph.front().starts_with('[')) return std::nullopt;
  static const RE2 kDefinition(fmt::format(R"(\[(.*?)\]:[ \t]+({}.*))", kDocUrlScheme));
  std::vector<LinkDefinition> definitions;
  for (const std::string& line : paragraph) {
    LinkDefinition& definition = definitions.emplace_back();
    if (!RE2::FullMatch(line, kDefinition, &definition.text, &definition.url) ||
        definition.text.contains("]:"))
      return std::nullopt;
  }
  return definitions;
}

// Returns whether `line`, alone between two paragraphs, is a heading in the syntax before Go 1.19.
bool is_implicit_heading(const std::string& line) {
  // Most lines end with a period, and need no regular expression.
  if (formats::is_ascii(line.back()) && !formats::is_alphanumeric(line.back())) return false;
  static const RE2 kTitle(R"(\p{Lu}(?:.*[\pL\p{Nd}])?)");
  static const RE2 kPunctuation(R"([;:!?+*/=\[\]{}_^°&§~%#@<">\\]|\. |'(?:[^s]|s[^ ]))");
  return RE2::FullMatch(line, kTitle) && !RE2::PartialMatch(line, kPunctuation);
}

// Replaces `` and '' outside URLs and code fences.
std::string replace_doc_quotes(std::string_view text) {
  if (!text.contains("``") && !text.contains("''")) return std::string(text);
  static const RE2 kToken(
      fmt::format(R"((?s)({}\w[\w@.:\[\]-]*[\w$'()*+&#=@~/\[\]{{}}%.,:;?!-]*|`{{3,}}|``|''|\w+|.))",
                  kDocUrlScheme));
  std::string result;
  for (std::string_view token; RE2::Consume(&text, kToken, &token);)
    result += token == "``" ? "“" : token == "''" ? "”" : token;
  return result;
}

}  // namespace

std::vector<std::string> reformat_doc_comment(const std::vector<std::string>& lines) {
  std::vector<DocParagraph> paragraphs;
  for (const DocParagraph paragraph : std::views::split(lines, std::string())) {
    if (!paragraph.empty()) paragraphs.push_back(paragraph);
  }

  std::vector<std::string> result;
  std::vector<LinkDefinition> definitions;
  std::string linked_text;  // The text in which links are recognized.
  for (const auto [index, paragraph] : std::views::enumerate(paragraphs)) {
    if (const auto found = parse_link_definitions(paragraph)) {
      definitions.append_range(*found);
      continue;
    }
    if (!result.empty()) result.emplace_back();
    const std::string& first = paragraph.front();
    const bool is_inner = index > 0 && index + 1 < std::ssize(paragraphs);
    if (paragraph.size() == 1 && (first.starts_with("# ") || first.starts_with("#\t"))) {
      result.push_back(fmt::format("# {}", strip_whitespace(std::string_view(first).substr(1))));
    } else if (paragraph.size() == 1 && is_inner && is_implicit_heading(first)) {
      result.push_back("# " + first);
    } else {
      for (const std::string& line : paragraph) {
        result.push_back(replace_doc_quotes(line));
        linked_text.append(line).append(" ");
      }
    }
  }

  // Referenced link definitions sort first. If two definitions have the same text, links resolve to
  // the first definition.
  const auto is_used = [&](const LinkDefinition& definition) {
    return &*std::ranges::find(definitions, definition.text, &LinkDefinition::text) ==
               &definition &&
           linked_text.contains("[" + definition.text + "]");
  };
  for (const bool selects_used : {true, false}) {
    const std::size_t group_start = result.size();
    for (const LinkDefinition& definition : definitions) {
      if (is_used(definition) != selects_used) continue;
      if (result.size() == group_start) result.emplace_back();
      result.push_back(fmt::format("[{}]: {}", definition.text, definition.url));
    }
  }
  return result;
}

}  // namespace crdsmith::generators

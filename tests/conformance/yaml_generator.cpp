#include "yaml_generator.hpp"

#include <fmt/format.h>

#include <array>

#include "base/byte_encoding.hpp"
#include "base/text.hpp"

namespace crdsmith::testing {
namespace {

// clang-format off
constexpr auto kPlainScalars = std::to_array<std::string_view>({
    "word", "two words", "é😀", "y", "N", "on", "Off", "yEs", "true", "FALSE", "~", "null", "Null",
    "nULL", "", "<<", "=", "1:30", "1.2.3", "2001-01-01", "2001-2-30", "2001-01-01T1:2:3.5Z",
    "2001-01-01 01:02:03", "-", "a:b", "a#b", "system:", "https://h/p", "a\\'b", "a\\/b", "-a",
    "0x1F", "0o17", "0b101", "0b-11", "-0b11", "017", "08", "1_000", ".5_0", "._5", "1e3", "1.0",
    "-0.0", "1e-999", "1e999", "4.9e-324", "0x1p3", "9223372036854775807", "-9223372036854775808",
    "9223372036854775808", "18446744073709551616", "-0xFFFFFFFFFFFFFFFF", "+0xFFFFFFFFFFFFFFFF",
    "9007199254740993", "1234567890123456789.0", "+.i_nf", ".iNf", "YQ=="});
constexpr auto kQuotedScalars = std::to_array<std::string_view>({
    "'1'", "''", "'it''s'", "'a\\'", "'a:, b'", "\"on\"", "\"<<\"", R"("a\'b")", R"("a\\'b")",
    R"("a\\/b")", R"("\x41\u00e9\U0001F600")", R"("\0\a\b\t\n\v\f\r\e\ \"\N\_\L\P")", "\"a?b\"",
    "\"a\n          b\"", "\"a\\\n          b\"", "'a\n\n          b'", "\"a\u2028          b\""});
// kubectl or libyaml rejects these scalars in most positions.
constexpr auto kRareScalars = std::to_array<std::string_view>({
    ".inf", "-.Inf", ".nan", "a?b", R"("a\/b")", R"("\ud83d\ude00")", R"("\q")", "@a", "%a", "*z"});
constexpr auto kTags = std::to_array<std::string_view>({
    "!!str", "!!str", "!", "!custom", "!!set", "!!int", "!!float", "!!bool", "!!null", "!!binary",
    "!!timestamp", "!<tag:yaml.org,2002:float>"});
// No two of these keys are distinct in YAML but equal in JSON, because kubectl resolves such a
// collision nondeterministically.
constexpr auto kKeys = std::to_array<std::string_view>({
    "a", "b", "c", "a", "b", "c", "\"a\"", "'b'", "!!str c", "a b", "é", "on", "no", "'<<'", "027",
    "0x3F", "-45", "5.10", "7e3", "8e7", "3.14159265358979", "6.5e-5", ".0001", "999999.99", "1e39",
    "-.inf", "2001-01-01", "!!float 98765432", "!!binary YQ==", "9223372036854775807"});
constexpr auto kNumberParts = std::to_array<std::string_view>({
    "0", "0", "1", "1", "7", "9", "00", "123456789", "9999999999", "_", ".", ".", "e", "E", "+", "-",
    "0x", "0b", "0o", "0X", "f", "e-", "e+"});
constexpr auto kBlockHeaders = std::to_array<std::string_view>({
    "|", "|-", "|+", ">", ">-", ">+", "| # comment", "!!str |"});
constexpr auto kBlockLines = std::to_array<std::string_view>({
    "text", "text", "", "  indented", "# no comment", "---", "a: b", "trailing  ", "\ttab", "[a:]"});
constexpr auto kJsonScalars = std::to_array<std::string_view>({
    "null", "true", "0", "-0", "1.0", "-0.0", "1e3", "1.5E-7", "1e-999", "1e21", "0.1",
    "9007199254740993", "1234567890123456789.0", "9223372036854775808", "-9223372036854775809",
    "\"on\"", "\"é\"", R"("\u00e9\n\"")", R"("a\/b")", R"("\ud83d\ude00")", R"("\ud83d")",
    R"("\ude00a")", "\"a\u2028b\""});
constexpr auto kSeparators = std::to_array<std::string_view>({
    "---\n", "---\n", "---\n", "---\n", "---\n", "---  \n", "--- # comment\n", "---# comment\n",
    "---\t\n", "---\u00A0\n", "---\n---\n", "---\n# comment\n---\n", "...\n---\n", "---\n\uFEFF",
    "---\n---\n\uFEFF", "...\n%YAML 1.1\n---\n", "---\nnull\n---\n", "--- !!map\n", "--- ", "----\n",
    "...\n", "\uFEFF---\n", ""});
constexpr auto kPreambles = std::to_array<std::string_view>({
    "---\n", "---\n", "\uFEFF", "\uFEFF---\n", "# comment\n", "# comment\n---\n", "\n\n",
    "%YAML 1.1\n---\n", "---# comment\n", "--- # comment\n", "--- &a\n"});
constexpr auto kLineEndings = std::to_array<std::string_view>({
    "\r\n", "\r\n", "\r\n", "\r\r\n", "\r", "\u0085"});
constexpr auto kMutations = std::to_array<std::string_view>({
    "", "", " ", " ", "\n", "\t", "\r", ":", ": ", "-", "- ", "?", "? ", ",", "[", "]", "{", "}", "#",
    " #", "&a ", "*a", "!", "|", ">", "'", "\"", "\\", "%", "\uFEFF", "\u2028", "\n---\n", "\n...\n"});
// clang-format on

}  // namespace

std::string YamlGenerator::pick_random_element(std::span<const std::string_view> choices) {
  return std::string(choices[draw_index(choices.size())]);
}

std::string YamlGenerator::generate_number() {
  std::string text;
  for (std::size_t count = 1 + draw_index(5); count > 0; --count)
    text += pick_random_element(kNumberParts);
  return text;
}

std::string YamlGenerator::generate_scalar() {
  if (sample_boolean_with_odds(60)) return pick_random_element(kRareScalars);
  const std::string tag = sample_boolean_with_odds(15) ? pick_random_element(kTags) + " " : "";
  if (sample_boolean_with_odds(3)) return tag + generate_number();
  return tag + (sample_boolean_with_odds(4) ? pick_random_element(kQuotedScalars)
                                            : pick_random_element(kPlainScalars));
}

std::string YamlGenerator::generate_key() {
  if (sample_boolean_with_odds(100))
    return sample_boolean_with_odds(2) ? "~" : "18446744073709551615";
  return sample_boolean_with_odds(30) ? "*key " : pick_random_element(kKeys);
}

std::string YamlGenerator::generate_anchor() {
  if (!sample_boolean_with_odds(12)) return "";
  return sample_boolean_with_odds(4) ? "&a " : "&any ";
}

std::string YamlGenerator::generate_merge_value(int depth) {
  constexpr auto kSources =
      std::to_array<std::string_view>({"*a", "*b", "*a", "*b", "[*a, *b]", "[*b, *a]", "[]"});
  if (sample_boolean_with_odds(30)) return "*any";
  return sample_boolean_with_odds(4) ? generate_flow_mapping(depth) : pick_random_element(kSources);
}

std::string YamlGenerator::generate_flow_node(int depth) {
  if (sample_boolean_with_odds(10)) return sample_boolean_with_odds(2) ? "*any " : "*a ";
  const std::string anchor = generate_anchor();
  if (depth == 0 || !sample_boolean_with_odds(3)) return anchor + generate_scalar();
  if (sample_boolean_with_odds(2)) return anchor + generate_flow_mapping(depth - 1);
  std::vector<std::string> items(draw_index(4));
  for (std::string& item : items) item = generate_flow_node(depth - 1);
  return anchor + "[" + join_strings(items) + "]";
}

std::string YamlGenerator::generate_flow_mapping(int depth) {
  std::vector<std::string> members(draw_index(4));
  for (std::string& member : members) {
    if (depth > 0 && sample_boolean_with_odds(5)) {
      member = "<<: " + generate_merge_value(depth - 1);
      continue;
    }
    member = generate_key();
    member += sample_boolean_with_odds(15) ? ":" : ": " + generate_flow_node(depth);
  }
  return "{" + join_strings(members) + "}";
}

std::string YamlGenerator::generate_block_scalar(const std::string& indent) {
  std::string text = pick_random_element(kBlockHeaders) + "\n" + indent + "first\n";
  for (std::size_t count = draw_index(4); count > 0; --count)
    text += indent + pick_random_element(kBlockLines) + "\n";
  return text;
}

std::string YamlGenerator::generate_block_node(const std::string& indent, int depth) {
  const std::string inner = indent + "  ";
  if (sample_boolean_with_odds(8)) return " " + generate_block_scalar(inner);
  if (depth == 0 || !sample_boolean_with_odds(3)) {
    const std::string node = generate_flow_node(2);
    return " " + node + (sample_boolean_with_odds(10) ? " # comment\n" : "\n");
  }
  std::string text = " " + generate_anchor() + "\n";
  if (sample_boolean_with_odds(2)) return text + generate_block_mapping(inner, depth - 1);
  for (std::size_t count = 1 + draw_index(3); count > 0; --count)
    text += inner + "-" + generate_block_node(inner, depth - 1);
  return text;
}

std::string YamlGenerator::generate_block_mapping(const std::string& indent, int depth) {
  std::string text;
  for (std::size_t count = 1 + draw_index(3); count > 0; --count) {
    if (sample_boolean_with_odds(5)) {
      text += indent + (sample_boolean_with_odds(5) ? "!!merge <<: " : "<<: ");
      text += generate_merge_value(1) + "\n";
      continue;
    }
    text += indent + generate_key() + ":";
    text += generate_block_node(indent, depth);
  }
  return text;
}

std::string YamlGenerator::generate_json_node(int depth) {
  if (depth == 0 || sample_boolean_with_odds(2)) return pick_random_element(kJsonScalars);
  const bool is_map = sample_boolean_with_odds(2);
  std::vector<std::string> parts(draw_index(4));
  for (std::string& part : parts) {
    if (is_map) part = fmt::format("\"{}\": ", static_cast<char>('a' + draw_index(5)));
    part += generate_json_node(depth - 1);
  }
  return is_map ? "{" + join_strings(parts, ",\n\t") + "}" : "[" + join_strings(parts) + "]";
}

std::string YamlGenerator::generate_json_manifest() {
  return R"({"apiVersion": "x/v1", "kind": "Any", "spec": )" + generate_json_node(2) + "}\n";
}

std::string YamlGenerator::generate_yaml_manifest() {
  return "apiVersion: x/v1\nkind: Any\nbase: [&a {a: 1, b: 1}, &b {b: 2, c: 2}, &any [*b], "
         "&key 2e9]\nspec:\n" +
         generate_block_mapping("  ", 2);
}

std::string YamlGenerator::generate_list() {
  constexpr auto kKinds = std::to_array<std::string_view>({"List", "List", "AnyList", "Any"});
  constexpr auto kItems = std::to_array<std::string_view>(
      {"{spec: 1}", "{kind: Other}", "{apiVersion: y/v1}", "{kind: '', apiVersion: ''}", "text",
       "{kind: Other, items: {a: 1}}", "{kind: Other, items: null}"});
  std::string text = "apiVersion: x/v1\nitems:\n";
  for (std::size_t count = draw_index(3); count > 0; --count) {
    const std::string item =
        sample_boolean_with_odds(2) ? pick_random_element(kItems) : generate_yaml_manifest();
    text += "- " + replace_all(item, "\n", "\n  ") + "\n";
  }
  return text + "kind: " + pick_random_element(kKinds) + "\n";
}

std::string YamlGenerator::generate_file() {
  std::string file = sample_boolean_with_odds(4) ? pick_random_element(kPreambles) : "";
  const bool is_json = sample_boolean_with_odds(6);
  for (std::size_t count = sample_boolean_with_odds(2) ? 1 : 2 + draw_index(2); count > 0;
       --count) {
    if (is_json && !sample_boolean_with_odds(5)) {
      file += generate_json_manifest();
    } else {
      file += sample_boolean_with_odds(8) ? generate_list() : generate_yaml_manifest();
    }
    if (count > 1 && !(is_json && sample_boolean_with_odds(2)))
      file += pick_random_element(kSeparators);
  }
  if (sample_boolean_with_odds(5)) file.pop_back();
  if (sample_boolean_with_odds(8))
    file = replace_all(file, "\n", is_json ? "\r\n" : pick_random_element(kLineEndings));
  return file;
}

std::string YamlGenerator::mutate_file(std::string_view file) {
  std::u32string characters = to_code_points(file);
  for (std::size_t count = 1 + draw_index(2); count > 0; --count) {
    const std::size_t index = draw_index(characters.size());
    const std::size_t removed_count = draw_index(2);
    characters.replace(index, removed_count, to_code_points(pick_random_element(kMutations)));
  }
  return to_utf8(characters);
}

}  // namespace crdsmith::testing

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/byte_encoding.hpp"
#include "encoding/helm/template_mask.hpp"
#include "encoding/yaml/edit/editable_yaml.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "support/random/generators.hpp"
#include "support/random/random.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

std::string get_edited_text_or_error(std::string_view text, const Value& desired) {
  const auto result =
      value_or_throw(EditableYaml::parse(text, "f")).apply_edit(std::vector{desired});
  return result ? *result : result.error().message;
}

TEST(Edit, PreservesCommentsAndOrderOfRetainedKeys) {
  EXPECT_EQ(
      get_edited_text_or_error(
          "z: é  # Stays.\n\n# Goes.\ngone: 1\n# About m.\nm: old # Moves up.\na: 'same'\n",
          from_yaml("{z: è, m: \"two\\nlines\", a: same, k: [1]}")),
      "z: è  # Stays.\n\n# About m.\nm: |- # Moves up.\n  two\n  lines\na: 'same'\nk:\n- 1\n");
}

TEST(Edit, AcceptsSurrogatePairsInJson) {
  EXPECT_EQ(get_edited_text_or_error(R"({"a": "\ud83d\uDE00 \\ud83d", "b": 1})",
                                     from_yaml(R"({a: '😀 \ud83d', b: 2})")),
            R"({"a": "😀 \\ud83d", "b": 2})");
}

TEST(Edit, EditsListsItemByItem) {
  EXPECT_EQ(get_edited_text_or_error("l:\n  - a # A.\n  - b\n  - {k: 1}\n  - p: 1\n    q: 2\n",
                                     from_yaml("l: [first, a, {k: 2}, {q: 2}]")),
            "l:\n  - first\n  - a # A.\n  - k: 2\n  - q: 2\n");
  EXPECT_EQ(get_edited_text_or_error("l: [a, 'b', c] # Flow.", from_yaml("l: [b, 'on', d]")),
            "l: ['b', \"on\", d] # Flow.");
}

TEST(Edit, PreservesJsonSyntax) {
  EXPECT_EQ(get_edited_text_or_error("{\n\t\"z\": 1,\n\t\"a\": {\"b\": 1},\n\t\"gone\": 1\n}\n",
                                     from_yaml("{z: 1, a: {b: word}, c: [1]}")),
            "{\n\t\"z\": 1,\n\t\"a\": {\"b\": \"word\"},\n\t\"c\": [\n\t\t1\n\t]\n}\n");
}

TEST(Edit, AnAliasKeepsItsValueWhenOnlyItsAnchorChanges) {
  const std::string text = "a: &x\n  k: 1\nb: *x\n";
  EXPECT_EQ(get_edited_text_or_error(text, from_yaml("{a: {k: 2}, b: {k: 1}}")),
            "a: &x\n  k: 2\nb:\n  k: 1\n");
  EXPECT_EQ(get_edited_text_or_error(text, from_yaml("{a: {k: 2}, b: {k: 2}}")),
            "a: &x\n  k: 2\nb: *x\n");
  EXPECT_EQ(get_edited_text_or_error(text, from_yaml("b: {k: 1}")),
            "f: the change cannot be made without changing something else");
}

TEST(Edit, PreservesTemplateLinesAndEscapesNewBraces) {
  const std::string text = "a:\n  {{- if .x }}\n  gone: 1\n  {{- end }}\n  b: 1\n";
  const Value desired = from_yaml("a: {b: 'use {{ name }}'}");
  const std::string expected = "a:\n  {{- if .x }}\n  {{- end }}\n  b: use {{`{{`}} name }}\n";
  EXPECT_EQ(get_edited_text_or_error(text, desired), expected);
  EXPECT_EQ(get_edited_text_or_error(expected, desired), expected);
}

TEST(Edit, APlainFileKeepsTextThatLooksLikeATemplate) {
  const std::string text = "a: 'write {{ \"{{\" }} or {{ .x }}'\nb: ^^^^\n";
  const auto file = value_or_throw(EditableYaml::parse(text, "f"));
  EXPECT_FALSE(file.is_template());
  EXPECT_EQ(file.get_documents().at(0), from_yaml(text));
  EXPECT_FALSE(is_templated(file.get_documents().at(0)["b"]));
  EXPECT_EQ(get_edited_text_or_error(text, from_yaml(text + "c: use {{ y }}")),
            text + "c: use {{ y }}\n");
}

TEST(Edit, RefusesToOverwriteAnAction) {
  EXPECT_EQ(get_edited_text_or_error("a: {{ .x }}\n", from_yaml("a: 1")),
            "f: the change would overwrite the template action at line 1");
}

TEST(Edit, TheActionsOfARemovedKeyAreRemovedWithIt) {
  EXPECT_EQ(
      get_edited_text_or_error(
          "a:\n  b: 1\n  {{- with .x }}\n  {{- toYaml . | nindent 2 }}\n  {{- end }}\nc: 1\nd: 1\n",
          from_yaml("{c: 1, d: 1}")),
      "c: 1\nd: 1\n");
}

TEST(Edit, ACommentMayContainIndicators) {
  EXPECT_EQ(get_edited_text_or_error("l:\n- # see ticket-12\n  old\n", from_yaml("l: [new]")),
            "l:\n- # see ticket-12\n  new\n");
  EXPECT_EQ(get_edited_text_or_error("? k # a: b\n: old\n", from_yaml("k: new")),
            "? k # a: b\n: new\n");
}

TEST(Edit, EditsMembersOfAMapWithAMergeKey) {
  EXPECT_EQ(get_edited_text_or_error("a: &x {k: 1}\nb:\n  <<: *x # Shared.\n  m: 1 # Own.\n",
                                     from_yaml("{a: {k: 1}, b: {k: 1, m: 2}}")),
            "a: &x {k: 1}\nb:\n  <<: *x # Shared.\n  m: 2 # Own.\n");
}

TEST(Edit, KeepsEachKindOfLineBreak) {
  const std::string text = "a: &x\n  k: 1 # One.\nb: *x\n# Two.\nc: old\nd: 1\n";
  const std::string expected = "a: &x\n  k: 2 # One.\nb:\n  k: 1\n# Two.\nc: new\ne: 1\n";
  const Value desired = from_yaml("{a: {k: 2}, b: {k: 1}, c: new, e: 1}");
  for (const char* line_break : {"\n", "\r\n", "\r", "\u0085"}) {
    EXPECT_EQ(get_edited_text_or_error(replace_all(text, "\n", line_break), desired),
              replace_all(expected, "\n", line_break));
  }
  for (const char* line_break : {"\u2028", "\u2029"}) {
    EXPECT_EQ(replace_all(get_edited_text_or_error(replace_all(text, "\n", line_break), desired),
                          line_break, "\n"),
              expected);
  }
}

TEST(Edit, RefusesToChangeAMapThatOneBranchOfATemplateSets) {
  const auto file = value_or_throw(
      EditableYaml::parse("{{- if .x }}\na:\n  b: 1\n{{- else }}\na: 2\n{{- end }}\n", "f"));
  // Both template branches would still set the key, so the result would not parse to the desired
  // value.
  EXPECT_FALSE(file.apply_edit(std::vector{from_yaml("a: text")}, CommentPolicy::Preserve));
}

TEST(Edit, InsertsKeysOutsideAnAdjacentTemplateBlock) {
  EXPECT_EQ(get_edited_text_or_error("p:\n  {{- if .x }}\n  b: 1\n  {{- end }}\n",
                                     from_yaml("p: {a: 0, b: 1, c: 2}")),
            "p:\n  a: 0\n  {{- if .x }}\n  b: 1\n  {{- end }}\n  c: 2\n");
}

TEST(Edit, ParsesActionsAtAnyPosition) {
  const std::string text = R"({{/* A header,
with {{ .Values.x }} in it. */}}
quoted: "{{ .Release.Namespace }}/{{ include "x.name" . }}-cert"
plain: a-{{ printf "%s: %s" .A .B }}
block: |
  first
  {{ .Values.note }}
  last
labels: {{- include "labels" . | nindent 2 }}
  more: here
)";
  Value desired = value_or_throw(EditableYaml::parse(text, "f")).get_documents().at(0);
  desired.ensure("m") = 1;
  EXPECT_EQ(get_edited_text_or_error(text, desired), text + "m: 1\n");
}

TEST(Edit, TrailingCommentsRemainAttachedToTheirKey) {
  const std::string text =
      "a:\n  k: x\n    # On k.\nb: 1\nf: {\n  p: 1, # On p.\n  q: 2,\n  r: 3}\n";
  EXPECT_EQ(get_edited_text_or_error(text, from_yaml("{a: {k: x}, aa: 1, f: {p: 1, r: 3}}")),
            "a:\n  k: x\n    # On k.\naa: 1\nf: {\n  p: 1, # On p.\n  r: 3}\n");
  EXPECT_EQ(get_edited_text_or_error("k: x\n    # On k.\r\nl: 1\r\n",
                                     from_yaml("{k: \"1\\n2\", l: 1, m: 2}")),
            "k: |-\n  1\n  2\n# On k.\r\nl: 1\r\nm: 2\r\n");
}

TEST(Edit, PreservesUtf16Encoding) {
  const auto wide = [](std::string_view text) {
    return "\xFF\xFE" + transcode_text(text, "UTF-8", "UTF-16LE");
  };
  EXPECT_EQ(get_edited_text_or_error(wide("a: é\r\n"), from_yaml("{a: é, b: 1}")),
            wide("a: é\r\nb: 1\r\n"));
}

Value generate_document() {
  return Value::map({{"first", generate_any_value()}, {"kept", 1}, {"last", generate_any_value()}});
}

RC_GTEST_PROP(YamlWriter, RoundTripsThroughTheReader, ()) {
  const auto pieces = *rc::gen::container<std::vector<std::string>>(
      rc::gen::element<std::string>(" ", "  ", "\n", "word", "a-rather-long-word-that-forces-folds",
                                    ":", "#", "-", "'", "\"", "\\", "\t", "é", "😀", "1", "{"));
  Value document = generate_document();
  document.ensure("text") =
      Value::list({join_strings(pieces, ""), Value::map({{"in", join_strings(pieces, "")}})});
  RC_ASSERT(from_yaml(to_yaml(document)) == document);
}

RC_GTEST_PROP(Edit, ProducesTheDesiredValueInAnyLayout, ()) {
  const Value before = generate_document();
  const Value after = generate_document();
  YamlWriter wide({.indent = 4, .indents_lists = true});
  wide.write_members(before, 0);
  for (const std::string& text :
       {to_yaml(before), replace_all(std::move(wide).take_output(), "\n", "\r\n"), to_json(before),
        to_indented_json(before)}) {
    const std::string result = get_edited_text_or_error(text, after);
    RC_LOG() << text << "\n=>\n" << result << "\n";
    RC_ASSERT(from_yaml(result) == after);
    RC_ASSERT(get_edited_text_or_error(result, after) == result);
  }
  RC_ASSERT(get_edited_text_or_error(to_yaml(before), after) == to_yaml(after));
}

// Writes a random document with a numbered comment wherever YAML allows one.
class CommentedDocument {
 public:
  explicit CommentedDocument(Random& random) : random_(random) {
    text = "root:";
    write_collection(true, 2, 0);
    text += "\nlast: 1\n";
  }

  std::string text;
  std::vector<std::string> comments;

 private:
  bool write_comment(std::string_view prefix) {
    if (!random_.draw_boolean_with_odds(3)) return false;
    text.append(prefix).append(
        comments.emplace_back(fmt::format("# c-{}: [- \"|.", comments.size())));
    return true;
  }

  void write_flow_collection(std::size_t indent) {
    const bool is_map = random_.draw_boolean_with_odds(2);
    text += is_map ? " {" : " [";
    for (std::size_t i = 0, count = 1 + random_.pick_random_index(3); i < count; ++i) {
      if (i > 0) text += ",";
      text += write_comment(" ") ? "\n" + std::string(indent, ' ') : " ";
      text += (is_map ? fmt::format("k{}: ", key_count_++) : "") +
              random_.pick_text({"a", "'b #'", "1"});
    }
    if (write_comment(" ")) text += "\n" + std::string(indent, ' ');
    text += is_map ? "}" : "]";
  }

  void write_value(std::size_t indent, std::size_t depth) {
    const std::string new_line = "\n" + std::string(indent, ' ');
    const std::size_t form = random_.pick_random_index(depth < 2 ? 8 : 5);
    if (form >= 5) return write_collection(form != 5, indent, depth + 1);
    if (form == 4) {
      text += " |-";
      write_comment(" ");
      text += new_line + "text # kept";
      return;
    }
    if (form == 3) write_flow_collection(indent);
    if (form < 3)
      text += (write_comment(" ") ? new_line : " ") + random_.pick_text({"é", "\"a-b\"", "2"});
    write_comment(" ");
  }

  void write_collection(bool is_map, std::size_t indent, std::size_t depth) {
    write_comment(" ");
    const std::string new_line = "\n" + std::string(indent, ' ');
    for (std::size_t count = 1 + random_.pick_random_index(3); count > 0; --count) {
      write_comment(new_line);
      text += new_line + (is_map ? fmt::format("k{}:", key_count_++) : "-");
      write_value(indent + 2, depth);
    }
  }

  Random& random_;
  std::size_t key_count_ = 0;
};

void collect_subtrees(Value& value, std::vector<Value*>& parts) {
  parts.push_back(&value);
  for (Value& item : value.items()) collect_subtrees(item, parts);
  for (const Member& member : value.members()) collect_subtrees(*value.find(member.key), parts);
}

// Replaces, wraps, removes or moves a subtree of `root`.
void mutate_value(Value& root, Random& random) {
  const auto choose_part = [&]() -> Value& {
    std::vector<Value*> parts;
    collect_subtrees(root, parts);
    return *parts[random.pick_random_index(parts.size())];
  };
  Value& part = choose_part();
  const std::size_t operation = random.pick_random_index(6);
  if (operation == 0) part = random.pick_text({"new", "two\nlines\n", "a: b"});
  if (operation == 1) part = Value::list({part});
  if (operation == 2) part = Value::map({{"wrapped", part}});
  if (operation < 3 || (part.members().empty() && part.items().empty())) return;
  const Value moved = part.is_map() ? part.members().front().value : part.items().back();
  if (part.is_map()) part.erase(std::string(part.members().front().key));
  if (part.is_list()) part = Value::list({part.items().begin(), part.items().end() - 1});
  Value& destination = choose_part();
  if (operation > 3 && destination.is_map()) destination.ensure("moved") = moved;
  if (operation > 3 && destination.is_list()) destination.append(moved);
}

TEST(Edit, PreservesEveryCommentUnderRandomMoves) {
  const auto count =
      parse_number<std::uint32_t>(get_environment_variable("CRDSMITH_EDIT_DOCUMENTS"))
          .value_or(600);
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const CommentedDocument document(random);
    const std::string text =
        replace_all(document.text, "\n",
                    random.pick_text({"\n", "\n", "\r\n", "\r", "\u0085", "\u2028", "\u2029"}));
    const auto file = value_or_throw(EditableYaml::parse(text, "f"));
    Value desired = file.get_documents().at(0);
    for (std::size_t i = random.pick_random_index(3); i < 3; ++i)
      mutate_value(desired.ensure("root"), random);
    const auto result = file.apply_edit(std::vector{desired}, CommentPolicy::Preserve);
    SCOPED_TRACE(fmt::format("seed {}\n{}=>\n{}", seed, document.text, to_yaml(desired)));
    ASSERT_TRUE(result) << result.error().message;
    ASSERT_EQ(from_yaml(*result), desired);
    for (const std::string& comment : document.comments)
      ASSERT_EQ(replace_all(*result, comment, "").size() + comment.size(), result->size())
          << comment << " in\n"
          << *result;
  }
}

}  // namespace
}  // namespace crdsmith::testing

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "encoding/duplicate_keys.hpp"
#include "encoding/yaml/yaml_reader.hpp"
#include "input/document_stream.hpp"
#include "input/documents.hpp"
#include "support/random/generators.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

std::string parse_to_json(std::string_view text) {
  const auto documents = parse_documents(text, "f");
  return documents ? to_json(Value::list(*documents)) : documents.error().message;
}

TEST(Yaml, ResolvesScalarsAsYaml11) {
  EXPECT_EQ(
      to_json(from_yaml("[on, No, y, 'on', ~, 010, 0x1f, 0b11, 1_000, 08, +5, 1e3, .5, -1.5]")),
      R"([true,false,true,"on",null,8,31,3,1000,8,5,1000,0.5,-1.5])");
  EXPECT_EQ(to_json(from_yaml("[1.2.3, 2001-01-01, 1:30, -, +-1, 0x, inf, !!str 1, !!int '2']")),
            R"(["1.2.3","2001-01-01","1:30","-","+-1","0x","inf","1",2])");
}

TEST(Yaml, ReplacesInvalidUtf8InBinaryValues) {
  EXPECT_EQ(from_yaml("!!binary Yf/DqQ=="), "a\uFFFDé");
}

TEST(Yaml, KeepsSixtyFourBitIntegersExact) {
  const std::string extremes = "[9223372036854775807,-9223372036854775808,9007199254740993]";
  EXPECT_EQ(to_json(from_yaml(extremes)), extremes);
  EXPECT_EQ(to_json(value_or_throw(parse_json(extremes, ""))), extremes);
}

TEST(Yaml, MergeKeysApplyInDocumentOrderAndEarlierSourcesHavePriority) {
  const std::string sources = "a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\n";
  EXPECT_EQ(from_yaml(sources + "c: {z: 3, <<: [*a, *b]}")["c"], from_yaml("{x: 1, w: 2, z: 1}"));
  EXPECT_EQ(from_yaml(sources + "c: {<<: [*a, *b], z: 3}")["c"], from_yaml("{x: 1, w: 2, z: 3}"));
  EXPECT_EQ(from_yaml(sources + "c: {<<: *a, !!merge <<: *b}")["c"],
            from_yaml("{x: 2, w: 2, z: 1}"));
}

TEST(Yaml, ReadsKubectlsValuesWhereLibyamlDiffers) {
  EXPECT_EQ(parse_to_json("{1.10: a, 1e3: b, 3.14159265358979: c, 1e7: d}"),
            R"([{"1.1":"a","1000":"b","1e+07":"d","3.1415927":"c"}])");
  EXPECT_EQ(parse_to_json(R"([1e-999, 1e999, [system:], {a:, b: 1}, "é\'b"])"),
            R"([[0,"1e999",["system:"],{"a:":null,"b":1},"é'b"]])");
  EXPECT_EQ(parse_to_json("a: |\n  no final line feed"), R"([{"a":"no final line feed\n"}])");
  EXPECT_EQ(parse_to_json("a: 1\n---# c\nb: 1\n---\n\uFEFFc: 1\nd: 1"),
            R"([{"a":1},{"b":1},{"c":1,"d":1}])");
  EXPECT_EQ(parse_to_json("{\"a\": \"\\ud83d\\ude00\"}\n---\nb: 1"), R"([{"a":"😀"},{"b":1}])");
}

TEST(Yaml, SyntaxNodeOffsetsAreCorrectAfterMaskedCharactersAndSeparators) {
  const std::string text = "a: 1\n---# c\né: [system:, \"a\\'b\", last]\n";
  const ParsedYaml parsed =
      value_or_throw(parse_yaml_syntax(text, "f", DuplicateKeyPolicy::Reject));
  std::vector<std::string> items;
  for (const SyntaxNode& item : parsed.syntax_trees.at(1).children.at(0).children)
    items.push_back(text.substr(item.begin, item.end - item.begin));
  EXPECT_EQ(items, (std::vector<std::string>{"system:", "\"a\\'b\"", "last"}));
}

TEST(Documents, KubectlsRestrictionsApplyOnlyToManifests) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"%YAML 1.1\n---\n@", "f:1:1: kubectl rejects a directive"},
           {"a: 1\n--- !!map\n@", "f:2:1: kubectl rejects a line that starts with ---"},
           {"@a: [https://h/p?q=1]", "f:3:5: kubectl rejects an unquoted ?"},
           {R"(@a: "a\/b")", R"(f:3:4: kubectl rejects the escape \/)"},
           {"@a: !!int abc", "f:3:4: kubectl rejects this value as !!int"},
           {"@a: [!!str, b]", "f:3:5: kubectl rejects a comma directly after a tag"},
           {"@items: [1]", "f:3:1: items is not a list of objects"},
       }) {
    EXPECT_THAT(parse_to_json(replace_all(text, "@", "apiVersion: x/v1\nkind: Any\n")),
                ::testing::StartsWith(message));
    for (const char* type :
         {"apiVersion: crdsmith/v1\nkind: Rules\n", "apiVersion: v1\nkind: Config\n"}) {
      EXPECT_TRUE(parse_documents(replace_all(text, "@", type), "f")) << text;
    }
  }
}

TEST(Documents, TextThatKubectlIgnoresIsAnErrorOrIsRecorded) {
  const std::string text = "kind: A\n...\nkind: B\n---\nkind: C\n";
  EXPECT_THAT(parse_to_json(text), ::testing::StartsWith("f:2:1: the document ends here"));
  DuplicateKeyCollector duplicate_keys;
  EXPECT_EQ(Value::list(value_or_throw(parse_documents(text, "f", 0, &duplicate_keys))),
            from_yaml("[{kind: A}, {kind: C}]"));
  EXPECT_EQ(duplicate_keys.get_ignored_texts().at(0).line, 2U);
}

TEST(Documents, UnicodeLineBreaksDoNotCountAsLines) {
  EXPECT_EQ(parse_to_json("a: 'b\u2028  c\u0085  d'\na: 2"), "f:2:1: duplicate key \"a\"");
}

TEST(Documents, ParseIdenticallyInEveryEncodingAndSyntax) {
  const std::string expected = R"([{"a":"😀","b":[1]},{"kind":"X"}])";
  const std::u16string wide = u"\uFEFFa: 😀\r\nb: [1]\r\n---\r\nkind: X\r\n";
  for (const std::string& text : std::vector<std::string>{
           "a: 😀\nb:\n- 1\n---\nkind: X",
           ("\xEF\xBB\xBF# note\r\n---\r\n---\r\nb: [1] # one\r\na: 😀\r\n...\r\n---\r\nkind: "
            "X\r\n---\r\n"),
           "\xEF\xBB\xBF{\n\t\"a\": \"\\ud83d\\ude00\", \"b\": [1]}\n{\"kind\": \"X\"}\n",
           "{\"a\": \"😀\", \"b\": [1]}\n---\n{\"kind\": \"X\"}",
           "{a: 😀, b: [1]}\n---\n{kind: X}",
           "kind: List\nitems:\n- {a: 😀, b: [1]}\n- {kind: List, items: [{kind: X}]}",
           // The concatenation of files that each begin with a byte order mark.
           "\uFEFFa: 😀\nb: [1]\n---\n\uFEFFkind: X",
           std::string(reinterpret_cast<const char*>(wide.data()), wide.size() * 2),
       }) {
    EXPECT_EQ(parse_to_json(text), expected) << text;
  }
}

TEST(Documents, ItemsOfATypedListInheritItsType) {
  EXPECT_EQ(parse_to_json("{apiVersion: v1, kind: PodList, items: [{}]}"),
            R"([{"apiVersion":"v1","kind":"Pod"}])");
  EXPECT_EQ(parse_to_json("{apiVersion: x/v1, kind: Any, items: [{}, {kind: Other}]}"),
            R"([{"apiVersion":"x/v1","kind":"Any"},{"kind":"Other"}])");
}

TEST(Documents, ErrorsIncludeTheLocation) {
  EXPECT_EQ(parse_to_json("a: 1\nb: 2\na: 3"), "f:3:1: duplicate key \"a\"");
  EXPECT_EQ(parse_to_json("{\"a\": 1,\n \"a\": 2}"), "f:2:2: duplicate key \"a\"");
  EXPECT_EQ(parse_to_json("a: b: c"),
            "f:1:5: invalid YAML: mapping values are not allowed in this context");
  EXPECT_EQ(parse_to_json("{\"a\": 1\n \"b\": 2}"), "f:2:2: invalid JSON: syntax error");
  EXPECT_EQ(parse_to_json("a: *b"),
            "f:1:4: this alias has no anchor before it in the same document");
  EXPECT_EQ(parse_to_json("a: {{ .Values.a }}"), "f:1:5: a key cannot be of type object");
  EXPECT_EQ(parse_to_json("a: .inf"), "f:1:4: Kubernetes cannot store infinity or NaN");
}

TEST(Documents, HintsIdentifyTabsNoBreakSpacesAndFences) {
  const auto get_hint = [](std::string_view text) {
    return parse_documents(text, "f").error().hint;
  };
  EXPECT_EQ(get_hint("a:\n\tb: 1"), "line 2 is indented with a tab");
  EXPECT_EQ(get_hint("a:\u00A01\nb: 2"), "line 1 has a no-break space");
  EXPECT_EQ(get_hint("```yaml\na: 1\n```"), "remove the Markdown fence");
}

TEST(Documents, RejectInputThatExceedsTheLimits) {
  EXPECT_THAT(parse_to_json(std::string(100000, '[')),
              ::testing::HasSubstr("deeper than 1000 levels"));
  EXPECT_THAT(parse_to_json("{\"a\":" + std::string(100000, '[')),
              ::testing::HasSubstr("deeper than"));
  std::string doubling = "a0: &a0 [x]\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(parse_to_json(doubling),
              ::testing::HasSubstr("aliases expand to more than 1000 times"));
}

TEST(Documents, DirectoriesAreReadRecursivelyAndEachFileOnce) {
  const TemporaryDirectory directory;
  const std::string first = directory.write_file("a é.yaml", "name: a");
  directory.write_file("b/c.YML", "name: c");
  directory.write_file("b/d.json", R"({"name": "d"})");
  directory.write_file("notes.txt", "[ not a document");
  std::filesystem::create_directory_symlink(directory.get_path(), directory.get_path("b/loop"));
  std::vector<std::string> names;
  for (const Document& document :
       value_or_throw(read_documents(std::vector<std::string>{directory.get_path(), first}))) {
    names.push_back(document.root["name"].text());
  }
  EXPECT_EQ(names, (std::vector<std::string>{"a", "c", "d"}));
  EXPECT_EQ(read_documents(std::vector<std::string>{"absent.yaml"}).error().message,
            "absent.yaml: No such file or directory");
}

RC_GTEST_PROP(Json, RoundTripsThroughBothReaders, ()) {
  const Value value = generate_any_value();
  RC_ASSERT(value_or_throw(parse_json(to_json(value), "")) == value);
  RC_ASSERT(from_yaml(to_indented_json(value)) == value);
}

TEST(Batches, KeepDirectivesWithTheirDocumentsAndCountLines) {
  constexpr std::size_t kDocuments = 8000;
  std::string text;
  for (std::size_t i = 0; i < kDocuments; ++i)
    text += i % 3 == 0 ? "...\n%YAML 1.1\n---\na: 1\n" : "---\na: |\n  ---\n\n";
  const TemporaryDirectory files;
  std::size_t count = 0;
  value_or_throw(
      for_each_document(std::vector<std::string>{files.write_file("f.yaml", "a: 0\n" + text)},
                        [&](const Document& document) -> Result<> {
                          const std::size_t line = count % 3 == 1 ? 4 * count + 1 : 4 * count - 1;
                          EXPECT_EQ(document.root.position().line, count == 0 ? 1 : line);
                          ++count;
                          return {};
                        }));
  EXPECT_EQ(count, kDocuments + 1);
}

}  // namespace
}  // namespace crdsmith::testing

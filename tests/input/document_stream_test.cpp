#include "input/document_stream.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <random>
#include <thread>

#include "base/byte_encoding.hpp"
#include "encoding/json/json.hpp"
#include "support/printers.hpp"
#include "support/temporary_directory.hpp"

// A List of more than 1 MiB is divided into batches. The oracle is a parse of the whole text.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::size_t kListBytes = 1300 << 10U;
constexpr std::size_t kMaxBatchBytes = 300 << 10U;

// Joins random `templates` with `delimiter`. In each template, @ is replaced with an index and $
// with a long word.
std::string generate_items(const std::vector<std::string>& templates,
                           std::string_view delimiter = "") {
  std::mt19937 random(templates.size());
  std::string text;
  for (std::size_t index = 0; text.size() < kListBytes; ++index) {
    if (index > 0) text += delimiter;
    const std::string item =
        replace_all(templates[random() % templates.size()], "@", std::to_string(index));
    text += replace_all(item, "$", std::string(random() % 8000, 'x'));
  }
  return text;
}

std::string generate_yaml_items() {
  return generate_items({"- kind: A\n  name: n@\n  spec:\n    list:\n    - $\n",
                         "- name: n@\n  text: |+\n    - é😀$\n    ---\n    &a *a\n\n",
                         "# comment $\n\n-\n  kind: B\n  text: 'a\u2028    b'\n  name: n@\n",
                         "- {kind: C, a: &a@ [$], b: *a@ }\n",
                         "- kind: List\n  items:\n  - {kind: D, name: n@$}\n"});
}

std::string generate_json_items(std::string_view line_break) {
  return replace_all(generate_items({R"({^"kind": "A",^"spec": {"items": [{"a": "$"}, {}]}^})",
                                     R"({"name": "n@\\", "text": "\"}, {'#] é$"})"},
                                    ",^"),
                     "^", line_break);
}

// Appends the keys and JSON scalars of `value` to `text`, with the source position of each node.
void describe_value(const Value& value, std::string& text) {
  text += format_location("", value.position());
  for (const Value& item : value.items()) describe_value(item, text);
  for (const auto& [key, child] : value.members()) describe_value(child, text += key);
  if (!value.is_list() && !value.is_map()) text += to_json(value);
}

std::vector<std::string> describe_documents(const std::vector<Value>& documents) {
  std::vector<std::string> descriptions;
  for (const Value& document : documents) describe_value(document, descriptions.emplace_back());
  return descriptions;
}

void expect_same_documents(const std::vector<Value>& documents,
                           const std::vector<std::string>& expected) {
  const std::vector<std::string> actual = describe_documents(documents);
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) ASSERT_EQ(actual[i], expected[i]) << "item " << i;
}

class ListStream : public ::testing::Test {
 protected:
  // Returns the path of a named pipe, and a thread that writes `bytes` to it.
  std::pair<std::string, std::jthread> write_pipe(const std::string& bytes) const {
    const std::string path = files_.get_path("pipe");
    std::filesystem::remove(path);
    EXPECT_EQ(mkfifo(path.c_str(), 0600), 0);
    return {path, std::jthread([path, &bytes] { std::ofstream(path) << bytes; })};
  }

  static Result<std::vector<Value>> stream_documents(const std::string& path) {
    std::vector<Value> documents;
    TRY(for_each_document(std::vector<std::string>{path}, [&](Document document) -> Result<> {
      documents.push_back(std::move(document.root));
      return {};
    }));
    return documents;
  }

  // Expects `bytes` to parse identically as a whole and when streamed from a file, a pipe and a
  // spooled pipe. Returns the maximum batch length.
  std::size_t expect_same_streamed_documents(const std::string& bytes) const {
    const std::vector<std::string> expected =
        describe_documents(value_or_throw(parse_documents(bytes, "f")));
    EXPECT_GT(expected.size(), 0U);
    expect_same_documents(value_or_throw(stream_documents(files_.write_file("f", bytes))),
                          expected);
    expect_same_documents(value_or_throw(stream_documents(write_pipe(bytes).first)), expected);

    const Inputs inputs =
        value_or_throw(Inputs::open(std::vector<std::string>{write_pipe(bytes).first}));
    std::vector<Value> documents;
    std::size_t max_length = 0;
    value_or_throw(inputs.for_each_batch(0, [&](const Batch& batch) -> Result<> {
      max_length = std::max(max_length, batch.text.size());
      documents.append_range(TRY(batch.parse_text(nullptr)));
      return {};
    }));
    expect_same_documents(documents, expected);
    return max_length;
  }

  // Expects streaming `bytes` to fail with the same error as parsing the whole text, and returns
  // the error message.
  std::string expect_same_error(const std::string& bytes) const {
    const std::string path = files_.write_file("f", bytes);
    const auto actual = stream_documents(path);
    const auto expected = parse_documents(bytes, path);
    if (actual || expected) return "no error";
    EXPECT_EQ(actual.error().message, expected.error().message);
    return actual.error().message;
  }

  TemporaryDirectory files_;
  const std::string yaml_items_ = generate_yaml_items();
};

TEST_F(ListStream, DividesYamlWhoseKindFollowsTheItems) {
  const std::string list = "apiVersion: x/v1\nitems:\n" + yaml_items_ +
                           "kind: AList\nmetadata:\n  resourceVersion: ''\n";
  EXPECT_LT(expect_same_streamed_documents("kind: First\n---\n" + list + "--- # c\n" + list +
                                           "---\nkind: Z"),
            kMaxBatchBytes);
}

TEST_F(ListStream, DividesIndentedItemsWithCrlfAndNoFinalLineFeed) {
  const std::string list = "\uFEFF---\nkind: List\nitems: # c\n\n  " +
                           replace_all(yaml_items_, "\n", "\n  ") + "- a: |\n      last";
  EXPECT_LT(expect_same_streamed_documents(replace_all(list, "\n", "\r\n")), kMaxBatchBytes);
}

TEST_F(ListStream, DividesUtf16) {
  const std::string list = "\uFEFFitems:\n" + generate_items({"- a: 😀😀😀😀😀😀😀😀😀😀😀$\n"}) +
                           "- a: " + join_strings(std::vector<std::string>(20'000, "😀😀a"), "") +
                           "\nkind: List\n";
  EXPECT_LT(expect_same_streamed_documents(transcode_text(list, "UTF-8", "UTF-16LE")),
            kMaxBatchBytes);
}

TEST_F(ListStream, DividesIndentedAndMinifiedJson) {
  for (const std::string line_break : {"\n    ", ""}) {
    const std::string list = fmt::format(
        R"({{"apiVersion": "x/v1",{0}"items": [{0}{1}{0}],{0}"kind": "AList"}}{0}{{"kind": "Z"}})",
        line_break, generate_json_items(line_break));
    EXPECT_LT(expect_same_streamed_documents(list), kMaxBatchBytes);
  }
}

TEST_F(ListStream, ReadsAnIndivisibleListAsOneBatch) {
  for (const std::string& text : {
           "items:\n- &first {kind: A}\n" + yaml_items_ + "- *first\nkind: List\n",
           "items:\n" + yaml_items_ + "<<: {kind: List, items: [{kind: A}]}\n",
           "items:\n" + yaml_items_ + "other: not a manifest\n",
       }) {
    EXPECT_GT(expect_same_streamed_documents(text + "---\nkind: Z\n"), kListBytes);
  }
}

TEST_F(ListStream, ReportsErrorsAtTheirLines) {
  const std::string head = "apiVersion: v1\nitems:\n" + yaml_items_;
  EXPECT_THAT(expect_same_error(head + "- a: b: c\nkind: List\n"), HasSubstr("invalid YAML"));
  EXPECT_THAT(expect_same_error(head + "- [a?]\nkind: List\n"), HasSubstr("kubectl rejects"));
  EXPECT_THAT(expect_same_error(head + "kind: List\nitems: []\n"), HasSubstr("duplicate key"));
  EXPECT_THAT(expect_same_error(head), HasSubstr("f:1:1: this list has no kind"));
  const std::string json = R"({"items": [)" + generate_json_items("");
  EXPECT_THAT(expect_same_error(json + R"(, {"a" 1}], "kind": "List"})"),
              HasSubstr("invalid JSON"));
  EXPECT_THAT(stream_documents(files_.write_file("f", json)).error().message,
              HasSubstr("f:1:1: invalid JSON: this List has no end"));
}

}  // namespace
}  // namespace crdsmith::testing

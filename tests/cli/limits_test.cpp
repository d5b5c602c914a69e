#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <cstdlib>

#include "encoding/json/json.hpp"
#include "encoding/yaml/edit/editable_yaml.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "project.hpp"
#include "support/cluster/webhook_process.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"

// Tests docs/limits.md with a 512 MiB address space limit, under which a sanitizer cannot start.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

constexpr rlimit kAddressSpaceLimit{512U << 20U, 512U << 20U};

std::string repeat_text(std::string_view text, std::size_t count) {
  return join_strings(std::vector<std::string>(count, std::string(text)), "");
}

// Concatenates `pattern` formatted with {0} from 1 to `last`, and {1} equal to {0} minus one.
std::string format_sequence(std::string_view pattern, int last) {
  std::string text;
  for (int i = 1; i <= last; ++i) text += fmt::format(fmt::runtime(pattern), i, i - 1);
  return text;
}

class MemoryLimitTest : public ::testing::Test {
 protected:
  void expect_refusal(const std::string& command, const std::string& message, int exit_code = 2,
                      const EnvironmentVariables& paths = {}) const {
    const ProgramOutput output = project_.run_shell("ulimit -v 524288; " + command, paths);
    EXPECT_EQ(output.code, exit_code) << command;
    EXPECT_THAT(output.out + output.err, HasSubstr(message)) << command;
  }

  // Passes `file` as each input of each command, and on standard input.
  void expect_error_from_all_commands(const std::string& file, const std::string& message) const {
    for (const Project::ReadingCommand& reader : Project::get_file_reading_commands()) {
      const std::string command = "crdsmith " + reader.command;
      for (const std::string& input : reader.get_input_names())
        expect_refusal(command, message, 2, {{input, file}});
      if (!reader.edits_files) {
        expect_refusal(fmt::format("cat '{}' | {}", file, command), message, 2,
                       {{reader.get_input_names().back(), "-"}});
      }
    }
  }

  void write_field(const Value& schema) const {
    const Value spec = Value::map({{"host", Value::map({{"is", schema}})}});
    project_.get_files().write_file("crds.yaml", to_json(make_versioned_crd({to_json(spec)})));
  }

  void expect_field_schema_rejected(const Value& schema, const std::string& message) const {
    write_field(schema);
    expect_refusal("crdsmith validate -f crds.yaml", message, 1);
  }

  void expect_go_types_rejected(const std::string& declarations, const std::string& message) const {
    project_.write_types("\tSpec T0 `json:\"spec\"`", declarations);
    expect_refusal("crdsmith gen ./v1 --output-dir out", message);
    expect_refusal("crdsmith patch ./v1 --manifests crds.yaml", message);
  }

  Project project_;
};

TEST_F(MemoryLimitTest, FileSize) {
  const std::string file = project_.get_files().write_file("large.yaml", "");
  std::filesystem::resize_file(file, kMaxFileBytes + 1);
  expect_error_from_all_commands(file, "larger than the limit of 256 MiB");
}

TEST_F(MemoryLimitTest, UnboundedInput) {
  expect_refusal("yes -- '- a' | crdsmith validate --crds crds.yaml -f -",
                 "<stdin>:1:1: larger than the limit of 256 MiB");
}

TEST_F(MemoryLimitTest, AListMayExceedTheFileSize) {
  const std::string item =
      to_json(make_gadget_object("{host: a}")) + " # " + std::string(100'000, 'x');
  const ProgramOutput output = project_.run_shell(
      "ulimit -v 524288; { echo items:; yes -- \"- $item\" | head -n 2700; echo kind: List; } | "
      "crdsmith convert -f - --to v2 --rules rules.yaml --crds crds.yaml",
      {{"item", item}});
  ASSERT_EQ(output.code, 0) << output.err;
  EXPECT_EQ(from_yaml(output.out)["items"].items().size(), 2700U);
}

TEST_F(MemoryLimitTest, Nesting) {
  for (const std::string& text : {repeat_text("- ", 100'000), repeat_text("{\"a\":", 100'000)})
    expect_error_from_all_commands(project_.get_files().write_file("deep.yaml", text),
                                   "nested deeper than 1000 levels");
}

TEST_F(MemoryLimitTest, Aliases) {
  const std::string exponential_aliases =
      "a0: &a0 [x]\n" + format_sequence("a{0}: &a{0} [*a{1}, *a{1}]\n", 60);
  expect_error_from_all_commands(project_.get_files().write_file("small.yaml", exponential_aliases),
                                 "aliases expand to more than 1000 times the document so far");
  project_.get_files().write_file(
      "large.yaml", repeat_text("# Padding.\n", 20'000).insert(0, "---\n") + exponential_aliases);
  expect_refusal("crdsmith validate --crds crds.yaml -f large.yaml",
                 "aliases expand to more than 128 MiB");
}

TEST_F(MemoryLimitTest, Patterns) {
  const auto make_schema = [](const std::string& pattern) {
    return Value::map({{"type", "string"}, {"pattern", pattern}});
  };
  expect_field_schema_rejected(make_schema(repeat_text("\\pL", 300'000)), "more than 100000 bytes");
  expect_field_schema_rejected(make_schema(repeat_text("\\pL", 30'000)),
                               "more than 1000 Unicode classes");
  expect_field_schema_rejected(make_schema(repeat_text("a{1,1000}", 10'000)),
                               "more than 500000 counted repetitions");
  expect_field_schema_rejected(make_schema(repeat_text("\\pL{1000}", 100)), "pattern too large");
  expect_field_schema_rejected(make_schema("(a{1000}){1000}"), "invalid repetition size");
}

TEST_F(MemoryLimitTest, Expressions) {
  const auto make_schema = [](const std::string& rule) {
    return Value::map({{"type", "string"},
                       {"maxLength", 1},
                       {"x-kubernetes-validations", Value::list({Value::map({{"rule", rule}})})}});
  };
  expect_field_schema_rejected(make_schema(repeat_text("true && ", 20'000) + "true"), "100000");
  expect_field_schema_rejected(make_schema(repeat_text("(", 40'000)), "recursion");

  // These CEL validation rules pass the static cost estimate, which assumes that each `x` has the
  // size of `self`.
  const auto expect_evaluation_error = [&](const std::string& rule, const std::string& message) {
    write_field(make_schema(rule));
    project_.get_files().write_file("objects.yaml", to_json(make_gadget_object("{host: a}")));
    expect_refusal("crdsmith validate --crds crds.yaml -f objects.yaml", message, 1);
  };
  expect_evaluation_error("[self + self]" + repeat_text(".map(x, x + x)", 40) + ".size() > 0",
                          "cost limit exceeded");
  expect_evaluation_error(
      "[self]" + repeat_text(".map(x, x.replace('a', 'aaaaaaaaaaaaaaaaaaaa'))", 12) + ".size() > 0",
      "the result would exceed 64 MiB");
}

TEST_F(MemoryLimitTest, Requests) {
  WebhookProcess serving(make_color_move_crd("example.com"),
                         format_color_move_rules("example.com"));
  serving.start_server();
  ASSERT_EQ(prlimit(serving.get_program().get_pid(), RLIMIT_AS, &kAddressSpaceLimit, nullptr), 0);
  TlsClient client = serving.connect_client();
  client.send_bytes(format_post_header((128U << 20U) + 1));
  EXPECT_THAT(client.receive_response().body,
              HasSubstr("the review has more than 134217728 bytes"));
  EXPECT_THAT(serving.connect_client()
                  .send_post("[" + repeat_text(repeat_text("1,", 1000), 2001) + "1]")
                  .body,
              HasSubstr("more than 2000000 values"));
}

TEST_F(MemoryLimitTest, DeepGoTypes) {
  const std::string message = "types are nested deeper than 400 levels";
  expect_go_types_rejected(format_sequence("type T{1} []T{0}\n", 5000) + "type T5000 string\n",
                           message);
  expect_go_types_rejected("type T0 " + repeat_text("[]", 50'000) + "string\n", message);
}

TEST_F(MemoryLimitTest, GoTypesThatExpandExponentially) {
  for (const char* tags :
       {"`json:\"a\"`; B T{0} `json:\"b\"`", "`json:\",inline\"`; B T{0} `json:\",inline\"`"}) {
    expect_go_types_rejected(
        format_sequence(std::string("type T{1} struct {{ A T{0} ") + tags + " }}\n", 60) +
            "type T60 struct{}\n",
        "the schema expands to more than 64 MiB");
  }
  expect_go_types_rejected(
      "type T0 G[int, int]\ntype G[A, B any] struct { N G[[]A, []B] `json:\"n\"` }\n",
      "generic types expand to more than 100000 type arguments");
}

TEST_F(MemoryLimitTest, GoFieldsThatShareADeclarationExpandLinearly) {
  expect_go_types_rejected("type T0 " + repeat_text("struct { A, B ", 40) + "chan int" +
                               repeat_text(" `json:\"a\"` }", 40) + "\n",
                           "this type cannot be written as JSON");
}

TEST_F(MemoryLimitTest, EditsOfLinesWithoutLineFeedsUseBoundedMemory) {
  const std::vector<Value> desired = {from_yaml(format_sequence("k{0}: new\n", 40))};
  for (const std::string line_end : {"\r", "\u0085", "\u2028", "\u2029"}) {
    const std::string entries = format_sequence("k{0}: old" + line_end, 39) + "k40: old\n";
    const auto file = value_or_throw(EditableYaml::parse("{{- $a := 1 }}\n" + entries, "f"));
    const auto edit_under_limit = [&] {
      return setrlimit(RLIMIT_AS, &kAddressSpaceLimit) == 0 && file.apply_edit(desired).has_value();
    };
    EXPECT_EXIT(std::_Exit(edit_under_limit() ? 0 : 1), ::testing::ExitedWithCode(0), "");
  }
}

TEST_F(MemoryLimitTest, RunningOutOfMemoryOnAnyThreadIsAnError) {
  project_.get_files().write_file(
      "wide.json", "{\"a\": [" + repeat_text(repeat_text("1,", 1000), 12'000) + "1]}");
  expect_refusal("crdsmith validate --crds crds.yaml -f wide.json", "error: out of memory", 3);
}

}  // namespace
}  // namespace crdsmith::testing

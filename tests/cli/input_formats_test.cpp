#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/byte_encoding.hpp"
#include "encoding/json/json.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "project.hpp"
#include "support/printers.hpp"

// Equivalent encodings and serializations of one document must produce the same result.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

std::string to_crlf(std::string_view text) { return replace_all(text, "\n", "\r\n"); }

std::string to_utf16(std::string_view text, const char* encoding = "UTF-16LE") {
  return transcode_text("\uFEFF" + to_crlf(text), "UTF-8", encoding);
}

// Escapes a non-BMP character as a surrogate pair, as Python and PowerShell do.
std::string format_escaped_json(const Value& value) {
  return replace_all(to_indented_json(value, "\t"), "😀", R"(\ud83d\ude00)");
}

std::string format_with_merge_keys(const Value& document) {
  const auto format_merged = [](const Value& value) {
    return value.is_map() ? fmt::format("{{<<: [&a {}, *a]}}", to_json(value)) : to_json(value);
  };
  std::string text;
  for (const auto& [key, value] : document.members()) {
    text += key + ":" + (value.is_list() ? "" : " " + format_merged(value)) + "\n";
    for (const Value& item : value.items()) text += "- " + format_merged(item) + "\n";
  }
  return text;
}

std::string format_as_list(Value item, bool is_typed) {
  Value list = from_yaml("{apiVersion: v1, kind: List}");
  if (is_typed && item["kind"].is_string()) {
    list = Value::map({{"apiVersion", item["apiVersion"]}, {"kind", item["kind"].text() + "List"}});
    item.erase("apiVersion");
    item.erase("kind");
  }
  list.ensure("items").append(std::move(item));
  return to_yaml(list);
}

// Returns each serialization of `value`, keyed by file name.
std::map<std::string, std::string> build_serializations(const Value& value) {
  const std::string plain = to_yaml(value);
  return {{"bom.yaml", "\uFEFF" + plain},
          {"crlf.yaml", to_crlf(plain)},
          {"utf16.yaml", to_utf16(plain)},
          {"utf16be.yaml", to_utf16(plain, "UTF-16BE")},
          {"utf16.json", to_utf16(format_escaped_json(value))},
          {"bom.json", "\uFEFF" + format_escaped_json(value)},
          {"one-line.json", to_json(value)},
          {"merge-keys.yaml", format_with_merge_keys(value)},
          {"empty-documents.yaml", "---\n# None.\n---\n" + plain + "---\n...\n"},
          {"list.yaml", format_as_list(value, false)},
          {"typed-list.yaml", format_as_list(value, true)},
          {"Mes Données/a b é.yaml", plain}};
}

TEST(InputFormats, EachCommandReturnsTheSameResultForEachFormat) {
  const Project project;
  for (const Project::ReadingCommand& reader : Project::get_file_reading_commands()) {
    SCOPED_TRACE(reader.command);
    const auto strip_locations = [](const ProgramOutput& output) {
      const std::string text = output.out + output.err;
      return text.substr(0, text.find("g at "));
    };
    project.reset_inputs();
    const ProgramOutput plain = project.run_shell("crdsmith " + reader.command);
    EXPECT_EQ(plain.code, reader.exit_code) << plain;
    EXPECT_THAT(strip_locations(plain), HasSubstr(reader.expected_output));

    std::map<std::string, EnvironmentVariables> paths;
    for (const std::string& input : reader.get_input_names()) {
      for (const auto& [file_name, bytes] : build_serializations(Project::get_inputs().at(input)))
        paths[file_name][input] =
            project.get_files().write_file(fmt::format("in/{}/{}", input, file_name), bytes);
    }
    for (const auto& [file_name, variables] : paths) {
      const ProgramOutput output = project.run_shell("crdsmith " + reader.command, variables);
      EXPECT_EQ(output.code, plain.code) << file_name;
      EXPECT_EQ(strip_locations(output), strip_locations(plain)) << file_name;
    }
  }
}

TEST(InputFormats, ALargeListProducesTheSameResultAsItsItems) {
  const Project project;
  Value list = from_yaml("{apiVersion: v1, kind: List}");
  std::string documents;
  for (int i = 0; i < 150; ++i) {
    Value object = Project::get_inputs().at("objects");
    object.ensure("metadata").ensure("name") = fmt::format("g{}", i);
    object.ensure("spec").ensure("host") = std::string(8000, 'x');
    documents += "---\n" + to_yaml(object);
    list.ensure("items").append(std::move(object));
  }
  project.get_files().write_file("documents.yaml", documents);
  project.get_files().write_file("list.yaml", to_yaml(list));
  project.get_files().write_file("list.json", to_indented_json(list));
  for (const std::string command :
       {"convert --to v2 --rules rules.yaml --crds crds.yaml -f ",
        "normalize -o json --rules rules.yaml --crds crds.yaml -f ", "owners -f "}) {
    const ProgramOutput expected = project.run_shell("crdsmith " + command + "documents.yaml");
    EXPECT_THAT(expected.out, HasSubstr("g149")) << expected.err;
    EXPECT_TRUE(project.run_shell("crdsmith " + command + "list.yaml").out == expected.out)
        << command;
    EXPECT_TRUE(project.run_shell("cat list.json | crdsmith " + command + "-").out == expected.out)
        << command;
  }
}

TEST(InputFormats, PrintedFilesAndDiffsAreUtf8) {
  const Project project;
  const std::string command = "crdsmith decorate -f crds.yaml --rules rules.yaml";
  const ProgramOutput printed = project.run_shell(command);
  const ProgramOutput diff = project.run_shell(command + " --check");
  project.get_files().write_file("crds.yaml", to_utf16(to_yaml(Project::get_inputs().at("crds"))));
  EXPECT_EQ(project.run_shell(command).out, to_crlf(printed.out));
  EXPECT_EQ(project.run_shell(command + " --check").out, diff.out);
}

TEST(InputFormats, AHeaderMayBeUtf16) {
  const Project project;
  project.get_files().write_file("header.txt", to_utf16("# Mine.\n"));
  EXPECT_THAT(
      project.run_shell("crdsmith gen ./v1 --output-dir . --header-file header.txt && cat e*").out,
      HasSubstr("\n# Mine.\n---\n"));
}

TEST(InputFormats, InvalidUtf16IsRejected) {
  const Project project;
  project.get_files().write_file("objects.yaml",
                                 to_utf16("kind: Gadget\n") + "# Appended by a Unix tool\n\n");
  const ProgramOutput output = project.run_shell("crdsmith owners -f objects.yaml");
  EXPECT_EQ(output.code, 2);
  EXPECT_THAT(output.err, HasSubstr("objects.yaml: invalid UTF-16 after a UTF-16 byte order mark"));
}

TEST(InputFormats, EditsFilesWithCrLineEndings) {
  const Project project;
  const auto decorate_file = [&](const std::string& line_break) {
    const std::string file = project.get_files().write_file(
        "crds.yaml", replace_all(to_yaml(Project::get_inputs().at("crds")), "\n", line_break));
    EXPECT_EQ(project.run_shell("crdsmith decorate -i -f crds.yaml --rules rules.yaml").code, 0);
    return value_or_throw(read_file(file));
  };
  const std::string expected = decorate_file("\n");
  EXPECT_NE(expected, to_yaml(Project::get_inputs().at("crds")));
  EXPECT_EQ(decorate_file("\r"), replace_all(expected, "\n", "\r"));
}

TEST(InputFormats, InputWithNoObjectIsAnError) {
  const Project project;
  project.get_files().write_file("empty.yaml", "---\n# Nothing.\n");
  for (const Project::ReadingCommand& reader : Project::get_file_reading_commands()) {
    const auto flag = reader.command.find("-f \"$objects");
    if (flag == std::string::npos && !reader.command.starts_with("normalize")) continue;
    const ProgramOutput output =
        project.run_shell("crdsmith " + reader.command,
                          {{flag != std::string::npos ? "objects" : "legacy", "empty.yaml"}});
    EXPECT_EQ(output.code, 2) << reader.command;
    EXPECT_THAT(output.err, HasSubstr("no object in empty.yaml"));
  }
}

}  // namespace
}  // namespace crdsmith::testing

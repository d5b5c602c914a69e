#include <fmt/format.h>
#include <gmock/gmock.h>

#include "chart_generator.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "input/documents.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kOldSpec = R"({note: string, color: string, finish: string, replicas: integer,
  shade: string, summary: string, tag: string, net: string, mode: string, labels: {each: string}, hosts: [string],
  tls: {cert: string, key: string}, legacy: {zone: string, region: string},
  ports: [{name: string, port: integer}], env: [{name: string, text: string}]})";
constexpr const char* kNewSpec = R"({note: string, paint: {color: string, finish: string},
  size: integer, text: {summary: string}, tint: string, tags: [string], netRef: {external: string}, mode: string,
  pod: {labels: {each: string}}, route: {match: {hosts: [string]}},
  security: {tls: {cert: string, key: string}}, zone: string, region: string,
  ports: [{name: string, number: integer}], env: {each: {text: string}}})";

constexpr std::pair<const char*, const char*> kRenames[] = {
    {"spec.color", "spec.paint.color"},    {"spec.finish", "spec.paint.finish"},
    {"spec.replicas", "spec.size"},        {"spec.shade", "spec.tint"},
    {"spec.labels", "spec.pod.labels"},    {"spec.hosts", "spec.route.match.hosts"},
    {"spec.tls", "spec.security.tls"},     {"spec.legacy.zone", "spec.zone"},
    {"spec.legacy.region", "spec.region"}, {"spec.summary", "spec.text.summary"}};

std::string format_renames() {
  std::string text = R"(rename: {from: "spec.ports[*].port", to: "spec.ports[*].number"})";
  for (const auto& [from, to] : kRenames)
    text += fmt::format(", rename: {{from: {}, to: {}}}", from, to);
  return text;
}

// Moves the field `from` of `root` to `to`. This test oracle shares no code with the conversion
// steps.
void move_field(Value& root, const std::string& from, const std::string& to) {
  const std::vector<std::string> source = split_nonempty_parts(from, '.');
  Value* parent = &root;
  for (std::size_t i = 0; parent != nullptr && i + 1 < source.size(); ++i)
    parent = parent->find(source[i]);
  if (parent == nullptr || parent->find(source.back()) == nullptr) return;
  const Value moved = (*parent)[source.back()];
  parent->erase(source.back());
  Value* destination = &root;
  for (const std::string& key : split_nonempty_parts(to, '.'))
    destination = &destination->ensure(key);
  *destination = moved;
}

void rename_fields(Value& object) {
  for (const auto& [from, to] : kRenames) move_field(object, from, to);
  Value& spec = object.ensure("spec");
  spec.erase("legacy");
  if (Value* ports = spec.find("ports")) {
    for (Value& port : ports->items()) move_field(port, "port", "number");
  }
}

void convert_to_v2(Value& object) {
  rename_fields(object);
  object.ensure("apiVersion") = "example.com/v2";
  Value& spec = object.ensure("spec");
  move_field(spec, "net", "netRef.external");
  if (spec.find("tag") != nullptr) spec.ensure("tags") = Value::list({spec["tag"]});
  spec.erase("tag");
  if (spec["mode"].text() == "Old") spec.ensure("mode") = "New";
  Value env;
  for (const Value& item : spec["env"].items())
    env.ensure(item["name"].text()).ensure("text") = item["text"];
  if (env.is_map()) spec.ensure("env") = env;
}

class ChartEdit : public ::testing::Test {
 protected:
  ChartEdit() {
    files_.write_file("chart/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    files_.write_file("chart/templates/_helpers.tpl", get_chart_helpers());
  }

  ProgramOutput run_convert(const std::string& path,
                            const std::vector<std::string>& flags = {}) const {
    std::vector<std::string> arguments = {kCrdsmith, "convert", "-i",   "-f",     path, "--to",
                                          "v2",      "--rules", rules_, "--crds", crd_};
    arguments.append_range(flags);
    return run_program(arguments);
  }

  ProgramOutput run_normalize(const std::string& path) const {
    return run_program(
        {kCrdsmith, "normalize", "-i", "-f", path, "--rules", field_rules_, "--crds", new_crd_});
  }

  static std::string format_gadget(const std::string& version, const std::string& spec) {
    return "apiVersion: example.com/" + version + "\nkind: Gadget\nmetadata:\n  name: g\nspec:\n" +
           spec;
  }

  std::string write_template(const std::string& spec) const {
    return files_.write_file("chart/templates/g.yaml", format_gadget("v1", spec));
  }

  void expect_conversion(const std::string& spec, const std::string& expected) const {
    const std::string path = write_template(spec);
    const ProgramOutput output = run_convert(path);
    EXPECT_EQ(output.code, 0) << output;
    EXPECT_EQ(value_or_throw(read_file(path)), format_gadget("v2", expected));
  }

  void expect_refusal(const std::string& spec, const std::string& message) const {
    const std::string path = write_template(spec);
    const ProgramOutput output = run_convert(path, {"--allow-data-loss"});
    EXPECT_EQ(output.code, 1) << spec;
    EXPECT_THAT(output.err, HasSubstr(message));
    EXPECT_EQ(value_or_throw(read_file(path)), format_gadget("v1", spec));
  }

  // Returns the objects that Helm renders with each of several values files, keyed by the values
  // and the object name.
  std::map<std::string, Value> render_chart() const {
    std::map<std::string, Value> objects;
    for (const std::string values : {
             "a: true, b: true, c: true, text: one, ports: [{name: p, port: 1}, {name: q, port: "
             "2}]",
             "a: true, b: false, c: false, text: two, ports: [{name: p, port: 3}]",
             "a: false, b: true, c: false, text: three, ports: [{name: p, port: 4}]",
             "a: false, b: false, c: true, text: four, ports: [{name: p, port: 5}]",
         }) {
      const std::string file = files_.write_file(
          "values.yaml",
          "{" + values +
              ", number: 3, mode: Old, labels: {k: v, l: w}, hosts: [h, i], extra: {shade: dark}}");
      const std::string text =
          run_program_or_throw({"helm", "template", files_.get_path("chart"), "-f", file});
      for (const Value& object : value_or_throw(parse_documents(text, "helm")))
        objects[object["metadata"]["name"].text() + " with " + values] = object;
    }
    return objects;
  }

  // Calls `edit` on each template of a random chart, and compares Helm's output before and after.
  // Returns the fraction of convertible templates that were edited.
  double check_random_chart(const std::function<ProgramOutput(const std::string&)>& edit,
                            const std::function<void(Value&)>& oracle, bool edits_only_literals) {
    const auto count =
        parse_number<std::uint32_t>(get_environment_variable("CRDSMITH_CHART_TEMPLATES"))
            .value_or(90);
    const auto first_seed =
        parse_number<std::uint32_t>(get_environment_variable("CRDSMITH_CHART_SEED")).value_or(1);
    std::map<std::string, RandomTemplate> templates;
    const auto get_path = [&](const std::string& name) {
      return "chart/templates/" + name + ".yaml";
    };
    for (std::uint32_t seed = first_seed; seed < first_seed + count; ++seed) {
      RandomTemplate generated = make_random_template(seed);
      if (edits_only_literals && generated.has_unconvertible_values) continue;
      const std::string name = fmt::format("g{}", seed);
      files_.write_file(get_path(name), generated.text);
      templates[name] = std::move(generated);
    }
    std::map<std::string, Value> expected = render_chart();

    std::set<std::string> edited;
    std::size_t convertible_count = 0;
    for (const auto& [name, generated] : templates) {
      const ProgramOutput output = edit(files_.get_path(get_path(name)));
      const std::string text = value_or_throw(read_file(files_.get_path(get_path(name))));
      SCOPED_TRACE(generated.text + "=>\n" + text + output.err);
      if (!generated.has_unconvertible_values && !generated.has_hidden_output) ++convertible_count;
      if (output.code == 0) edited.insert(name);
      if (output.code != 0) {
        EXPECT_EQ(output.code, 1);
        EXPECT_EQ(text, generated.text);
      }
      for (const std::string& comment : generated.comments)
        EXPECT_EQ(replace_all(text, comment, "").size() + comment.size(), text.size()) << comment;
    }
    const std::map<std::string, Value> actual = render_chart();
    EXPECT_EQ(actual.size(), expected.size());
    for (auto& [key, object] : expected) {
      const std::string name = object["metadata"]["name"].text();
      if (edited.contains(name)) oracle(object);
      // `normalize` does not rewrite a deprecated field that a named template renders.
      if (edits_only_literals && actual.contains(key) &&
          actual.at(key)["spec"].find("shade") != nullptr)
        move_field(object, "spec.tint", "spec.shade");
      EXPECT_EQ(actual.contains(key) ? actual.at(key) : Value(), object)
          << key << "\n"
          << templates[name].text << "=>\n"
          << value_or_throw(read_file(files_.get_path(get_path(name))));
    }
    std::cout << fmt::format("{} templates, {} convertible, {} edited\n", templates.size(),
                             convertible_count, edited.size());
    return static_cast<double>(edited.size()) / static_cast<double>(convertible_count);
  }

  TemporaryDirectory files_;
  std::string crd_ =
      files_.write_file("crd.yaml", to_yaml(make_versioned_crd({kOldSpec, kNewSpec})));
  std::string rules_ = files_.write_file(
      "rules.yaml", format_conversion_rules_file(format_version_edge("[" + format_renames() + R"(,
      toList: {from: spec.tag, to: spec.tags}, reference: {from: spec.net, to: spec.netRef},
      renameValues: {path: spec.mode, values: {Old: New}}, listToMap: {path: spec.env, key: name}])")));
  std::string new_crd_ = files_.write_file(
      "new.yaml", to_yaml(make_versioned_crd(
                      {replace_all(replace_all(kNewSpec, "env: {each: {text: string}}",
                                               "env: [{name: string, text: string}]"),
                                   "note: string", "note: string, tag: string, net: string")})));
  std::string field_rules_ = files_.write_file(
      "fields.yaml", "{apiVersion: crdsmith/v1, kind: Rules, crd: gadgets.example.com, fields: [" +
                         format_renames() + "]}");
};

TEST_F(ChartEdit, HelmRendersTheConvertedObjectsAfterConvert) {
  EXPECT_GE(check_random_chart([&](const std::string& path) { return run_convert(path); },
                               convert_to_v2, false),
            0.9);
}

TEST_F(ChartEdit, HelmRendersTheNormalizedObjectsAfterNormalize) {
  EXPECT_GE(check_random_chart([&](const std::string& path) { return run_normalize(path); },
                               rename_fields, true),
            0.9);
}

TEST_F(ChartEdit, MovedValuesKeepTheirActions) {
  expect_conversion(R"(  color: {{ .Values.color }} # Why.
  replicas: {{ .Values.n }}
  tag: "hi {{ .Release.Name }}"
  labels:
    {{- toYaml .Values.labels | nindent 4 }}
)",
                    R"(  paint:
    color: {{ .Values.color }} # Why.
  size: {{ .Values.n }}
  tags:
  - "hi {{ .Release.Name }}"
  pod:
    labels:
      {{- toYaml .Values.labels | nindent 6 }}
)");
}

TEST_F(ChartEdit, MovedValuesKeepTheirConditions) {
  expect_conversion(R"(  note: x
  {{- if .Values.warm }}
  color: red
  {{- else }}
  color: blue
  {{- end }}
)",
                    R"(  note: x
  paint:
    {{- if .Values.warm }}
    color: red
    {{- else }}
    color: blue
    {{- end }}
)");
  expect_conversion(R"(  note: x
  {{- with .Values.color }}
  color: {{ . }}
  {{- end }}
  {{- if .Values.matte }}
  finish: matte
  {{- end }}
)",
                    R"(  note: x
  {{- if or (.Values.color) (.Values.matte) }}
  paint:
    {{- with .Values.color }}
    color: {{ . }}
    {{- end }}
    {{- if .Values.matte }}
    finish: matte
    {{- end }}
  {{- end }}
)");
}

TEST_F(ChartEdit, RefusesToConvertChartValues) {
  expect_refusal("  mode: {{ .Values.mode }}\n",
                 "{{ .Values.mode }} prints the value of spec.mode");
  expect_refusal("  {{- toYaml .Values.spec | nindent 2 }}\n", "prints the value of spec,");
  expect_refusal("  note: x\n  {{- toYaml .Values.more | nindent 2 }}\n", "prints fields of spec,");
  expect_refusal("  env:\n  - name: {{ .Values.name }}\n", "prints the value of spec.env[0].name");
  expect_refusal("  {{- if .Values.a }}\n  mode: Old\n  {{- else }}\n  mode: Other\n  {{- end }}\n",
                 "would not render spec.mode correctly");
}

TEST_F(ChartEdit, RefusesToMoveAnActionAcrossAnAssignment) {
  expect_refusal("  color: red\n  {{- $f := .Values.finish }}\n  finish: {{ $f }}\n",
                 "would not render spec.paint.finish correctly");
}

TEST_F(ChartEdit, RefusesToMoveAnActionWhoseIndentationCannotBeAdjusted) {
  for (const char* spec :
       {"  color: |\n    {{ .Values.color | indent 4 | trim }}\n",

        "  {{- $text := .Values.color | indent 4 | trim }}\n  color: |\n    {{ $text }}\n"}) {
    expect_refusal(spec, "would not render spec.paint.color correctly");
  }
}

TEST_F(ChartEdit, RefusesAnActionWithItsOwnLineBreaksOrIndentation) {
  for (const char* spec :
       {"  color: |\n    {{ .Values.color | replace \"\\n\" \"\\n    \" }}\n",
        "  {{- $text := .Values.color | indent 4 }}\n  color: |\n{{ $text }}\n",
        "  color: |\n{{ .Values.color }}\n", "  color: | {{- include \"text4\" . }}\n",
        "  note: x{{ include \"shade2\" . }}\n",
        "  note: x\n{{ include \"shade2\" . | indent 0 }}\n"}) {
    expect_refusal(spec, "may print its own line breaks or indentation");
  }
}

TEST_F(ChartEdit, KeepsAnIndentWhoseResultIsQuoted) {
  expect_conversion("  color: {{ quote (.Values.color | indent 4) }}\n",
                    "  paint:\n    color: {{ quote (.Values.color | indent 4) }}\n");
}

TEST_F(ChartEdit, FindsNamedTemplatesInAPackagedDependency) {
  const std::string value = "{{ include \"common.name\" . }}\n";
  expect_refusal("  color: " + value, "uses a named template that was not found");
  expect_conversion("  labels: {{- include \"common.labels\" . | nindent 4 }}\n",
                    "  pod:\n    labels: {{- include \"common.labels\" . | nindent 6 }}\n");
  files_.write_file("common/Chart.yaml", "{apiVersion: v2, name: common, version: 1.0.0}");
  files_.write_file("common/templates/_names.tpl", R"({{ define "common.name" }}n{{ end }})");
  run_program_or_throw(
      {"helm", "package", files_.get_path("common"), "-d", files_.get_path("chart/charts")});
  expect_conversion("  color: " + value, "  paint:\n    color: " + value);
}

TEST_F(ChartEdit, RefusesToLeaveAnObjectOfAPartialInItsVersion) {
  files_.write_file("chart/templates/g.yaml", "{{ include \"gadget\" . }}\n");
  for (const std::string version : {"v1", "v2"}) {
    files_.write_file(
        "chart/templates/_gadget.tpl",
        "{{- define \"gadget\" }}\n" + format_gadget(version, "  note: x\n") + "{{- end }}\n");
    const ProgramOutput output = run_convert(files_.get_path("chart"));
    EXPECT_EQ(output.code, version == "v1" ? 1 : 0) << output;
    EXPECT_EQ(output.err.contains("prints a Gadget of example.com/v1 from a named"),
              version == "v1");
  }
}

TEST_F(ChartEdit, RefusesATemplateThatRendersNoYamlWithoutItsValues) {
  expect_refusal("  color: | {{- .Values.block }}\n", "the Gadget cannot be checked");
}

TEST_F(ChartEdit, RefusesAComputedApiVersion) {
  const std::string path =
      files_.write_file("chart/templates/g.yaml", "apiVersion: {{ .Values.api }}\nkind: Gadget\n");
  const ProgramOutput output = run_convert(path);
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.err, HasSubstr("the apiVersion of a Gadget depends on the chart's values"));
}

TEST_F(ChartEdit, RefusesAComputedKindInAnOldVersion) {
  const std::string path = files_.write_file(
      "chart/templates/g.yaml", replace_all(format_gadget("v1", "  replicas: 1\n"), "kind: Gadget",
                                            "kind: {{ .Values.kind }}"));
  const ProgramOutput output = run_convert(path);
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.err, HasSubstr("the kind of an object depends on the chart's values"));
}

TEST_F(ChartEdit, SkipsTemplatesOfOtherKindsThatAreNotYaml) {
  files_.write_file("chart/templates/other.yaml", "kind: Pod\n{{ range . }}{{ toYaml . }}: [");
  const std::string path = write_template("  replicas: 1\n");
  EXPECT_EQ(run_convert(files_.get_path("chart")).code, 0);
  EXPECT_EQ(value_or_throw(read_file(path)), format_gadget("v2", "  size: 1\n"));
}

TEST_F(ChartEdit, NormalizeSkipsMapsThatAnActionPrints) {
  const std::string computed = "  ports:\n    {{- toYaml .Values.ports | nindent 4 }}\n";
  const std::string path = write_template(computed + "  replicas: 1\n");
  const ProgramOutput output = run_normalize(path);
  EXPECT_EQ(output.code, 0) << output;
  EXPECT_EQ(value_or_throw(read_file(path)), format_gadget("v1", computed + "  size: 1\n"));
}

TEST_F(ChartEdit, AManifestWithBracesIsNotATemplate) {
  const std::string note = "  note: 'write {{ \"{{\" }} to get braces'\n";
  const std::string path =
      files_.write_file("chart/templates/../crds/plain.yaml",
                        format_gadget("v1", "  color: \"disk {{ $labels.instance }}\"\n" + note));
  EXPECT_EQ(run_convert(path).code, 0);
  EXPECT_EQ(value_or_throw(read_file(path)),
            format_gadget("v2", "  paint:\n    color: \"disk {{ $labels.instance }}\"\n" + note));

  const ProgramOutput duplicate = run_convert(files_.write_file(
      "twice.yaml", format_gadget("v1", "  note: '{{ x }}'\n  color: a\n  color: b\n")));
  EXPECT_EQ(duplicate.code, 2);
  EXPECT_THAT(duplicate.err, HasSubstr("twice.yaml:8:3: duplicate key \"color\""));
}

}  // namespace
}  // namespace crdsmith::testing

#include <algorithm>

#include "encoding/json/json.hpp"
#include "encoding/yaml/edit/editable_yaml.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "fuzz/targets.hpp"
#include "input/template_check.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::fuzz {
namespace {

void check_writers(const Value& value) {
  require_property(is_json_round_trip_exact(value), "written JSON round-trips");
  const Value map = value.members().empty() ? Value::map({{"v", value}}) : value;
  require_property(parse_yaml(to_yaml(map), "") == std::vector{map}, "written YAML round-trips");
}

void check_rendering(std::string_view text) {
  const NamedTemplates templates;
  TemplateCheck check(std::string(text), "f", templates);
  require_property(check.apply_change([](Value&) { return Result<>(); }) && check.check_edit(text),
                   "an unchanged template renders the same objects");
}

void check_edits(std::string_view text, const std::vector<Value>& desired) {
  static const testing::TemporaryDirectory kChart;
  static const std::string kPlain = kChart.write_file("Chart.yaml", "");
  static const std::string kTemplate = kChart.get_path("templates/crd.yaml");
  // Outside a chart, a template is detected only by its content, which an edit may change.
  const std::string& name = text.contains("{{") ? kTemplate : kPlain;
  if (name == kTemplate) check_rendering(text);
  const auto file = EditableYaml::parse(text, name);
  if (!file) return;
  // Parsing normalizes other encodings and JSON's surrogate escapes.
  if (formats::is_utf8(text) && !text.contains("\\u"))
    require_property(file->apply_edit(file->get_documents()) == text,
                     "an empty edit preserves every byte");
  for (const CommentPolicy removed : {CommentPolicy::Remove, CommentPolicy::Preserve}) {
    const auto edited = file->apply_edit(desired, removed);
    if (!edited) continue;
    const auto reparsed = EditableYaml::parse(*edited, name);
    require_property(reparsed && reparsed->get_documents() == desired,
                     "an edited file contains the desired documents");
  }
}

}  // namespace

// Input parts: a YAML or JSON file, and the desired documents.
void fuzz_yaml_edits(std::string_view input) {
  const auto [text, desired_text] = split_input<2>(input);
  if (const auto values = parse_json_stream(text, ""))
    std::ranges::for_each(*values, check_writers);
  const auto desired = parse_yaml(desired_text, "");
  if (!desired) return;
  std::ranges::for_each(*desired, check_writers);
  check_edits(text, *desired);
}

}  // namespace crdsmith::fuzz

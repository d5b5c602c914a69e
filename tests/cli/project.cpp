#include "project.hpp"

#include <fmt/format.h>

#include "encoding/yaml/yaml_writer.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/fixtures/versioned_gadgets.hpp"

namespace crdsmith::testing {

std::vector<std::string> Project::ReadingCommand::get_input_names() const {
  std::vector<std::string> names;
  for (const auto& [name, content] : Project::get_inputs()) {
    if (command.contains("$" + name)) names.push_back(name);
  }
  return names;
}

const std::vector<Project::ReadingCommand>& Project::get_file_reading_commands() {
  // The commands that require a cluster or a listening port fail after they have read their inputs.
  static const std::vector<ReadingCommand> kCommands = {
      {R"(validate -f "$objects" --crds "$crds" --old "$live" --print-stored)", 0,
       R"(host: "é\U0001F600)"},
      {R"(check "$crds" "$next" --objects "$objects" --baseline "$baseline")", 1, "(1 object"},
      {R"(decorate -f "$crds" --rules "$rules" -o json)", 0, "DEPRECATED"},
      {R"(decorate -i -f "$crds" --rules "$rules" >log && crdsmith owners -f "$crds")", 0,
       "DEPRECATED", true},
      {R"(normalize -f "$objects" --rules "$rules" --crds "$crds")", 0, "region: north"},
      {R"(normalize -i -f "$legacy" --rules "$rules" --crds "$crds" >log && crdsmith owners -f "$legacy")",
       0, "size: 3", true},
      {R"(restore -f "$objects" --original "$legacy" --rules "$rules" --crds "$crds")", 0,
       "count: 3"},
      {R"(resolve -f "$objects" --live "$live" --rules "$rules" --crds "$crds" --controller c)", 0,
       R"(host: "é\U0001F600)"},
      {R"(owners -f "$objects")", 0, "é😀"},
      {R"(convert -f "$objects" --to v2 --rules "$rules" --crds "$crds")", 0,
       R"(address: "é\U0001F600)"},
      {R"(convert -i -f "$objects" --to v2 --rules "$rules" --crds "$crds" >log && crdsmith owners -f "$objects")",
       0, "address:", true},
      {R"(serve --rules "$rules" --crds "$crds" --port 0 --tls-cert no.crt --tls-key no.key)", 2,
       "no.crt"},
      {R"(gen ./v1 --output-dir out --rules "$fields" >log && cat out/*)", 0, "DEPRECATED"},
      {R"(patch ./v1 --manifests "$crds" --rules "$fields" >log && crdsmith owners -f "$crds")", 0,
       "int32", true},
      {R"(apply -f "$crds" --rules "$rules" --kubeconfig "$kubeconfig" --context prox)", 2,
       "did you mean prod?"},
      {R"(upgrade -f "$crds" --only gadget.example.com)", 2, "did you mean gadgets.example.com?"}};
  return kCommands;
}

const std::map<std::string, Value>& Project::get_inputs() {
  static const std::map<std::string, Value> kInputs = [] {
    const std::string v2 = "{address: string, size: integer, region: string}";
    Value fields = from_yaml(
        format_field_rules_file("- rename: {from: spec.count, to: spec.size}\n- default: {path: "
                                "spec.region, value: north}"));
    Value rules = fields;
    rules.ensure("versions") =
        from_yaml(format_version_edge("[rename: {from: spec.host, to: spec.address}]"));
    return std::map<std::string, Value>{
        {"crds", make_versioned_crd({"{host: string, size: integer, region: string}", v2})},
        {"next", make_versioned_crd({"{host: integer, size: integer}", v2})},
        {"rules", rules},
        {"fields", fields},
        {"objects", make_gadget_object("{host: é😀, size: 3}")},
        {"legacy", make_gadget_object("{host: é😀, count: 3}")},
        {"live", make_gadget_object("{host: b, region: south}")},
        {"baseline",
         from_yaml("findings: [{crd: gadgets.example.com, version: v1, path: spec.region, "
                   "class: prunes}]")},
        {"kubeconfig", from_yaml("contexts: [{name: prod, context: {cluster: c}}]")}};
  }();
  return kInputs;
}

Project::Project() {
  reset_inputs();
  write_types("\tSpec Spec `json:\"spec\"`",
              "type Spec struct {\n\tSize int32 `json:\"size,omitempty\"`\n\tRegion string "
              "`json:\"region,omitempty\"`\n}\n");
}

void Project::reset_inputs() const {
  for (const auto& [name, content] : get_inputs())
    get_files().write_file(name + ".yaml", to_yaml(content));
}

void Project::write_types(std::string_view fields, std::string_view declarations,
                          std::string_view group) const {
  get_files().write_file("v1/types.go",
                         fmt::format("// +groupName={}\n{}{}{}", group, GoModule::kPreamble,
                                     GoModule::format_kind("Gadget", fields), declarations));
}

ProgramOutput Project::run_shell(const std::string& command, EnvironmentVariables paths) const {
  for (const auto& [name, content] : get_inputs()) paths.try_emplace(name, name + ".yaml");
  return run_program({"env", "-C", get_files().get_path(), "sh", "-c",
                      R"(crdsmith() { "$0" "$@"; }; )" + command, kCrdsmith},
                     std::move(paths));
}

}  // namespace crdsmith::testing

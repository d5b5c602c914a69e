#include "cli/flags/controller_gen_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "markers/arguments.hpp"

namespace crdsmith::cli {
namespace {

using generators::OutputRule;
using markers::Parameter;
using operations::GeneratorOptions;

generators::CrdOptions parse_crd_options(const Value& arguments) {
  generators::CrdOptions options{
      .schema = {.matches_controller_gen = true,
                 .allow_dangerous_types = arguments["allowDangerousTypes"].is_true(),
                 .ignore_unexported_fields = arguments["ignoreUnexportedFields"].is_true(),
                 .generate_embedded_object_meta =
                     arguments["generateEmbeddedObjectMeta"].is_true()},
      .header_file = arguments["headerFile"].text(),
      .year = arguments["year"].text(),
      .omit_tool_version = arguments["omitToolVersion"].is_true(),
  };
  if (const Value* limit = arguments.find("maxDescLen");
      limit != nullptr && limit->integer() >= 0) {
    options.schema.max_description_bytes = limit->integer();
  }
  if (const Value* preserve =
          arguments.find("deprecatedV1beta1CompatibilityPreserveUnknownFields")) {
    options.preserve_unknown_fields = preserve->is_true();
  }
  return options;
}

// The command-line option that selects a generator.
struct GeneratorSyntax {
  std::string name;
  std::string help;
  std::vector<Parameter> parameters;
  GeneratorOptions (*parse_options)(const Value& arguments);
};

std::vector<GeneratorSyntax> make_generator_syntaxes() {
  using enum Parameter::Type;
  const Parameter header_file{"headerFile", String, true};
  const Parameter year{"year", String, true};
  const Parameter omit_tool_version{"omitToolVersion", Boolean, true};
  const std::vector<Parameter> crd = {
      {"maxDescLen", Integer, true},
      {"allowDangerousTypes", Boolean, true},
      {"ignoreUnexportedFields", Boolean, true},
      {"generateEmbeddedObjectMeta", Boolean, true},
      {"crdVersions", Strings, true},
      header_file,
      year,
      omit_tool_version,
      {"deprecatedV1beta1CompatibilityPreserveUnknownFields", Boolean, true},
  };
  std::vector<Parameter> schemapatch = {{"manifests"}};
  schemapatch.append_range(crd);
  return {
      {"crd", "Generates a CustomResourceDefinition for each kind", crd,
       [](const Value& arguments) -> GeneratorOptions { return parse_crd_options(arguments); }},
      {"schemapatch", "Updates the schemas in existing CRD manifests", schemapatch,
       [](const Value& arguments) -> GeneratorOptions {
         return generators::SchemaPatchOptions{parse_crd_options(arguments).schema,
                                               {arguments["manifests"].text()}};
       }},
      {"object",
       "Generates the methods DeepCopy, DeepCopyInto and DeepCopyObject",
       {header_file, year},
       [](const Value& arguments) -> GeneratorOptions {
         return generators::DeepCopyOptions{.header_file = arguments["headerFile"].text(),
                                            .year = arguments["year"].text()};
       }},
      {"rbac",
       "Generates ClusterRoles and Roles",
       {{"roleName"}, {"fileName", String, true}, header_file, year},
       [](const Value& arguments) -> GeneratorOptions {
         return generators::RbacOptions{.role_name = arguments["roleName"].text(),
                                        .file_name = arguments["fileName"].text(),
                                        .header_file = arguments["headerFile"].text(),
                                        .year = arguments["year"].text(),
                                        .matches_controller_gen = true};
       }},
      {"webhook",
       "Generates admission webhook configurations",
       {header_file, year},
       [](const Value& arguments) -> GeneratorOptions {
         return generators::WebhookOptions{.header_file = arguments["headerFile"].text(),
                                           .year = arguments["year"].text(),
                                           .matches_controller_gen = true};
       }},
      {"applyconfiguration",
       "Generates the Go types for server-side apply; ignores output rules",
       {header_file, {"externalApplyConfigurations", Strings, true}, omit_tool_version},
       [](const Value& arguments) -> GeneratorOptions {
         return generators::ApplyConfigurationOptions{
             .header_file = arguments["headerFile"].text(),
             .external_apply_configurations = arguments["externalApplyConfigurations"].texts(),
             .matches_controller_gen = true};
       }},
  };
}

// Returns null if no generator is called `name`.
const GeneratorSyntax* find_generator_syntax(const std::vector<GeneratorSyntax>& syntaxes,
                                             std::string_view name) {
  const auto found = std::ranges::find(syntaxes, name, &GeneratorSyntax::name);
  return found != syntaxes.end() ? &*found : nullptr;
}

void add_option_definition(markers::Registry& registry, std::string name,
                           std::vector<Parameter> parameters, std::string help) {
  registry.add_definition({.name = std::move(name),
                           .targets = markers::kPackage,
                           .parameters = std::move(parameters),
                           .help = std::move(help)});
}

void add_output_rule_definitions(markers::Registry& registry, const std::string& prefix) {
  add_option_definition(registry, prefix + "dir", {{""}}, "Writes all files to one directory");
  add_option_definition(registry, prefix + "artifacts",
                        {{"config"}, {"code", Parameter::Type::String, true}},
                        "Writes manifests to config, and Go code to code or else to its package");
  add_option_definition(registry, prefix + "stdout", {}, "Prints all files to standard output");
  add_option_definition(registry, prefix + "none", {}, "Discards all files");
}

Result<const markers::MarkerDefinition*> find_option_definition(std::string_view argument,
                                                                const markers::Registry& options) {
  if (const markers::MarkerDefinition* definition = options.find_definition(argument))
    return definition;
  const std::vector<std::string> names(
      std::from_range,
      std::views::transform(options.get_definitions(), &markers::MarkerDefinition::name));
  const auto [full_name, name_prefix] = markers::get_candidate_names(argument);
  return make_bad_input_error(
      fmt::format("unknown option {}", argument),
      suggest_name(full_name, names,
                   suggest_name(name_prefix, names, "see crdsmith controller-gen -h")));
}

std::string_view strip_plus_sign(std::string_view argument) {
  return argument.substr(argument.starts_with('+') ? 1 : 0);
}

// Returns the name of the option in `argument`, and its parsed arguments.
Result<std::pair<std::string, Value>> parse_controller_gen_option(
    std::string_view argument, const markers::Registry& options) {
  const markers::MarkerDefinition* option = TRY(find_option_definition(argument, options));
  auto value = markers::parse_arguments(argument, option->name, option->parameters);
  if (!value)
    return make_bad_input_error(fmt::format("{}: {}", argument, value.error().message),
                                value.error().hint);
  for (const std::string& version : std::as_const(*value)["crdVersions"].texts()) {
    if (version != "v1") return make_bad_input_error("crdVersions=" + version + ": only v1 exists");
  }
  return std::pair(option->name, *std::move(value));
}

OutputRule parse_output_rule(std::string_view rule_name, const Value& arguments) {
  if (rule_name == "stdout") return {.kind = OutputRule::Kind::Stdout};
  if (rule_name == "none") return {.kind = OutputRule::Kind::None};
  if (rule_name == "dir") return {.directory = arguments.text()};
  return {OutputRule::Kind::Artifacts, arguments["config"].text(), arguments["code"].text()};
}

// `rules` maps a generator name, or "" for the default, to its output rule.
OutputRule select_output_rule(const std::string& generator,
                              const std::map<std::string, OutputRule>& rules) {
  const auto rule = rules.contains(generator) ? rules.find(generator) : rules.find("");
  // As in controller-gen, only a marker selects the directory of apply configurations.
  if (rule != rules.end() && generator != "applyconfiguration") return rule->second;
  return {OutputRule::Kind::Artifacts, "config/" + generator};
}

}  // namespace

markers::Registry make_controller_gen_option_registry(bool includes_generator_rules) {
  markers::Registry registry;
  add_option_definition(registry, "paths", {{"", Parameter::Type::Strings}},
                        "Selects the Go packages; the default is the working directory");
  add_output_rule_definitions(registry, "output:");
  for (const GeneratorSyntax& syntax : make_generator_syntaxes()) {
    add_option_definition(registry, syntax.name, syntax.parameters, syntax.help);
    if (includes_generator_rules)
      add_output_rule_definitions(registry, "output:" + syntax.name + ":");
  }
  return registry;
}

Result<operations::GenerateRequest> parse_controller_gen_options(
    const std::vector<std::string>& arguments) {
  const markers::Registry options = make_controller_gen_option_registry(true);
  const std::vector<GeneratorSyntax> syntaxes = make_generator_syntaxes();
  operations::GenerateRequest request;
  std::vector<std::string> generator_names;
  std::map<std::string, OutputRule> output_rules;
  for (const std::string& argument : arguments) {
    const auto [name, value] = TRY(parse_controller_gen_option(strip_plus_sign(argument), options));
    if (name == "paths") {
      request.source.package_patterns.append_range(value.texts());
    } else if (const GeneratorSyntax* syntax = find_generator_syntax(syntaxes, name)) {
      if (std::ranges::contains(generator_names, name))
        return make_bad_input_error(fmt::format("the {} generator is specified twice", name));
      generator_names.push_back(name);
      request.generator_requests.emplace_back(syntax->parse_options(value));
    } else {
      const std::vector<std::string> segments = split_nonempty_parts(name, ':');
      output_rules[segments.size() == 3 ? segments[1] : ""] =
          parse_output_rule(segments.back(), value);
    }
  }
  if (generator_names.empty()) {
    return make_bad_input_error(
        "no generator is specified",
        "add crd, object, rbac:roleName=NAME, webhook, applyconfiguration or "
        "schemapatch:manifests=DIR");
  }
  for (const std::string& generator : std::views::keys(output_rules)) {
    if (generator.empty() || std::ranges::contains(generator_names, generator)) continue;
    return make_bad_input_error(
        fmt::format("output:{} is for a generator that is not specified", generator),
        "add " + generator);
  }
  for (auto [name, generator] : std::views::zip(generator_names, request.generator_requests))
    generator.output_rule = select_output_rule(name, output_rules);
  if (request.source.package_patterns.empty()) request.source.package_patterns = {"."};
  return request;
}

Result<std::vector<std::pair<std::string, markers::Registry>>> get_generator_markers(
    const std::vector<std::string>& arguments) {
  const markers::Registry options = make_controller_gen_option_registry(true);
  const std::vector<GeneratorSyntax> syntaxes = make_generator_syntaxes();
  std::vector<std::string> selected_names;
  for (const std::string& argument : arguments) {
    const std::string& name = TRY(find_option_definition(strip_plus_sign(argument), options))->name;
    if (find_generator_syntax(syntaxes, name) != nullptr) selected_names.push_back(name);
  }
  std::vector<std::pair<std::string, markers::Registry>> registries;
  for (const GeneratorSyntax& syntax : syntaxes) {
    // schemapatch has the same markers as crd.
    if (selected_names.empty() ? syntax.name != "schemapatch"
                               : std::ranges::contains(selected_names, syntax.name)) {
      registries.emplace_back(syntax.name,
                              operations::make_marker_registry(syntax.parse_options(Value())));
    }
  }
  return registries;
}

}  // namespace crdsmith::cli

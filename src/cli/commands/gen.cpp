#include <fmt/format.h>

#include <map>

#include "cli/flags/controller_gen_options.hpp"
#include "cli/flags/generator_flags.hpp"

namespace crdsmith::cli {
namespace {

Result<> print_markers(Format format) {
  markers::Registry all_markers;
  for (const auto& [generator, registry] : TRY(get_generator_markers({}))) {
    for (const markers::MarkerDefinition& definition : registry.get_definitions())
      all_markers.add_definition(definition);
  }
  Value entries = Value::list();
  for (const markers::MarkerDefinition& definition : all_markers.get_definitions()) {
    const std::string usage = "+" + format_usage(definition);
    entries.append(
        Value::map({{"name", definition.name}, {"usage", usage}, {"help", definition.help}}));
    if (format == Format::Text)
      print_line(Stream::Results, fmt::format("{}\n    {}", usage, definition.help));
  }
  if (format == Format::Json) print_json(Value::map({{"markers", entries}}));
  return {};
}

// Parses a positive integer with an optional suffix Ki, KiB, Mi or MiB.
std::size_t parse_byte_count(std::string_view text) {
  static const std::map<std::string_view, unsigned> kShifts = {
      {"", 0}, {"Ki", 10}, {"KiB", 10}, {"Mi", 20}, {"MiB", 20}};
  const std::size_t digit_count = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::size_t count = parse_number<std::uint32_t>(text.substr(0, digit_count)).value_or(0);
  const auto shift = kShifts.find(text.substr(digit_count));
  if (count == 0 || shift == kShifts.end()) {
    throw CLI::ValidationError(
        "--max-crd-bytes",
        fmt::format("expected a positive size such as 262144 or 256Ki, got {}", text));
  }
  return count << shift->second;
}

void report_truncations(std::span<const generators::TruncationSummary> truncations,
                        Value& results) {
  Value& entries = results.ensure("truncated") = Value::list();
  for (const auto& [crd_name, original_bytes, final_bytes, imported, local] : truncations) {
    print_line(Stream::Diagnostics,
               fmt::format("{}: reduced from {} to {} bytes. Imported descriptions: {} shortened, "
                           "{} removed. Local descriptions: {} shortened, {} removed.",
                           escape_text(crd_name), original_bytes, final_bytes, imported.shortened,
                           imported.removed, local.shortened, local.removed));
    entries.append(Value::map(
        {{"crd", crd_name},
         {"originalBytes", original_bytes},
         {"bytes", final_bytes},
         {"imported",
          Value::map({{"shortened", imported.shortened}, {"removed", imported.removed}})},
         {"local", Value::map({{"shortened", local.shortened}, {"removed", local.removed}})}}));
  }
}

void report_stale_files(const generators::PathSet& paths, Value& results) {
  Value& entries = results.ensure("staleFiles") = Value::list();
  for (const std::filesystem::path& path : paths) {
    print_line(
        Stream::Diagnostics,
        escape_text(path.string()) + " is stale: the Go source no longer generates it. Delete it.");
    entries.append(path.string());
  }
}

struct GenCommand {
  std::vector<operations::GeneratorRequest> make_generator_requests() const {
    const generators::CrdOptions& crd = flags.crd;
    const generators::OutputRule to_package{.kind = generators::OutputRule::Kind::Artifacts};
    std::vector<operations::GeneratorRequest> requests;
    if (!crd_directory.empty()) requests.push_back({crd, {.directory = crd_directory}});
    if (!rbac_directory.empty()) {
      requests.push_back({generators::RbacOptions{.role_name = role_name,
                                                  .file_name = rbac_file_name,
                                                  .header_file = crd.header_file,
                                                  .year = crd.year},
                          {.directory = rbac_directory}});
    }
    if (!webhook_directory.empty()) {
      requests.push_back(
          {generators::WebhookOptions{.header_file = crd.header_file, .year = crd.year},
           {.directory = webhook_directory}});
    }
    if (generates_deepcopy) {
      requests.emplace_back(
          generators::DeepCopyOptions{.header_file = go_header_file, .year = crd.year}, to_package);
    }
    if (generates_apply_configurations) {
      requests.emplace_back(
          generators::ApplyConfigurationOptions{
              .header_file = go_header_file,
              .year = crd.year,
              .external_apply_configurations = external_apply_configurations},
          to_package);
    }
    return requests;
  }

  std::unexpected<Error> make_no_output_error() const {
    const std::string packages = join_strings(flags.package_patterns);
    if (crd_directory.empty()) {
      return make_bad_input_error("no marker in " + packages + " enables a selected generator",
                                  "crdsmith controller-gen -ww lists the markers of each");
    }
    return make_bad_input_error(
        "no kind is defined in " + packages,
        "a kind is a struct that embeds TypeMeta and ObjectMeta, in a package with +groupName");
  }

  Result<int> run(Format format) const {
    if (lists_markers) return print_markers(format).transform([] { return 0; });
    operations::GenerateRequest request = TRY(flags.make_request(make_generator_requests()));
    if (flags.package_patterns.empty() || request.generator_requests.empty()) {
      return make_bad_input_error(
          "gen needs packages and --output-dir, --rbac-dir, --webhook-dir, --deepcopy or "
          "--apply-configurations",
          "as in: crdsmith gen ./api/... --output-dir config/crd");
    }
    request.finds_stale_files = true;
    const operations::GenerateResult result = TRY(operations::generate_files(request));
    Value results;
    if (const int exit_code = report_diagnostics(result.diagnostics, format, results))
      return exit_code;
    report_truncations(result.truncations, results);
    report_stale_files(result.stale_files, results);
    const bool fails_check = flags.check && !result.stale_files.empty();
    if (result.output.file_changes.empty() && !fails_check) return make_no_output_error();
    const int exit_code =
        TRY(write_or_check_files(result.output.file_changes, flags.check, format, results));
    return fails_check ? std::to_underlying(Error::Kind::Refused) : exit_code;
  }

  void add_generator_flags(CLI::App& app) {
    CLI::Option* crd = add_string_option(app, "--output-dir", "DIR", crd_directory,
                                         "Generate CRDs in this directory");
    CLI::Option* rbac = add_string_option(app, "--rbac-dir", "DIR", rbac_directory,
                                          "Generate ClusterRoles and Roles in this directory");
    add_string_option(app, "--webhook-dir", "DIR", webhook_directory,
                      "Generate admission webhook configurations in this directory");
    add_boolean_flag(app, "--deepcopy", generates_deepcopy,
                     "Generate zz_generated.deepcopy.go in each package that enables it");
    CLI::Option* apply_configurations =
        add_boolean_flag(app, "--apply-configurations", generates_apply_configurations,
                         "Generate the server-side apply types of each package that enables them");
    add_string_callback(
        app, "--max-crd-bytes", "BYTES",
        "Shorten descriptions until each CRD has at most this size; client-side kubectl apply "
        "accepts 256Ki",
        [this](const std::string& text) { flags.crd.max_crd_bytes = parse_byte_count(text); })
        ->needs(crd);
    add_string_option(app, "--role-name", "NAME", role_name,
                      "The name of the generated roles (default manager-role)")
        ->needs(rbac);
    add_string_option(app, "--rbac-file-name", "NAME", rbac_file_name,
                      "The name of the file of roles (default role.yaml)")
        ->needs(rbac);
    add_list_option(app, "--external-apply-configuration", "PACKAGE.TYPE@PACKAGE",
                    external_apply_configurations,
                    "An imported type and the package of its apply configuration; repeatable")
        ->needs(apply_configurations);
    add_string_option(app, "--go-header-file", "FILE", go_header_file,
                      "File whose text is prepended to each generated Go file");
  }

  GeneratorFlags flags;
  std::string crd_directory;
  std::string rbac_directory;
  std::string webhook_directory;
  bool generates_deepcopy = false;
  bool generates_apply_configurations = false;
  std::string role_name = "manager-role";
  std::string rbac_file_name;
  std::vector<std::string> external_apply_configurations;
  std::string go_header_file;
  bool lists_markers = false;
};

}  // namespace

Subcommand add_gen_command(CLI::App& program) {
  const auto command = std::make_shared<GenCommand>();
  CLI::App* app = program.add_subcommand(
      "gen", "Generate CRDs, RBAC, webhook configurations and Go code from Go types");
  app->footer("Example: crdsmith gen ./api/... --output-dir config/crd");
  command->add_generator_flags(*app);
  command->flags.add_schema_flags(*app);
  command->flags.add_manifest_flags(*app);
  add_boolean_flag(*app, "--markers", command->lists_markers,
                   "List the supported markers and exit");
  return {app, [command](const GlobalFlags& flags) { return command->run(flags.format); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli

#include "operations/convert.hpp"

#include <fmt/format.h>

#include "cli/flags/kubernetes_version_flag.hpp"
#include "cli/flags/rules_flags.hpp"
#include "cli/output/file_changes.hpp"
#include "cli/output/object_stream.hpp"
#include "encoding/yaml/yaml_writer.hpp"

namespace crdsmith::cli {
namespace {

std::string summarize_round_trip(const conversion::RoundTripResult& result) {
  if (result.failure_count > 0) {
    return fmt::format("{} of {} failed. This is the smallest, and {}", result.failure_count,
                       format_count(result.object_count, "object"), result.failure_message);
  }
  if (result.object_count == 0) return "no valid object could be generated; pass examples with -f";
  return fmt::format("{} round-tripped without loss; {} needed the annotation",
                     format_count(result.object_count, "object"), result.annotated_count);
}

void print_round_trip(const std::string& crd_name, const conversion::RoundTripResult& result) {
  print_line(Stream::Results,
             escape_text(fmt::format("{}: {} to {} and back: {}", crd_name, result.from, result.to,
                                     summarize_round_trip(result))));
  if (result.failure_count == 0) return;
  for (const std::string& line : split_nonempty_parts(to_yaml(result.smallest_failure), '\n'))
    print_line(Stream::Results, "  " + escape_text(line));
}

Result<int> run_self_test_command(const operations::SelfTestRequest& request, Format format) {
  Value json_results = Value::list();
  bool has_failure = false;
  bool has_untested_pair = false;
  TRY(operations::test_round_trips(
      request, [&](const std::string& crd_name, const conversion::RoundTripResult& result) {
        has_failure = has_failure || result.failure_count > 0;
        has_untested_pair = has_untested_pair || result.object_count == 0;
        if (format == Format::Text) print_round_trip(crd_name, result);
        json_results.append(Value::map({{"crd", crd_name},
                                        {"from", result.from},
                                        {"to", result.to},
                                        {"objects", result.object_count},
                                        {"annotated", result.annotated_count},
                                        {"failed", result.failure_count},
                                        {"problem", result.failure_message},
                                        {"smallest", result.smallest_failure}}));
      }));
  if (format == Format::Json) print_json(Value::map({{"trips", json_results}}));
  if (has_failure) return std::to_underlying(Error::Kind::Refused);
  return has_untested_pair ? std::to_underlying(Error::Kind::Incomplete) : 0;
}

struct ConvertCommand {
  Result<int> edit_files(Format format) const {
    if (!is_check) TRY(require_file_inputs(inputs));
    OperationPrinter observer;
    const auto edits = TRY(operations::convert_manifests(request, inputs, observer));
    if (edits.has_errors) return observer.get_exit_code();
    Value results = Value::map();
    return write_or_check_files(edits.files, is_check, format, results);
  }

  Result<int> run_command(Format format) {
    if (!is_self_test && (inputs.empty() || target.empty()))
      return make_bad_input_error("convert needs -f and --to, or --self-test",
                                  "see crdsmith convert --help");
    if (request.allow_data_loss && !is_in_place && !is_check) {
      return make_bad_input_error("--allow-data-loss needs --in-place or --check",
                                  "printed objects preserve every value in an annotation");
    }
    self_test_options.kubernetes_versions = request.kubernetes_versions;
    if (is_self_test)
      return run_self_test_command({request.definitions, inputs, self_test_options}, format);
    request.version = target.substr(target.find('/') + 1);
    if (is_in_place || is_check) return edit_files(format);
    return print_object_stream(inputs, format, [&](const operations::ObjectStream& stream) {
      return operations::convert_objects(request, stream);
    });
  }

  operations::ConvertRequest request;
  std::vector<std::string> inputs;
  std::string target;  // "VERSION" or "GROUP/VERSION".
  bool is_in_place = false;
  bool is_check = false;
  bool is_self_test = false;
  conversion::SelfTestOptions self_test_options;
};

}  // namespace

Subcommand add_convert_command(CLI::App& program) {
  constexpr std::size_t kMaxObjectCount = 100'000;
  const auto command = std::make_shared<ConvertCommand>();
  operations::ConvertRequest& request = command->request;
  CLI::App* app = program.add_subcommand("convert", "Convert objects to another version");
  app->footer(
      "Example: crdsmith convert -f manifests --to v1 --rules rules.yaml --crds config/crd");
  app->add_option("-f,--filename", command->inputs,
                  "Objects to convert: files, directories or -; repeats")
      ->type_name("PATH");
  CLI::Option* target_option =
      app->add_option("--to", command->target, "The target version")->type_name("VERSION");
  add_rules_flag(*app, request.definitions.rules, "Conversion steps between the versions");
  app->add_option("--crds", request.definitions.crds,
                  "CRDs of the objects; repeats, also to add the versions of another release")
      ->type_name("PATH")
      ->required();
  CLI::Option* in_place_option = app->add_flag("-i,--in-place", command->is_in_place,
                                               "Edit the files, and preserve their comments");
  CLI::Option* check_option =
      app->add_flag("--check", command->is_check,
                    "Write nothing; print a diff, and exit 1 if a file would change");
  app->add_flag("--allow-data-loss", request.allow_data_loss,
                "With --in-place or --check, drop values that the target version cannot represent");
  app->add_flag("--allow-invalid", request.allow_invalid,
                "Write the results even if the API server would reject them");
  add_kubernetes_version_flag(*app, request.kubernetes_versions);
  CLI::Option* self_test_option =
      app->add_flag("--self-test", command->is_self_test,
                    "Round-trip generated objects, and those of -f, through each version")
          ->excludes(target_option, in_place_option, check_option);
  app->add_option("--count", command->self_test_options.count,
                  fmt::format("Objects to generate for each version, at most {} (default {})",
                              kMaxObjectCount, command->self_test_options.count))
      ->type_name("N")
      ->check(CLI::Range(std::size_t{0}, kMaxObjectCount).description(""))
      ->needs(self_test_option);
  app->add_option("--seed", command->self_test_options.seed,
                  fmt::format("The random seed of the generated objects (default {})",
                              command->self_test_options.seed))
      ->type_name("N")
      ->needs(self_test_option);
  return {app, [command](const GlobalFlags& flags) { return command->run_command(flags.format); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "benchmarks.hpp"
#include "corpus.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "measure.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::bench {
namespace {

using testing::value_or_throw;

constexpr int kGrowthRoundCount = 5;
constexpr const char* kNextVersion = "v99";

// The most frequent kind in a corpus, and the spec field that its next release renames.
struct GrowthInput {
  Value crd;  // Contains only the version of the samples.
  std::vector<Value> samples;
  std::string field;

  const std::string& get_version() const {
    return crd["spec"]["versions"].items()[0]["name"].text();
  }
};

void add_managed_fields(Value& object) {
  Value fields = Value::map();
  for (const Member& member : object["spec"].members())
    fields.ensure("f:spec").ensure("f:" + member.key) = Value::map();
  const Value entry = Value::map({{"manager", "user"},
                                  {"operation", "Apply"},
                                  {"apiVersion", object["apiVersion"]},
                                  {"fieldsType", "FieldsV1"},
                                  {"fieldsV1", fields}});
  object.ensure("metadata").ensure("managedFields").append(entry);
}

GrowthInput select_growth_input(const Corpus& corpus) {
  std::map<std::string, std::vector<Value>> by_type;
  for (Value& sample : load_valid_samples(corpus)) {
    if (sample["spec"].members().empty()) continue;
    add_managed_fields(sample);
    by_type[sample["apiVersion"].text() + sample["kind"].text()].push_back(sample);
  }
  GrowthInput input{.samples =
                        std::ranges::max(std::views::values(by_type), {}, std::ranges::size)};
  const Value& first = input.samples.front();
  input.field = first["spec"].members().back().key;
  const std::vector<std::string> type = split_nonempty_parts(first["apiVersion"].text(), '/');
  for (const auto& [crd, location, file] :
       value_or_throw(schema::read_manifests(std::vector<std::string>{corpus.crds})).crds) {
    if (crd.get_group() != type.front() || crd.get_kind() != first["kind"].text()) continue;
    Value version = crd.get_version(type.back());
    version.ensure("storage") = true;
    input.crd = crd.get_document();
    input.crd.ensure("spec").erase("conversion");
    input.crd.ensure("spec").ensure("versions") = Value::list({version});
  }
  return input;
}

Value rename_field(Value crd, const std::string& field, const std::string& version_name) {
  Value& version = crd.ensure("spec").ensure("versions").items()[0];
  version.ensure("name") = version_name;
  Value& spec =
      version.ensure("schema").ensure("openAPIV3Schema").ensure("properties").ensure("spec");
  const Value moved = spec["properties"][field];
  spec.ensure("properties").erase(field);
  spec.ensure("properties").ensure("successor") = moved;
  spec.erase("required");
  return crd;
}

// Writes `copy_count` copies of the CRD. Each copy except the first has a unique API group.
void write_crds(const testing::TemporaryDirectory& files, const GrowthInput& input,
                std::size_t copy_count) {
  for (std::size_t i = 0; i < copy_count; ++i) {
    Value crd = input.crd;
    const std::string group =
        i == 0 ? crd["spec"]["group"].text() : fmt::format("g{}.example.com", i);
    const std::string name = crd["spec"]["names"]["plural"].text() + "." + group;
    crd.ensure("spec").ensure("group") = group;
    crd.ensure("metadata").ensure("name") = name;
    const auto write = [&](std::string_view directory, const std::string& text) {
      files.write_file(fmt::format("{}/{}.yaml", directory, name), text);
    };
    write("old", to_yaml(crd));
    write("new", to_yaml(rename_field(crd, input.field, input.get_version())));
    write("next", to_yaml(rename_field(crd, input.field, kNextVersion)));
    const std::string head = fmt::format("apiVersion: crdsmith/v1\nkind: Rules\ncrd: {}\n", name);
    const auto rename = fmt::format("[rename: {{from: spec.{}, to: spec.successor}}]", input.field);
    write("fields", fmt::format("{}fields: {}\n", head, rename));
    write("steps", fmt::format("{}versions: [{{from: {}, to: {}, steps: {}}}]\n", head,
                               input.get_version(), kNextVersion, rename));
  }
}

std::vector<std::string> build_command_in_directory(const testing::TemporaryDirectory& files,
                                                    const std::string& arguments) {
  std::vector<std::string> command = {"env", "-C", files.get_path(), kCrdsmith};
  command.append_range(split_nonempty_parts(arguments, ' '));
  return command;
}

void print_growth_rows(std::string_view inputs, std::span<const testing::TemporaryDirectory> sizes,
                       const std::vector<std::string>& commands) {
  for (const std::string& arguments : commands) {
    std::vector<std::function<Cost()>> runs;
    for (const testing::TemporaryDirectory& files : sizes)
      runs.emplace_back(
          [&] { return measure_process(build_command_in_directory(files, arguments)); });
    const std::vector<Cost> costs = compare_costs(kGrowthRoundCount, runs);
    fmt::println("| `{}`, {} | {} | {} | {} | {:.1f} |", arguments.substr(0, arguments.find(' ')),
                 inputs, format_cost(costs[0]), format_cost(costs[1]), format_cost(costs[2]),
                 costs[2].seconds / costs[1].seconds);
  }
}

void measure_object_growth(const GrowthInput& input) {
  const std::array<testing::TemporaryDirectory, 3> sizes;
  for (const auto& [files, count] : std::views::zip(sizes, std::array{1, 1000, 10'000})) {
    write_crds(files, input, 1);
    files.write_file("objects.yaml", format_renamed_copies(input.samples, count));
    const std::vector<std::string> normalize =
        build_command_in_directory(files, "normalize -f objects.yaml --crds new --rules fields");
    files.write_file("normalized.yaml", testing::run_program(normalize).out);
  }
  print_growth_rows(
      "objects", sizes,
      {"validate -f objects.yaml --crds old", "normalize -f objects.yaml --crds new --rules fields",
       "restore -f normalized.yaml --original objects.yaml --crds new --rules fields",
       "owners -f objects.yaml",
       fmt::format("convert -f objects.yaml --to {} --crds old --crds next --rules steps",
                   kNextVersion)});
}

void measure_crd_growth(const GrowthInput& input) {
  const std::array<testing::TemporaryDirectory, 3> sizes;
  for (const auto& [files, count] : std::views::zip(sizes, std::array{1, 10, 100})) {
    write_crds(files, input, count);
    files.write_file("object.yaml", format_renamed_copies(input.samples, 1));
  }
  print_growth_rows(
      "CRDs", sizes,
      {"validate -f old", "check old new --fail-on none", "decorate -f new --rules fields",
       "resolve -f object.yaml --live object.yaml --controller ours --crds old"});
}

}  // namespace

void measure_growth(const std::vector<std::string>& directories) {
  const testing::TemporaryDirectory files;
  const GrowthInput input =
      select_growth_input(directories.empty() ? write_synthetic_corpus(files, 1, "")
                                              : get_corpus_paths(directories.back()));
  fmt::println("\n| {} | Tiny | Usual | Tenfold | Growth |\n|---|---|---|---|---|",
               input.samples.front()["kind"].text());
  measure_object_growth(input);
  measure_crd_growth(input);
}

}  // namespace crdsmith::bench

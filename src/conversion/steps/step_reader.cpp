#include "conversion/steps/step_reader.hpp"

#include <map>
#include <ranges>

namespace crdsmith::conversion {
namespace {

using StepReader = Result<> (*)(const Arguments&, Steps&);

// `default` and `ignore` are the names of the field rules that correspond to `add` and `remove`.
const std::map<std::string, StepReader>& get_step_readers() {
  static const std::map<std::string, StepReader> kReaders = {
      {"add", read_add_step},
      {"cel", read_cel_step},
      {"changeType", read_change_type_step},
      {"default", read_add_step},
      {"fromList", read_from_list_step},
      {"ignore", read_remove_step},
      {"listToMap", read_list_to_map_step},
      {"mapToList", read_map_to_list_step},
      {"reference", read_reference_step},
      {"remove", read_remove_step},
      {"rename", read_rename_step},
      {"renameValues", read_rename_values_step},
      {"toList", read_to_list_step},
  };
  return kReaders;
}

Result<VersionSteps> read_versions_entry(const Arguments& entry) {
  TRY(entry.check_keys({"from", "to", "steps"}));
  TRY(entry.get_required_argument("from"));
  TRY(entry.get_required_argument("to"));
  VersionSteps result{TRY(entry.read_string("from")), TRY(entry.read_string("to")),
                      entry.get_location(entry.get_value())};
  if (!entry["steps"].is_null() && !entry["steps"].is_list())
    return entry.make_error(entry["steps"], "steps must be a list");
  for (const Value& item : entry["steps"].items()) {
    TRY(Arguments(entry, item).check_keys({std::from_range, std::views::keys(get_step_readers())}));
    if (item.members().size() != 1)
      return entry.make_error(item, "each item of steps is one step",
                              "start each step with a dash");
    const auto& [kind, arguments] = item.members().front();
    TRY(get_step_readers().at(kind)(Arguments(entry, arguments), result.steps));
  }
  return result;
}

}  // namespace

Result<std::vector<VersionSteps>> read_version_steps(const rules::RuleFile& file) {
  const Document& document = file.get_versions_document();
  const Arguments section(document.root, document.file);
  if (!document.root.is_null() && !document.root.is_list())
    return section.make_error(document.root, "versions must be a list",
                              "each has from, to and steps");
  std::vector<VersionSteps> entries;
  for (const Value& entry : document.root.items())
    entries.push_back(TRY(read_versions_entry(Arguments(section, entry))));
  return entries;
}

Result<Steps> read_entry_steps(const rules::RuleFile& file, std::size_t entry_index) {
  const Document& document = file.get_versions_document();
  return TRY(read_versions_entry({document.root.items()[entry_index], document.file})).steps;
}

}  // namespace crdsmith::conversion

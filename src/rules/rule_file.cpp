#include "rules/rule_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/option_name.hpp"
#include "k8s/object_meta.hpp"
#include "rules/fields/order.hpp"

namespace crdsmith::rules {
namespace {

using RuleReader = Result<RulePointer> (*)(const Arguments&);

const std::map<std::string, RuleReader>& get_rule_readers() {
  static const std::map<std::string, RuleReader> kReaders = {
      {"default", read_default}, {"exclusive", read_exclusive},
      {"ignore", read_ignore},   {"mirror", read_mirror},
      {"pin", read_pin},         {"reference", read_reference},
      {"rename", read_rename},   {"trimPrefix", read_trim_prefix},
  };
  return kReaders;
}

Result<RulePointer> read_field_rule(const Value& item, const std::string& file) {
  std::vector<std::string> keys = get_rule_kinds();
  keys.emplace_back("versions");
  const Arguments entry(item, file);
  TRY(entry.check_keys(keys));
  if (item.members().size() != (item.find("versions") != nullptr ? 2 : 1)) {
    return entry.make_error(item, "each item of fields is one rule", "start each rule with a dash");
  }
  // The key "versions" sorts after the name of every field rule kind.
  const auto& [kind, arguments] = item.members().front();
  return get_rule_readers().at(kind)(Arguments(arguments, file));
}

// Reads the path argument `name`, which must be `top_field` or a descendant of `top_field` that is
// not inside a list.
Result<std::optional<std::vector<std::string>>> read_object_keys(const Arguments& arguments,
                                                                 std::string_view name,
                                                                 std::string_view top_field) {
  if (arguments[name].is_null()) return std::nullopt;
  FieldRef field = TRY(arguments.read_field(name));
  if (field.scope.empty() && field.keys.front() == top_field) return std::move(field.keys);
  return field.make_error(fmt::format("{} must start with {} and contain no [*]", name, top_field));
}

Result<terraform::MappingRules> read_terraform_rules(const Value& section,
                                                     const std::string& file) {
  const Arguments arguments(section, file);
  TRY(arguments.check_keys({"references", "specPath", "statusPath"}));
  if (!section["references"].is_null() && !section["references"].is_list())
    return arguments.make_error(section, "references must be a list");
  terraform::MappingRules rules;
  rules.location = arguments.get_location(section);
  rules.spec_keys = TRY(read_object_keys(arguments, "specPath", "spec"));
  rules.status_keys = TRY(read_object_keys(arguments, "statusPath", "status"));
  for (const Value& item : section["references"].items()) {
    const Arguments reference(item, file);
    TRY(reference.check_keys({"tfField", "key"}));
    TRY(reference.get_required_argument("tfField"));
    TRY(reference.get_required_argument("key"));
    rules.references[TRY(reference.read_string("tfField"))] = TRY(reference.read_string("key"));
  }
  return rules;
}

}  // namespace

std::vector<std::string> get_rule_kinds() {
  return {std::from_range, std::views::keys(get_rule_readers())};
}

Result<RuleFile> RuleFile::read(const Document& document) {
  const Value& root = document.root;
  const Arguments top_level(root, document.file);
  if (root["apiVersion"].text() != "crdsmith/v1" || root["kind"].text() != "Rules") {
    return top_level.make_error(root, "this is not a rules file",
                                "start it with apiVersion: crdsmith/v1 and kind: Rules");
  }
  TRY(top_level.check_keys({"apiVersion", "kind", "crd", "fields", "terraform", "versions"}));
  RuleFile file;
  file.location_ =
      format_location(document.file, TRY(top_level.get_required_argument("crd"))->position());
  file.crd_ = TRY(top_level.read_string("crd"));
  if (!root["fields"].is_null() && !root["fields"].is_list())
    return top_level.make_error(root["fields"], "fields must be a list of rules");
  for (const Value& item : root["fields"].items()) {
    RulePointer rule = TRY(read_field_rule(item, document.file));
    std::vector<std::string> versions =
        TRY(Arguments(item, document.file).read_strings("versions"));
    file.entries_.emplace_back(std::move(rule), std::move(versions),
                               format_location(document.file, item["versions"].position()));
  }
  if (!root["terraform"].is_null())
    file.terraform_rules_ = TRY(read_terraform_rules(root["terraform"], document.file));
  file.versions_ = {document.file, root["versions"]};
  return file;
}

Result<std::vector<const Rule*>> RuleFile::get_version_rules(const std::string& version) const {
  std::vector<const Rule*> rules;
  for (const Entry& entry : entries_) {
    if (entry.versions.empty() || std::ranges::contains(entry.versions, version))
      rules.push_back(entry.rule.get());
  }
  return sort_rules_for_normalization(rules);
}

Result<> RuleFile::decorate(Value& crd, const std::vector<std::string>& versions) const {
  Value decorated = crd["spec"]["versions"];
  std::vector<std::string> defined;
  for (const Value& version : decorated.items()) defined.push_back(version["name"].text());
  const auto check_defined = [&](const std::vector<std::string>& names,
                                 const std::string& location) -> Result<> {
    for (const std::string& name : names) {
      if (std::ranges::contains(defined, name)) continue;
      return make_bad_input_error(fmt::format("{}: {} has no version {}", location, crd_, name),
                                  "it has " + join_strings(defined));
    }
    return {};
  };
  TRY(check_defined(versions, format_option("versions")));
  for (const Entry& entry : entries_) TRY(check_defined(entry.versions, entry.location));

  for (Value& version : decorated.items()) {
    const std::string name = version["name"].text();
    if (!versions.empty() && !std::ranges::contains(versions, name)) continue;
    const auto rules = sort_rules_for_decoration(TRY(get_version_rules(name)));
    for (const Rule* rule : rules) {
      const Result<> result = rule->decorate(version.ensure("schema").ensure("openAPIV3Schema"));
      if (!result)
        return make_bad_input_error(fmt::format("{} (in {})", result.error().message, name),
                                    result.error().hint);
    }
  }
  crd.ensure("spec").ensure("versions") = std::move(decorated);
  return {};
}

Result<std::vector<Document>> read_rule_documents(std::span<const std::string> inputs) {
  std::vector<Document> documents = TRY(read_documents(inputs));
  // A directory may contain the CRDs as well as their rules files.
  std::erase_if(documents, [&](const Document& document) {
    return !std::ranges::contains(inputs, document.file) && document.root["kind"].text() != "Rules";
  });
  if (!inputs.empty() && documents.empty()) {
    return make_bad_input_error("no rules in " + join_strings(inputs),
                                "a rules file starts with apiVersion: crdsmith/v1 and kind: Rules");
  }
  return documents;
}

Result<RuleFiles> RuleFiles::read(std::span<const std::string> inputs) {
  RuleFiles rule_files;
  for (const Document& document : TRY(read_rule_documents(inputs))) TRY(rule_files.add(document));
  return rule_files;
}

Result<> RuleFiles::add(const Document& document) {
  RuleFile file = TRY(RuleFile::read(document));
  if (const RuleFile* first = find(file.get_crd_name())) {
    return make_bad_input_error(fmt::format("{}: {} already has rules at {}", file.get_location(),
                                            file.get_crd_name(), first->get_location()),
                                "merge the two files");
  }
  files_.push_back(std::move(file));
  return {};
}

const RuleFile* RuleFiles::find(std::string_view crd) const {
  const auto file = std::ranges::find(files_, crd, &RuleFile::get_crd_name);
  return file != files_.end() ? &*file : nullptr;
}

Result<> RuleFiles::decorate(Value& crd, const std::vector<std::string>& versions) const {
  const RuleFile* file = find(k8s::get_name(crd));
  return file != nullptr ? file->decorate(crd, versions) : Result<>();
}

Result<> RuleFiles::decorate_all_manifests(std::vector<schema::Manifest>& manifests) const {
  std::vector<std::string> names;
  for (schema::Manifest& manifest : manifests) {
    names.push_back(manifest.crd.get_name());
    if (find(names.back()) == nullptr) continue;
    Value document = manifest.crd.get_document();
    TRY(decorate(document));
    manifest.crd = schema::Crd(std::move(document));
  }
  return reject_unused_rules(names);
}

Result<> RuleFiles::reject_unused_rules(const std::vector<std::string>& crds) const {
  for (const RuleFile& file : files_) {
    if (std::ranges::contains(crds, file.get_crd_name())) continue;
    return make_bad_input_error(
        fmt::format("{}: the input has no CRD named {}", file.get_location(), file.get_crd_name()),
        suggest_name(file.get_crd_name(), crds, "add its manifest"));
  }
  return {};
}

}  // namespace crdsmith::rules

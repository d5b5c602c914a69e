#pragma once

#include <span>
#include <string>
#include <vector>

#include "input/documents.hpp"
#include "rules/fields/rule.hpp"
#include "rules/resolve/terraform/state.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::rules {

// The field rules, conversion steps and Terraform mapping of one CRD.
class RuleFile {
 public:
  static Result<RuleFile> read(const Document& document);

  const std::string& get_crd_name() const { return crd_; }
  const std::string& get_location() const { return location_; }
  const terraform::MappingRules& get_terraform_rules() const { return terraform_rules_; }

  // Returns the field rules that apply to `version`, in normalization order.
  Result<std::vector<const Rule*>> get_version_rules(const std::string& version) const;

  bool has_versions() const { return !versions_.root.is_null(); }
  // Returns the unparsed `versions` member of the file.
  const Value& get_versions_section() const { return versions_.root; }
  // Returns the `versions` member with its file name. Only the conversion layer parses this member,
  // so commands that do not convert ignore its errors.
  const Document& get_versions_document() const { return versions_; }

  // Decorates `versions` of `crd`, or all versions if `versions` is empty. On error, `crd` is
  // unchanged.
  Result<> decorate(Value& crd, const std::vector<std::string>& versions = {}) const;

 private:
  struct Entry {
    RulePointer rule;
    std::vector<std::string> versions;  // Empty means all versions.
    std::string location;
  };

  std::string crd_;
  std::string location_;
  std::vector<Entry> entries_;
  terraform::MappingRules terraform_rules_;
  Document versions_;
};

// A set of rules files, with at most one for each CRD.
class RuleFiles {
 public:
  static Result<RuleFiles> read(std::span<const std::string> inputs);
  // Parses and adds `document`. Returns an error if its CRD already has a rules file.
  Result<> add(const Document& document);

  // Returns nullptr if `crd` has no rules file.
  const RuleFile* find(std::string_view crd) const;
  // Decorates `crd` with its field rules. Does nothing if it has no rules file.
  Result<> decorate(Value& crd, const std::vector<std::string>& versions = {}) const;
  // Decorates each of `manifests`, and then calls `reject_unused_rules`.
  Result<> decorate_all_manifests(std::vector<schema::Manifest>& manifests) const;
  // Returns an error if a rules file is for a CRD that is not in `crds`.
  Result<> reject_unused_rules(const std::vector<std::string>& crds) const;

 private:
  std::vector<RuleFile> files_;
};

// Returns the documents that `RuleFiles::read` parses.
Result<std::vector<Document>> read_rule_documents(std::span<const std::string> inputs);

// Returns the names of the kinds of field rule.
std::vector<std::string> get_rule_kinds();

}  // namespace crdsmith::rules

#include "conversion/preserved/admission_policy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "base/byte_encoding.hpp"
#include "conversion/converter.hpp"
#include "encoding/json/json.hpp"

// A conversion webhook receives only the new object, so it must trust the annotation. Admission
// receives the old object too, converted to the request's version, with the correct value of the
// annotation.
namespace crdsmith::conversion {
namespace {

constexpr std::string_view kApiVersion = "admissionregistration.k8s.io/v1";

std::string get_policy_name(const schema::Crd& crd) {
  constexpr std::size_t kMaxNameLength = 253;
  std::string name = "crdsmith-kept." + crd.get_name();
  if (name.size() <= kMaxNameLength) return name;
  return fmt::format("crdsmith-kept.{}.{:02x}", crd.get_plural(),
                     fmt::join(compute_sha256(crd.get_name()), ""));
}

// Returns the served versions that are newer than the storage version, or else the working version.
std::vector<std::string> get_newest_versions(const schema::Crd& crd) {
  std::vector<std::string> versions = crd.get_current_versions();
  if (versions.size() > 1) std::erase(versions, crd.get_working_version());
  return versions;
}

// The API server evaluates a variable on first use, so most requests need only the first two
// variables.
Value build_variables(const schema::Crd& crd) {
  Value variables = Value::list();
  const auto add_variable = [&](std::string_view name, const std::string& expression) {
    variables.append(Value::map({{"name", name}, {"expression", expression}}));
  };
  const std::string annotation =
      fmt::format("metadata.?annotations[?'{}'].orValue('')", kPreservedDataAnnotation);
  add_variable("oldValue", "oldObject == null ? '' : oldObject." + annotation);
  add_variable("newValue", "object." + annotation);
  add_variable("manager", "request.?options.?fieldManager.orValue('')");
  add_variable("isNewestVersion",
               "request.resource.version in " + to_json(Value::list_of(get_newest_versions(crd))));

  // A user who may patch the CRD could remove its validation anyway. Backup tools create objects
  // through the preferred version.
  add_variable("isRestore", fmt::format("(variables.manager == '{}' || "
                                        "(oldObject == null && variables.isNewestVersion)) && "
                                        "authorizer.group('apiextensions.k8s.io')"
                                        ".resource('customresourcedefinitions').name('{}')"
                                        ".check('patch').allowed()",
                                        kRestoreFieldManager, crd.get_name()));

  // Server-side apply removes the fields that a manager no longer lists in the version of the
  // manager's previous managedFields entry. The round-trip conversion rewrites the annotation. A
  // value that the client sent would be owned by an entry at the request's version.
  const std::string is_apply_entry =
      "e.?manager.orValue('') == variables.manager && e.operation == 'Apply' && "
      "!has(e.subresource)";
  const std::string owns_annotation = fmt::format(
      "e.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:{}'].hasValue()", kPreservedDataAnnotation);
  add_variable("oldEntries",
               fmt::format("oldObject == null ? [] : "
                           "oldObject.metadata.?managedFields.orValue([]).filter(e, {})",
                           is_apply_entry));
  add_variable("newEntries",
               "object.metadata.?managedFields.orValue([])"
               ".filter(e, e.apiVersion == object.apiVersion)");
  add_variable("isChangedByServer",
               fmt::format("variables.oldEntries.exists(e, e.apiVersion != object.apiVersion || "
                           "(variables.isNewestVersion && {0})) && "
                           "variables.newEntries.exists(e, {1}) && "
                           "!variables.newEntries.exists(e, {0})",
                           owns_annotation, is_apply_entry));

  // The keys of a record are sorted, so its status fields follow those of spec.
  add_variable("changesStatus", R"(variables.oldValue.find(r'"status":\{.*') != )"
                                R"(variables.newValue.find(r'"status":\{.*'))");

  // Tests whether the field manager owns a field with the same name as a preserved field, which the
  // manager's apply request removes. A record with "f" describes an object, which matches only if
  // the object is owned atomically.
  add_variable("ownedFields", "'%s'.format([variables.oldEntries[0].fieldsV1])");
  add_variable("ownsPreservedField",
               R"(variables.oldValue.contains('"more":[') || )"
               R"~(variables.oldValue.findAll(r'"[^"]+":\{"(if|was|f)"').exists(m, )~"
               R"(variables.ownedFields.contains()"
               R"('"f:' + m.split('"')[1] + (m.endsWith('"f"') ? '":{}' : '":'))))");
  return variables;
}

Value build_validation(std::string_view expression, std::string_view advice) {
  return Value::map(
      {{"expression", expression},
       {"reason", "Invalid"},
       {"message",
        fmt::format("the annotation {} contains fields of other API versions and is read-only: {}. "
                    "To restore a backup, use --field-manager={} as a user who may patch the CRD",
                    kPreservedDataAnnotation, advice, kRestoreFieldManager)}});
}

Value build_validations() {
  return Value::list({
      build_validation("oldObject != null || variables.newValue == '' || variables.isRestore",
                       "remove it from the manifest, and set those fields through a version that "
                       "has them"),
      build_validation(
          "oldObject == null || variables.newValue == variables.oldValue || "
          "(variables.isChangedByServer && !variables.changesStatus && "
          "(variables.isNewestVersion || !variables.ownsPreservedField)) || variables.isRestore",
          "this request would change or erase them. Leave it out of an apply or a patch, send it "
          "unchanged in an update, and change those fields through a version that has them"),
      // The webhook can neither determine which items such a write has edited, nor reject writes
      // without also rejecting reads. Only `object` has the defaults of the request's version, so
      // the removal of a finalizer may be indistinguishable from a change of spec.
      Value::map(
          {{"expression", fmt::format("!variables.oldValue.endsWith('{}') || "
                                      "has(oldObject.metadata.deletionTimestamp) || "
                                      "object.?spec.orValue({{}}) == oldObject.?spec.orValue({{}}) "
                                      "|| variables.isRestore",
                                      kLockedSuffix)},
           {"reason", "Invalid"},
           {"message",
            "spec is read-only in this API version: a list without a key is too long to "
            "keep the fields that its items have in other versions through an edit. Write "
            "through a version that has those fields, or declare key in the conversion step"}}),
  });
}

// The status and scale subresources ignore the metadata of a request, so they need no item in
// resourceRules.
Value build_match_constraints(const schema::Crd& crd) {
  const Value rule = Value::map({{"apiGroups", Value::list({crd.get_group()})},
                                 {"apiVersions", Value::list({"*"})},
                                 {"resources", Value::list({crd.get_plural()})},
                                 {"operations", Value::list({"CREATE", "UPDATE"})}});
  return Value::map({{"matchPolicy", "Exact"}, {"resourceRules", Value::list({rule})}});
}

}  // namespace

std::vector<Value> build_preserved_data_policy(const schema::Crd& crd) {
  const std::string name = get_policy_name(crd);
  const auto build_manifest = [&](std::string_view kind, const Value& spec) {
    const Value labels = Value::map({{"app.kubernetes.io/managed-by", "crdsmith"}});
    return Value::map({{"apiVersion", kApiVersion},
                       {"kind", kind},
                       {"metadata", Value::map({{"name", name}, {"labels", labels}})},
                       {"spec", spec}});
  };
  return {build_manifest("ValidatingAdmissionPolicy",
                         Value::map({{"failurePolicy", "Fail"},
                                     {"matchConstraints", build_match_constraints(crd)},
                                     {"variables", build_variables(crd)},
                                     {"validations", build_validations()}})),
          build_manifest(
              "ValidatingAdmissionPolicyBinding",
              Value::map({{"policyName", name}, {"validationActions", Value::list({"Deny"})}}))};
}

}  // namespace crdsmith::conversion

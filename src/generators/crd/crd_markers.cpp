#include <fmt/format.h>

#include <algorithm>

#include "generators/crd/marker_handlers.hpp"

namespace crdsmith::generators {
namespace {

using markers::kKind;
using markers::kPackage;
using markers::Parameter;

using ApplyToCrd = decltype(MarkerHandler::apply_to_crd);

bool is_unset(const Value& value) {
  return value.is_null() || value == Value("") || value == Value(0) || value == Value::list();
}

// Copies the `arguments` that are set to `target`. `keys` maps each argument name to its CRD field
// name.
void copy_arguments(const Value& arguments, Value& target,
                    std::initializer_list<std::pair<std::string_view, std::string_view>> keys) {
  for (const auto& [argument, key] : keys) {
    if (!is_unset(arguments[argument])) target.ensure(key) = arguments[argument];
  }
}

ApplyToCrd make_version_setter(std::string key, Value value) {
  return [key = std::move(key), value = std::move(value)](const CrdTarget& target,
                                                          const Value&) -> Result<> {
    target.version.ensure(key) = value;
    return {};
  };
}

Result<> set_names(const CrdTarget& target, const Value& arguments) {
  const std::string scope = is_unset(arguments["scope"]) ? "Namespaced" : arguments["scope"].text();
  const std::vector<std::string> scopes = {"Namespaced", "Cluster"};
  if (!std::ranges::contains(scopes, scope)) {
    return make_bad_input_error(
        fmt::format("the scope {} is neither Namespaced nor Cluster", scope),
        suggest_name(scope, scopes));
  }
  target.crd.ensure("spec").ensure("scope") = scope;
  Value& names = target.crd.ensure("spec").ensure("names");
  names.erase("shortNames");
  names.erase("categories");
  copy_arguments(arguments, names,
                 {{"path", "plural"},
                  {"singular", "singular"},
                  {"shortName", "shortNames"},
                  {"categories", "categories"}});
  return {};
}

Result<> add_status_subresource(const CrdTarget& target, const Value&) {
  target.version.ensure("subresources").ensure("status") = Value::map();
  return {};
}

Result<> add_scale_subresource(const CrdTarget& target, const Value& arguments) {
  copy_arguments(arguments, target.version.ensure("subresources").ensure("scale"),
                 {{"specpath", "specReplicasPath"},
                  {"statuspath", "statusReplicasPath"},
                  {"selectorpath", "labelSelectorPath"}});
  return {};
}

Result<> add_printer_column(const CrdTarget& target, const Value& arguments) {
  Value column = Value::map({{"name", arguments["name"]},
                             {"type", arguments["type"]},
                             {"jsonPath", arguments["JSONPath"]}});
  copy_arguments(arguments, column,
                 {{"description", "description"}, {"format", "format"}, {"priority", "priority"}});
  target.version.ensure("additionalPrinterColumns").append(std::move(column));
  // controller-gen writes an empty map for `subresources`.
  if (target.version["subresources"].is_null())
    target.version.ensure("subresources") = Value::map();
  return {};
}

Result<> add_selectable_field(const CrdTarget& target, const Value& arguments) {
  target.version.ensure("selectableFields")
      .append(Value::map({{"jsonPath", arguments["JSONPath"]}}));
  return {};
}

Result<> deprecate_version(const CrdTarget& target, const Value& arguments) {
  target.version.ensure("deprecated") = true;
  if (const Value* warning = arguments.find("warning"))
    target.version.ensure("deprecationWarning") = *warning;
  return {};
}

Result<> add_metadata(const CrdTarget& target, const Value& arguments) {
  for (const auto& [field, pairs] : arguments.members()) {
    for (const std::string& pair : pairs.texts()) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos)
        return make_bad_input_error(fmt::format("\"{}\" is not KEY=VALUE", pair));
      target.crd.ensure("metadata").ensure(field).ensure(pair.substr(0, equals)) =
          pair.substr(equals + 1);
    }
  }
  return {};
}

Result<> skip_version(const CrdTarget& target, const Value&) {
  target.version = Value();
  return {};
}

}  // namespace

std::vector<MarkerHandler> make_crd_handlers() {
  const auto make_optional_parameter = [](std::string_view name,
                                          Parameter::Type type = Parameter::Type::String) {
    return Parameter{name, type, true};
  };
  return {
      {"groupName", kPackage, {make_optional_parameter("")}, "Sets the API group"},
      {"versionName", kPackage, {{""}}, "Sets the version name, instead of the package name"},
      {"kubebuilder:skip", kPackage, {}, "Excludes the package from the API versions"},
      {"kubebuilder:resource",
       kKind,
       {make_optional_parameter("path"), make_optional_parameter("singular"),
        make_optional_parameter("shortName", Parameter::Type::Strings),
        make_optional_parameter("categories", Parameter::Type::Strings),
        make_optional_parameter("scope")},
       "Sets the names and scope",
       {},
       set_names},
      {"kubebuilder:metadata",
       kKind,
       {make_optional_parameter("annotations", Parameter::Type::Strings),
        make_optional_parameter("labels", Parameter::Type::Strings)},
       "Adds labels and annotations to the CRD",
       {},
       add_metadata},
      {"kubebuilder:subresource:status", kKind, {}, "Enables /status", {}, add_status_subresource},
      {"kubebuilder:subresource:scale",
       kKind,
       {{"specpath"}, {"statuspath"}, make_optional_parameter("selectorpath")},
       "Enables /scale",
       {},
       add_scale_subresource},
      {"kubebuilder:printcolumn",
       kKind,
       {{"name"},
        {"type"},
        {"JSONPath"},
        make_optional_parameter("description"),
        make_optional_parameter("format"),
        make_optional_parameter("priority", Parameter::Type::Integer)},
       "Adds a column to kubectl get",
       {},
       add_printer_column},
      {"kubebuilder:selectablefield",
       kKind,
       {{"JSONPath"}},
       "Allows a field selector",
       {},
       add_selectable_field},
      {"kubebuilder:storageversion",
       kKind,
       {},
       "Stores objects in this version",
       {},
       make_version_setter("storage", true)},
      {"kubebuilder:unservedversion",
       kKind,
       {},
       "Stops serving this version",
       {},
       make_version_setter("served", false)},
      {"kubebuilder:deprecatedversion",
       kKind,
       {make_optional_parameter("warning")},
       "Marks this version as deprecated",
       {},
       deprecate_version},
      {"kubebuilder:skipversion", kKind, {}, "Omits this version", {}, skip_version, 1},
  };
}

}  // namespace crdsmith::generators

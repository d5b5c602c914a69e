#include "conversion/manifests/result_validator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/option_name.hpp"
#include "encoding/helm/template_renderer.hpp"
#include "fieldpath/managed_fields.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::conversion {
namespace {

using Input = ResultValidator::Input;
using validation::FieldError;
using Reason = FieldError::Reason;

// Identifies an error across versions: a moved value retains its source position, but not its path.
using ErrorKey = std::tuple<std::uint32_t, std::uint32_t, Reason>;

ErrorKey make_key(Position position, Reason reason) {
  return {position.line, position.column, reason};
}

// Adds to `undecided` the errors that `value` may no longer have once it is fully resolved. Returns
// whether a part of `value` is unknown: a placeholder, a variable such as those that Flux
// substitutes, or a field that a patch omits.
bool collect_undecided_errors(const Value& value, Input input, std::set<ErrorKey>& undecided) {
  const auto add = [&](std::initializer_list<Reason> reasons) {
    for (const Reason reason : reasons) undecided.insert(make_key(value.position(), reason));
  };
  if (contains_placeholder(value.text()) ||
      (input != Input::Object && value.text().contains("${"))) {
    add({Reason::Invalid, Reason::TypeInvalid, Reason::NotSupported, Reason::Duplicate,
         Reason::TooLong});
    return true;
  }
  bool has_unknown_keys = input == Input::Patch && value.is_map();
  bool has_unknown_part = false;
  for (const Value& item : value.items())
    has_unknown_part |= collect_undecided_errors(item, input, undecided);
  for (const auto& [key, member] : value.members()) {
    has_unknown_part |= collect_undecided_errors(member, input, undecided);
    const bool is_directive = input == Input::Patch && key.starts_with('$');
    if (!contains_placeholder(key) && !is_directive) continue;
    has_unknown_keys = true;
    undecided.insert(make_key(member.position(), Reason::UnknownField));
    undecided.insert(make_key(member.position(), Reason::TypeInvalid));
  }
  if (has_unknown_keys) add({Reason::Required});
  if (has_unknown_keys || has_unknown_part) add({Reason::Invalid, Reason::Duplicate});
  return has_unknown_keys || has_unknown_part;
}

// The server appends this notice to other errors, at the root path.
bool is_skipped_rules_notice(const FieldError& error) {
  return error.code == FieldError::Code::RulesSkipped;
}

}  // namespace

validation::FieldErrorList ResultValidator::find_errors(const Converter& converter, Value object,
                                                        Input input) {
  const std::string version = k8s::get_version(object);

  // A CEL validation rule may read metadata.name.
  const std::string name = k8s::get_name(object);
  const bool has_name = !name.empty() && !contains_placeholder(name);
  object.ensure("metadata") = Value::map({{"name", has_name ? name : "name"}});
  std::set<ErrorKey> undecided;
  if (collect_undecided_errors(object, input, undecided) || !has_name)
    undecided.insert(make_key(object.position(), Reason::Invalid));
  const validation::Options options{.status = input == Input::Object
                                                  ? validation::StatusWrite::Validated
                                                  : validation::StatusWrite::Dropped};
  validation::FieldErrorList errors =
      validation::collect_labeled_errors(kubernetes_versions_, [&](k8s::KubernetesVersion release) {
        const validation::Validator& validator =
            validators_
                .try_emplace({&converter, version, release}, converter.get_crd(version), version,
                             release)
                .first->second;
        Value admitted = release == kubernetes_versions_.last ? std::move(object) : object;
        return validator.admit(admitted, nullptr, options);
      });
  std::erase_if(errors, [&](const FieldError& error) {
    return error.is_warning || error.field.starts_with("metadata.") ||
           is_skipped_rules_notice(error) ||
           undecided.contains(make_key(error.position, error.reason));
  });
  return errors;
}

Result<> ResultValidator::validate_result(const Converter& converter, const Value& original,
                                          const Value& converted, Input input) {
  validation::FieldErrorList errors = find_errors(converter, converted, input);
  if (errors.empty()) return {};
  std::multiset<ErrorKey> old_errors;
  for (const FieldError& error : find_errors(converter, original, input))
    old_errors.insert(make_key(error.position, error.reason));
  if (input == Input::Rendered || input == Input::Patch) {
    std::erase_if(errors, [&](const FieldError& error) {
      return !old_errors.extract(make_key(error.position, error.reason)).empty();
    });
    if (errors.empty()) return {};
  }
  std::vector<std::string> messages;
  for (const FieldError& error : errors) messages.push_back(validation::format_with_field(error));
  return make_refused_error(
      fmt::format("the result is invalid in {}: {}", k8s::get_version(converted),
                  join_strings(messages, "; ")),
      old_errors.empty()
          ? fmt::format("add a step such as renameValues or add, or pass {} and correct the result",
                        format_option("allow_invalid"))
          : fmt::format("the object is invalid in {} too; correct it, or pass {}",
                        k8s::get_version(original), format_option("allow_invalid")));
}

}  // namespace crdsmith::conversion

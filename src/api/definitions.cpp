#include "crdsmith/definitions.hpp"

#include "api/definitions_state.hpp"
#include "api/kubernetes_versions.hpp"
#include "operations/cluster_json.hpp"
#include "operations/convert.hpp"
#include "operations/resolve.hpp"
#include "operations/validate.hpp"

namespace crdsmith {

Result<Definitions> Definitions::read(const std::vector<std::string>& paths) {
  return Definitions(TRY(State::load_documents(TRY(read_documents(paths)), join_strings(paths))));
}

Result<Definitions> Definitions::parse(std::span<const Source> sources) {
  std::vector<std::string> names;
  for (const Source& source : sources) names.emplace_back(source.name);
  const auto parse_source = [&](std::size_t index) {
    return parse_documents(sources[index].text, names[index]);
  };
  return Definitions(TRY(State::load_documents(TRY(parse_files_in_parallel(names, parse_source)),
                                               join_strings(names))));
}

Result<std::vector<std::string>> Definitions::crds(const std::vector<std::string>& features) const {
  std::vector<std::string> names;
  for (const rollout::DesiredCrd& desired : TRY(state_->select_crds({.features = features}, {})))
    names.push_back(desired.crd.get_name());
  return names;
}

Result<Value> Definitions::normalize(Value object, const SpellingOptions& options) const {
  const rules::Normalizer* normalizer =
      TRY(state_->get_registry().get_normalizer(k8s::get_group_version_kind(object)));
  TRY(normalizer->normalize(object, {.controller = options.controller}));
  return object;
}

Result<Value> Definitions::resolve(Value object, Value live, const ResolveOptions& options) const {
  if (options.controller.empty())
    return make_bad_input_error("ResolveOptions::controller is empty",
                                "set it to your field manager");
  if (!live.is_null() && !operations::is_live_object(live))
    return make_bad_input_error("the live state has no spec", "put it under the key spec");
  const rules::Resolver* resolver =
      TRY(state_->get_registry().get_resolver(k8s::get_group_version_kind(object)));
  const auto kubernetes_versions = TRY(parse_version_option(options.kubernetes_version));
  return TRY(resolver->resolve(std::move(object), std::move(live),
                               {.controller = options.controller,
                                .lists_from_spec = options.lists_from_spec,
                                .kubernetes_versions = kubernetes_versions}))
      .object;
}

Result<Restoration> Definitions::restore(Value reconciled, const Value& original,
                                         const SpellingOptions& options) const {
  const rules::Normalizer* normalizer =
      TRY(state_->get_registry().get_normalizer(k8s::get_group_version_kind(reconciled)));
  const auto kubernetes_versions = TRY(parse_version_option(options.kubernetes_version));
  std::vector<std::string> unmatched_items = TRY(normalizer->restore(
      reconciled, original,
      {.controller = options.controller, .kubernetes_versions = kubernetes_versions}));
  return Restoration{std::move(reconciled), std::move(unmatched_items)};
}

Result<Admission> Definitions::validate(Value object, const ValidateOptions& options) const {
  using validation::FieldValidation;
  using validation::StatusWrite;
  const auto kubernetes_versions = TRY(parse_version_option(options.kubernetes_version));
  Admission admission;
  for (validation::VersionedError& error : TRY(operations::validate_object(
           state_->get_registry(), object, options.old,
           {.fields = options.strict ? FieldValidation::Strict : FieldValidation::Warn,
            .status = options.with_status ? StatusWrite::Validated : StatusWrite::Dropped},
           kubernetes_versions))) {
    (error.is_warning ? admission.warnings : admission.errors)
        .emplace_back(std::move(error.field), std::move(error.message),
                      operations::get_version_names(error.kubernetes_versions));
  }
  admission.object = std::move(object);
  return admission;
}

Result<Value> Definitions::convert(Value object, std::string_view version) const {
  const conversion::Converter* converter =
      TRY(state_->get_registry().get_converter(k8s::get_group_version_kind(object)));
  TRY(operations::convert_object(*converter, object, version));
  return object;
}

}  // namespace crdsmith

#include "conversion/self_test/self_test.hpp"

#include <fmt/format.h>

#include <array>
#include <map>
#include <utility>

#include "conversion/self_test/item_edit_check.hpp"
#include "encoding/json/json.hpp"
#include "sampling/object_generator.hpp"
#include "sampling/shrink.hpp"
#include "validation/crd/crd_check.hpp"
#include "validation/version_errors.hpp"
#include "value/difference.hpp"

namespace crdsmith::conversion {
namespace {

struct RoundTripTester {
  // Returns whether `object` needed the annotation, or an error that describes the failure.
  Result<bool> test_object(const Value& object) const {
    Value converted = object;
    std::vector<std::string> failures;
    TRY(converter.convert(converted, to, &failures));
    if (!failures.empty()) return make_refused_error(failures.front());
    Value stored = converted;
    if (const validation::FieldErrorList errors = admit_converted_object(object, stored);
        !errors.empty()) {
      return make_refused_error(fmt::format("it is invalid in {}: {}", to,
                                            validation::format_first_line(errors.front())));
    }
    const bool is_annotated = converted["metadata"] != object["metadata"];

    if (is_annotated) TRY(check_item_edits(converter, object, converted));

    // The API server applies the target version's defaults, so `stored` may gain fields.
    TRY(converter.convert(converted, from));
    TRY(converter.convert(stored, from));
    TRY(check_superset(converted, object, "loses"));
    TRY(check_superset(object, converted, "gains"));
    stored.ensure("metadata") = object["metadata"];
    TRY(check_superset(stored, object, "loses"));
    return is_annotated;
  }

  // Validates `converted` on each release that accepts `original`, and sets it to its stored form.
  validation::FieldErrorList admit_converted_object(const Value& original, Value& converted) const {
    return validation::collect_labeled_errors(
        kubernetes_versions, [&](k8s::KubernetesVersion release) {
          const auto& [source, target] = validators.at(release);
          if (release == kubernetes_versions.last)
            return sampling::admit_object_with_status(target, converted);
          std::array copies = {original, converted};
          return sampling::admit_object_with_status(source, copies[0]).empty()
                     ? sampling::admit_object_with_status(target, copies[1])
                     : validation::FieldErrorList();
        });
  }

  Result<> check_superset(const Value& superset, const Value& subset, std::string_view verb) const {
    const std::vector<Difference> lost = compute_differences(subset, superset);
    if (lost.empty()) return {};
    return make_refused_error(fmt::format("it {} {} in a round trip through {}",
                                          lost.front().new_value != nullptr ? "changes" : verb,
                                          lost.front().path.to_string(), to));
  }

  const Converter& converter;
  const std::string& from;
  const std::string& to;
  k8s::KubernetesVersionRange kubernetes_versions;
  // The validators of `from` and `to` for each release.
  std::map<k8s::KubernetesVersion, std::pair<validation::Validator, validation::Validator>>
      validators;
};

std::vector<Value> collect_test_objects(const Converter& converter, const std::string& version,
                                        const SelfTestOptions& options,
                                        std::span<const Value> examples) {
  const schema::Crd& crd = converter.get_crd(version);
  const validation::Validator validator(crd, version, options.kubernetes_versions.last);
  std::vector<Value> objects;
  for (Value example : examples) {
    if (example["apiVersion"].text() == crd.get_api_version(version) &&
        sampling::admit_object_with_status(validator, example).empty())
      objects.push_back(std::move(example));
  }
  sampling::ObjectGenerator generator(crd, version, options.seed, options.kubernetes_versions.last);
  for (std::size_t attempt = 0, generated_count = 0;
       generated_count < options.count && attempt < 4 * options.count; ++attempt) {
    std::optional<Value> object = generator.generate_object();
    if (!object) continue;
    objects.push_back(*std::move(object));
    ++generated_count;
  }
  return objects;
}

RoundTripResult test_objects(const RoundTripTester& tester, std::span<const Value> objects) {
  RoundTripResult summary{.from = tester.from, .to = tester.to, .object_count = objects.size()};
  for (const Value& object : objects) {
    const Result<bool> outcome = tester.test_object(object);
    if (outcome) {
      summary.annotated_count += *outcome ? 1 : 0;
    } else if (++summary.failure_count == 1 ||
               to_json(object).size() < to_json(summary.smallest_failure).size()) {
      summary.smallest_failure = object;
    }
  }
  if (summary.failure_count == 0) return summary;

  const validation::Validator& source = tester.validators.at(tester.kubernetes_versions.last).first;
  const Value unshrunk = summary.smallest_failure;
  sampling::shrink_value(summary.smallest_failure, [&] {
    Value stored = summary.smallest_failure;
    return stored["apiVersion"] == unshrunk["apiVersion"] && stored["kind"] == unshrunk["kind"] &&
           sampling::admit_object_with_status(source, stored).empty() &&
           !tester.test_object(stored);
  });
  sampling::admit_object_with_status(source, summary.smallest_failure);
  summary.failure_message = tester.test_object(summary.smallest_failure).error_or(Error()).message;
  return summary;
}

}  // namespace

std::vector<RoundTripResult> run_self_test(const Converter& converter,
                                           const SelfTestOptions& options,
                                           std::span<const Value> examples) {
  std::vector<RoundTripResult> results;
  if (converter.get_versions().size() < 2) return results;
  for (const std::string& from : converter.get_versions()) {
    const std::vector<Value> objects = collect_test_objects(converter, from, options, examples);
    for (const std::string& to : converter.get_versions()) {
      if (to == from) continue;
      RoundTripTester tester{converter, from, to, options.kubernetes_versions};
      for (const k8s::KubernetesVersion release : options.kubernetes_versions.get_versions()) {
        tester.validators.try_emplace(release,
                                      validation::Validator(converter.get_crd(from), from, release),
                                      validation::Validator(converter.get_crd(to), to, release));
      }
      results.push_back(test_objects(tester, objects));
    }
  }
  return results;
}

}  // namespace crdsmith::conversion

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rollout/plan/plan.hpp"

// Loads and checks the conversion steps of a rules file for the live CRD and the desired CRD.
namespace crdsmith::rollout {

// Loads the conversion steps between the old versions of `live` and the versions of `next`. Returns
// std::nullopt if `rules` is null or has no such steps.
Result<std::optional<conversion::Converter>> load_converter(const rules::RuleFile* rules,
                                                            const schema::Crd& live,
                                                            const schema::Crd& next);

// Returns the first of `versions` whose objects are modified by the conversion steps to `target`.
std::optional<std::string> find_changed_version(const conversion::Converter& converter,
                                                const std::vector<std::string>& versions,
                                                const std::string& target);

// Returns a Refused error if client-side conversion cannot convert the objects of `live` to `next`.
Result<> check_pause_preconditions(const schema::Crd& live, const schema::Crd& next,
                                   const conversion::Converter& converter);

}  // namespace crdsmith::rollout

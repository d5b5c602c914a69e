#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "validation/object/validator.hpp"

namespace crdsmith::sampling {

// Generates objects that the API server would accept. The output depends only on the arguments, on
// any platform.
class ObjectGenerator {
 public:
  ObjectGenerator(const schema::Crd& crd, const std::string& version, std::uint32_t seed,
                  k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

  // Returns an object as the API server would store it, or `std::nullopt` if this attempt failed.
  std::optional<Value> generate_object();

 private:
  using Schema = schema::Schema;

  std::optional<Value> generate_value(const Schema& node);
  std::optional<Value> generate_list(const Schema& node);
  std::optional<Value> generate_map(const Schema& node, const Value& start,
                                    const std::function<bool(Value&)>& admit);
  const std::vector<Value>& get_scalar_candidates(const Schema& node);
  std::size_t draw_index(std::size_t count) { return engine_() % count; }

  validation::Validator validator_;
  validation::ValueValidator value_validator_;
  Value base_object_;
  std::mt19937 engine_;
  std::map<const Schema*, std::vector<Value>> scalar_candidates_;
  // The probability of an optional field in the current object, in tenths.
  std::size_t density_ = 0;
};

// Prunes, defaults and validates `object`, including its status. Returns the errors, without
// warnings.
validation::FieldErrorList admit_object_with_status(const validation::Validator& validator,
                                                    Value& object);

}  // namespace crdsmith::sampling

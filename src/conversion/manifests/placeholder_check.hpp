#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "conversion/converter.hpp"
#include "value/path.hpp"

namespace crdsmith::conversion {

// Finds the placeholders of a rendered Helm template whose real value a conversion would change.
// That value comes from the chart's values, which an edit of the template does not convert.
//
// It substitutes samples for one placeholder at a time: converting and then substituting must
// produce the same object as substituting and then converting.
class PlaceholderCheck {
 public:
  // The samples are generated from the paths and values that the conversion steps in
  // `rule_documents` reference.
  explicit PlaceholderCheck(std::span<const Document> rule_documents);

  // Fails if converting `object` to `version` depends on one of its placeholders.
  Result<> check_object(const Converter& converter, const Value& object, std::string_view version);

 private:
  void collect_step_arguments(const Value& argument);
  std::vector<Value> make_samples(const schema::Schema& schema) const;
  void add_samples(const schema::Schema& schema, std::span<const Path::Step> steps,
                   std::vector<Value>& samples) const;

  std::set<std::vector<Path::Step>> path_suffixes_{{}};
  std::set<std::string> enum_values_;
  // The placeholders already checked; most recur in each rendering scenario.
  std::set<std::string> checked_;
};

}  // namespace crdsmith::conversion

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rollout/preflight/preflight_check.hpp"

namespace crdsmith::rollout {

// Finds the values in live objects that the schemas of another CRD cannot represent.
class SchemaLossCheck : public PreflightCheck {
 public:
  enum class Objects : std::uint8_t {
    All,      // Data loss that the live CRD already causes is not reported.
    Written,  // Only objects that the run writes. A write loses every such value.
  };

  SchemaLossCheck(const schema::Crd& live, const schema::Crd& next, Objects objects);

  // Returns false if the schemas alone prove that no data is lost.
  bool is_loss_possible() const { return !comparisons_.empty() || !unreadable_versions_.empty(); }
  // Returns a Refused error if no served version exposes the fields that may be lost.
  Result<> check_object_readability() const;

  std::vector<std::string> get_required_versions() const override;
  Result<ErrorResponse> check_object(ObjectReview& review) override;

 private:
  // The object, as read through `source_version`, must conform to the schema of `target_version`.
  struct Comparison {
    std::string source_version;
    std::string target_version;
    schema::Schema target;
    std::optional<schema::Schema> already_lost;
    std::optional<schema::Schema> source;
  };

  void add_comparison(Comparison comparison);

  schema::Crd live_;
  Objects objects_;
  std::vector<Comparison> comparisons_;
  std::vector<std::string> unreadable_versions_;
};

// Returns the Refused error for objects that cannot be checked, because `version` is not served.
std::unexpected<Error> make_unserved_version_error(const schema::Crd& live,
                                                   const std::string& version);

}  // namespace crdsmith::rollout

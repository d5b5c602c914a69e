#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "conversion/converter.hpp"
#include "rollout/preflight/preflight_check.hpp"

// A value that only the crdsmith/kept annotation contains cannot be read once its version is
// removed.
namespace crdsmith::rollout {

// Converts an object that will not be converted back. Reports the fields that the conversion steps
// remove and, as data loss, the values that the steps cannot convert or that exceed the
// annotation's size limit. Returns an error if a CEL expression fails.
Result<> convert_object_permanently(const conversion::Converter& converter, Value& object,
                                    const std::string& version, ObjectFindings& findings);

// The preserved values that a run has checked and backed up. Thread-safe.
class PreservedValueSet {
 public:
  // Returns false if the set already contains the crdsmith/kept annotation of `object`.
  bool insert(const Value& object);

 private:
  std::mutex mutex_;
  std::set<std::string> digests_;
};

// Finds the data loss caused by removing versions, in objects that a webhook converts to
// `storage_version`.
class PreservedValueLossCheck : public PreflightCheck {
 public:
  // The values in `checked`, which may be null, are skipped.
  PreservedValueLossCheck(schema::Crd live, std::vector<std::string> versions_to_remove,
                          std::string storage_version,
                          std::optional<conversion::Converter> converter,
                          PreservedValueSet* checked);

  std::vector<std::string> get_required_versions() const override;
  Result<ErrorResponse> check_object(ObjectReview& review) override;

 private:
  Result<> find_losses(const Snapshot& snapshot, ObjectFindings& findings) const;

  const schema::Crd live_;
  const std::vector<std::string> versions_to_remove_;
  const std::string storage_version_;
  const std::optional<conversion::Converter> converter_;
  PreservedValueSet* checked_;
};

}  // namespace crdsmith::rollout

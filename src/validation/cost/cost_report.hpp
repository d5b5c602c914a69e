#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "value/value.hpp"

// The estimated cost of each CEL validation rule of a CRD, whether or not it exceeds a limit.
namespace crdsmith::validation::cost {

// A field that has no size limit, and whose limit would lower an estimate.
struct UnboundedField {
  std::string path;     // Such as "spec.hosts[*]".
  std::string keyword;  // "maxItems", "maxLength" or "maxProperties".
};

// The cost of a CEL validation rule or a messageExpression.
struct ExpressionReport {
  std::string field;  // Its path in the CRD.
  Position position;
  std::string path;  // The path of `self` in an object; empty for the root.
  std::string source;
  bool is_message = false;
  std::uint64_t evaluation_cost = 0;
  std::uint64_t cardinality = 1;  // The maximum number of evaluations for one object.
  std::uint64_t cost = 0;         // `evaluation_cost * cardinality`; the limits apply to it.
  std::vector<UnboundedField> unbounded_fields;
  std::string unsized_value;  // As in cel::cost::Estimate.
};

struct SchemaReport {
  std::vector<std::string> versions;  // The versions that have this schema.
  std::uint64_t cost = 0;
  std::vector<ExpressionReport> expressions;  // By descending cost.
};

struct CostReport {
  std::string crd_name;
  k8s::KubernetesVersion kubernetes_version;
  std::vector<SchemaReport> schemas;  // Omits the schemas that have no valid expression.
};

// `crd` need not be valid. An expression that does not compile has no estimate.
CostReport build_cost_report(const Value& crd, k8s::KubernetesVersion kubernetes_version);

}  // namespace crdsmith::validation::cost

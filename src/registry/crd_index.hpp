#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "input/document_stream.hpp"
#include "schema/crd.hpp"

namespace crdsmith::registry {

// A CRD of which only the group and kind may have been parsed.
struct IndexedCrd {
  std::string group;
  std::string kind;
  std::string file;  // Empty for a CRD from a cluster.
  std::function<Result<schema::Crd>()> load_crd;
};

enum class InputContent : std::uint8_t {
  Crds,
  // Indexing skips the other documents and tolerates duplicate keys. Validation reports errors in
  // both.
  CrdsAndObjects,
};

// Returns the CRDs in `inputs`, in input order, without parsing spec.versions of those in YAML.
// `inputs` must outlive the result.
Result<std::vector<IndexedCrd>> index_crds(const Inputs& inputs, InputContent content);

IndexedCrd index_crd(const schema::Crd& crd, std::string file);

}  // namespace crdsmith::registry

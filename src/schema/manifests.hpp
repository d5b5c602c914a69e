#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "input/documents.hpp"
#include "schema/crd.hpp"

namespace crdsmith::schema {

struct Manifest {
  Crd crd;
  std::string location;  // file:line:column
  std::string file;
};

struct Manifests {
  std::vector<Manifest> crds;
  std::size_t skipped_count = 0;  // The number of documents that are not CRDs.
};

bool is_crd(const Value& document);
// Returns an error unless the apiVersion of `crd` is apiextensions.k8s.io/v1.
Result<> check_crd_version(const Value& crd, const std::string& location);

// Reads the CRDs in `inputs`. Returns an error if two have the same name or if there are none.
Result<Manifests> read_manifests(std::span<const std::string> inputs);
// Like `read_manifests`, for parsed `documents`. `source` identifies them in error messages.
Result<Manifests> to_manifests(std::vector<Document> documents, std::string_view source);

}  // namespace crdsmith::schema

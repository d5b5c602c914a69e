#include "schema/manifests.hpp"

#include <fmt/format.h>

#include <map>

#include "input/documents.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::schema {
namespace {

// Checks only what is required to send the CRD in a request. The API server validates the rest.
Result<> check_crd_identity(const Document& document) {
  const Value& root = document.root;
  TRY(check_crd_version(root, document.get_location()));
  if (k8s::get_name(root).empty()) {
    return make_bad_input_error(document.get_location() + ": this CRD has no metadata.name",
                                "name it PLURAL.GROUP");
  }
  for (const char* field : {"labels", "annotations"}) {
    const Value& map = root["metadata"][field];
    if (!map.is_null() && !map.is_map()) {
      return make_bad_input_error(fmt::format(
          "{}: metadata.{} must be a map", format_location(document.file, map.position()), field));
    }
    for (const auto& [key, value] : map.members()) {
      if (value.is_string() || value.is_null()) continue;
      return make_bad_input_error(
          fmt::format("{}: the value of {} must be a string, not {}",
                      format_location(document.file, value.position()), key, value.type_name()),
          "put it in quotes");
    }
  }
  return {};
}

}  // namespace

bool is_crd(const Value& document) { return document["kind"].text() == "CustomResourceDefinition"; }

Result<> check_crd_version(const Value& crd, const std::string& location) {
  if (crd["apiVersion"].text() == "apiextensions.k8s.io/v1") return {};
  return make_bad_input_error(
      fmt::format("{}: this CRD has apiVersion \"{}\"", location, crd["apiVersion"].text()),
      "convert it to apiextensions.k8s.io/v1, the only version that is served");
}

Result<Manifests> read_manifests(std::span<const std::string> inputs) {
  return to_manifests(TRY(read_documents(inputs)), join_strings(inputs));
}

Result<Manifests> to_manifests(std::vector<Document> documents, std::string_view source) {
  Manifests manifests;
  std::map<std::string, std::string> locations;
  for (Document& document : documents) {
    if (!is_crd(document.root)) {
      ++manifests.skipped_count;
      continue;
    }
    TRY(check_crd_identity(document));
    const std::string location = document.get_location();
    Crd crd(std::move(document.root));
    if (const auto [first, is_inserted] = locations.emplace(crd.get_name(), location);
        !is_inserted) {
      return make_bad_input_error(
          fmt::format("{}: {} is already defined at {}", location, crd.get_name(), first->second),
          "remove one of the two");
    }
    manifests.crds.emplace_back(std::move(crd), location, document.file);
  }
  if (manifests.crds.empty()) {
    return make_bad_input_error(
        fmt::format("no CRD in {} ({} of other kinds)", source,
                    format_count(manifests.skipped_count, "document")),
        "specify files, - for standard input, or directories with .yaml, .yml or .json files");
  }
  return manifests;
}

}  // namespace crdsmith::schema

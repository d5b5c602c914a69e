#include "operations/object_stream.hpp"

#include <fmt/format.h>

#include "input/document_stream.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::operations {

std::string describe_object(const std::string& file, const Value& object) {
  return fmt::format("{}: {} {}", format_location(file, object.position()), object["kind"].text(),
                     k8s::format_object_name(object));
}

std::unexpected<Error> make_empty_input_error(const std::vector<std::string>& inputs) {
  return make_bad_input_error(
      "no object in " + join_strings(inputs),
      "name files, - for standard input, or directories with .yaml, .yml or .json files");
}

Result<StreamSummary> transform_objects(const ObjectStream& stream,
                                        const ObjectTransform& transform) {
  StreamSummary summary;
  bool has_documents = false;
  TRY(for_each_document(stream.inputs, [&](Document document) -> Result<> {
    auto& [file, object] = document;
    has_documents = true;
    if (!transform.has_known_kind(object)) {
      ++summary.skipped_count;
      return {};
    }
    const Result<> result = transform.transform_object(file, object);
    if (result) return stream.on_object(std::move(object));
    stream.observer.on_error(describe_object(file, object), result.error());
    return {};
  }));
  if (!has_documents) return make_empty_input_error(stream.inputs);
  return summary;
}

}  // namespace crdsmith::operations

#include "operations/old_object_store.hpp"

#include <fmt/format.h>

#include "base/option_name.hpp"
#include "encoding/json/json.hpp"
#include "input/document_stream.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::operations {
namespace {

std::string make_name_key(const Value& object) {
  return fmt::format("{}\n{}\n{}\n", k8s::get_group(object), object["kind"].text(),
                     k8s::get_name(object));
}

std::string make_namespaced_key(const Value& object) {
  const std::string& namespace_name = k8s::get_namespace(object);
  return make_name_key(object) + (namespace_name.empty() ? "default" : namespace_name);
}

}  // namespace

Result<OldObjectStore> OldObjectStore::read_objects(std::span<const std::string> inputs) {
  OldObjectStore store;
  TRY(for_each_document(inputs, [&](const Document& document) -> Result<> {
    if (k8s::get_name(document.root).empty()) return {};
    const std::string json = to_json(document.root);
    store.objects_.emplace(
        make_namespaced_key(document.root),
        SpooledObject{document.get_location(), store.spool_.size(), json.size()});
    return store.spool_.append_bytes(json);
  }));
  return store;
}

Result<std::optional<Value>> OldObjectStore::find(const Value& object, bool is_namespaced) const {
  if (objects_.empty()) return std::nullopt;
  const std::string key = is_namespaced ? make_namespaced_key(object) : make_name_key(object);
  const auto is_match = [&](auto entry) {
    return entry != objects_.end() &&
           (is_namespaced ? entry->first == key : entry->first.starts_with(key));
  };
  const auto first = objects_.lower_bound(key);
  if (!is_match(first)) return std::nullopt;
  const SpooledObject& spooled = first->second;
  if (const auto duplicate = std::next(first); is_match(duplicate)) {
    return make_bad_input_error(fmt::format("{}: this old object is also at {}",
                                            duplicate->second.location, spooled.location),
                                "remove the duplicate from " + format_option("old"));
  }
  return TRY(parse_json(TRY(spool_.read_range(spooled.offset, spooled.size)), spooled.location));
}

}  // namespace crdsmith::operations

#include "k8s/object_meta.hpp"

namespace crdsmith::k8s {

std::string format_object_name(const Value& object) {
  const std::string& namespace_name = get_namespace(object);
  return (namespace_name.empty() ? "" : namespace_name + "/") + get_name(object);
}

void remove_server_fields(Value& metadata) {
  for (const ObjectMetaField& field : kObjectMetaFields) {
    if (field.is_set_by_server) metadata.erase(field.name);
  }
}

}  // namespace crdsmith::k8s

#include "operations/live_objects.hpp"

#include "client/discovery.hpp"
#include "client/pager.hpp"

namespace crdsmith::operations {

Result<> for_each_live_object(client::ApiClient& client, const ObjectQuery& query,
                              const LiveObjectVisitor& visit) {
  const client::ServedType type = TRY(client::find_type(client, query.type));
  const client::Resource& resource = type.resource;
  const std::string namespace_name = type.is_namespaced ? query.namespace_name : "";
  if (!query.name.empty())
    return visit(
        resource,
        TRY(client.execute_request({.path = resource.format_path(namespace_name, query.name)})));

  client::Request request =
      client::make_list_request(resource, client::ListDetail::Full, query.label_selector);
  request.path = resource.format_path(namespace_name);
  for (client::Pager pager(client, request); !pager.is_done();) {
    for (Value& object : TRY(pager.read_next_page())) {
      // The list items of a built-in type have no apiVersion and no kind.
      object.ensure("apiVersion") = resource.api_version;
      if (object["kind"].is_null()) object.ensure("kind") = type.kind;
      TRY(visit(resource, std::move(object)));
    }
  }
  return {};
}

}  // namespace crdsmith::operations

#include "operations/resolve.hpp"

#include <optional>

#include "operations/object_stream.hpp"

namespace crdsmith::operations {
namespace {

struct LiveState {
  Value resource;  // Null until the external resource exists.
  std::optional<terraform::AttributeSchema> terraform_shape;  // Set only for a Terraform state.
};

Result<Document> read_required_document(const std::string& file) {
  Document document = TRY(read_single_document(file));
  if (document.root.is_null()) return make_bad_input_error("no object in " + document.file);
  return document;
}

Result<LiveState> read_live_state(const ResolveRequest& request) {
  if (request.live_file.empty()) return LiveState();
  Value live = TRY(read_required_document(request.live_file)).root;
  if (terraform::is_terraform_state(live)) {
    Value resource = TRY(terraform::find_resource(live, request.terraform_address));
    terraform::AttributeSchema shape = TRY(terraform::read_resource_schema(
        TRY(read_documents(request.terraform_schema_inputs)), resource["type"].text()));
    return LiveState{std::move(resource), std::move(shape)};
  }
  if (!request.terraform_address.empty() || !request.terraform_schema_inputs.empty()) {
    return make_bad_input_error(get_input_name(request.live_file) + " is not a Terraform state",
                                "save the output of: terraform show -json");
  }
  if (!is_live_object(live)) {
    return make_bad_input_error(
        get_input_name(request.live_file) + " has no spec",
        "put the live state under spec:, or pass the output of terraform show -json");
  }
  return LiveState{std::move(live)};
}

}  // namespace

bool is_live_object(const Value& live) {
  return live.find("spec") != nullptr || !live["kind"].is_null();
}

Result<rules::Resolution> resolve_object(const ResolveRequest& request) {
  const Document object = TRY(read_required_document(request.object_file));
  LiveState live = TRY(read_live_state(request));
  const registry::CrdRegistry crds = TRY(registry::load_checked_registry(request.definitions));
  const k8s::GroupVersionKind type = k8s::get_group_version_kind(object.root);
  const registry::CrdEntry* entry = TRY(crds.get_entry(type));
  const rules::Resolver resolver =
      TRY(entry->build_resolver(type.version, std::move(live.terraform_shape)));
  Result<rules::Resolution> result =
      resolver.resolve(object.root, std::move(live.resource), request.options);
  if (!result) result.error().message.insert(0, describe_object(object.file, object.root) + ": ");
  return result;
}

}  // namespace crdsmith::operations

#include "compat/diff/read_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <ranges>

#include "compat/diff/api_diff.hpp"
#include "compat/diff/messages.hpp"
#include "compat/witness/verification.hpp"
#include "schema/coerce.hpp"
#include "schema/resource.hpp"

namespace crdsmith::compat {
namespace {

using schema::Crd;
using schema::Schema;

// The nodes of one CRD for one value. A node is null where its version prunes the value.
struct Route {
  const Schema* writer = nullptr;
  ReadPath path;

  bool preserves_value() const { return path.storage != nullptr && path.reader != nullptr; }
  bool decodes_resource() const { return path.storage->is_resource || path.reader->is_resource; }

  template <class GetChild>
  Route get_child_route(const GetChild& get_child) const {
    return {get_child(*writer), {get_child(*path.storage), get_child(*path.reader)}};
  }

  Value write_and_read_object(Value input, bool drops_status = false) const {
    schema::apply_defaults(input, *writer);
    if (drops_status) input.erase("status");
    return path.read_stored_value(std::move(input));
  }
};

// Converts each difference between two routes to an obligation on objects of the writer's version.
class RouteComparison {
 public:
  RouteComparison(bool old_drops_status, bool new_drops_status)
      : old_drops_status_(old_drops_status), new_drops_status_(new_drops_status) {}

  std::vector<Obligation> build_obligations(const Route& old_route, const Route& new_route) && {
    compare_contents(old_route, new_route);
    return std::move(obligations_);
  }

 private:
  void add_obligation(Obligation::Kind kind, std::string message, bool is_harmless = false) {
    obligations_.push_back({.kind = kind,
                            .path = path_,
                            .in_list = in_list_,
                            .old_node = &Schema::get_untyped_schema(),
                            .message = std::move(message),
                            .is_harmless = is_harmless});
  }

  void compare_contents(const Route& old_route, const Route& new_route) {
    if (old_route.path == new_route.path) return;
    const Schema& writer = *old_route.writer;
    if (!writer.is_resource && old_route.decodes_resource() != new_route.decodes_resource())
      add_obligation(Obligation::Kind::IsNormalized,
                     "only one CRD decodes it as an embedded resource");
    if (may_have_type(writer, Schema::Type::Map)) compare_members(old_route, new_route);
    if (!may_have_type(writer, Schema::Type::List)) return;
    const auto get_item = [](const Schema& list) { return &list.get_item_schema(); };
    const Route old_items = old_route.get_child_route(get_item);
    const Route new_items = new_route.get_child_route(get_item);
    // A node without an item schema is its own item schema.
    if (old_items.writer == &writer && old_items.path == old_route.path &&
        new_items.path == new_route.path)
      return;
    const auto step = path_.enter_step(Path::Wildcard());
    in_list_.push_back(true);
    compare_null(old_route, new_route, *old_items.writer, Value::list({Value()}));
    compare_contents(old_items, new_items);
    in_list_.pop_back();
  }

  void compare_members(const Route& old_route, const Route& new_route) {
    std::set<std::string> keys;
    for (const Route* route : {&old_route, &new_route}) {
      for (const Schema* node : {route->writer, route->path.storage, route->path.reader}) {
        keys.insert_range(std::views::keys(node->properties));
        if (node->is_resource) keys.insert_range(schema::kResourceFields);
      }
    }
    const bool is_root = path_.empty();
    const Value old_defaults =
        old_route.write_and_read_object(Value::map(), is_root && old_drops_status_);
    const Value new_defaults =
        new_route.write_and_read_object(Value::map(), is_root && new_drops_status_);
    // The default of a field that no old client could read causes no data loss.
    Value visible_defaults = new_defaults;
    schema::prune_unknown_fields(visible_defaults, *old_route.path.reader);
    in_list_.push_back(false);
    for (const std::string& key : keys) {
      if (is_root && schema::is_resource_field(key)) continue;
      const auto step = path_.enter_step(key);
      if (old_defaults[key] != new_defaults[key]) {
        add_obligation(Obligation::Kind::IsSpecified,
                       format_change("the default", old_defaults[key], new_defaults[key]),
                       old_defaults[key] == visible_defaults[key]);
      }
      compare_member(old_route, new_route, key);
    }
    // The concatenation of all declared keys plus "_" is a key that no schema declares.
    const auto step = path_.enter_step(Path::Wildcard());
    compare_member(old_route, new_route,
                   join_strings(std::vector<std::string>(std::from_range, keys), "") + "_");
    in_list_.pop_back();
  }

  void compare_member(const Route& old_map, const Route& new_map, const std::string& key) {
    const auto get_member = [&](const Schema& map) { return map.find_member(key); };
    const Route old_route = old_map.get_child_route(get_member);
    const Route new_route = new_map.get_child_route(get_member);
    if (old_route.writer == nullptr || new_route.writer == nullptr) return;
    if (old_route.preserves_value() != new_route.preserves_value()) {
      add_obligation(
          Obligation::Kind::IsAbsent,
          new_route.preserves_value() ? "the field is no longer pruned" : "the field is pruned",
          new_route.preserves_value());
    } else if (old_route.preserves_value()) {
      compare_null(old_map, new_map, *old_route.writer, Value::map({{key, Value()}}));
      compare_contents(old_route, new_route);
    }
  }

  // `input` is a container whose only element is null. `node` is the schema of that element in the
  // writer's version.
  void compare_null(const Route& old_route, const Route& new_route, const Schema& node,
                    const Value& input) {
    if (!node.nullable) return;
    const auto read_element = [&](const Route& route) -> std::optional<Value> {
      const Value output = route.path.read_stored_value(input);
      if (input.is_list()) return output.items().front();
      const Value* member = output.find(input.members().front().key);
      return member != nullptr ? std::optional(*member) : std::nullopt;
    };
    const std::optional<Value> old_value = read_element(old_route);
    const std::optional<Value> new_value = read_element(new_route);
    if (old_value == new_value) return;
    const auto describe_value = [](const std::optional<Value>& it) {
      return it ? format_truncated_json(*it) : "absent";
    };
    add_obligation(Obligation::Kind::IsNotNull,
                   fmt::format("a null was read back as {}, and is now {}",
                               describe_value(old_value), describe_value(new_value)),
                   !old_value && new_value->is_null());
  }

  bool old_drops_status_;
  bool new_drops_status_;
  Path path_;
  std::vector<bool> in_list_;
  std::vector<Obligation> obligations_;
};

struct Versions {
  std::string writer;
  std::string old_storage;
  std::string new_storage;
  std::string reader;
};

// Returns the routes on which an object passes through different schemas in either CRD.
std::vector<Versions> list_routes(const Crd& old_crd, const Crd& new_crd) {
  std::set<std::pair<std::string, std::string>> storages = {
      {old_crd.get_storage_version(), new_crd.get_storage_version()},
      {old_crd.get_storage_version(), old_crd.get_storage_version()}};
  // Objects remain stored in the version in which they were last written.
  for (const std::string& version : old_crd.get_stored_versions())
    storages.emplace(version, version);
  std::vector<std::string> served = old_crd.get_served_versions();
  std::erase_if(served, [&](const std::string& version) { return !new_crd.is_served(version); });
  const auto has_one_schema = [](const Crd& crd, const std::string& writer,
                                 const std::string& storage, const std::string& reader) {
    return std::ranges::all_of(std::array{&storage, &reader}, [&](const std::string* version) {
      return *version == writer || equals_ignoring_descriptions(crd.get_openapi_schema(writer),
                                                                crd.get_openapi_schema(*version));
    });
  };
  std::vector<Versions> routes;
  for (const auto& [storage, writer, reader] :
       std::views::cartesian_product(storages, served, served)) {
    const auto& [old_storage, new_storage] = storage;
    if (!old_crd.has_version(old_storage) || !new_crd.has_version(new_storage)) continue;
    if (!has_one_schema(old_crd, writer, old_storage, reader) ||
        !has_one_schema(new_crd, writer, new_storage, reader))
      routes.emplace_back(writer, old_storage, new_storage, reader);
  }
  return routes;
}

// Owns the data that the `affects` predicates of the findings reference.
struct RouteContext {
  RouteContext(const Crd& old_crd, const Crd& new_crd, const Versions& versions,
               k8s::KubernetesVersion kubernetes_version)
      : old_storage(old_crd.build_schema(versions.old_storage)),
        new_storage(new_crd.build_schema(versions.new_storage)),
        old_reader(old_crd.build_schema(versions.reader)),
        new_reader(new_crd.build_schema(versions.reader)),
        validator(
            DifferentialValidator(old_crd, new_crd, versions.writer, kubernetes_version)
                .copy_with_read_paths({&old_storage, &old_reader}, {&new_storage, &new_reader})) {}

  Schema old_storage;
  Schema new_storage;
  Schema old_reader;
  Schema new_reader;
  DifferentialValidator validator;
};

std::string describe_route(const Versions& versions) {
  const std::string previous =
      versions.old_storage == versions.new_storage ? "" : " instead of " + versions.old_storage;
  return fmt::format(" when the object is stored as {}{} and read through {}", versions.new_storage,
                     previous, versions.reader);
}

bool covers_obligation(const Finding& finding, const Obligation& obligation) {
  return finding.path == obligation.path && finding.kind != FindingClass::Ownership &&
         (obligation.is_harmless || !finding.is_harmless) &&
         (finding.kind != FindingClass::Rejects || finding.is_rejected_storage_change);
}

}  // namespace

std::vector<Finding> check_read_paths(const Crd& old_crd, const Crd& new_crd,
                                      std::span<const Finding> reported,
                                      k8s::KubernetesVersion kubernetes_version) {
  if (old_crd.has_conversion_webhook() || new_crd.has_conversion_webhook() ||
      equals_ignoring_descriptions(old_crd.get_spec(), new_crd.get_spec()))
    return {};
  std::vector<Finding> findings;
  for (const Versions& versions : list_routes(old_crd, new_crd)) {
    const auto context =
        std::make_shared<const RouteContext>(old_crd, new_crd, versions, kubernetes_version);
    const DifferentialValidator& validator = context->validator;
    const auto drops_status = [&](const Crd& crd) {
      return crd.get_version(versions.writer)["subresources"]["status"].is_map();
    };
    SchemaPair schemas(validator.get_old_schema(), validator.get_new_schema(), kubernetes_version);
    for (Obligation& obligation :
         RouteComparison(drops_status(old_crd), drops_status(new_crd))
             .build_obligations(
                 {&validator.get_old_schema(), {&context->old_storage, &context->old_reader}},
                 {&validator.get_new_schema(), {&context->new_storage, &context->new_reader}})) {
      const auto covers = [&](const Finding& finding) {
        return covers_obligation(finding, obligation);
      };
      if (std::ranges::any_of(reported, covers) || std::ranges::any_of(findings, covers)) continue;
      obligation.message += describe_route(versions);
      std::optional<Finding> finding = verify_obligation(obligation, schemas, validator);
      // Rejections are already reported by the findings for the writer's version.
      if (!finding || finding->kind == FindingClass::Rejects) continue;
      finding->version = versions.writer;
      finding->affects = [context, obligation](const Value& object) {
        return context->validator.violates_obligation(obligation, object);
      };
      findings.push_back(*std::move(finding));
    }
  }
  return findings;
}

}  // namespace crdsmith::compat

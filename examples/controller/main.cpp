// A controller for Buckets and, with the feature `queues`, for Queues.
//
//   storage-controller [--once] [FEATURE...]
//
// A ConfigMap beside each object stands in for the cloud resource that a real one would manage.

#include <chrono>
#include <crdsmith/cluster.hpp>
#include <iostream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "embedded_crds.hpp"

namespace {

using crdsmith::Cluster;
using crdsmith::Definitions;
using crdsmith::ObjectType;
using crdsmith::Result;
using crdsmith::Value;

constexpr const char* kName = "storage-controller";

void report(const std::string& subject, const crdsmith::Error& error) {
  std::cerr << subject << ": " << error.message << '\n';
  if (!error.hint.empty()) std::cerr << "  " << error.hint << '\n';
}

// The outside system's view of one object.
class Resource {
 public:
  Resource(Cluster cluster, const ObjectType& type, const Value& metadata)
      : cluster_(std::move(cluster)),
        name_space_(metadata["namespace"].text()),
        name_(type.plural + "-" + metadata["name"].text()) {}

  // An object with the live state as its spec, or null if there is none yet.
  Result<Value> read() const {
    const Value stored = TRY(cluster_.get(config_maps_, name_space_, name_));
    if (stored.is_null()) return Value();
    return Value::map({{"spec", TRY(crdsmith::parse_value(stored["data"]["spec"].text(), name_))}});
  }

  Result<Value> write(const Value& spec) const {
    return cluster_.apply_object(
        config_maps_,
        Value::map({{"apiVersion", "v1"},
                    {"kind", "ConfigMap"},
                    {"metadata", Value::map({{"namespace", name_space_}, {"name", name_}})},
                    {"data", Value::map({{"spec", crdsmith::to_json(spec)}})}}),
        {.field_manager = kName, .force = true});
  }

 private:
  Cluster cluster_;
  ObjectType config_maps_{"v1", "configmaps"};
  std::string name_space_;
  std::string name_;
};

Result<> reconcile(const Cluster& cluster, const Definitions& api, const ObjectType& type,
                   const Value& stored) {
  const Value& metadata = stored["metadata"];
  const Resource resource(cluster, type, metadata);

  // From here on there are no legacy fields.
  Value object = TRY(api.normalize(stored, {.controller = kName}));

  // Enforce what users set, and leave the rest as the outside system has it.
  const Value live = TRY(resource.read());
  Value desired = TRY(api.resolve(std::move(object), live, {.controller = kName}));
  if (desired["spec"] != live["spec"]) {
    TRY(resource.write(desired["spec"]));
    std::cout << type.plural << '/' << metadata["name"].text() << " written\n";
  }

  // Report the status with the field names that the user wrote.
  const Value restored = TRY(api.restore(std::move(desired), stored, {.controller = kName})).object;
  const Value update = Value::map(
      {{"apiVersion", stored["apiVersion"]},
       {"kind", stored["kind"]},
       {"metadata", Value::map({{"namespace", metadata["namespace"]}, {"name", metadata["name"]}})},
       {"status", Value::map({{"observedGeneration", metadata["generation"]},
                              {"effective", restored["spec"]}})}});
  TRY(cluster.apply_status(type, update, {.field_manager = kName, .force = true}));
  return {};
}

// One object's failure does not block the others. Returns whether all succeeded.
bool reconcile_all(const Cluster& cluster, const Definitions& api, const ObjectType& type) {
  const auto objects = cluster.list(type);
  if (!objects) {
    report(type.plural, objects.error());
    return false;
  }
  bool succeeded = true;
  for (const Value& object : *objects) {
    if (const Result<> result = reconcile(cluster, api, type, object); !result) {
      report(type.plural + "/" + object["metadata"]["name"].text(), result.error());
      succeeded = false;
    }
  }
  return succeeded;
}

Result<int> run(std::vector<std::string> features) {
  const bool once = std::erase(features, "--once") > 0;
  const Definitions api = TRY(Definitions::parse(embedded_crds()));
  const Cluster cluster = TRY(Cluster::connect());

  std::vector<ObjectType> types;
  for (const auto& outcome : TRY(cluster.apply(api, {.features = features, .managed_by = kName}))) {
    std::cout << outcome.crd << (outcome.changed ? " applied\n" : " unchanged\n");
    types.push_back({"storage.example.com/v1", outcome.crd.substr(0, outcome.crd.find('.'))});
  }

  for (;; std::this_thread::sleep_for(std::chrono::seconds(10))) {
    bool succeeded = true;
    for (const ObjectType& type : types) succeeded &= reconcile_all(cluster, api, type);
    std::cout.flush();
    if (once) return succeeded ? 0 : 1;
  }
}

}  // namespace

int main(int count, char** arguments) try {
  const Result<int> code = run({arguments + 1, arguments + count});
  if (code) return *code;
  report(kName, code.error());
  return std::to_underlying(code.error().kind);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "definitions.hpp"

namespace crdsmith {

struct ConnectOptions {
  std::string kubeconfig;  // Empty means KUBECONFIG, then ~/.kube/config, then the ServiceAccount.
  std::string context;     // Empty means current-context.
  // Zero disables the timeout.
  std::chrono::milliseconds request_timeout = std::chrono::seconds(90);
  std::size_t concurrency = 64;    // The maximum number of requests in flight.
  double requests_per_second = 0;  // Zero means no limit.
};

// The options of `apply` and `upgrade`.
struct ApplyOptions {
  std::vector<std::string> features;  // Selects the CRDs, as in Definitions::crds.
  std::map<std::string, std::string> labels;
  std::map<std::string, std::string> annotations;
  std::string managed_by = "crdsmith";  // The value of app.kubernetes.io/managed-by.
  bool take_ownership = false;          // Take ownership of CRDs that another tool manages.
  bool dry_run = false;
  // The timeout for the Established condition, and for the rollout of `webhook_deployment`.
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  // Remove a version even if objects are invalid in the remaining version.
  bool allow_invalid = false;
  // These seven members have the same meaning as in MigrateOptions.
  std::vector<std::string> dependents;
  std::string backup_file;
  std::stop_token stop_token;
  std::optional<std::chrono::milliseconds> settle;
  std::vector<std::string> allow_loss;
  bool allow_data_loss = false;
  std::optional<std::size_t> max_request_bytes;
  // Return a Refused error if the change has findings of these classes, such as "rejects" or
  // "prunes".
  std::vector<std::string> fail_on;
  std::string helm_release;  // NAMESPACE/NAME. Marks the CRDs as managed by this Helm release.
  // The address of the conversion webhook, which replaces spec.conversion. Set at most one of
  // `webhook_url` and `webhook_service`.
  std::string webhook_url;
  std::string webhook_service;     // NAMESPACE/NAME[:PORT]
  std::string webhook_ca;          // The path of the webhook's CA bundle. Empty if it is injected.
  std::string webhook_deployment;  // NAMESPACE/NAME. No CRD changes before its rollout ends.
  // With a webhook address, do not install the admission policy that protects crdsmith/kept.
  bool no_webhook_policy = false;

  // Roll back the CRDs that an interrupted upgrade left paused to their old version. Only `upgrade`
  // accepts it.
  bool reverse = false;
};

struct MigrateOptions {
  std::vector<std::string> features;  // Selects the CRDs, as in Definitions::crds.
  bool force = false;  // Rewrite every object, even if the CRD's status lists no old version.
  bool dry_run = false;
  // How long writes may still use the old storage version after it changes. Without a value, it is
  // derived from the cluster.
  std::optional<std::chrono::milliseconds> settle;
  // The types to scan for ownerReferences, or only "all" or "none". If it is empty, all are
  // scanned.
  std::vector<std::string> dependents;
  // Receives objects before they are converted or lose data. Empty means a new file in the
  // working directory. If the file is needed and cannot be written, the call returns a Refused
  // error before it changes anything.
  std::string backup_file;
  // Ends the call early, with an Incomplete error. A later call continues the work.
  std::stop_token stop_token;
  // Paths such as "spec.ports[*].name". Objects may lose these fields or their field managers.
  std::vector<std::string> allow_loss;
  bool allow_data_loss = false;  // Like `allow_loss`, but for every path.
  // The --max-request-bytes of the cluster's etcd. Without a value, it is etcd's default.
  std::optional<std::size_t> max_request_bytes;
  // The timeout for a StorageVersionMigration that is in progress.
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
};

using UpgradeOptions = ApplyOptions;

// Set at most one of `crds` and `selector`. If both are empty, every CRD is selected.
struct StatusOptions {
  std::vector<std::string> crds;  // CRD names, as PLURAL.GROUP.
  std::string selector;           // A label selector.
  // These two members have the same meaning as in MigrateOptions.
  std::vector<std::string> dependents;
  std::stop_token stop_token;
  // A Kubernetes release such as "1.38", or a range such as "1.36-1.38", for
  // `CrdStatus::rejections`. Empty means none.
  std::string kubernetes_version;
};

// The result for one CRD or, in a dry run, the predicted result.
struct CrdOutcome {
  std::string crd;
  bool changed = false;
  std::size_t rewritten = 0;  // The number of rewritten objects.
  // Messages to log, such as a managedFields entry that could not be migrated, or the path of the
  // backup file.
  std::vector<std::string> notes;
};

struct UpgradeOutcome : CrdOutcome {
  std::vector<std::string> steps;         // The plan, in order.
  std::vector<std::string> not_verified;  // The checks that a dry run cannot perform.
};

// One cause for which another Kubernetes release rejects requests that the cluster accepts now.
struct ReleaseRejection {
  enum class Effect : std::uint8_t {
    CrdCreate,     // The CRD cannot be created again.
    CrdUpdate,     // The CRD can be neither created again nor updated, until it is corrected.
    FieldValue,    // No value satisfies the schema of a field.
    ObjectCreate,  // The objects cannot be created again. An update may keep the rejected value.
    ObjectUpdate,  // The objects cannot be updated either, until they are corrected.
  };

  Effect effect = Effect::CrdCreate;
  std::string version;  // The version through which the objects are written. Empty for the CRD.
  std::string field;
  std::string message;
  std::size_t object_count = 0;
  std::vector<std::string> examples;  // The names of up to three objects.
  std::vector<std::string> kubernetes_versions;
};

struct CrdStatus {
  std::string crd;
  std::vector<std::string> served_versions;
  std::string storage_version;
  std::vector<std::string> stored_versions;
  std::string manager;  // The tool that manages the CRD; empty if it is unknown.
  std::size_t object_count = 0;
  std::size_t stale_entry_count = 0;      // managedFields entries at an old version.
  std::size_t stale_reference_count = 0;  // ownerReferences at an old version.
  // For each version other than the storage version, the reasons why it cannot be removed yet. The
  // list is empty if it can.
  std::map<std::string, std::vector<std::string>> blockers;
  bool needs_migration = false;
  std::vector<ReleaseRejection> rejections;  // For `StatusOptions::kubernetes_version`.
};

struct ClusterStatus {
  std::vector<CrdStatus> crds;
  // The types that could not be scanned for ownerReferences, each with the reason.
  std::map<std::string, std::string> unchecked_types;
  // Messages to log, such as that the cluster runs an unsupported Kubernetes release.
  std::vector<std::string> notes;
};

// A kind of object in one version, such as {"example.com/v1", "widgets"} or {"v1", "secrets"}.
struct ObjectType {
  std::string api_version;
  std::string plural;
};

struct ListOptions {
  std::string name_space;  // Empty means all namespaces.
  std::string label_selector;
};

struct WriteOptions {
  std::string field_manager;  // Required.
  // Take ownership of conflicting fields from other field managers, instead of failing.
  bool force = false;
};

// A connection to one API server.
//
// Copies share the connection, and all methods are thread-safe. Calls block, and retry 429, 5xx and
// connection errors. After an error or a crash, any call can be repeated.
class Cluster {
 public:
  // Finds the server and the credentials as kubectl does. It sends no request yet.
  static Result<Cluster> connect(const ConnectOptions& options = {});

  // Creates or updates the CRDs that `options.features` enable, decorated by their field rules, and
  // waits until they are established. Unchanged CRDs are not written, and none is deleted. Several
  // processes may apply the same definitions at once.
  //
  // Every CRD is checked before any is written. Returns a Refused error if live objects would lose
  // a field or a field manager, or if another tool manages the CRD. The error names each CRD that
  // failed.
  Result<std::vector<CrdOutcome>> apply(const Definitions& definitions,
                                        const ApplyOptions& options = {}) const;

  // Rewrites the objects of the CRDs that `options.features` enable in their storage version, with
  // their managedFields, and trims status.storedVersions. Returns a Refused error if an object
  // would lose a field or a field manager. Every CRD is checked before any object is written. The
  // error names each CRD that failed.
  Result<std::vector<CrdOutcome>> migrate(const Definitions& definitions,
                                          const MigrateOptions& options = {}) const;

  // Like `apply`, and also migrates the objects and removes the versions that `definitions` lacks.
  // Returns a Refused error if an object would lose a field or a field manager, or would become
  // invalid. After an interruption, the same call resumes the upgrade.
  Result<std::vector<UpgradeOutcome>> upgrade(const Definitions& definitions,
                                              const UpgradeOptions& options = {}) const;

  // Returns the versions and object counts of CRDs, and what blocks the removal of each version. It
  // sends only read requests. The error names each CRD that could not be read.
  Result<ClusterStatus> status(const StatusOptions& options = {}) const;

  // Returns null if the object does not exist. `name_space` is empty for a cluster-scoped type.
  Result<Value> get(const ObjectType& type, std::string_view name_space,
                    std::string_view name) const;

  // Returns each object that exists throughout the call, once. It reads in pages. The server lists
  // the objects of built-in types without their apiVersion and kind.
  Result<std::vector<Value>> list(const ObjectType& type, const ListOptions& options = {}) const;

  // Performs a server-side apply, and returns the stored object. Send the apiVersion, kind, name
  // and namespace, and only the fields to manage: those that an earlier call sent and this one
  // omits are removed. Returns a Refused error on a conflict with another field manager, on a
  // metadata.resourceVersion that is no longer the object's, and if the server finds the object
  // invalid.
  Result<Value> apply_object(const ObjectType& type, Value object,
                             const WriteOptions& options) const;
  // Like `apply_object`, but through the status subresource.
  Result<Value> apply_status(const ObjectType& type, Value object,
                             const WriteOptions& options) const;

 private:
  struct State;

  explicit Cluster(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace crdsmith

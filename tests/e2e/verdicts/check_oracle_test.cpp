#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <mutex>

#include "base/thread_pool.hpp"
#include "compat/check.hpp"
#include "compat/diff/installation.hpp"
#include "encoding/json/json.hpp"
#include "support/cluster/control_plane.hpp"
#include "support/random/random_crd_change.hpp"
#include "support/random/random_requests.hpp"

// Compares the "safe" verdicts of `check` with the behaviour of a real API server. Only the API
// server determines which requests are valid, and which values a read returns.
namespace crdsmith::testing {
namespace {

constexpr const char* kCrdPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
constexpr const char* kOldNamespace = "default";
constexpr const char* kNewNamespace = "kube-public";

enum class Verdict : std::uint8_t { Safe, Harmless, Breaking, Unknown };

Verdict get_verdict(const CrdChange& change, k8s::KubernetesVersion release) {
  const std::array<schema::Manifest, 1> old_crds = {{{change.old_crd, "", "old.yaml"}}};
  const std::array<schema::Manifest, 1> new_crds = {{{change.new_crd, "", "new.yaml"}}};
  // `check` fails if the new CRD does not pass CRD validation, so that result is not a "safe"
  // verdict either.
  const auto installation_findings =
      compat::check_installation(old_crds, new_crds, {release, release});
  if (!installation_findings || !installation_findings->empty()) return Verdict::Breaking;
  const std::vector<compat::Finding> findings =
      compat::check_crd_change(change.old_crd, change.new_crd, release);
  if (findings.empty()) return Verdict::Safe;
  if (std::ranges::all_of(findings, &compat::Finding::is_harmless)) return Verdict::Harmless;
  return std::ranges::contains(findings, compat::FindingClass::Unknown, &compat::Finding::kind)
             ? Verdict::Unknown
             : Verdict::Breaking;
}

// Returns whether `actual` differs from `expected` only by added map members.
bool is_superset(const Value& actual, const Value& expected) {
  if (actual.is_list() && expected.is_list())
    return std::ranges::equal(actual.items(), expected.items(), is_superset);
  if (!actual.is_map() || !expected.is_map()) return actual == expected;
  return std::ranges::all_of(expected.members(), [&](const Member& member) {
    return actual.find(member.key) != nullptr && is_superset(actual[member.key], member.value);
  });
}

// Installs the old CRD of one change, stores objects, updates the CRD, and stores them again.
class ChangeExperiment {
 public:
  ChangeExperiment(client::HttpApiClient& client, const CrdChange& change, Verdict verdict)
      : client_(client), change_(change), verdict_(verdict) {}

  // Returns a description of the first API server result that contradicts a verdict, or an empty
  // string if there is none.
  std::string run_experiment(std::uint32_t seed) {
    const std::vector<std::string> versions = change_.old_crd.get_served_versions();
    if (versions.empty()) return {};
    const client::ApiResponse created = value_or_throw(client_.send_request(
        {.method = "POST", .path = kCrdPath, .body = to_json(change_.old_crd.get_document())}));
    if (!created.is_ok()) return format_crd_rejection("old", created);
    wait_until("the old CRD to be served", [&] {
      return value_or_throw(
                 client_.send_request({.path = get_path(versions.front(), kOldNamespace)}))
          .is_ok();
    });
    Random random(seed);
    for (const std::string& version : versions) write_random_objects(version, random);
    const Value expected = read_objects(kOldNamespace);

    if (const client::ApiResponse reply = update_crd(); !reply.is_ok())
      return format_crd_rejection("new", reply);
    if (const std::string difference = compare_objects(expected, read_objects(kOldNamespace));
        !difference.empty())
      return "a stored object is read differently: " + difference;
    resource_versions_.clear();
    for (const Write& write : accepted_writes_) {
      if (const client::ApiResponse reply = send_write(write, kNewNamespace, "Ignore");
          !reply.is_ok())
        return fmt::format("{} is refused: {}", describe_writes(write.name), reply.get_message());
    }
    return compare_objects(expected, read_objects(kNewNamespace));
  }

  std::size_t get_write_count() const { return accepted_writes_.size(); }

 private:
  struct Write {
    std::string version;
    std::string name;
    std::string subpath;  // Empty for a create request.
    Value object;
  };

  static std::string format_crd_rejection(const char* side, const client::ApiResponse& reply) {
    return fmt::format("the {} CRD is refused: {}", side, reply.get_message());
  }

  std::string get_path(const std::string& version, const char* name_space) const {
    return fmt::format("/apis/{}/{}/namespaces/{}/{}", change_.old_crd.get_group(), version,
                       name_space, change_.old_crd.get_plural());
  }

  client::ApiResponse send_write(const Write& write, const char* name_space,
                                 const char* field_validation) {
    Value object = write.object;
    object.ensure("apiVersion") = change_.old_crd.get_api_version(write.version);
    object.ensure("kind") = change_.old_crd.get_kind();
    object.ensure("metadata") =
        Value::map({{"name", write.name}, {"resourceVersion", resource_versions_[write.name]}});
    client::ApiResponse reply = value_or_throw(
        client_.send_request({.method = write.subpath.empty() ? "POST" : "PUT",
                              .path = get_path(write.version, name_space) + write.subpath,
                              .query = {{"fieldValidation", field_validation}},
                              .body = serialize_input(object)}));
    if (reply.is_ok())
      resource_versions_[write.name] = reply.body["metadata"]["resourceVersion"].text();
    return reply;
  }

  bool try_write_object(Write write) {
    if (!send_write(write, kOldNamespace, "Strict").is_ok()) return false;
    accepted_writes_.push_back(std::move(write));
    return true;
  }

  void write_random_objects(const std::string& version, Random& random) {
    constexpr int kObjectCount = 16;
    const Value& schema = change_.old_crd.get_openapi_schema(version);
    const bool has_status = change_.old_crd.get_version(version)["subresources"]["status"].is_map();
    const bool has_transition_rule =
        to_json(change_.new_crd.get_openapi_schema(version)).contains("oldSelf");
    Value previous;
    for (int index = 0; index < kObjectCount; ++index) {
      const std::string name = fmt::format("{}-{}", version, index);
      const Value object = make_random_input(schema, random);
      if (!try_write_object({version, name, "", object})) continue;
      if (has_status && object.find("status") != nullptr)
        try_write_object({version, name, "/" + name + "/status", object});
      if (has_transition_rule && previous.is_map() && index % 2 == 0)
        try_write_object({version, name, "/" + name, previous});
      previous = object;
    }
  }

  // Adds a printer column, which indicates when the API server's request handler uses the new CRD.
  client::ApiResponse update_crd() {
    Value spec = change_.new_crd.get_spec();
    for (Value& version : spec.ensure("versions").items()) {
      version.ensure("additionalPrinterColumns")
          .append(Value::map({{"name", "Updated"}, {"type", "string"}, {"jsonPath", ".kind"}}));
    }
    client::ApiResponse reply;
    wait_until("the CRD update", [&] {
      reply = value_or_throw(
          client_.send_request({.method = "PATCH",
                                .path = fmt::format("{}/{}", kCrdPath, change_.old_crd.get_name()),
                                .body = to_json(Value::map({{"spec", spec}})),
                                .content_type = client::kMergePatch}));
      return reply.status_code != client::ApiResponse::kConflict;
    });
    if (!reply.is_ok()) return reply;
    wait_until("the new CRD to be served", [&] {
      const client::Request request{
          .path = get_path(change_.old_crd.get_served_versions().front(), "kube-system"),
          .accept = "application/json;as=Table;g=meta.k8s.io;v=v1"};
      return to_json(value_or_throw(client_.send_request(request)).body["columnDefinitions"])
          .contains("Updated");
    });
    return reply;
  }

  // Returns the objects in `name_space`, keyed by name and then by the version in which they were
  // read.
  Value read_objects(const char* name_space) {
    Value objects = Value::map();
    for (const std::string& version : change_.old_crd.get_served_versions()) {
      const Value list =
          value_or_throw(client_.execute_request({.path = get_path(version, name_space)}));
      for (Value object : list["items"].items()) {
        const std::string name = object["metadata"]["name"].text();
        object.erase("metadata");
        objects.ensure(name).ensure(version) = std::move(object);
      }
    }
    return objects;
  }

  std::string describe_writes(const std::string& name) const {
    std::string text;
    for (const Write& write : accepted_writes_) {
      if (write.name == name)
        text +=
            fmt::format("[{}{} {}]", write.version, write.subpath, serialize_input(write.object));
    }
    return text;
  }

  std::string compare_objects(const Value& expected, const Value& actual) const {
    for (const auto& [name, views] : expected.members()) {
      if (verdict_ == Verdict::Safe ? actual[name] == views : is_superset(actual[name], views))
        continue;
      return fmt::format("{} was {}, and is now {}", describe_writes(name), to_json(views),
                         to_json(actual[name]));
    }
    return {};
  }

  client::HttpApiClient& client_;
  const CrdChange& change_;
  Verdict verdict_;

  std::vector<Write> accepted_writes_;
  std::map<std::string, std::string> resource_versions_;
};

std::uint32_t get_integer_environment_variable(const char* variable, std::uint32_t default_value) {
  return parse_number<std::uint32_t>(get_environment_variable(variable)).value_or(default_value);
}

// CRDSMITH_ORACLE_PAIRS sets the number of changes, and CRDSMITH_ORACLE_SEED the first seed.
TEST(CheckOracle, TheServerContradictsNoSafeVerdict) {
  // Starting a new control plane is cheaper than deleting the CRDs.
  constexpr std::uint32_t kPairsPerControlPlane = 500;
  // The API server delays create requests for two seconds after it establishes a CRD.
  constexpr std::size_t kConcurrency = 24;
  const std::uint32_t pair_count = get_integer_environment_variable("CRDSMITH_ORACLE_PAIRS", 60);
  const std::uint32_t first_seed = get_integer_environment_variable("CRDSMITH_ORACLE_SEED", 0);
  std::mutex mutex;
  std::map<Verdict, std::size_t> verdict_counts;
  std::size_t write_count = 0;

  for (std::uint32_t start = 0; start < pair_count; start += kPairsPerControlPlane) {
    const ControlPlane plane({"--watch-cache=false", "--enable-priority-and-fairness=false"});
    const k8s::KubernetesVersion release{plane.get_minor_version()};
    const std::uint32_t batch_size = std::min(kPairsPerControlPlane, pair_count - start);
    for_each_index(batch_size, kConcurrency, [&](std::size_t index) {
      const std::uint32_t seed = first_seed + start + static_cast<std::uint32_t>(index);
      const CrdChange change = make_random_crd_change(seed, release);
      const Verdict verdict = get_verdict(change, release);
      ChangeExperiment experiment(plane.get_admin_client(), change, verdict);
      std::string contradiction;
      try {
        if (verdict <= Verdict::Harmless) contradiction = experiment.run_experiment(seed);
      } catch (const std::runtime_error& error) {
        contradiction = error.what();
      }
      const std::scoped_lock lock(mutex);
      EXPECT_TRUE(contradiction.empty()) << fmt::format(
          "seed {}: {}\nold: {}\nnew: {}", seed, contradiction,
          to_json(change.old_crd.get_document()), to_json(change.new_crd.get_document()));
      ++verdict_counts[verdict];
      write_count += experiment.get_write_count();
    });
    std::cout << fmt::format(
                     "{} pairs: {} safe, {} harmless, {} breaking, {} unknown; {} writes replayed",
                     start + batch_size, verdict_counts[Verdict::Safe],
                     verdict_counts[Verdict::Harmless], verdict_counts[Verdict::Breaking],
                     verdict_counts[Verdict::Unknown], write_count)
              << '\n'
              << std::flush;
  }
  EXPECT_GT(verdict_counts[Verdict::Safe], pair_count / 5);
  EXPECT_GT(write_count, pair_count);
}

}  // namespace
}  // namespace crdsmith::testing

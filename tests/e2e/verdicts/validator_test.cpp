// Compares the validator with the API server on random schemas and objects.
// CRDSMITH_VERDICT_OBJECTS sets the number of objects, and CRDSMITH_VERDICT_SEED the seed.

#include <fmt/format.h>

#include <atomic>

#include "base/thread_pool.hpp"
#include "e2e/cluster_test.hpp"
#include "e2e/verdicts/causes.hpp"
#include "support/random/random_constraints.hpp"
#include "support/random/random_values.hpp"
#include "validation/crd/crd_check.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::testing {
namespace {

using validation::FieldError;
using validation::FieldErrorList;
using validation::FieldValidation;
using validation::StatusWrite;

constexpr std::size_t kUpdatesPerObject = 4;
constexpr int kMaxRetryCount = 60;

struct ComparisonStats {
  std::atomic<std::size_t> objects = 0;
  std::atomic<std::size_t> valid = 0;
  std::atomic<std::size_t> updates = 0;
  std::atomic<std::size_t> repeated = 0;
  std::atomic<std::size_t> disagreements = 0;
};

Value strip_server_metadata(Value object, bool is_named) {
  Value& metadata = object.ensure("metadata");
  for (const char* key : {"creationTimestamp", "generation", "managedFields", "uid"}) {
    metadata.erase(key);
  }
  if (!is_named) metadata.erase("name");
  return object;
}

// Returns an empty string if the validator and the API server agree.
std::string describe_disagreement(const client::ApiResponse& reply, const FieldErrorList& errors,
                                  const Value& admitted) {
  // The API server stops at the first decoding error, and does not report its location.
  if (reply.status_code == client::ApiResponse::kBadRequest &&
      std::ranges::any_of(errors, [&](const FieldError& one) {
        return one.reason != FieldError::Reason::UnknownField &&
               reply.get_message().ends_with(one.message);
      })) {
    return {};
  }
  const Causes local_result = get_causes(errors);
  Causes server_result;
  // Older releases add a Go type to the error for an optional `oldSelf` of the wrong type.
  for (const std::string& cause : get_causes(reply))
    server_result.insert(
        replace_all(cause, "unsupported conversion to ref.Val: (*errors.errorString)", ""));
  std::string text;
  for (const std::string& cause : server_result)
    text += local_result.contains(cause) ? "" : "\nserver: " + cause;
  for (const std::string& cause : local_result)
    text += server_result.contains(cause) ? "" : "\nours:   " + cause;
  if (!text.empty() || !reply.is_ok()) return text;
  const bool is_named = !admitted["metadata"]["name"].is_null();
  const Value stored = strip_server_metadata(reply.body, is_named);
  const Value expected = strip_server_metadata(admitted, is_named);
  if (stored == expected) return {};
  return fmt::format("\nserver stores: {}\nours stores:   {}", to_json(stored), to_json(expected));
}

// Version v0 accepts any object, so that v1 can have stored objects that are invalid in it.
Value make_random_crd(Random& random, const std::string& group) {
  Value crd = from_yaml(fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: things.{0}}}
spec:
  group: {0}
  scope: {1}
  names: {{kind: Thing, plural: things}}
  versions:
    - {{name: v1, served: true, storage: true}}
    - name: v0
      served: true
      storage: false
      schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
)",
                                    group, random.pick_text({"Namespaced", "Cluster"})));
  Value& version = crd.ensure("spec").ensure("versions").items()[0];
  version.ensure("schema").ensure("openAPIV3Schema") = make_random_constrained_schema(random);
  if (random.draw_boolean_with_odds(2))
    version.ensure("subresources").ensure("status") = Value::map();
  if (random.draw_boolean_with_odds(8)) {
    version.ensure("subresources").ensure("scale") = from_yaml(
        "{specReplicasPath: .spec.b, statusReplicasPath: .status.b.a, labelSelectorPath: "
        ".status.c-d}");
  }
  return crd;
}

// Installs one random CRD, and compares the results of random writes to it.
class CrdComparison {
 public:
  CrdComparison(client::HttpApiClient& client, k8s::KubernetesVersion kubernetes_version,
                std::uint32_t seed, ComparisonStats& stats)
      : client_(client),
        kubernetes_version_(kubernetes_version),
        stats_(stats),
        seed_(seed),
        random_(seed),
        crd_(install_crd()),
        validator_(crd_, "v1", kubernetes_version),
        values_(random_) {}

  void compare_objects(std::size_t objects) {
    for (std::size_t done = 0; done < objects; done += 2 * kUpdatesPerObject) {
      const Value old = store_object(fmt::format("old-{}", done));
      for (std::size_t round = 0; round < kUpdatesPerObject; ++round) {
        compare_create();
        if (old.is_null()) {
          compare_create();
        } else {
          compare_update(old);
        }
      }
    }
    value_or_throw(client_.execute_request(
        {.method = "DELETE", .path = get_crd_resource().format_object_path(crd_.get_document())}));
  }

 private:
  static client::Resource get_crd_resource() {
    return {"apiextensions.k8s.io/v1", "customresourcedefinitions"};
  }
  client::Resource get_thing_resource(const char* version) const {
    return {crd_.get_api_version(version), "things"};
  }
  std::string get_namespace() const {
    return crd_.get_spec()["scope"].text() == "Cluster" ? "" : "default";
  }

  schema::Crd install_crd() {
    Value crd;
    for (bool is_installed = false; !is_installed;) {
      crd = make_random_crd(random_, fmt::format("verdict{}.example.com", seed_));
      const client::ApiResponse reply = value_or_throw(client_.send_request(
          {.method = "POST", .path = get_crd_resource().format_path(), .body = to_json(crd)}));
      is_installed = reply.is_ok();
      EXPECT_EQ(is_installed, !validation::has_errors(
                                  validation::check_crd(schema::Crd(crd), kubernetes_version_)))
          << "seed " << seed_ << ": " << reply.get_message();
    }
    // The API server delays each create request by two seconds while the CRD is newly established.
    const std::string path = get_crd_resource().format_object_path(crd) + "/status";
    wait_until("the CRD to be established", [&] {
      Value live = value_or_throw(client_.execute_request({.path = path}));
      if (schema::Crd(live).get_condition("Established")["status"].text() != "True") return false;
      for (Value& condition : live.ensure("status").ensure("conditions").items()) {
        condition.ensure("lastTransitionTime") = "2020-01-01T00:00:00Z";
      }
      return value_or_throw(
                 client_.send_request({.method = "PUT", .path = path, .body = to_json(live)}))
          .is_ok();
    });
    return schema::Crd(crd);
  }

  void corrupt_object(Value& object) {
    while (random_.draw_boolean_with_odds(3))
      values_.corrupt_value(object.ensure(random_.draw_boolean_with_odds(5) ? "status" : "spec"));
    if (random_.draw_boolean_with_odds(40)) object.ensure("extra") = 1;
  }

  Value make_object(const char* version, Value metadata) {
    Value object = values_.make_likely_valid_value(validator_.get_schema());
    object.ensure("apiVersion") = crd_.get_api_version(version);
    object.ensure("kind") = "Thing";
    if (!get_namespace().empty() || random_.draw_boolean_with_odds(4))
      metadata.ensure("namespace") = "default";
    object.ensure("metadata") = std::move(metadata);
    corrupt_object(object);
    return object;
  }

  // Stores the object `name` through v0, and returns it as read through v1, or null if that read
  // fails.
  Value store_object(const std::string& name) {
    const Value object = make_object("v0", Value::map({{"name", name}}));
    value_or_throw(
        client_.send_request({.method = "POST",
                              .path = get_thing_resource("v0").format_path(get_namespace()),
                              .body = to_json(object)}));
    // A CEL validation rule that compares whole objects would read managedFields, which only the
    // API server updates.
    value_or_throw(
        client_.send_request({.method = "PATCH",
                              .path = get_thing_resource("v0").format_path(get_namespace(), name),
                              .body = R"({"metadata": {"managedFields": [{}]}})",
                              .content_type = client::kMergePatch}));
    client::ApiResponse reply = value_or_throw(client_.send_request(
        {.path = get_thing_resource("v1").format_path(get_namespace(), name)}));
    return reply.is_ok() ? std::move(reply.body) : Value();
  }

  void compare_create() {
    Value metadata = random_.draw_boolean_with_odds(6) ? values_.make_metadata() : Value::map();
    // A generated name is random, so whether it matches a pattern, and how an error quotes it, are
    // unpredictable.
    const bool can_generate_name = metadata["generateName"].text() != "A/-" &&
                                   !validator_.get_schema().properties.contains("metadata");
    if (!can_generate_name ||
        !random_.draw_boolean_with_odds(metadata["generateName"].is_null() ? 50 : 2)) {
      metadata.ensure("name") =
          random_.draw_boolean_with_odds(30) ? random_.pick_text({"Big", "q", "a_b"}) : "new";
    }
    compare_request(
        {.method = "POST", .path = get_thing_resource("v1").format_path(get_namespace())},
        make_object("v1", std::move(metadata)), nullptr, StatusWrite::Dropped);
  }

  void compare_update(const Value& old) {
    ++stats_.updates;
    const client::Request put{.method = "PUT",
                              .path = get_thing_resource("v1").format_object_path(old)};
    Value object = values_.make_update(old, validator_.get_schema());
    corrupt_object(object);
    for (const char* key : {"apiVersion", "kind", "metadata"}) object.ensure(key) = old[key];
    Value same = old;
    if (crd_.get_version("v1")["subresources"]["status"].is_map() && !object["status"].is_null() &&
        random_.draw_boolean_with_odds(3) &&
        !validation::has_errors(validator_.admit(same, &old))) {
      same.ensure("status") = object["status"];
      return compare_request({.method = "PUT", .path = put.path + "/status"}, same, &old,
                             StatusWrite::Validated);
    }
    const Value metadata = random_.draw_boolean_with_odds(8) ? values_.make_metadata() : Value();
    for (const auto& [key, value] : metadata.members())
      object.ensure("metadata").ensure(key) = value;
    compare_request(put, object, &old, StatusWrite::Dropped);
  }

  void compare_request(client::Request request, const Value& object, const Value* old,
                       StatusWrite status) {
    const bool is_strict = !random_.draw_boolean_with_odds(3);
    request.query = {{"dryRun", "All"}, {"fieldValidation", is_strict ? "Strict" : "Ignore"}};
    request.body = to_json(object);
    Value admitted = object;
    const FieldErrorList errors =
        validator_.admit(admitted, old,
                         {.fields = is_strict ? FieldValidation::Strict : FieldValidation::Ignore,
                          .status = status,
                          .continues_after_unknown_fields = false});
    client::ApiResponse reply = value_or_throw(client_.send_request(request));
    // The API server iterates over maps in random order, which can determine the first error that
    // it reports.
    for (int retry_count = 0;
         retry_count < kMaxRetryCount && !describe_disagreement(reply, errors, admitted).empty();
         ++retry_count) {
      if (retry_count == 0) ++stats_.repeated;
      reply = value_or_throw(client_.send_request(request));
    }
    ++stats_.objects;
    if (reply.is_ok()) ++stats_.valid;
    const std::string difference = describe_disagreement(reply, errors, admitted);
    if (difference.empty()) return;
    ++stats_.disagreements;
    ADD_FAILURE() << fmt::format("seed {}: {} {}{}\nobject: {}\nold: {}\nversion: {}", seed_,
                                 request.method, request.format_target(), difference, request.body,
                                 old != nullptr ? to_json(*old) : "",
                                 to_json(crd_.get_version("v1")));
  }

  client::HttpApiClient& client_;
  k8s::KubernetesVersion kubernetes_version_;
  ComparisonStats& stats_;
  std::uint32_t seed_;
  Random random_;
  schema::Crd crd_;
  validation::Validator validator_;
  RandomValues values_;
};

using VerdictTest = ClusterTest;

TEST_F(VerdictTest, AgreesWithTheServerOnRandomSchemasAndObjects) {
  const auto expected_count =
      parse_number<std::size_t>(get_environment_variable("CRDSMITH_VERDICT_OBJECTS")).value_or(800);
  const auto seed =
      parse_number<std::uint32_t>(get_environment_variable("CRDSMITH_VERDICT_SEED")).value_or(1);
  const std::size_t objects_per_crd = expected_count < 20'000 ? 40 : 200;
  ComparisonStats stats;
  for_each_index((expected_count + objects_per_crd - 1) / objects_per_crd, 4,
                 [&](std::size_t index) {
                   CrdComparison(plane_.get_admin_client(), get_server_version(),
                                 seed + static_cast<std::uint32_t>(index), stats)
                       .compare_objects(objects_per_crd);
                 });
  fmt::print("{} objects, {} valid, {} updates, {} asked again, {} disagreements\n",
             stats.objects.load(), stats.valid.load(), stats.updates.load(), stats.repeated.load(),
             stats.disagreements.load());
  EXPECT_GE(stats.objects, expected_count);
  EXPECT_GT(stats.valid, expected_count / 5);
  EXPECT_LT(stats.valid, expected_count * 4 / 5);
  EXPECT_GT(stats.updates, expected_count / 5);
}

}  // namespace
}  // namespace crdsmith::testing

#include "compat/check.hpp"

#include <fmt/format.h>
#include "base/thread_pool.hpp"
#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "support/fixtures/spec_change.hpp"
#include "value/difference.hpp"

namespace crdsmith::testing {
namespace {

// Like `to_json`, but serializes an integer-valued float with a decimal point, such as 1.0.
std::string serialize_witness(const Value& value) {
  std::vector<std::string> parts;
  for (const Value& item : value.items()) parts.push_back(serialize_witness(item));
  for (const auto& [key, member] : value.members())
    parts.push_back(to_json(key) + ":" + serialize_witness(member));
  if (value.is_list()) return "[" + join_strings(parts) + "]";
  if (value.is_map()) return "{" + join_strings(parts) + "}";
  const std::string json = to_json(value);
  const bool is_whole_float =
      value.type() == Value::Type::Real && json.find_first_of(".e") == std::string::npos;
  return is_whole_float ? json + ".0" : json;
}

class Check : public ClusterTest {
 protected:
  // Writes the witness of `finding`, as a create or an update, and returns the stored spec. Returns
  // `std::nullopt` if the API server rejects it.
  std::optional<Value> store_witness(const Widgets& widgets, const compat::Finding& finding,
                                     const std::string& name) const {
    const auto renamed = [&](Value object) {
      object.ensure("apiVersion") = widgets.get_group() + "/v1";
      object.ensure("metadata").ensure("name") = name;
      return object;
    };
    client::Request request{"POST",
                            widgets.get_resource("v1").format_path("default"),
                            {},
                            serialize_witness(renamed(
                                finding.previous.is_null() ? finding.witness : finding.previous))};
    client::ApiResponse reply = value_or_throw(plane_.get_admin_client().send_request(request));
    if (!finding.previous.is_null()) {
      Value next = renamed(finding.witness);
      next.ensure("metadata") = reply.body["metadata"];
      reply = value_or_throw(plane_.get_admin_client().send_request(
          {"PUT", request.path + "/" + name, {}, serialize_witness(next)}));
    }
    return reply.is_ok() ? std::optional(reply.body["spec"]) : std::nullopt;
  }
};

TEST_F(Check, TheServerConfirmsEveryWitness) {
  const k8s::KubernetesVersion release{plane_.get_minor_version()};
  std::vector<SpecChange> changes = load_spec_changes(release);
  std::erase_if(changes, [](const SpecChange& change) { return change.verdict == "safe"; });
  for_each_index(changes.size(), 8, [&](std::size_t i) {
    const SpecChange& change = changes[i];
    const Widgets before(plane_, fmt::format("old{}.{}", i, widgets_.get_group()));
    const Widgets after(plane_, fmt::format("new{}.{}", i, widgets_.get_group()));
    before.install_crd(make_crd_with_spec(before.get_group(), change.before).get_document());
    after.install_crd(make_crd_with_spec(after.get_group(), change.after).get_document());
    int confirmed = 0;
    for (const compat::Finding& finding :
         compat::check_crd_change(make_crd_with_spec("a.b", change.before),
                                  make_crd_with_spec("a.b", change.after), release)) {
      if (finding.witness.is_null()) continue;
      const std::string name = fmt::format("w{}", confirmed++);
      const std::optional<Value> old_spec = store_witness(before, finding, name);
      const std::optional<Value> new_spec = store_witness(after, finding, name);
      const auto is_dropped = [](const Difference& it) { return it.new_value == nullptr; };
      const bool drops =
          new_spec && finding.witness.find("spec") != nullptr &&
          std::ranges::any_of(compute_differences(finding.witness["spec"], *new_spec), is_dropped);
      EXPECT_EQ(!old_spec              ? "invalid"
                : !new_spec            ? "rejects"
                : drops                ? "prunes"
                : new_spec != old_spec ? "changes"
                                       : "safe",
                get_class_name(finding.kind))
          << change.name << ": " << to_json(finding.witness);
    }
    EXPECT_GT(confirmed, 0) << change.name;
    for (const Widgets* widgets : {&before, &after})
      value_or_throw(
          plane_.get_admin_client().execute_request({"DELETE", widgets->get_crd_path()}));
  });
}

TEST_F(Check, ReadsTheClusterAndShowsTheSameInAPlan) {
  ASSERT_THAT(run_apply(widgets_.build_crd({{"v1"}}, "v1")), ExitsWith(0));
  widgets_.apply_object("v1", "big", "{size: 7}");
  widgets_.apply_object("v1", "small", "{size: 1}");
  const Value next = widgets_.build_crd(
      {{"v1", "size: {type: integer, maximum: 5}, color: {type: string}"}}, "v1");
  const std::string finding = "v1 spec.size: the maximum 5 is added (1 object: default/big)";
  const ProgramOutput output =
      run_crdsmith({"check", "cluster", save_document(next), "--objects", "cluster"});
  EXPECT_THAT(output, ExitsWithOutput(1, finding));
  EXPECT_THAT(output.out, HasSubstr("1 finding in 1 CRD"));
  EXPECT_THAT(run_crdsmith({"check", save_document(next), "cluster"}), ExitsWith(0));
  EXPECT_THAT(run_apply(next, {"--dry-run"}), ExitsWithOutput(0, "rejects: " + finding));
  EXPECT_EQ(run_upgrade(next, {"-o", "json"})
                .parse_stdout()["crds"]
                .items()[0]["breaks"]
                .items()[0]["objectCount"],
            1);
}

}  // namespace
}  // namespace crdsmith::testing

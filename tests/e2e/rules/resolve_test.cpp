#include <fmt/format.h>

#include "conversion/managed_fields/field_set_converter.hpp"
#include "e2e/cluster_test.hpp"
#include "rules/resolve/resolver.hpp"
#include "support/random/random.hpp"

// The API server records the managedFields that `resolve` reads, and validates the output of
// `resolve`.
namespace crdsmith::testing {
namespace {

class ResolveOnServer : public ClusterTest {
 protected:
  // Returns whether the API server accepts a new object with `spec`.
  bool is_accepted(const Value& spec) const {
    return value_or_throw(plane_.get_admin_client().send_request(
                              {.method = "POST",
                               .path = widgets_.get_resource("v1").format_path("default"),
                               .query = {{"dryRun", "All"}, {"fieldValidation", "Strict"}},
                               .body = to_json(widgets_.build_object("v1", "new", to_json(spec)))}))
        .is_ok();
  }

  std::string write_rules(std::string_view sections) const {
    return files_.write_file("rules.yaml",
                             fmt::format("apiVersion: crdsmith/v1\nkind: Rules\ncrd: {}\n{}",
                                         widgets_.get_crd_name(), sections));
  }
};

// Handles a ConversionReview without using the rules file: the fields a, b and c of v1alpha1 are b,
// a and d in v1.
ServerResponse swap_fields(const ServerRequest& incoming) {
  Value review = value_or_throw(parse_json(incoming.body, "review"));
  const Value request = review["request"];
  Value& response = review.ensure("response") = from_yaml("result: {status: Success}");
  response.ensure("uid") = request["uid"];
  const std::map<std::string, std::string> renamed = {
      {"a", "b"}, {"b", "a"}, {"c", "d"}, {"d", "c"}};
  for (Value object : request["objects"].items()) {
    Value spec = Value::map();
    for (const auto& [key, value] : object["spec"].members()) spec.ensure(renamed.at(key)) = value;
    if (object["apiVersion"] != request["desiredAPIVersion"] && object.find("spec") != nullptr)
      object.ensure("spec") = spec;
    object.ensure("apiVersion") = request["desiredAPIVersion"];
    response.ensure("convertedObjects").append(object);
  }
  return {200, to_json(review)};
}

TEST_F(ResolveOnServer, EnforcesFieldsAppliedThroughAnyVersion) {
  const HttpServer webhook(plane_, swap_fields);
  Value crd =
      widgets_.build_crd({{"v1alpha1", "a: {type: string}, b: {type: string}, c: {type: string}"},
                          {"v1", "a: {type: string}, b: {type: string}, d: {type: string}"}},
                         "v1");
  Value& conversion = crd.ensure("spec").ensure("conversion") =
      from_yaml("{strategy: Webhook, webhook: {conversionReviewVersions: [v1]}}");
  conversion.ensure("webhook").ensure("clientConfig") = webhook.build_client_config();
  widgets_.install_crd(crd);
  const std::string rules = write_rules(R"(
versions:
- from: v1alpha1
  to: v1
  steps:
  - rename: {from: spec.c, to: spec.d}
  - rename: {from: spec.a, to: spec.c}
  - rename: {from: spec.b, to: spec.a}
  - rename: {from: spec.c, to: spec.b}
)");
  const Value live = from_yaml("spec: {a: live, b: live, d: live}");
  Random random(1);
  for (int index = 0; index < 12; ++index) {
    const std::string name = fmt::format("w{}", index);
    Value expected = live["spec"];
    bool has_stale_user = false;
    for (const auto& [old_key, key] : {std::pair("a", "b"), {"b", "a"}, {"c", "d"}}) {
      const bool is_stale = !random.draw_boolean_with_odds(3);
      const bool is_user = !random.draw_boolean_with_odds(3);
      const std::string patch = fmt::format("{{{}: set}}", is_stale ? old_key : key);
      const std::string version = is_stale ? "v1alpha1" : "v1";
      if (is_user || std::string_view(key) == "b") {
        widgets_.apply_object(version, name, patch, is_user ? key : "operator");
      } else {
        widgets_.patch_object(version, name, "spec: " + patch, "operator");
      }
      if (is_user) expected.ensure(key) = "set";
      has_stale_user = has_stale_user || (is_user && is_stale);
    }
    std::vector<std::string> arguments = {"resolve",
                                          "-f",
                                          save_document(widgets_.get_object("v1", name)),
                                          "--crds",
                                          save_document(crd),
                                          "--controller=operator",
                                          "--live",
                                          save_document(live),
                                          "-ojson"};
    EXPECT_EQ(run_crdsmith(arguments).code, has_stale_user ? 1 : 0) << name;
    arguments.append_range(std::vector<std::string>{"--rules", rules});
    EXPECT_EQ(run_crdsmith(arguments).parse_stdout()["spec"], expected) << name;
  }
}

// Returns a map of those of the fields a, b and c whose bit is set in `mask`, each with the value
// `text`.
Value select_fields(unsigned mask, const char* text) {
  Value fields = Value::map();
  for (unsigned bit = 0; bit < 3; ++bit) {
    if (((mask >> bit) & 1U) != 0) fields.ensure(std::string(1, "abc"[bit])) = text;
  }
  return fields;
}

TEST_F(ResolveOnServer, DropsExactlyTheLiveFieldsThatCelForbids) {
  const std::vector<std::string> rules = {
      "(has(self.a)?1:0)+(has(self.b)?1:0)+(has(self.c)?1:0) <= 1",
      "[has(self.a),has(self.b),has(self.c)].filter(x,x==true).size() == 1",
      "[has(self.a), has(self.b)].exists_one(x, x)",
      "!(has(self.a) && has(self.b))",
      "has(self.a) != has(self.c)",
      "has(self.a) ? !has(self.b) && !has(self.c) : true",
      "!self.?a.hasValue() || !self.?b.hasValue()",
      "self.?a.orValue('') == '' || self.?b.orValue('') == ''",
      "!(has(self.a) && size(self.a) > 0 && has(self.b) && self.b.size() != 0)",
  };
  std::vector<std::string> properties;
  properties.reserve(rules.size());
  for (const std::string& rule : rules) {
    properties.push_back(
        fmt::format("r{}: {{type: object, x-kubernetes-validations: [rule: {}], properties: "
                    "{{a: {{type: string}}, b: {{type: string}}, c: {{type: string}}}}}}",
                    properties.size(), to_json(rule)));
  }
  const Value crd = widgets_.build_crd({{"v1", join_strings(properties)}}, "v1");
  widgets_.install_crd(crd);
  const auto resolver = value_or_throw(rules::Resolver::load(
      {}, {{schema::Crd(crd), "crd.yaml"}}, conversion::load_field_set_converter,
      widgets_.build_object("v1", "w", "{}")));
  int removal_count = 0;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    const std::string key = fmt::format("r{}", index);
    const auto make_spec = [&](const Value& fields) { return Value::map({{key, fields}}); };
    std::vector<unsigned> valid_masks;
    for (unsigned mask = 1; mask < 8; ++mask) {
      if (is_accepted(make_spec(select_fields(mask, "x")))) valid_masks.push_back(mask);
    }
    for (const unsigned owned_mask : valid_masks) {
      const Value owned = select_fields(owned_mask, "owned");
      const Value object = widgets_.apply_object("v1", fmt::format("{}-{}", key, owned_mask),
                                                 to_json(make_spec(owned)));
      for (const unsigned live_mask : valid_masks) {
        SCOPED_TRACE(fmt::format("{}: owned {}, live {}", rules[index], owned_mask, live_mask));
        const Value live = select_fields(live_mask, "live");
        Value expected = owned;
        for (unsigned bit = 0; bit < 3; ++bit) {
          const unsigned added = live_mask & ~owned_mask & (1U << bit);
          if (added == 0) continue;
          if (std::ranges::contains(valid_masks, owned_mask | added)) {
            expected.ensure(std::string(1, "abc"[bit])) = "live";
          } else {
            ++removal_count;
          }
        }
        const Value desired =
            value_or_throw(resolver.resolve(object, Value::map({{"spec", make_spec(live)}}),
                                            {.controller = "operator"}))
                .object["spec"];
        EXPECT_EQ(desired, make_spec(expected));
        EXPECT_TRUE(is_accepted(desired));
      }
    }
  }
  EXPECT_GT(removal_count, 50);
}

TEST_F(ResolveOnServer, RestoredSpecIsValidAndKeepsTheControllersChanges) {
  const Value crd = widgets_.build_crd({{"v1", R"(size: {type: integer}, zone: {type: string},
      idRef: {type: object, properties: {external: {type: string}, name: {type: string}}})"}},
                                       "v1");
  const std::string rules = write_rules(R"(
fields:
- rename: {from: spec.count, to: spec.size}
- reference: {from: spec.id, to: spec.idRef}
- default: {path: spec.zone, value: north}
)");
  ASSERT_THAT(run_apply(crd, {"--rules", rules}), ExitsWith(0));
  const Value stored = widgets_.apply_object("v1", "w", "{count: 1, id: a}");
  Value reconciled = stored;
  reconciled.ensure("spec") = from_yaml("{size: 2, idRef: {external: b}, zone: south}");
  const ProgramOutput restored =
      run_crdsmith({"restore", "-f", save_document(reconciled), "--original", save_document(stored),
                    "--rules", rules, "--crds", save_document(crd), "--controller=operator"});
  ASSERT_THAT(restored, ExitsWith(0));
  run_kubectl({"replace", "--field-manager=operator", "-f", "-"}, restored.out);
  EXPECT_EQ(widgets_.get_object("v1", "w")["spec"], from_yaml("{count: 2, id: b, zone: south}"));
}

}  // namespace
}  // namespace crdsmith::testing

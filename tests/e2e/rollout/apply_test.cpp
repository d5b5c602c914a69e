#include <fmt/format.h>

#include "base/byte_encoding.hpp"
#include "e2e/cluster_test.hpp"
#include "rollout/cluster/live_crds.hpp"

namespace crdsmith::testing {
namespace {

class Apply : public ClusterTest {
 protected:
  bool has_crd(const std::string& plural) const {
    return value_or_throw(plane_.get_admin_client().send_request(
                              {.path = rollout::get_crd_path(plural + "." + widgets_.get_group())}))
        .is_ok();
  }

  Value make_sibling_crd(const std::string& kind) const {
    return make_crd(widgets_.get_group(), kind, {{"v1"}}, "v1");
  }

  Value make_crd_with_description(std::size_t bytes) const {
    return widgets_.build_crd(
        {{"v1", "size: {type: integer, description: " + std::string(bytes, 'd') + "}"}}, "v1");
  }

  Value make_webhook_crd(const std::string& extra_client_config = "") const {
    Value crd = plain_;
    crd.ensure("spec").ensure("conversion") = from_yaml(
        "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: "
        "{url: 'https://127.0.0.1:1/', " +
        extra_client_config + "}}}");
    return crd;
  }

  void patch_crd(const std::string& manager, const std::string& patch) const {
    value_or_throw(
        plane_.get_admin_client().execute_request({.method = "PATCH",
                                                   .path = widgets_.get_crd_path(),
                                                   .query = {{"fieldManager", manager}},
                                                   .body = to_json(from_yaml(patch)),
                                                   .content_type = client::kMergePatch}));
  }

  void inject_ca() const {
    patch_crd("injector", "spec: {conversion: {webhook: {clientConfig: {caBundle: " +
                              encode_base64(plane_.read_ca_certificate()) + "}}}}");
  }

  Value get_labels() const { return widgets_.get_live_crd().get_metadata()["labels"]; }

  const Value plain_ = widgets_.build_crd({{"v1"}}, "v1");
};

TEST_F(Apply, CreatesWaitsAndIsIdempotent) {
  EXPECT_EQ(run_apply(plain_, {"--dry-run"}).out, "Plan:\n  create " + widgets_.get_crd_name() +
                                                      "\n" + widgets_.get_crd_name() +
                                                      " would be created (dry run)\n");
  EXPECT_FALSE(has_crd("widgets"));

  const ProgramOutput created = run_apply(plain_, {"-o", "json", "--managed-by", "shop"});
  EXPECT_EQ(created.parse_stdout()["crds"].items()[0]["result"], Value("created")) << created;
  EXPECT_TRUE(rollout::is_established(widgets_.get_live_crd()));
  EXPECT_EQ(get_labels(), from_yaml("app.kubernetes.io/managed-by: shop"));

  const std::vector<std::string> before = get_resource_versions();
  // The API server removes these empty values, and server-managed fields in a manifest are ignored.
  const Value verbose = widgets_.build_crd(
      {{"v1", "size: {type: integer, nullable: false}, color: {type: string, description: ''}"}},
      "v1");
  for (const Value& same : {plain_, verbose, widgets_.get_live_crd().get_document()}) {
    EXPECT_EQ(run_apply(same, {"--managed-by", "shop"}).out,
              widgets_.get_crd_name() + " unchanged\n");
  }
  EXPECT_EQ(get_resource_versions(), before);
}

TEST_F(Apply, OneInvalidCrdPreventsAllWrites) {
  const Value untyped = widgets_.build_crd({{"v1", "size: {description: no type}"}}, "v1");
  const Value misspelt = widgets_.build_crd({{"v1", "size: {type: integer, maximun: 1}"}}, "v1");
  const std::vector<std::string> gadgets = {"-f", save_document(make_sibling_crd("Gadget"))};
  for (const bool exists_already : {false, true}) {
    if (exists_already) widgets_.install_crd(plain_);
    EXPECT_THAT(run_apply(untyped, gadgets),
                ExitsWithOutput(1, "properties[size].type: Required value"));
    EXPECT_THAT(run_apply(misspelt, gadgets), ExitsWithOutput(1, "maximun"));
    EXPECT_THAT(run_apply(plain_, {"-f", gadgets[1], "--label", "a=not valid"}),
                ExitsWithOutput(1, "metadata.labels"));
    EXPECT_THAT(run_apply(make_crd_with_description(1'700'000), gadgets),
                ExitsWithOutput(1, "etcd accepts 1572864"));
    EXPECT_FALSE(has_crd("gadgets"));
  }
}

TEST_F(Apply, AcceptsACrdThatIsTooLargeForClientSideApply) {
  EXPECT_THAT(run_apply(make_crd_with_description(1'500'000)), ExitsWith(0));
  EXPECT_TRUE(has_crd("widgets"));
  value_or_throw(plane_.get_admin_client().execute_request(
      {.method = "DELETE", .path = widgets_.get_crd_path()}));
}

TEST_F(Apply, DetectsANameConflictBeforeTheWrite) {
  Value gadget = make_sibling_crd("Gadget");
  gadget.ensure("spec").ensure("names").ensure("shortNames") = from_yaml("[widget]");
  EXPECT_THAT(run_apply(plain_, {"-f", save_document(gadget)}),
              ExitsWithOutput(1, "the name widget is already in use"));
  widgets_.install_crd(plain_);
  EXPECT_THAT(run_apply(gadget), ExitsWithOutput(1, "the name widget is already in use by " +
                                                        widgets_.get_crd_name()));
  EXPECT_FALSE(has_crd("gadgets"));
}

TEST_F(Apply, FailsOnAConcurrentNameConflictWithoutWaitingForTheTimeout) {
  Value gadget = make_sibling_crd("Gadget");
  gadget.ensure("spec").ensure("names").ensure("shortNames") = from_yaml("[widget]");
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.method == "PATCH") widgets_.install_crd(plain_);
    return forward(request);
  });
  EXPECT_THAT(run_apply(gadget, {"--timeout", "1h"}, proxy.get_port()),
              ExitsWithOutput(1, "its names clash"));
}

TEST_F(Apply, TimesOutOnACrdThatIsNeverEstablished) {
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.target.contains("watch=true")) return ServerResponse{};
    ServerResponse reply = forward(request);
    Value body = value_or_throw(parse_json(reply.body, ""));
    if (request.target.contains("customresourcedefinitions")) body.erase("status");
    return ServerResponse{reply.code, to_json(body)};
  });
  EXPECT_THAT(run_apply(plain_, {"--timeout", "300ms"}, proxy.get_port()),
              ExitsWithOutput(3, "not established after 300ms"));
}

TEST_F(Apply, AdoptsFromKubectlAndRemovesWhatTheManifestDropped) {
  for (const std::vector<std::string>& verb :
       {std::vector<std::string>{"apply"}, std::vector<std::string>{"create"},
        std::vector<std::string>{"apply", "--server-side"}}) {
    Value old = make_webhook_crd();
    old.ensure("spec").ensure("names").ensure("shortNames") = from_yaml("[wd]");
    old.ensure("metadata").ensure("labels") =
        from_yaml("{team: shop, app.kubernetes.io/managed-by: kustomize}");
    std::vector<std::string> arguments = verb;
    arguments.append_range(std::vector<std::string>{"-f", save_document(old)});
    run_kubectl(arguments);

    EXPECT_THAT(run_apply(plain_), ExitsWithOutput(0, "updated"));
    EXPECT_TRUE(widgets_.get_live_crd().get_spec()["names"]["shortNames"].is_null());
    EXPECT_FALSE(widgets_.get_live_crd().has_conversion_webhook());
    EXPECT_EQ(get_labels(), from_yaml("{team: shop, app.kubernetes.io/managed-by: crdsmith}"));
    EXPECT_THAT(run_apply(plain_), ExitsWithOutput(0, "unchanged"));
    run_kubectl({"delete", "crd", widgets_.get_crd_name()});
  }
}

TEST_F(Apply, RefusesAnotherToolsCrdWithoutTakeOwnership) {
  ASSERT_THAT(run_apply(plain_, {"--managed-by", "other"}), ExitsWith(0));
  const std::vector<std::string> before = get_resource_versions();
  EXPECT_THAT(run_apply(plain_), ExitsWithOutput(1, "the CRD is managed by other"));
  EXPECT_THAT(run_upgrade(plain_), ExitsWithOutput(1, "--take-ownership"));
  EXPECT_EQ(get_resource_versions(), before);
  EXPECT_THAT(run_apply(plain_, {"--take-ownership"}), ExitsWith(0));
  EXPECT_EQ(get_labels(), from_yaml("app.kubernetes.io/managed-by: crdsmith"));
}

TEST_F(Apply, PreservesOtherManagersFieldsAndRemovesItsOmittedFields) {
  ASSERT_THAT(run_apply(make_webhook_crd("caBundle: Cg=="),
                        {"--label", "ours=a", "--annotation", "note=a=b"}),
              ExitsWith(0));
  EXPECT_EQ(widgets_.get_live_crd().get_metadata()["annotations"], from_yaml("note: a=b"));
  inject_ca();
  patch_crd("team", "metadata: {labels: {theirs: b}, annotations: {theirs: c}}");

  for (const char* bundle : {"caBundle: Cg==", ""}) {
    EXPECT_THAT(run_apply(make_webhook_crd(bundle)), ExitsWith(0));
    const schema::Crd live = widgets_.get_live_crd();
    EXPECT_EQ(live.get_spec()["conversion"]["webhook"]["clientConfig"]["caBundle"].text(),
              encode_base64(plane_.read_ca_certificate()));
    EXPECT_EQ(get_labels(), from_yaml("{theirs: b, app.kubernetes.io/managed-by: crdsmith}"));
    EXPECT_EQ(live.get_metadata()["annotations"], from_yaml("theirs: c"));
    EXPECT_THAT(run_apply(make_webhook_crd(bundle)), ExitsWithOutput(0, "unchanged"));
  }
}

TEST_F(Apply, AnInjectedCaBundleDoesNotBlockDroppingTheWebhook) {
  ASSERT_THAT(run_apply(make_webhook_crd()), ExitsWith(0));
  inject_ca();
  EXPECT_THAT(run_apply(plain_), ExitsWith(0));
  EXPECT_EQ(widgets_.get_live_crd().get_spec()["conversion"], from_yaml("strategy: None"));
}

TEST_F(Apply, KeepsAWebhookThatAnOperatorSetsUpAtRunTime) {
  ASSERT_THAT(run_apply(plain_), ExitsWith(0));
  patch_crd("operator",
            "spec: {conversion: " + to_json(make_webhook_crd()["spec"]["conversion"]) + "}");
  EXPECT_THAT(run_apply(plain_, {"--label", "a=b"}), ExitsWithOutput(0, "updated"));
  EXPECT_TRUE(widgets_.get_live_crd().has_conversion_webhook());
}

TEST_F(Apply, ASetInstallsTheCrdsOfItsEnabledFeatures) {
  const std::string set = files_.write_file("set.yaml", fmt::format(R"(
apiVersion: crdsmith/v1
kind: Set
groups:
  - {{name: core, crds: [widgets.{0}], labels: {{tier: core}}, annotations: {{a: b}}}}
  - {{name: extras, crds: ["g*.{0}"], features: [extras, everything], helmRelease: shop/extras}}
)",
                                                                    widgets_.get_group()));
  std::vector<std::string> flags = {"-f",      save_document(make_sibling_crd("Gadget")),
                                    "-f",      save_document(make_sibling_crd("Doodad")),
                                    "--set",   set,
                                    "--label", "run=1"};
  EXPECT_THAT(run_apply(plain_, flags), ExitsWithOutput(0, "Skipped 2 unselected CRDs"));
  EXPECT_EQ(get_labels(),
            from_yaml("{tier: core, run: '1', app.kubernetes.io/managed-by: crdsmith}"));
  EXPECT_FALSE(has_crd("gadgets"));

  flags.append_range(std::vector<std::string>{"--feature", "everything"});
  EXPECT_THAT(run_apply(plain_, flags), ExitsWith(0));
  EXPECT_FALSE(has_crd("doodads"));
  const schema::Crd gadgets = value_or_throw(
      rollout::get_crd(plane_.get_admin_client(), "gadgets." + widgets_.get_group()));
  EXPECT_EQ(gadgets.get_metadata()["labels"],
            from_yaml("{run: '1', app.kubernetes.io/managed-by: Helm}"));
  EXPECT_EQ(gadgets.get_metadata()["annotations"],
            from_yaml("{meta.helm.sh/release-namespace: shop, meta.helm.sh/release-name: extras}"));
}

TEST_F(Apply, HelmAdoptsAndUpgradesACrdWithItsReleaseMetadata) {
  const auto run_helm = [&](const std::string& verb, const std::string& fields) {
    Value crd = widgets_.build_crd({{"v1", fields}}, "v1");
    crd.ensure("metadata").ensure("labels") = from_yaml("chart: shop");
    files_.write_file("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    files_.write_file("chart/templates/crd.yaml", to_indented_json(crd));
    return run_program({"helm", verb, "shop", files_.get_path("chart"), "--namespace", "default"},
                       get_tool_environment());
  };
  const auto has_field = [&](const char* name) {
    return to_json(widgets_.get_live_crd().get_spec()).contains(name);
  };
  run_kubectl({"apply", "-f", save_document(plain_)});
  ASSERT_THAT(run_apply(plain_), ExitsWith(0));
  EXPECT_THAT(run_helm("install", "first: {type: string}"),
              ExitsWithOutput(1, "cannot be imported"));

  ASSERT_THAT(run_apply(plain_, {"--helm-release", "default/shop"}), ExitsWith(0));
  EXPECT_THAT(run_helm("install", "first: {type: string}"), ExitsWith(0));
  EXPECT_TRUE(has_field("first"));
  EXPECT_THAT(run_helm("upgrade", "second: {type: string}"), ExitsWith(0));
  EXPECT_TRUE(has_field("second"));

  EXPECT_THAT(run_apply(plain_), ExitsWithOutput(1, "managed by Helm (default/shop)"));
  EXPECT_THAT(run_apply(plain_, {"--helm-release", "default/other"}), ExitsWith(1));
  widgets_.apply_object("v1", "a", "{}");
  EXPECT_THAT(run_upgrade(widgets_.build_crd({{"v2"}}, "v2"), {"--helm-release", "default/shop"}),
              ExitsWith(0));
  EXPECT_EQ(get_labels()["chart"], Value("shop"));
  files_.write_file("chart/templates/crd.yaml",
                    to_indented_json(widgets_.build_crd({{"v2", "third: {type: string}"}}, "v2")));
  EXPECT_THAT(
      run_program({"helm", "upgrade", "shop", files_.get_path("chart")}, get_tool_environment()),
      ExitsWith(0));
  EXPECT_TRUE(has_field("third"));
}

}  // namespace
}  // namespace crdsmith::testing

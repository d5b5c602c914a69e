#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "support/cluster/webhook_process.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::AllOf;

// A real API server sends ConversionReviews to `serve`, for a CRD that another tool installed.
class ConversionReview : public ClusterTest {
 protected:
  Value build_crd() const {
    Value crd = make_color_move_crd(widgets_.get_group(), "v1");
    for (Value& version : crd.ensure("spec").ensure("versions").items()) {
      version.ensure("schema").ensure("openAPIV3Schema").ensure("properties").ensure("data") =
          from_yaml("{x-kubernetes-preserve-unknown-fields: true}");
    }
    return crd;
  }

  void install_webhook_crd(const std::string& path,
                           const std::vector<std::string>& review_versions) {
    webhook_.start_server();
    widgets_.install_crd(webhook_.add_conversion_webhook(build_crd(), path, review_versions));
  }

  void TearDown() override { delete_crd(plane_, widgets_); }

  ProgramOutput list_old_version() const {
    return run_program({"kubectl", "get", "widgets.v1alpha1." + widgets_.get_group()},
                       get_tool_environment());
  }

  WebhookProcess webhook_{build_crd(), format_color_move_rules(widgets_.get_group())};
};

TEST_F(ConversionReview, WorksInV1beta1OnAnyPath) {
  install_webhook_crd("/apis/widgets/conversion", {"v1beta1", "v1"});
  widgets_.apply_object("v1alpha1", "a", "{color: red}");
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("{paint: {color: red}}"));
  EXPECT_EQ(widgets_.get_object("v1alpha1", "a")["spec"], from_yaml("{color: red}"));
}

TEST_F(ConversionReview, AFailedListNamesTheObjectAndItsRepair) {
  install_webhook_crd("/convert", {"v1"});
  widgets_.apply_object("v1", "good", "{size: 1}");
  widgets_.apply_object("v1", "large", "{finish: " + std::string(300'000, 'x') + "}");
  EXPECT_THAT(
      list_old_version(),
      AllOf(ExitsWithOutput(1, "Widget default/large: v1alpha1 cannot represent spec.finish"),
            ExitsWithOutput(1, "kubectl edit widgets.v1." + widgets_.get_group() + " large -n")));
  widgets_.patch_object("v1", "large", "{spec: {finish: matt}}", "bob");

  const std::string deep =
      replace_all(to_json(widgets_.build_object("v1", "deep", "{}")), R"("kind")",
                  R"("data":)" + std::string(1500, '[') + std::string(1500, ']') + R"(,"kind")");
  run_kubectl({"create", "--raw", widgets_.get_resource("v1").format_path("default"), "-f", "-"},
              deep);
  EXPECT_THAT(list_old_version(),
              AllOf(ExitsWithOutput(1, "Widget default/deep: "),
                    ExitsWithOutput(1, "through " + widgets_.get_group() + "/v1")));
  widgets_.delete_object("v1", "deep");
  wait_until("the list to succeed", [&] { return list_old_version().code == 0; });
}

}  // namespace
}  // namespace crdsmith::testing

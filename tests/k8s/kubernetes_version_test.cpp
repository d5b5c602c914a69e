#include "k8s/kubernetes_version.hpp"

#include <gmock/gmock.h>

namespace crdsmith::k8s {
namespace {

std::string format_parsed_range(std::string_view text) {
  const Result<KubernetesVersionRange> range = parse_version_range(text);
  return range ? range->to_string() : range.error().message;
}

TEST(KubernetesVersion, ParsesTheGitVersionOfAServer) {
  for (const char* text : {"1.34", "v1.34", "1.34+", "v1.34.3", "v1.34.3-eks-1a2b", "v1.34.1+k3s1"})
    EXPECT_EQ(parse_kubernetes_version(text).value_or(kOldestVersion).minor, 34) << text;
  for (const char* text : {"", "34", "2.34", "1.", "1.x", "1.34 ", "1.99999999999"})
    EXPECT_FALSE(parse_kubernetes_version(text)) << text;
}

TEST(KubernetesVersion, ParsesOnlySupportedRanges) {
  EXPECT_EQ(format_parsed_range("1.33-1.38"), "1.33-1.38");
  EXPECT_EQ(format_parsed_range("v1.30.1-v1.31.0"), "1.30-1.31");
  EXPECT_EQ(format_parsed_range("v1.34.3-gke.100"), "1.34");
  EXPECT_EQ(format_parsed_range("1.29-1.31"), "Kubernetes 1.29 is not supported");
  EXPECT_EQ(format_parsed_range("1.35-1.33"),
            "the range of Kubernetes versions 1.35-1.33 is empty");
  EXPECT_EQ(format_parsed_range("1.33-"), R"("1.33-" is not a Kubernetes version)");
}

TEST(KubernetesVersion, FormatsConsecutiveReleasesAsRanges) {
  EXPECT_EQ(format_versions(std::vector<KubernetesVersion>{{30}, {31}, {32}, {35}}),
            "1.30-1.32, 1.35");
  EXPECT_EQ(format_versions(kSupportedVersions.get_versions()), kSupportedVersions.to_string());
}

}  // namespace
}  // namespace crdsmith::k8s

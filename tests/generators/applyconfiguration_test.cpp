#include <fmt/format.h>

#include "generators/gen_fixture.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class GenApplyConfigurations : public Gen {
 protected:
  static constexpr std::string_view kPackageMarkers =
      "// +groupName=example.com\n// +kubebuilder:ac:generate=true\n";

  GenApplyConfigurations() { write_package("api/v1", kPackageMarkers); }

  void write_package(const std::string& directory, std::string_view markers) const {
    module_.get_files().write_file(
        directory + "/doc.go",
        fmt::format("{}package v1\n\nvar SchemeGroupVersion = 0\n", markers));
  }

  // Writes api/v1/types.go, in which `fields` start on line 9.
  void write_widget(std::string_view fields, std::string_view declarations = "") const {
    module_.get_files().write_file(
        "api/v1/types.go", fmt::format("{}\n// +kubebuilder:resource\n{}{}", GoModule::kPreamble,
                                       GoModule::format_kind("Widget", fields), declarations));
  }

  ProgramOutput run_generator(const std::string& options = "") const {
    return run_crdsmith({"controller-gen", "applyconfiguration" + options, "paths=./..."});
  }

  std::string get_output_path(const std::string& name = "") const {
    return module_.get_files().get_path("api/v1/applyconfiguration/" + name);
  }

  std::string generate_file(const std::string& name) const {
    const ProgramOutput output = run_generator();
    EXPECT_EQ(output.code, 0) << output;
    return value_or_throw(read_file(get_output_path(name)));
  }

  std::string generate_errors(const std::string& options = "") const {
    const ProgramOutput output = run_generator(options);
    EXPECT_EQ(output.code, 2) << output;
    EXPECT_FALSE(std::filesystem::exists(get_output_path()));
    return output.err;
  }
};

TEST_F(GenApplyConfigurations, WritesNothingWithoutThePackageMarker) {
  write_package("api/v1", "// +groupName=example.com\n");
  write_widget("\tInvalid chan int `json:\"invalid\"`");
  const ProgramOutput output = run_generator(":headerFile=missing.txt");
  EXPECT_EQ(output.code, 0) << output;
  EXPECT_FALSE(std::filesystem::exists(get_output_path()));
}

TEST_F(GenApplyConfigurations, IgnoresLineEndingsAndAByteOrderMark) {
  write_widget("\t// First.\n\t//\n\t/* Second,\n\tthird. */\n\tSize int32 `json:\"size\"`");
  const std::string expected = generate_file("api/v1/widget.go");
  EXPECT_THAT(expected, HasSubstr("\t// First.\n\t//\n\t// Second,\n\t// third.\n\tSize *int32"));
  const std::string source =
      value_or_throw(read_file(module_.get_files().get_path("api/v1/types.go")));
  module_.get_files().write_file("api/v1/types.go",
                                 "\xEF\xBB\xBF" + replace_all(source, "\n", "\r\n"));
  std::filesystem::remove_all(get_output_path());
  EXPECT_EQ(generate_file("api/v1/widget.go"), expected);
}

TEST_F(GenApplyConfigurations, FollowsTheProjectsApimachinery) {
  const TemporaryDirectory& files = module_.get_files();
  files.write_file("go.mod",
                   "module example.com/m\ngo 1.27\nrequire k8s.io/apimachinery v0.37.0\n"
                   "replace k8s.io/apimachinery => ./_apimachinery\n");
  files.write_file("_apimachinery/go.mod", "module k8s.io/apimachinery\ngo 1.27\n");
  files.write_file("_apimachinery/pkg/apis/meta/v1/types.go",
                   "package v1\ntype TypeMeta struct{}\ntype ObjectMeta struct{}\n");
  files.write_file("_apimachinery/pkg/runtime/converter.go",
                   "package runtime\nimport _ \"sigs.k8s.io/structured-merge-diff/v6/value\"\n");
  write_widget("\t// Text.\n\t//\n\t// +optional\n\tSize int32 `json:\"size\"`",
               "\n// +genclient\n" + GoModule::format_kind("Client", ""));
  EXPECT_THAT(generate_file("internal/internal.go"),
              AllOf(HasSubstr("typed \"sigs.k8s.io/structured-merge-diff/v6/typed\""),
                    HasSubstr("v1.Client\n  scalar: untyped\n")));
  EXPECT_THAT(generate_file("api/v1/widget.go"), HasSubstr("\t// Text.\n\t//\n\tSize *int32"));
}

TEST_F(GenApplyConfigurations, UsesTheVersionOfTheCrdUnlessItMatchesControllerGen) {
  write_package("api/v1", fmt::format("{}// +versionName=v2\n", kPackageMarkers));
  write_widget("");
  EXPECT_THAT(run_generator().err, HasSubstr("the directory name v1 for the API version v2"));
  const ProgramOutput output = run_crdsmith({"gen", "./...", "--apply-configurations"});
  EXPECT_EQ(output.code, 0) << output;
  EXPECT_THAT(value_or_throw(read_file(get_output_path("api/v1/widget.go"))),
              AllOf(HasSubstr("WithAPIVersion(\"example.com/v2\")"), Not(HasSubstr("com/v1"))));
}

TEST_F(GenApplyConfigurations, WarnsIfSchemeGroupVersionIsMissing) {
  module_.get_files().write_file("api/v1/doc.go", fmt::format("{}package v1\n", kPackageMarkers));
  write_widget("");
  EXPECT_THAT(run_generator().err, HasSubstr("add var SchemeGroupVersion"));
  module_.get_files().write_file(
      "api/v1/register.go",
      "//go:build !ignore_autogenerated\n\npackage v1\n\nvar SchemeGroupVersion = 0\n");
  EXPECT_THAT(run_generator().err, Not(HasSubstr("SchemeGroupVersion")));
}

TEST_F(GenApplyConfigurations, ReportsAllSourceErrorsInOneRun) {
  write_widget(
      "\tInline struct{ A int `json:\"a\"` } `json:\"inline\"`\n"
      "\t// +listType=map\n\tParts []Part `json:\"parts\"`",
      "// +genclient:nonNamespace\n// +genclient:method=Scale,subresorce=scale\n"
      "// +genclient=false\n// +kubebuilder:ac:generat=true\n"
      "type Part struct {\n\tName string `json:\"name\"`\n}\n");
  EXPECT_THAT(
      generate_errors(),
      AllOf(HasSubstr("api/v1/types.go:9:9"), HasSubstr("declare a named type"),
            HasSubstr("add +listMapKey=FIELD"), HasSubstr("did you mean +genclient:nonNamespaced?"),
            HasSubstr("did you mean subresource?"), HasSubstr("+genclient takes no value"),
            HasSubstr("did you mean +kubebuilder:ac:generate")));
}

TEST_F(GenApplyConfigurations, RejectsInvalidPackageMarkers) {
  write_widget("");
  write_package("api/v1", "// +kubebuilder:ac:generate=true\n");
  EXPECT_THAT(generate_errors(), HasSubstr("put // +groupName=GROUP"));
  write_package("api/v1", "// +groupName=example.com\n// +kubebuilder:ac:generat=true\n");
  EXPECT_THAT(run_generator().err, HasSubstr("did you mean +kubebuilder:ac:generate"));
  for (const auto& [directory, message] :
       {std::pair("apply-configuration", "does not end with a Go package name"),
        {".", "cannot be the API package itself"}}) {
    write_package("api/v1", fmt::format("{}// +kubebuilder:ac:output:package=\"{}\"\n",
                                        kPackageMarkers, directory));
    EXPECT_THAT(generate_errors(), AllOf(HasSubstr("api/v1/doc.go:3:4"), HasSubstr(message)));
  }
}

TEST_F(GenApplyConfigurations, RejectsTwoPackagesWithOneOutputDirectory) {
  write_widget("");
  write_package("other/api/v1",
                "// +groupName=other.example.com\n// +kubebuilder:ac:generate=true\n"
                "// +kubebuilder:ac:output:package=../../../api/v1/applyconfiguration\n");
  EXPECT_THAT(generate_errors(), HasSubstr("conflict with those of"));
}

TEST_F(GenApplyConfigurations, RejectsInvalidOptions) {
  write_widget("");
  EXPECT_THAT(generate_errors(":externalApplyConfigurations=k8s.io/api/core/v1.Pod"),
              HasSubstr("is not PACKAGE.TYPE@APPLY_PACKAGE"));
  module_.get_files().write_file("header.txt", "Copyright, but no comment\n");
  EXPECT_THAT(generate_errors(":headerFile=header.txt"), HasSubstr("header.txt"));
}

TEST_F(GenApplyConfigurations, RejectsATypeThatExpandsExponentially) {
  std::string declarations = "type Pair[A, B any] struct{}\ntype T0[T any] = []T\n";
  for (int level = 1; level <= 60; ++level)
    declarations += fmt::format("type T{}[T any] = T{}[Pair[T, T]]\n", level, level - 1);
  write_widget("\t// +kubebuilder:validation:Schemaless\n\tDeep T60[string] `json:\"deep\"`",
               declarations);
  EXPECT_THAT(generate_errors(), HasSubstr("expands to more than"));
}

}  // namespace
}  // namespace crdsmith::testing

#include <fmt/format.h>

#include "generators/gen_fixture.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class DeepCopy : public Gen {
 protected:
  // Writes p/types.go, in which `declarations` start on line 3.
  ProgramOutput run_object_generator(const std::string& declarations,
                                     const std::string& option = "object") const {
    module_.get_files().write_file(
        "p/types.go", "// +kubebuilder:object:generate=true\npackage p\n" + declarations);
    return run_crdsmith({"controller-gen", option, "paths=./..."});
  }

  std::string generate_code(const std::string& declarations,
                            const std::string& option = "object") const {
    const ProgramOutput output = run_object_generator(declarations, option);
    EXPECT_EQ(output.code, 0) << output;
    return read_file(output_path_).value_or("");
  }

  std::string generate_errors(const std::string& declarations,
                              const std::string& option = "object") const {
    const ProgramOutput output = run_object_generator(declarations, option);
    EXPECT_NE(output.code, 0) << output;
    EXPECT_FALSE(std::filesystem::exists(output_path_));
    return output.err;
  }

  const std::string output_path_ = module_.get_files().get_path("p/zz_generated.deepcopy.go");
};

TEST_F(DeepCopy, ReportsEveryUncopyableFieldAtItsLine) {
  const std::string errors = generate_errors(R"(import ("regexp"; "unsafe")
type Plugin interface{ Run() }
type Spec struct {
	Callback func()
	Channels []chan int
	Address  unsafe.Pointer
	Plugin   Plugin
	Err      error
	Pattern  *regexp.Regexp
	ByItem   map[*int]string
	Nested   []struct{ F func() }
	Missing  Plugn
}
)");
  for (const char* expected :
       {"p/types.go:6:2: error: cannot generate DeepCopyInto for Spec: a function, channel",
        "p/types.go:7:2: error: cannot generate DeepCopyInto for Spec: a function, channel",
        "p/types.go:8:2: error: cannot generate DeepCopyInto for Spec: a function, channel",
        "p/types.go:9:2: error: cannot generate DeepCopyInto for Spec: the interface Plugin",
        "add the method DeepCopyPlugin() Plugin to the interface",
        "p/types.go:10:2: error: cannot generate DeepCopyInto for Spec: the interface has no",
        "p/types.go:11:2: error: cannot generate DeepCopyInto for Spec: Regexp has no DeepCopyInto",
        "p/types.go:12:2: error: cannot generate DeepCopyInto for Spec: a copy of the map key *int",
        "p/types.go:13:2: error: cannot generate DeepCopyInto for Spec: a function, channel",
        "p/types.go:14:2: error: package crdsmith.example/conformance/p has no type Plugn",
        "did you mean Plugin?"})
    EXPECT_THAT(errors, HasSubstr(expected));
}

TEST_F(DeepCopy, AcceptsEachSuggestedFix) {
  EXPECT_THAT(generate_code(R"(
type Plugin interface{ DeepCopyPlugin() Plugin }
type Spec struct{ Plugin Plugin }
type Manual struct{ F func() }
func (in *Manual) DeepCopyInto(out *Manual) { *out = *in }
// +kubebuilder:object:generate=false
type Disabled struct{ F func() }
)"),
              AllOf(HasSubstr("out.Plugin = in.Plugin.DeepCopyPlugin()"),
                    HasSubstr("func (in *Manual) DeepCopy() *Manual"), Not(HasSubstr("Disabled"))));
}

TEST_F(DeepCopy, ReportsAMethodWithAConflictingSignature) {
  EXPECT_THAT(generate_errors("type Spec struct{}\nfunc (s *Spec) DeepCopy() Spec { return *s }\n"),
              AllOf(HasSubstr("p/types.go:4:16: error: Spec.DeepCopy has another signature"),
                    HasSubstr("func (in *Spec) DeepCopy() *Spec")));
}

TEST_F(DeepCopy, KeepsAHandwrittenDeepCopyObject) {
  EXPECT_THAT(generate_code("// +kubebuilder:object:root=true\ntype Kind struct{}\nfunc (k *Kind) "
                            "DeepCopyObject() any { return k }\n"),
              AllOf(HasSubstr("DeepCopy() *Kind"), Not(HasSubstr("DeepCopyObject"))));
}

TEST_F(DeepCopy, ReportsAnInvalidMarkerValue) {
  EXPECT_THAT(generate_errors("// +kubebuilder:object:root=yes\ntype Kind struct{}\n"),
              HasSubstr("p/types.go:3:4: error: +kubebuilder:object:root"));
}

TEST_F(DeepCopy, AvoidsImportAliasesThatAreDeclaredOrKeywords) {
  module_.get_files().write_file("a/type/t.go", "package kind\ntype Name string\n");
  module_.get_files().write_file("b/names/t.go", "package names\ntype Name string\n");
  EXPECT_THAT(
      generate_code(
          R"(import ("crdsmith.example/conformance/a/type"; other "crdsmith.example/conformance/b/names")
var names []string
type Spec struct { A *kind.Name; B *other.Name }
)"),
      AllOf(HasSubstr("new(atype.Name)"), HasSubstr("new(bnames.Name)")));
}

TEST_F(DeepCopy, IgnoresTheMethodsOfItsEarlierOutput) {
  const std::string spec = "type Spec struct{ Part Part }\n";
  EXPECT_THAT(generate_code(spec + "type Part struct{ Name *string }\n"),
              HasSubstr("in.Part.DeepCopyInto(&out.Part)"));
  EXPECT_THAT(
      generate_code(spec +
                    "// +kubebuilder:object:generate=false\ntype Part struct{ Name *string }\n"),
      HasSubstr("in, out := &in.Part, &out.Part"));
}

TEST_F(DeepCopy, MergesTheBuildConstraintOfTheHeader) {
  module_.get_files().write_file("header.txt", "//go:build linux || darwin\n\n// Licence\n");
  EXPECT_THAT(
      generate_code("type Spec struct{}\n", "object:headerFile=header.txt"),
      StartsWith("//go:build !ignore_autogenerated && (linux || darwin)\n\n// Licence\n\n"));
}

TEST_F(DeepCopy, RejectsAHeaderThatIsNotAComment) {
  module_.get_files().write_file("header.txt", "// Licence\n# Copyright\n");
  EXPECT_THAT(generate_errors("type Spec struct{}\n", "object:headerFile=header.txt"),
              HasSubstr("header.txt: line 2 of the header is not a complete Go comment"));
}

TEST_F(DeepCopy, LimitsExponentialExpansion) {
  std::string nested = "*int";
  std::string generics = "type G0[T any] struct{ A, B T }\n";
  for (int level = 1; level <= 40; ++level) {
    nested = fmt::format("struct{{ A, B {} }}", nested);
    generics +=
        fmt::format("type G{0}[T any] struct{{ A G{1}[T]; B G{1}[T] }}\n", level, level - 1);
  }
  EXPECT_THAT(generate_errors("type Spec " + nested + "\n"), HasSubstr("the method exceeds"));
  EXPECT_THAT(generate_code(generics + "type Spec struct{ Value G40[int] }\n"),
              HasSubstr("in.Value.DeepCopyInto(&out.Value)"));
}

}  // namespace
}  // namespace crdsmith::testing

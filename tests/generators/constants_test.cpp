#include "gen_fixture.hpp"

// tests/conformance compares the values with those of the Go compiler.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;
using GenConstants = Gen;

constexpr const char* kPace = R"(
// +enum
type Pace string
const Fast Pace = "fast"
const Slow = Pace("slow")
)";

TEST_F(GenConstants, EnumAppliesWhereverTheTypeIsUsedUnlessAMarkerListsValues) {
  write_kind("Spec Spec `json:\"spec\"`", std::string(kPace) + R"(
type Alias = Pace
type Defined Pace
type Spec struct {
	A []*Pace `json:"a"`
	B Alias `json:"b"`
	C Defined `json:"c"`
	// +kubebuilder:validation:Enum=fast
	D Pace `json:"d"`
})");
  EXPECT_EQ(generate_spec_schema()["properties"], from_yaml(R"(
a: {type: array, items: {type: string, enum: [fast, slow]}}
b: {type: string, enum: [fast, slow]}
c: {type: string}
d: {type: string, enum: [fast]})"));
}

TEST_F(GenConstants, K8sEnumIncludesComputedConstants) {
  write_kind("Spec Pace `json:\"spec\"`", replace_all(kPace, "+enum", "+k8s:enum"));
  EXPECT_EQ(generate_spec_schema()["enum"], from_yaml("[fast, slow]"));
}

TEST_F(GenConstants, AnEnumWithoutStringConstantsWarns) {
  for (const char* declaration : {"// +enum\ntype Pace int\nconst A Pace = 1\n",
                                  "// +enum\ntype Pace string\nconst A = \"a\"\n"}) {
    write_kind("Spec Pace `json:\"spec\"`", declaration);
    EXPECT_THAT(run_gen().err, HasSubstr("warning: +enum has no effect"));
    EXPECT_TRUE(generate_spec_schema()["enum"].is_null());
  }
}

TEST_F(GenConstants, AnEnumConstantThatCannotBeEvaluatedIsAnError) {
  write_kind("Spec Pace `json:\"spec\"`",
             std::string(kPace) + "const Odd Pace = missing\nconst unrelated = unsafe.Sizeof(0)\n");
  EXPECT_THAT(get_generation_errors(), HasSubstr("error: cannot evaluate Odd"));
}

TEST_F(GenConstants, ADefaultMayReferenceAnImportedConstant) {
  for (const std::string package : {"metav1", "k8s.io/apimachinery/pkg/apis/meta/v1"}) {
    write_kind("// +default=ref(" + package +
               ".ConditionTrue)\nSpec *metav1.ConditionStatus `json:\"spec\"`");
    EXPECT_EQ(generate_spec_schema()["default"], Value("True"));
  }
}

TEST_F(GenConstants, AnUnresolvableDefaultIsAnError) {
  for (const auto& [declarations, message] :
       {std::pair("var X = 1", "has no constant X"),
        {"const X = Y\nconst Y = X", "defined by itself"},
        {"const X = 1 / 0", "divisor is zero"},
        {"const X = 1 << 100", "does not fit in an int64"},
        {"const X = 1 << 100 << 100", "does not fit in 128 bits"},
        {"const X = \"a\"", "does not fit a field of type integer"},
        {"const X = 1.5", "cannot be converted"},
        {"const X = 1\nfunc (Level) MarshalText() ([]byte, error)", "the method MarshalText"}}) {
    write_kind("// +default=ref(X)\nSpec Level `json:\"spec\"`",
               std::string("type Level int\n") + declarations);
    EXPECT_THAT(get_generation_errors(),
                ::testing::AllOf(HasSubstr(":8:4: error: "), HasSubstr(message)));
  }
}

TEST_F(GenConstants, ImportedTypesKeepTheSchemasOfControllerGen) {
  write_kind("Spec Spec `json:\"spec\"`");
  module_.get_files().write_file("v1/spec.go", R"(package v1
import corev1 "k8s.io/api/core/v1"
type Spec struct {
	Policy corev1.PullPolicy `json:"policy"`
	Pod corev1.PodSpec `json:"pod"`
})");
  EXPECT_THAT(run_gen().err, ::testing::Not(HasSubstr("warning")));
  EXPECT_EQ(generate_spec_schema()["properties"]["policy"]["enum"], Value());
}

}  // namespace
}  // namespace crdsmith::testing

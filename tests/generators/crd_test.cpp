#include <gmock/gmock.h>

#include "gen_fixture.hpp"
#include "support/fixtures/go_module.hpp"
#include "support/printers.hpp"

// Tests the intended differences from controller-gen. tests/conformance covers the common
// behaviour.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

TEST_F(Gen, DecoratesWithRulesLikePatch) {
  write_kind("\tSize int32 `json:\"size,omitempty\"`");
  const std::string rules = module_.get_files().write_file(
      "rules.yaml",
      "apiVersion: crdsmith/v1\nkind: Rules\ncrd: widgets.example.com\nfields:\n- rename: {from: "
      "count, to: size}\n");
  ASSERT_EQ(run_gen().code, 0);
  EXPECT_EQ(run_crdsmith({"patch", "./...", "--manifests", "out", "--rules", rules}).code, 0);
  EXPECT_THAT(value_or_throw(read_file(crd_path_)), HasSubstr("DEPRECATED. Use `size` instead."));
  EXPECT_EQ(run_gen({"--rules", rules, "--check"}).code, 0);
  EXPECT_EQ(run_gen({"--check"}).code, 1);
}

TEST_F(Gen, PreservesUnknownFieldsForEachImportPathOfJson) {
  for (const char* path : {"api/pkg/apis/apiextensions/v1", "api/pkg/apis/apiextensions/v1beta1",
                           "apiserver/pkg/apis/apiextensions/v1"}) {
    write_kind("Spec Free `json:\"spec\"`");
    module_.get_files().write_file(
        "v1/free.go", std::string("package v1\nimport ext \"k8s.io/apiextensions-") + path +
                          "\"\ntype Free = ext.JSON\n");
    EXPECT_EQ(generate_spec_schema(), from_yaml("x-kubernetes-preserve-unknown-fields: true"))
        << path;
  }
}

TEST_F(Gen, RejectsBothRawJsonTypesOfTheStandardLibrary) {
  write_kind("A Old `json:\"a\"`\nB New `json:\"b\"`");
  module_.get_files().write_file("v1/raw.go", R"(package v1
import ("encoding/json"; "encoding/json/jsontext")
type Old struct { A json.RawMessage `json:"a"` }
type New struct { B jsontext.Value `json:"b"` }
)");
  const std::string reported = get_generation_errors();
  EXPECT_THAT(reported, HasSubstr("RawMessage has no schema"));
  EXPECT_THAT(reported, HasSubstr("Value has no schema"));
}

TEST_F(Gen, SkipsGenericMethods) {
  write_kind("Spec Level `json:\"spec\"`", R"(type Level int
func (l Level) As[T ~int]() T { return T(l) }
func (l Level) MarshalText() ([]byte, error) { _ = l.As[int](); return nil, nil }
)");
  EXPECT_EQ(generate_spec_schema(), from_yaml("type: string"));
}

TEST_F(Gen, ReportsAllErrorsWithLineAndCaretAndWritesNothing) {
  write_kind(
      "\t// +kubebuilder:validation:Maximun=3\n\tA int `json:\"a\"`\n\tB Colour `json:\"b\"`\n\tC "
      "bool",
      "type Color string\n");
  EXPECT_EQ(get_generation_errors(),
            R"(v1/types.go:8:5: error: unknown marker +kubebuilder:validation:Maximun
      // +kubebuilder:validation:Maximun=3
         ^
  did you mean +kubebuilder:validation:Maximum=3?
v1/types.go:10:4: error: package crdsmith.example/conformance/v1 has no type Colour
      B Colour `json:"b"`
        ^
  did you mean Color?
v1/types.go:11:2: error: the field C has no json tag
      C bool
      ^
  add one, such as json:"name,omitempty" or json:",inline"
3 errors. Nothing was written.
)");
  EXPECT_EQ(run_gen({"-o", "json"}).parse_stdout()["diagnostics"].items()[1]["line"], Value(10));
}

TEST_F(Gen, ReportsInvalidMarkersWithHints) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"+optinal", "did you mean +optional?"},
      {"+listtype=set", "did you mean +listType=set?"},
      {"+k8s:optinal", "did you mean +k8s:optional?"},
      {"+kubebuilder:MaxItems=1", "did you mean +kubebuilder:validation:MaxItems=1?"},
      {"+kubebuilder:default:{a}", "did you mean +kubebuilder:default={a}?"},
      {"+kubebuilder:storageversion", "just above a struct that embeds TypeMeta and ObjectMeta"},
      {"+kubebuilder:validation:MaxLength=3",
       "did you mean +kubebuilder:validation:items:MaxLength=3?"},
      {"+kubebuilder:validation:MaxItems=many", "\"many\" is not an integer"},
      {"+kubebuilder:validation:MaxItems", "it needs a value"},
      {"+kubebuilder:validation:Required=true", "it takes no value"},
      {"+kubebuilder:validation:items:Pattern=^a{1,2}$", "unexpected text: ,2}$"},
      {"+kubebuilder:validation:XValidation:rule=\"a\",mesage=b", "did you mean message?"},
      {"+listMapKey=name", "add +listType=map"},
      {"+default=word", "the value is not JSON"},
  };
  for (const auto& [marker, explanation] : cases) {
    write_kind("// " + marker + "\nA []string `json:\"a\"`");
    EXPECT_THAT(get_generation_errors(), HasSubstr(explanation)) << marker;
  }
}

TEST_F(Gen, ReportsMisplacedMarkers) {
  write_kind("A int `json:\"a\"` // +optional",
             "\n// +kubebuilder:validation:MinLength=1\n\n// Far.\n\n// Near.\ntype Name string\n\n"
             "// +kubebuilder:validation:Enum=a\nconst A Name = \"a\"\n\n// +optional\ntype Other "
             "string\n");
  const std::string text = get_generation_errors();
  for (const char* location : {":8:21: ", ":11:4: ", ":18:4: ", ":21:4: "}) {
    EXPECT_THAT(text, HasSubstr(location + std::string("error: +")));
  }
}

TEST_F(Gen, IgnoresMarkersOfOtherGenerators) {
  write_kind(
      "// +enum\n// +patchMergeKey=name\n// +k8s:minItems=1\n// "
      "+operator-sdk:csv:customresourcedefinitions:type=spec\n"
      "Spec int `json:\"spec\"`",
      "// +kubebuilder:rbac:groups=a,verbs=get\n// +kubebuilder:webhook:path=/a\n// "
      "+kubebuilder:scaffold:imports\n"
      "// +kubebuilder:object:generate=true\n// +groupGoName=Example\n// +genclient\ntype Other "
      "int\n");
  EXPECT_EQ(generate_spec_schema(), from_yaml("type: integer"));
}

TEST_F(Gen, SupportsGenericsAndAnonymousStructs) {
  write_kind(
      "Spec Pair[string, Box[Box[struct {\n// Inner.\nA int32 `json:\"a\"`\n}]]] `json:\"spec\"`",
      "type Box[T any] struct { Value *T `json:\"value,omitempty\"` }\n"
      "// +kubebuilder:validation:MaxProperties=2\ntype Pair[K ~string, V any] map[K]V\n");
  EXPECT_EQ(generate_spec_schema(), from_yaml(R"(
type: object
maxProperties: 2
additionalProperties:
  type: object
  properties:
    value:
      type: object
      properties:
        value: {type: object, required: [a], properties: {a: {description: Inner., type: integer, format: int32}}}
)"));
}

TEST_F(Gen, ReportsTheCycleOfARecursiveTypeUnlessItIsSchemaless) {
  const auto make_tree_source = [](const std::string& markers) {
    return "type Node[T any] struct { Edges []Edge[T] `json:\"edges,omitempty\"` }\n"
           "type Edge[T any] struct {\n" +
           markers + "To Node[T] `json:\"to\"`\n}\n";
  };
  write_kind("Spec Node[int] `json:\"spec\"`", make_tree_source(""));
  EXPECT_THAT(get_generation_errors(),
              ::testing::AllOf(HasSubstr("Node -> Edge -> Node"),
                               HasSubstr("+kubebuilder:validation:Schemaless")));
  write_kind("Spec Node[int] `json:\"spec\"`",
             make_tree_source("// +kubebuilder:validation:Schemaless\n// "
                              "+kubebuilder:pruning:PreserveUnknownFields\n"));
  EXPECT_EQ(generate_spec_schema()["properties"]["edges"]["items"]["properties"]["to"],
            from_yaml("x-kubernetes-preserve-unknown-fields: true"));
}

TEST_F(Gen, AppliesMaxLengthToAnImportedStringType) {
  write_kind("// +kubebuilder:validation:MaxLength=5\nSpec metav1.ConditionStatus `json:\"spec\"`");
  EXPECT_EQ(generate_spec_schema(), from_yaml("{type: string, maxLength: 5}"));
}

TEST_F(Gen, ResolvesAliasesOfImportedStringsAndOfLists) {
  write_kind("Spec List `json:\"spec\"`",
             "type Status = metav1.ConditionStatus\ntype List = []Status\n");
  EXPECT_EQ(generate_spec_schema(), from_yaml("{type: array, items: {type: string}}"));
}

TEST_F(Gen, PreservesTheSourceOrderOfCelRules) {
  write_kind(
      "// +kubebuilder:validation:XValidation:rule=true\n// +k8s:immutable\n"
      "// +kubebuilder:validation:XValidation:rule=false\nSpec int `json:\"spec\"`");
  EXPECT_EQ(
      generate_spec_schema()["x-kubernetes-validations"],
      from_yaml("[{rule: 'true'}, {rule: self == oldSelf, message: field is immutable}, {rule: "
                "'false'}]"));
}

TEST_F(Gen, ReadsSourceWithABomCrlfAndNewSyntaxInBodies) {
  write_kind("// One.\n// Two.\n// +kubebuilder:default=3\nSpec int `json:\"spec\"`",
             "func f() *int { return new(1 + 2) }\n");
  const Value expected = generate_spec_schema();
  const std::string path = module_.get_files().get_path("v1/types.go");
  module_.get_files().write_file(
      path, "\uFEFF" + replace_all(value_or_throw(read_file(path)), "\n", "\r\n"));
  EXPECT_EQ(generate_spec_schema(), expected);
  EXPECT_EQ(expected, from_yaml("{type: integer, default: 3, description: \"One.\\nTwo.\"}"));
}

TEST_F(Gen, RejectsSyntaxErrorsAndPathTraversalInTheGroup) {
  write_kind("A map[string `json:\"a\"`");
  EXPECT_THAT(get_generation_errors(), HasSubstr("this is not valid Go"));
  module_.get_files().write_file("v1/types.go", "// +groupName=../up\n" +
                                                    std::string(GoModule::kPreamble) +
                                                    GoModule::format_kind("Widget", ""));
  EXPECT_THAT(get_generation_errors(),
              HasSubstr("metadata.name: Invalid value: \"widgets.../up\""));
}

TEST_F(Gen, WritesOnlyUtf8) {
  write_kind(
      "// Gr\xF6\xDF"
      "e\nSpec string `json:\"spec\"`");
  EXPECT_THAT(get_generation_errors(), HasSubstr("v1/types.go:8:6: error: this is not UTF-8"));
  write_kind("// +kubebuilder:default=\"a\\xff\\xc3\\xa9\"\nSpec string `json:\"spec\"`");
  EXPECT_EQ(generate_spec_schema()["default"], "a\uFFFDé");
}

TEST_F(Gen, ReportsValidationErrorsAtTheirMarkers) {
  write_kind("A Port `json:\"a\"`\nB []Port `json:\"b\"`",
             "// +kubebuilder:validation:XValidation:rule=\"self > 0\"\n"
             "// +kubebuilder:validation:XValidation:rule=\"self.size\"\ntype Port int32\n");
  const std::string printed = get_generation_errors();
  EXPECT_THAT(printed, HasSubstr("error: the API server would refuse widgets.example.com: "
                                 "spec.versions[0].schema.openAPIV3Schema.properties[a]."
                                 "x-kubernetes-validations[1].rule: Invalid value: "));
  EXPECT_THAT(printed,
              HasSubstr("\n  // +kubebuilder:validation:XValidation:rule=\"self.size\"\n"));
  EXPECT_THAT(printed, HasSubstr("1 error. Nothing was written."));

  write_kind("// +kubebuilder:validation:Minimum=2\n// +kubebuilder:default=1\nA int `json:\"a\"`");
  EXPECT_THAT(get_generation_errors(),
              ::testing::StartsWith("v1/types.go:9:4: error: the API server would refuse"));
}

TEST_F(Gen, DoesNotRequireTheApprovalAnnotationOfAProtectedGroup) {
  module_.get_files().write_file("v1/types.go", "// +groupName=shop.k8s.io\n" +
                                                    std::string(GoModule::kPreamble) +
                                                    GoModule::format_kind("Widget", ""));
  const ProgramOutput output = run_gen();
  EXPECT_EQ(output.code, 0) << output;
  EXPECT_EQ(output.err, "");
}

TEST_F(Gen, DecorateWritesNoInvalidSchema) {
  write_kind("// +kubebuilder:validation:Pattern=`a+`\nName string `json:\"name\"`");
  ASSERT_EQ(run_gen().code, 0);
  const std::string broken =
      replace_all(value_or_throw(read_file(crd_path_)), "pattern: a+", "pattern: a++");
  module_.get_files().write_file(crd_path_, broken);
  const std::string rules = module_.get_files().write_file(
      "rules.yaml",
      "apiVersion: crdsmith/v1\nkind: Rules\ncrd: widgets.example.com\nfields:\n"
      "- rename: {from: title, to: name}\n");
  const ProgramOutput output =
      run_crdsmith({"decorate", "-f", "out", "--rules", rules, "--in-place"});
  EXPECT_EQ(output.code, 2);
  EXPECT_THAT(output.err, HasSubstr("properties[name].pattern: Invalid value: \"a++\""));
  EXPECT_EQ(value_or_throw(read_file(crd_path_)), broken);
}

TEST_F(Gen, CheckPrintsADiffAndWritesNothing) {
  write_kind("Spec int `json:\"spec\"`");
  EXPECT_EQ(run_gen().out, "out/example.com_widgets.yaml created\n");
  EXPECT_EQ(run_gen({"--check"}).code, 0);
  const std::string before = value_or_throw(read_file(crd_path_));
  write_kind("Spec string `json:\"spec\"`");
  const ProgramOutput output = run_gen({"--check"});
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.out, HasSubstr("\n-            type: integer\n+            type: string\n"));
  EXPECT_EQ(value_or_throw(read_file(crd_path_)), before);
}

TEST_F(Gen, ControllerGenAppliesOutputRulesAndWarnsAboutUnknownMarkers) {
  write_kind("// +optinal\nSpec int `json:\"spec\"`");
  const auto has_crd_file = [&](const std::string& directory) {
    return std::filesystem::exists(
        module_.get_files().get_path(directory + "/example.com_widgets.yaml"));
  };
  const ProgramOutput output = run_crdsmith({"controller-gen", "crd", "paths=./..."});
  EXPECT_EQ(output.code, 0);
  EXPECT_THAT(output.err, HasSubstr("warning: unknown marker +optinal"));
  EXPECT_TRUE(has_crd_file("config/crd"));
  EXPECT_THAT(run_crdsmith({"controller-gen", "crd", "paths=./v1", "output:stdout"}).out,
              ::testing::StartsWith("---\napiVersion"));
  EXPECT_EQ(run_crdsmith({"controller-gen", "crd", "paths={./v1}", "output:stdout",
                          "output:crd:artifacts:config=a b"})
                .out,
            "");
  EXPECT_TRUE(has_crd_file("a b"));
}

TEST_F(Gen, ControllerGenRunsBothGeneratorsInOneCall) {
  write_kind("Spec int `json:\"spec\"`");
  ASSERT_EQ(run_gen().code, 0);
  write_kind("Spec string `json:\"spec\"`");
  const ProgramOutput output =
      run_crdsmith({"controller-gen", "crd", "schemapatch:manifests=out", "paths=./..."});
  ASSERT_EQ(output.code, 0) << output;
  const std::string generated = value_or_throw(
      read_file(module_.get_files().get_path("config/crd/example.com_widgets.yaml")));
  EXPECT_EQ(value_or_throw(read_file(
                module_.get_files().get_path("config/schemapatch/example.com_widgets.yaml"))),
            generated);
  EXPECT_NE(value_or_throw(read_file(crd_path_)), generated);
}

TEST_F(Gen, PatternsSkipDirectoriesThatGoModIgnores) {
  write_kind("");
  module_.get_files().write_file(
      "old/v1/types.go", value_or_throw(read_file(module_.get_files().get_path("v1/types.go"))));
  EXPECT_THAT(get_generation_errors(), HasSubstr("must contain unique version names"));
  module_.get_files().write_file(
      "go.mod",
      value_or_throw(read_file(module_.get_files().get_path("go.mod"))) + "\nignore ./old\n");
  EXPECT_EQ(run_gen().code, 0);
}

}  // namespace
}  // namespace crdsmith::testing

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "gen_fixture.hpp"
#include "operations/generate.hpp"
#include "support/random/random.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

// Returns `marker` with one error in its name or in the separator after its name.
std::string misspell_marker(std::string marker, Random& random) {
  const std::size_t name_length = markers::get_candidate_names(marker).first.size();
  const std::size_t index = random.pick_random_index(name_length - 1);
  switch (random.pick_random_index(5)) {
    case 0:
      return marker.erase(index, 1);
    case 1:
      std::swap(marker[index], marker[index + 1]);
      return marker;
    case 2:
      return to_lowercase(marker.substr(0, name_length)) + marker.substr(name_length);
    case 3:
      return replace_all(marker, "validation:", "");
    default:
      if (name_length < marker.size()) marker[name_length] = ':';
      return marker;
  }
}

TEST_F(Gen, EverySuggestedMarkerGeneratesAValidCrd) {
  Random random(1);
  std::vector<std::string> markers(1500);
  std::vector<std::string> types(markers.size());
  for (std::size_t index = 0; index < markers.size(); ++index) {
    const std::string marker =
        random.draw_boolean_with_odds(3)
            ? random.pick_text({"optional", "nullable", "listType=set", "listType=atomic",
                                "listMapKey=name", "mapType=atomic", "kubebuilder:default=5",
                                "kubebuilder:default=a", "kubebuilder:storageversion",
                                "k8s:maxItems=2", "kubebuilder:title=a", "groupName=a.b"})
            : "kubebuilder:validation:" +
                  random.pick_text({"MaxLength=3", "MaxItems=3", "Minimum=1", "Maximum=1.5",
                                    "MinProperties=1", "UniqueItems=true", "Pattern=a", "Required",
                                    "items:MaxLength=3", "items:Maximum=3", "MaxItems=many",
                                    "XValidation:rule=true", "AtMostOneOf=a;b"});
    markers[index] = misspell_marker(marker, random);
    types[index] = random.pick_text({"string", "*int32", "bool", "[]string", "[]int64", "[]Item",
                                     "Item", "map[string]string", "Names", "[]byte", "[][]string",
                                     "metav1.Time", "[]metav1.Duration", "*Names"});
  }
  // The marker of field `index` is on line 8 + 2 * index.
  const auto write_fields = [&] {
    std::string fields;
    for (std::size_t index = 0; index < markers.size(); ++index) {
      fields += fmt::format("// {0}{1}\nF{2} {3} `json:\"f{2}\"`\n",
                            markers[index].empty() ? "" : "+", markers[index], index, types[index]);
    }
    write_kind(fields, "type Item struct { Name string `json:\"name\"` }\ntype Names []string\n");
  };
  write_fields();
  const Value report = run_gen({"-o", "json"}).parse_stdout();
  std::ranges::fill(markers, "");
  constexpr std::string_view kPrefix = "did you mean +";
  std::size_t suggestion_count = 0;
  for (const Value& diagnostic : report["diagnostics"].items()) {
    const std::string& hint = diagnostic["hint"].text();
    if (!hint.starts_with(kPrefix)) continue;
    markers.at((diagnostic["line"].integer() - 8) / 2) =
        hint.substr(kPrefix.size(), hint.size() - kPrefix.size() - 1);
    ++suggestion_count;
  }
  EXPECT_GT(suggestion_count, 300);
  write_fields();
  const ProgramOutput output = run_gen();
  EXPECT_EQ(output.code, 0);
  EXPECT_EQ(output.err.substr(0, 3000), "");
}

TEST_F(Gen, ReportsMarkerAndValidationErrorsInOneRun) {
  write_kind(R"(// +kubebuilder:validation:UniqueItems:true
A []string `json:"a"`
// +kubebuilder:validation:UniqueItems=true
B []string `json:"b"`
// +kubebuilder:validation:items:Pattern=`a++`
// +optinal
C []string `json:"c"`
// +kubebuilder:validation:MaxLenght=1
D int32 `json:"d"`)");
  const Value report = run_gen({"-o", "json"}).parse_stdout();
  std::vector<std::pair<std::int64_t, std::string>> hints;
  for (const Value& diagnostic : report["diagnostics"].items())
    hints.emplace_back(diagnostic["line"].integer(), diagnostic["hint"].text());
  using ::testing::Pair;
  EXPECT_THAT(hints,
              ::testing::ElementsAre(
                  Pair(8, "did you mean +listType=set?"), Pair(10, "replace it with +listType=set"),
                  Pair(12, ""), Pair(13, "did you mean +optional?"),
                  Pair(15, HasSubstr("MaxLength is similar, but the marker requires type"))));
}

TEST_F(Gen, OmitsValidationErrorsThatFollowFromAnotherError) {
  for (const char* fields : {
           "// +listType=map\n// +listMapKy=name\nA []Item `json:\"a\"`",
           "// +kubebuilder:validation:Schemaless\n// +kubebuilder:validation:Typ=string\nA Item "
           "`json:\"a\"`",
           "// +kubebuilder:validation:XValidation:rule=\"self.b > 0\"\nA struct { B int } "
           "`json:\"a\"`",
           "// +kubebuilder:default={b: 1}\nA struct { B Missing `json:\"b\"` } `json:\"a\"`",
       }) {
    write_kind(fields, "type Item struct { Name string `json:\"name\"` }\n");
    EXPECT_THAT(get_generation_errors(), HasSubstr("1 error.")) << fields;
  }
}

TEST_F(Gen, AcceptsMarkersOnCommentedOutCode) {
  write_kind("Spec Spec `json:\"spec\"`", R"(
type Spec struct {
	// +kubebuilder:validation:MaxLength=5
	// Old *string

	// The next group is prose.

	A int `json:"a"`

	// Tombstone: never reuse this name.
	// +optional
	// +optinal
	// B string `json:"b,omitempty"`
}

// +kubebuilder:subresource:status
// type Gadget struct {
// }
)");
  EXPECT_EQ(run_gen().err, "");
  EXPECT_EQ(generate_spec_schema(),
            from_yaml("{type: object, required: [a], properties: {a: {type: integer}}}"));
}

TEST_F(Gen, WarnsIfAMarkerOnCommentedOutCodeIsReadForTheNextField) {
  write_kind(R"(// +kubebuilder:validation:MaxLength=5
// +kubebuilder:validation:Maximum=5
// Old string `json:"old"`

Spec int `json:"spec"`)");
  EXPECT_THAT(run_gen().err,
              HasSubstr("warning: +kubebuilder:validation:Maximum is above commented-out code"));
  EXPECT_EQ(generate_spec_schema(), from_yaml("{type: integer, maximum: 5}"));
}

TEST_F(Gen, MisusedMarkersCanBeWarningsOrIgnored) {
  write_kind("// +optinal\nSpec int `json:\"spec\"` // +optional");
  const ProgramOutput warned = run_gen({"--unknown-markers", "warn"});
  EXPECT_EQ(warned.code, 0);
  EXPECT_THAT(warned.err, ::testing::AllOf(HasSubstr("warning: unknown marker +optinal"),
                                           HasSubstr("warning: +optional has no effect here")));
  const ProgramOutput ignored = run_gen({"--unknown-markers", "ignore"});
  EXPECT_EQ(ignored.code, 0);
  EXPECT_EQ(ignored.err, "");
}

TEST(MarkerMisuse, ExcludesTheMarkersOfGeneratorsThatAreNotRegistered) {
  const std::vector<operations::GeneratorOptions> all_options = {
      generators::CrdOptions(), generators::DeepCopyOptions(), generators::RbacOptions(),
      generators::WebhookOptions(), generators::ApplyConfigurationOptions()};
  std::vector<markers::Registry> registries;
  registries.reserve(all_options.size());
  for (const auto& options : all_options)
    registries.push_back(operations::make_marker_registry(options));
  for (const markers::Registry& owner : registries) {
    for (const markers::MarkerDefinition& definition : owner.get_definitions()) {
      const std::string text = "+" + replace_all(markers::format_usage(definition), "[", "");
      for (const markers::Registry& registry : registries) {
        if (registry.find_definition(text.substr(1)) != nullptr) continue;
        EXPECT_FALSE(markers::diagnose_misuse(registry, {nullptr, text}, definition.targets, {}))
            << text;
      }
    }
  }
}

}  // namespace
}  // namespace crdsmith::testing

#include "generators/crd_size_limit.hpp"

#include "generators/gen_fixture.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

class CrdSizeLimit : public Gen {
 protected:
  CrdSizeLimit() {
    write_kind("// Spec is shallow. It has details.\nSpec Spec `json:\"spec\"`", R"(
type Spec struct {
	// Selector is local, e.g. for <a> & "b". It has details.
	Selector metav1.LabelSelector `json:"selector"`
}
)");
  }

  // Generates the CRD with the size limit `max_bytes`, stores it in `crd_`, and returns the
  // summary.
  Value generate_crd_with_size_limit(std::size_t max_bytes) {
    const ProgramOutput output =
        run_gen({"--max-crd-bytes", std::to_string(max_bytes), "-o", "json"});
    EXPECT_EQ(output.code, 0) << output;
    crd_ = from_yaml(read_module_file(crd_path_));
    const Value results = output.parse_stdout();
    return results["truncated"].items().empty() ? Value() : results["truncated"].items()[0];
  }

  const Value& get_spec_schema() const {
    return crd_["spec"]["versions"].items()[0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
  }

  Value crd_;
};

TEST_F(CrdSizeLimit, ACrdThatFitsIsUnchanged) {
  ASSERT_EQ(run_gen().code, 0);
  const Value original = from_yaml(read_module_file(crd_path_));
  EXPECT_TRUE(generate_crd_with_size_limit(generators::compute_applied_size(original)).is_null());
  EXPECT_EQ(crd_, original);
  EXPECT_EQ(run_gen({"--max-crd-bytes", "256Ki", "--check"}).code, 0);
}

TEST_F(CrdSizeLimit, ReducesImportedAndDeepDescriptionsFirst) {
  generate_crd_with_size_limit(1U << 20U);
  Value summary = generate_crd_with_size_limit(generators::compute_applied_size(crd_) - 1);
  EXPECT_EQ(summary["imported"], from_yaml("{shortened: 1, removed: 0}"));
  EXPECT_THAT(to_json(crd_),
              HasSubstr("\"operator represents a key's relationship to a set of values.\""));
  // Each iteration lowers the size limit to force at least one more description change, until a
  // local description is shortened.
  while (summary["local"]["shortened"].integer() == 0 && !HasFailure()) {
    summary = generate_crd_with_size_limit(summary["bytes"].integer() - 1);
    EXPECT_EQ(summary["bytes"].integer(), generators::compute_applied_size(crd_));
  }
  const Value& selector = get_spec_schema()["properties"]["selector"];
  EXPECT_THAT(to_json(selector["properties"]), ::testing::Not(HasSubstr("description")));
  EXPECT_EQ(selector["description"].text(), "Selector is local, e.g. for <a> & \"b\".");
  EXPECT_EQ(get_spec_schema()["description"].text(), "Spec is shallow. It has details.");
}

TEST_F(CrdSizeLimit, TheSmallestResultHasNoDescriptions) {
  ASSERT_EQ(run_gen({"--max-desc-len", "0"}).code, 0);
  const Value expected = from_yaml(read_module_file(crd_path_));
  const std::size_t min_bytes = generators::compute_applied_size(expected);
  generate_crd_with_size_limit(min_bytes);
  EXPECT_EQ(crd_, expected);
  const ProgramOutput output = run_gen({"--max-crd-bytes", std::to_string(min_bytes - 1)});
  EXPECT_EQ(output.code, 2);
  EXPECT_THAT(output.err, HasSubstr("widgets.example.com takes " + std::to_string(min_bytes) +
                                    " bytes without descriptions"));
}

TEST_F(CrdSizeLimit, KeepsAFieldOrDefaultNamedDescription) {
  write_kind(
      "// A comment.\n// +kubebuilder:default={description: kept}\nSpec Spec `json:\"spec\"`",
      "type Spec struct {\n// A comment.\nDescription string `json:\"description\"`\n}\n");
  ASSERT_EQ(run_gen({"--max-desc-len", "0"}).code, 0);
  const Value expected = from_yaml(read_module_file(crd_path_));
  generate_crd_with_size_limit(generators::compute_applied_size(expected));
  EXPECT_EQ(crd_, expected);
}

TEST_F(CrdSizeLimit, RejectsAnInvalidSize) {
  for (const char* size : {"0", "-1", "256KB", "Ki", "1.5Mi"})
    EXPECT_THAT(run_gen({"--max-crd-bytes", size}).err, HasSubstr("expected a positive size"));
}

}  // namespace
}  // namespace crdsmith::testing

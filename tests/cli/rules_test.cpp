#include <gmock/gmock.h>

#include "encoding/yaml/yaml_writer.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

class RulesCommands : public ::testing::Test {
 protected:
  ProgramOutput run_command_on_objects(const std::string& command, const std::string& file,
                                       const std::vector<std::string>& flags = {}) {
    std::vector<std::string> arguments = {kCrdsmith, command, "-f",     file,
                                          "--rules", rules_,  "--crds", crd_};
    arguments.append_range(flags);
    return run_program(arguments);
  }

  TemporaryDirectory files_;
  std::string rules_ = files_.write_file("rules.yaml", format_field_rules_file(get_gadget_rules()));
  std::string crd_ =
      files_.write_file("crd.yaml", "# Mine.\n" + to_yaml(make_gadget_crd(make_gadget_schema())));
  std::string head_ = "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: g}\nspec:\n";
};

TEST_F(RulesCommands, DecorateInPlaceWritesThePrintedOutput) {
  const auto decorate = [&](const std::string& flag) {
    return run_program({kCrdsmith, "decorate", "-f", crd_, "--rules", rules_, flag});
  };
  const ProgramOutput printed = decorate("--versions=v1,v2");
  EXPECT_THAT(printed.out, ::testing::StartsWith("# Mine.\n"));
  EXPECT_EQ(decorate("--check").code, 1);
  EXPECT_EQ(decorate("--in-place").code, 0);
  EXPECT_EQ(value_or_throw(read_file(crd_)), printed.out);
  EXPECT_EQ(decorate("--check").code, 0);
}

TEST_F(RulesCommands, NormalizeInPlaceKeepsCommentsAndOtherKinds) {
  const std::string other = "kind: ConfigMap # Not ours.\n---\n";
  const std::string file = files_.write_file(
      "g.yaml", other + head_ + "  # Enough.\n  count: 2 # For now.\n  project: projects/p\n");
  const ProgramOutput checked = run_command_on_objects("normalize", file, {"--check"});
  EXPECT_EQ(checked.code, 1);
  EXPECT_THAT(checked.out, HasSubstr("g.yaml:8:3: Gadget g: spec.count is deprecated"));
  EXPECT_EQ(run_command_on_objects("normalize", file, {"--in-place"}).code, 0);
  EXPECT_EQ(value_or_throw(read_file(file)),
            other + head_ + "  # Enough.\n  size: 2 # For now.\n  project: p\n");
  EXPECT_EQ(run_command_on_objects("normalize", file, {"--check"}).code, 0);
}

TEST_F(RulesCommands, ConflictingFieldsChangeNoFile) {
  const std::string valid_file = files_.write_file("in/a.yaml", head_ + "  count: 1\n");
  files_.write_file("in/b.yaml", head_ + "  count: 1\n  size: 2\n");
  const ProgramOutput output =
      run_command_on_objects("normalize", files_.get_path("in"), {"--in-place"});
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.err, HasSubstr("spec.count and spec.size disagree"));
  EXPECT_EQ(value_or_throw(read_file(valid_file)), head_ + "  count: 1\n");
}

TEST_F(RulesCommands, RestoreUndoesNormalize) {
  const std::string original = files_.write_file("g.yaml", head_ + "  id: a\n");
  const std::string normalized = run_command_on_objects("normalize", original).out;
  EXPECT_EQ(from_yaml(normalized), make_gadget_object("{idRef: {external: a}, region: north}"));
  EXPECT_EQ(from_yaml(run_command_on_objects("restore", files_.write_file("m.yaml", normalized),
                                             {"--original", original})
                          .out),
            make_gadget_object("{id: a}"));
}

}  // namespace
}  // namespace crdsmith::testing

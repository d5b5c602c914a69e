#include <fmt/format.h>
#include <gmock/gmock.h>

#include "project.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

struct WritingCommand {
  std::string command;
  std::string input;  // Selects the initial content of out/example.com_gadgets.yaml.
};

std::ostream& operator<<(std::ostream& stream, const WritingCommand& writer) {
  return stream << writer.command;
}

class FileWriting : public ::testing::TestWithParam<WritingCommand> {
 protected:
  FileWriting() {
    fs::create_directory(project_.get_files().get_path("out"));
    fs::create_symlink("../real/file", link_);
  }

  Project project_;
  const std::string before_ =
      value_or_throw(read_file(project_.get_files().get_path(GetParam().input + ".yaml")));
  const std::string file_ = project_.get_files().write_file("real/file", before_);
  const std::string link_ = project_.get_files().get_path("out/example.com_gadgets.yaml");
};

TEST_P(FileWriting, PreservesTheModeAndTheSymlink) {
  fs::permissions(file_, fs::perms(0751));
  const ProgramOutput output = project_.run_shell("umask 077; crdsmith " + GetParam().command);
  EXPECT_EQ(output.code, 0) << output;
  EXPECT_NE(value_or_throw(read_file(file_)), before_);
  EXPECT_EQ(fs::status(file_).permissions(), fs::perms(0751));
  EXPECT_TRUE(fs::is_symlink(link_));
}

TEST_P(FileWriting, LeavesTheFileUnchangedOnAFullDisk) {
  // `ulimit -f` does not apply to a pipe.
  const ProgramOutput output = project_.run_shell(
      fmt::format("(ulimit -f 0; crdsmith {}; echo exit $?) 2>&1 | cat", GetParam().command));
  EXPECT_THAT(output.out, HasSubstr("example.com_gadgets.yaml: File too large\nexit 3\n"));
  EXPECT_EQ(value_or_throw(read_file(file_)), before_);
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(project_.get_files().get_path("real"))),
            1);
}

INSTANTIATE_TEST_SUITE_P(
    Commands, FileWriting,
    ::testing::Values(
        WritingCommand{"gen ./v1 --output-dir out", "crds"},
        WritingCommand{"patch ./v1 --manifests out", "crds"},
        WritingCommand{"decorate -i -f out --rules rules.yaml", "crds"},
        WritingCommand{"normalize -i -f out --rules rules.yaml --crds crds.yaml", "legacy"},
        WritingCommand{"convert -i -f out --to v2 --rules rules.yaml --crds crds.yaml", "objects"},
        WritingCommand{"check crds.yaml next.yaml --update-baseline --baseline out/*",
                       "baseline"}));

TEST(OutputWriting, CreatesTheTargetOfADanglingSymlink) {
  const Project project;
  fs::create_symlink("real/file", project.get_files().get_path("example.com_gadgets.yaml"));
  EXPECT_EQ(project.run_shell("crdsmith gen ./v1 --output-dir .").code, 0);
  EXPECT_THAT(value_or_throw(read_file(project.get_files().get_path("real/file"))),
              HasSubstr("kind: Gadget"));
}

TEST(OutputWriting, AFailedWriteToStandardOutputIsAnError) {
  const ProgramOutput output = Project().run_shell(
      "(ulimit -f 0; crdsmith owners -f objects.yaml -o json >log; echo exit $?) 2>&1 | cat");
  EXPECT_EQ(output.out, "error: cannot write to standard output: File too large\nexit 3\n");
}

}  // namespace
}  // namespace crdsmith::testing

#include "base/file_change.hpp"

#include <gtest/gtest.h>

#include "base/file.hpp"
#include "support/printers.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

TEST(FileChange, FollowsSymlinksAndWritesAtomically) {
  const TemporaryDirectory files;
  const std::string real = files.write_file("real", "old");
  std::filesystem::create_symlink(real, files.get_path("link"));
  std::vector changes = {value_or_throw(FileChange::prepare_write(files.get_path("link"), "new")),
                         value_or_throw(FileChange::prepare_write(real + "/below", "x"))};
  EXPECT_FALSE(write_changes(changes));
  EXPECT_EQ(value_or_throw(read_file(real)), "old");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(files.get_path())), 2);

  changes.pop_back();
  value_or_throw(write_changes(changes));
  EXPECT_EQ(value_or_throw(read_file(real)), "new");
  EXPECT_TRUE(std::filesystem::is_symlink(files.get_path("link")));
}

}  // namespace
}  // namespace crdsmith::testing

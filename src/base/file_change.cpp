#include "base/file_change.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <vector>

#include "base/file.hpp"

namespace crdsmith {
namespace {

namespace fs = std::filesystem;

struct StagedFile {
  fs::path temporary;
  fs::path target;
};

std::unexpected<Error> make_write_error(const fs::path& path, const std::string& reason) {
  return make_incomplete_error(fmt::format("cannot write {}: {}", path.string(), reason));
}

// Returns the file that a write to `path` would modify, following dangling symlinks too. Creates
// its parent directories.
Result<fs::path> resolve_write_target(const fs::path& path) {
  constexpr int kMaxSymlinkCount = 40;
  std::error_code error;
  std::error_code ignored_error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  for (int symlink_count = 0; !error && fs::is_symlink(target, ignored_error); ++symlink_count) {
    if (symlink_count == kMaxSymlinkCount)
      return make_write_error(path, "too many levels of symbolic links");
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target), error);
  }
  if (!error) fs::create_directories(target.parent_path(), error);
  if (error) return make_write_error(path, error.message());
  return target;
}

Result<> stage_change(const FileChange& change, std::vector<StagedFile>& staged) {
  constexpr mode_t kNewFileMode = 0666;
  const fs::path target = TRY(resolve_write_target(change.path));
  struct stat old_status{};
  const bool exists = stat(target.c_str(), &old_status) == 0;
  if (exists && !S_ISREG(old_status.st_mode))
    return make_write_error(change.path, "it is not a regular file");
  // The file name is random because a killed process does not remove its temporary file, and
  // process IDs are reused in a container.
  static const unsigned kRunId = std::random_device()();
  const fs::path temporary =
      target.parent_path() / fmt::format(".crdsmith-{:x}-{}.tmp", kRunId, staged.size());
  const FileDescriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                 exists ? S_IRUSR | S_IWUSR : kNewFileMode));
  if (!file) return make_write_error(change.path, format_errno());
  staged.emplace_back(temporary, target);
  if (exists) {
    std::ignore = fchown(file.get_fd(), old_status.st_uid, old_status.st_gid);
    fchmod(file.get_fd(), old_status.st_mode);
  }
  // A network file system reports a full disk only when a descriptor is closed.
  if (!write_all_bytes(file.get_fd(), change.new_content) ||
      close(fcntl(file.get_fd(), F_DUPFD_CLOEXEC, 0)) != 0)
    return make_write_error(change.path, format_errno());
  return {};
}

Result<> stage_and_replace_files(std::span<const FileChange> changes,
                                 std::vector<StagedFile>& staged) {
  for (const FileChange& change : changes) {
    if (change.has_changes()) TRY(stage_change(change, staged));
  }
  for (const auto& [temporary, target] : staged) {
    if (rename(temporary.c_str(), target.c_str()) != 0)
      return make_write_error(target, format_errno());
  }
  return {};
}

}  // namespace

Result<FileChange> FileChange::prepare_write(fs::path path, std::string content) {
  FileChange change{.path = std::move(path), .new_content = std::move(content)};
  if (std::error_code error; fs::exists(change.path, error))
    change.old_content = TRY(read_file(change.path));
  return change;
}

Result<> write_changes(std::span<const FileChange> changes) {
  std::vector<StagedFile> staged;
  Result<> result = stage_and_replace_files(changes, staged);
  if (!result) {
    for (const StagedFile& file : staged) unlink(file.temporary.c_str());
  }
  return result;
}

}  // namespace crdsmith

#include "rollout/backup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "base/option_name.hpp"
#include "base/time.hpp"
#include "client/request.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::rollout {
namespace {

// The final "." makes a path through a regular file fail with ENOTDIR.
std::filesystem::path get_directory(const std::filesystem::path& file) {
  return file.parent_path() / ".";
}

}  // namespace

BackupFile::BackupFile(const std::filesystem::path& file)
    : path_(file.empty() ? make_default_file_name() : file) {}

std::filesystem::path BackupFile::make_default_file_name() {
  return fmt::format("crdsmith-backup-{}-{}.json",
                     get_current_timestamp().time_since_epoch().count(), getpid());
}

Result<> BackupFile::check_write_access() const {
  const std::scoped_lock lock(mutex_);
  std::error_code ignored;
  if (std::filesystem::is_directory(path_, ignored)) {
    errno = EISDIR;
  } else if (access(get_directory(path_).c_str(), W_OK | X_OK) == 0) {
    return {};
  }
  Error error = make_write_error();
  error.kind = Error::Kind::Refused;
  return std::unexpected(std::move(error));
}

Result<> BackupFile::save(Value object) {
  std::string revision =
      fmt::format("{} {} {}", k8s::get_uid(object), k8s::get_resource_version(object),
                  object["apiVersion"].text());
  // With its old resourceVersion, restoring the object would conflict.
  object.ensure("metadata").erase("resourceVersion");
  const std::string line = to_json(object) + "\n";

  const std::scoped_lock lock(mutex_);
  if (saved_revisions_.contains(revision)) return {};
  if (!file_) TRY(create_file());
  if (!write_all_bytes(file_.get_fd(), line) || fdatasync(file_.get_fd()) != 0) {
    Error error = make_write_error();
    // A partial line would make the whole file unreadable.
    std::ignore = ftruncate(file_.get_fd(), static_cast<off_t>(byte_count_));
    return std::unexpected(std::move(error));
  }
  byte_count_ += line.size();
  saved_revisions_.insert(std::move(revision));
  return {};
}

std::string BackupFile::get_location() const {
  const std::scoped_lock lock(mutex_);
  return path_.string();
}

std::size_t BackupFile::get_object_count() const {
  const std::scoped_lock lock(mutex_);
  return saved_revisions_.size();
}

Result<> BackupFile::create_file() {
  for (int number = 1;; ++number) {
    const std::string name =
        number == 1 ? path_.string() : fmt::format("{}.{}", path_.string(), number);
    const int descriptor =
        open(name.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) return std::unexpected(make_write_error());
    file_ = FileDescriptor(descriptor);
    path_ = name;
    break;
  }
  const FileDescriptor directory(open(get_directory(path_).c_str(), O_RDONLY | O_CLOEXEC));
  if (directory) fsync(directory.get_fd());
  return {};
}

Error BackupFile::make_write_error() const {
  const std::string reason = format_errno();
  return make_incomplete_error(
             fmt::format("cannot write the backup {}: {}", path_.string(), reason),
             "name a file in a writable directory with " + format_option("backup"))
      .error();
}

}  // namespace crdsmith::rollout

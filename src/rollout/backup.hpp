#pragma once

#include <cstddef>
#include <filesystem>
#include <mutex>
#include <set>
#include <string>

#include "base/file.hpp"
#include "value/value.hpp"

namespace crdsmith::rollout {

// Receives objects before they are converted or lose data. Implementations are thread-safe.
class BackupSink {
 public:
  virtual ~BackupSink() = default;

  // Returns a Refused error if `save` would fail. Creates no file.
  virtual Result<> check_write_access() const = 0;
  // `object` is durable when this returns.
  virtual Result<> save(Value object) = 0;
  // Returns the location of the saved objects, for messages.
  virtual std::string get_location() const = 0;
};

// Writes one JSON object per line, as input for `kubectl replace`. The file is created on first use
// with mode 0600. If the file already exists, as after an interrupted run, a number is appended.
class BackupFile : public BackupSink {
 public:
  // An empty `file` selects a new file name in the working directory.
  explicit BackupFile(const std::filesystem::path& file);

  static std::filesystem::path make_default_file_name();

  Result<> check_write_access() const override;
  Result<> save(Value object) override;
  std::string get_location() const override;

  std::size_t get_object_count() const;

 private:
  Result<> create_file();
  Error make_write_error() const;

  std::filesystem::path path_;
  mutable std::mutex mutex_;
  FileDescriptor file_;
  std::size_t byte_count_ = 0;
  std::set<std::string> saved_revisions_;
};

}  // namespace crdsmith::rollout

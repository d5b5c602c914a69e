#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace crdsmith {

inline constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20U;

// The name of standard input in messages.
inline constexpr const char* kStdinName = "<stdin>";

// Owns a file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get_fd() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// Returns the message for the current value of errno.
std::string format_errno();

// Reads to end of file. Fails if the size exceeds kMaxFileBytes. `name` is used in error messages.
Result<std::string> read_all_bytes(int descriptor, std::string_view name);
Result<std::string> read_file(const std::filesystem::path& path);

// Returns false and sets errno on failure.
bool write_all_bytes(int descriptor, std::string_view bytes);

}  // namespace crdsmith

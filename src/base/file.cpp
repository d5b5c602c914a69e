#include "base/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/size_limit.hpp"

namespace crdsmith {

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string format_errno() { return std::generic_category().message(errno); }

Result<std::string> read_all_bytes(int descriptor, std::string_view name) {
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && std::cmp_greater(status.st_size, kMaxFileBytes))
    return make_file_size_error(name);
  std::string bytes;
  // Reserves one byte more than the file size, so that end of file is detected without a
  // reallocation.
  bytes.reserve(status.st_size + 1);
  for (ssize_t count = 1; count != 0;) {
    const std::size_t size = bytes.size();
    if (size == bytes.capacity()) reserve_read_buffer(bytes);
    bytes.resize_and_overwrite(bytes.capacity(), [&](char* data, std::size_t capacity) {
      count = read(descriptor, data + size, capacity - size);
      return size + std::max<ssize_t>(count, 0);
    });
    if (count < 0 && errno != EINTR)
      return make_bad_input_error(fmt::format("{}: {}", name, format_errno()));
    if (bytes.size() > kMaxFileBytes) return make_file_size_error(name);
  }
  return bytes;
}

Result<std::string> read_file(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return make_bad_input_error(fmt::format("{}: {}", path.string(), format_errno()));
  return read_all_bytes(file.get_fd(), path.string());
}

bool write_all_bytes(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace crdsmith

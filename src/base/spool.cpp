#include "base/spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"

namespace crdsmith {
namespace {

constexpr std::size_t kMaxPendingBytes = std::size_t{1} << 20U;

std::unexpected<Error> make_spool_error(std::string_view verb) {
  return make_incomplete_error(fmt::format("cannot {} a temporary file: {}", verb, format_errno()),
                               "set TMPDIR to a writable directory with free space");
}

}  // namespace

Result<> Spool::append_bytes(std::string_view bytes) {
  if (pending_.size() + bytes.size() < kMaxPendingBytes) {
    pending_ += bytes;
    return {};
  }
  if (!file_) {
    const std::string directory = get_environment_variable("TMPDIR");
    std::string path = (directory.empty() ? "/tmp" : directory) + "/crdsmith-XXXXXX";
    file_ = FileDescriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file_) return make_spool_error("create");
    unlink(path.c_str());
  }
  if (!write_all_bytes(file_.get_fd(), pending_) || !write_all_bytes(file_.get_fd(), bytes))
    return make_spool_error("write");
  file_size_ += pending_.size() + bytes.size();
  pending_.clear();
  return {};
}

Result<std::string> Spool::read_range(std::size_t offset, std::size_t count) const {
  std::string bytes(offset < file_size_ ? std::min(count, file_size_ - offset) : 0, '\0');
  if (!bytes.empty() && std::cmp_not_equal(pread(file_.get_fd(), bytes.data(), bytes.size(),
                                                 static_cast<off_t>(offset)),
                                           bytes.size())) {
    return make_spool_error("read");
  }
  if (bytes.size() < count && offset < size())
    bytes.append(pending_, offset + bytes.size() - file_size_, count - bytes.size());
  return bytes;
}

Result<> Spool::for_each_chunk(const std::function<Result<>(std::string_view)>& visit) const {
  for (std::size_t offset = 0; offset < size(); offset += kMaxPendingBytes)
    TRY(visit(TRY(read_range(offset, kMaxPendingBytes))));
  return {};
}

}  // namespace crdsmith

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/ordered_thread_pool.hpp"
#include "base/spool.hpp"
#include "cli/output/console.hpp"

namespace crdsmith::cli {

// Prints a single object unwrapped, and several as a List. It writes nothing before
// `finish_output`, so a failed run prints no partial output. Large output is buffered in a
// temporary file.
class ObjectPrinter {
 public:
  explicit ObjectPrinter(Format format);

  Result<> add_object(Value object);
  Result<> finish_output();

 private:
  Result<> submit_objects();

  Format format_;
  std::size_t object_count_ = 0;
  std::vector<Value> objects_;  // Not yet submitted to `serializers_`.
  std::size_t object_bytes_ = 0;
  Spool spool_;
  OrderedThreadPool<std::string> serializers_;
};

}  // namespace crdsmith::cli

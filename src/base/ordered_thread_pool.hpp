#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <utility>

#include "base/error.hpp"
#include "base/thread_pool.hpp"

namespace crdsmith {

// Runs jobs on all cores, and passes their outputs to `consume` on the submitting thread, in the
// order of submission. The number of unconsumed jobs is bounded.
template <class Output>
class OrderedThreadPool {
 public:
  explicit OrderedThreadPool(std::function<Result<>(Output)> consume)
      : consume_(std::move(consume)) {}

  // `submit_job` and `wait_for_jobs` return the first error of a job or of `consume`. Later outputs
  // are then discarded.
  Result<> submit_job(std::move_only_function<Result<Output>()> job) {
    std::packaged_task<Result<Output>()> task(std::move(job));
    pending_.push_back(task.get_future());
    pool_.submit_job(std::move(task));
    return consume_until(max_pending_count_);
  }
  Result<> wait_for_jobs() { return consume_until(0); }

 private:
  Result<> consume_until(std::size_t pending_count) {
    for (; pending_.size() > pending_count; pending_.pop_front()) {
      if (Result<> result = pending_.front().get().and_then(consume_); !result) {
        pending_.clear();
        return result;
      }
    }
    return {};
  }

  std::function<Result<>(Output)> consume_;
  std::size_t max_pending_count_ = 8 * get_core_count();
  std::deque<std::future<Result<Output>>> pending_;
  ThreadPool pool_{get_core_count(), max_pending_count_ + 1};
};

}  // namespace crdsmith

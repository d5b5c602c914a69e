#include "base/thread_pool.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace crdsmith {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  job_added_.notify_all();
}

void ThreadPool::submit_job(Job job) {
  std::unique_lock lock(mutex_);
  // Waits until the queue is half empty, to avoid a context switch for each job.
  if (jobs_.size() >= max_queue_length_)
    queue_half_empty_.wait(lock, [&] { return jobs_.size() <= max_queue_length_ / 2; });
  jobs_.push_back(std::move(job));
  if (jobs_.size() > idle_count_ && threads_.size() < max_thread_count_)
    threads_.emplace_back([this] { run_worker(); });
  job_added_.notify_one();
}

void ThreadPool::run_worker() {
  while (true) {
    std::unique_lock lock(mutex_);
    ++idle_count_;
    job_added_.wait(lock, [&] { return is_stopping_ || !jobs_.empty(); });
    --idle_count_;
    if (jobs_.empty()) return;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    if (jobs_.size() == max_queue_length_ / 2) queue_half_empty_.notify_all();
    lock.unlock();
    job();
  }
}

std::size_t get_core_count() {
  // Under `ulimit -v`, the stacks of many threads would exhaust the address space.
  constexpr rlim_t kAddressSpacePerThread = rlim_t{64} << 20U;
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::max<rlim_t>(1, std::min<rlim_t>(std::thread::hardware_concurrency(),
                                              address_space.rlim_cur / kAddressSpacePerThread));
}

void for_each_index(std::size_t count, std::size_t max_thread_count,
                    const std::function<void(std::size_t)>& visit) {
  if (count == 1) {
    visit(0);
    return;
  }
  ThreadPool pool(max_thread_count, count);
  for (std::size_t index = 0; index < count; ++index) {
    pool.submit_job([&visit, index] { visit(index); });
  }
}

}  // namespace crdsmith

#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace crdsmith {

// Runs jobs on up to `max_thread_count` threads, which start on demand. The destructor waits for
// all jobs.
class ThreadPool {
 public:
  using Job = std::move_only_function<void()>;

  // `submit_job` blocks while `max_queue_length` jobs are queued, which bounds the memory usage of
  // the queue.
  ThreadPool(std::size_t max_thread_count, std::size_t max_queue_length)
      : max_thread_count_(max_thread_count), max_queue_length_(max_queue_length) {}
  ~ThreadPool();

  void submit_job(Job job);

 private:
  void run_worker();

  const std::size_t max_thread_count_;
  const std::size_t max_queue_length_;
  std::mutex mutex_;
  std::condition_variable job_added_;
  std::condition_variable queue_half_empty_;
  std::deque<Job> jobs_;
  std::size_t idle_count_ = 0;
  bool is_stopping_ = false;
  std::vector<std::jthread> threads_;
};

std::size_t get_core_count();

// Calls `visit` with each index in [0, count), on up to `max_thread_count` threads.
void for_each_index(std::size_t count, std::size_t max_thread_count,
                    const std::function<void(std::size_t)>& visit);

}  // namespace crdsmith

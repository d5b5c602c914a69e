#include "webhook/memory.hpp"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <new>
#include <utility>

namespace crdsmith::webhook {
namespace {

constexpr std::size_t kChunkHeaderBytes = sizeof(std::size_t);
constexpr int kMaxRetainedBytes = 4 << 20;

constinit thread_local AllocationLimit* active_limit = nullptr;

std::size_t get_chunk_size(void* block) { return malloc_usable_size(block) + kChunkHeaderBytes; }

}  // namespace

bool MemoryReservation::reserve_total_bytes(std::size_t byte_count) {
  if (byte_count <= byte_count_) return true;
  const std::size_t limit_bytes =
      pool_.limit_bytes_ + (byte_count <= pool_.small_bytes_ ? pool_.headroom_bytes_ : 0);
  const std::size_t added_bytes = byte_count - byte_count_;
  std::size_t reserved_bytes = pool_.reserved_bytes_;
  do {
    if (added_bytes > limit_bytes || reserved_bytes > limit_bytes - added_bytes) return false;
  } while (
      !pool_.reserved_bytes_.compare_exchange_weak(reserved_bytes, reserved_bytes + added_bytes));
  byte_count_ = byte_count;
  return true;
}

void MemoryReservation::release() { pool_.reserved_bytes_ -= std::exchange(byte_count_, 0); }

AllocationLimit::AllocationLimit(MemoryReservation& reservation, std::size_t max_bytes)
    : reservation_(reservation), max_bytes_(max_bytes) {
  active_limit = this;
}

AllocationLimit::~AllocationLimit() { active_limit = nullptr; }

// Reserves in increments, so that few allocations access the shared pool.
bool AllocationLimit::try_reserve_bytes(std::size_t byte_count) {
  constexpr std::size_t kStepBytes = std::size_t{32} << 10U;
  return byte_count <= reservation_.size() ||
         (byte_count <= max_bytes_ && reservation_.reserve_total_bytes(byte_count + kStepBytes));
}

// NOLINTBEGIN(*-no-malloc): these implement operator new and operator delete.
void* AllocationLimit::allocate(std::size_t byte_count) {
  void* block = std::malloc(std::max<std::size_t>(byte_count, 1));
  if (block == nullptr) throw std::bad_alloc();
  if (AllocationLimit* limit = active_limit) {
    // The block's pages are not resident before they are written.
    const std::size_t total_bytes = limit->allocated_bytes_ + get_chunk_size(block);
    if (!limit->try_reserve_bytes(total_bytes)) {
      std::free(block);
      throw std::bad_alloc();
    }
    limit->allocated_bytes_ = total_bytes;
  }
  return block;
}

void AllocationLimit::deallocate(void* block) noexcept {
  if (AllocationLimit* limit = active_limit; limit != nullptr && block != nullptr)
    limit->allocated_bytes_ -= std::min(limit->allocated_bytes_, get_chunk_size(block));
  std::free(block);
}
// NOLINTEND(*-no-malloc)

void configure_allocator() {
  // By default there are eight arenas for each core of the node, and each retains up to 64 MiB.
  constexpr int kArenaCount = 8;
  mallopt(M_ARENA_MAX, kArenaCount);
  mallopt(M_MMAP_THRESHOLD, kMaxRetainedBytes / 4);
  mallopt(M_TRIM_THRESHOLD, kMaxRetainedBytes / 2);
}

void trim_allocator(std::size_t peak_bytes) {
  if (std::cmp_greater(peak_bytes, kMaxRetainedBytes)) malloc_trim(0);
}

std::size_t get_resident_bytes() {
  std::size_t virtual_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  return resident_pages * static_cast<std::size_t>(getpagesize());
}

}  // namespace crdsmith::webhook

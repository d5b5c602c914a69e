#pragma once

#include <atomic>
#include <cstddef>
#include <limits>

namespace crdsmith::webhook {

// A byte budget from which threads make reservations.
class MemoryPool {
 public:
  // Reservations of up to `small_bytes` may raise the reserved total to `limit_bytes` plus
  // `headroom_bytes`.
  explicit MemoryPool(std::size_t limit_bytes, std::size_t small_bytes = 0,
                      std::size_t headroom_bytes = 0)
      : limit_bytes_(limit_bytes), small_bytes_(small_bytes), headroom_bytes_(headroom_bytes) {}

 private:
  friend class MemoryReservation;

  const std::size_t limit_bytes_;
  const std::size_t small_bytes_;
  const std::size_t headroom_bytes_;
  std::atomic<std::size_t> reserved_bytes_ = 0;
};

class MemoryReservation {
 public:
  explicit MemoryReservation(MemoryPool& pool) : pool_(pool) {}
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation() { release(); }

  std::size_t size() const { return byte_count_; }
  // Grows the reservation to `byte_count`. Returns false, and changes nothing, if the pool has too
  // few free bytes.
  [[nodiscard]] bool reserve_total_bytes(std::size_t byte_count);
  void release();

 private:
  MemoryPool& pool_;
  std::size_t byte_count_ = 0;
};

// While this object exists, the calling thread's allocations grow `reservation`. An allocation
// throws std::bad_alloc if `reservation` cannot grow or the total would exceed `max_bytes`. The
// limit applies only if the program's operator new and operator delete call `allocate` and
// `deallocate`.
class AllocationLimit {
 public:
  explicit AllocationLimit(MemoryReservation& reservation,
                           std::size_t max_bytes = std::numeric_limits<std::size_t>::max());
  AllocationLimit(const AllocationLimit&) = delete;
  AllocationLimit& operator=(const AllocationLimit&) = delete;
  ~AllocationLimit();

  static void* allocate(std::size_t byte_count);
  static void deallocate(void* block) noexcept;

 private:
  bool try_reserve_bytes(std::size_t byte_count);

  MemoryReservation& reservation_;
  const std::size_t max_bytes_;
  std::size_t allocated_bytes_ = 0;
};

// Configures malloc to return freed memory to the operating system instead of retaining it in
// per-thread arenas.
void configure_allocator();
// Returns freed memory to the operating system if `peak_bytes`, the peak allocation of a
// ConversionReview, exceeds 4 MiB.
void trim_allocator(std::size_t peak_bytes);

std::size_t get_resident_bytes();

}  // namespace crdsmith::webhook

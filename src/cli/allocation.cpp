#include <cstddef>
#include <new>

#include "webhook/memory.hpp"

// `serve` limits the memory that each ConversionReview allocates. The standard library's array
// forms of new and delete call these operators.
using crdsmith::webhook::AllocationLimit;

void* operator new(std::size_t byte_count) { return AllocationLimit::allocate(byte_count); }

void* operator new(std::size_t byte_count, const std::nothrow_t&) noexcept {
  try {
    return AllocationLimit::allocate(byte_count);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void operator delete(void* block) noexcept { AllocationLimit::deallocate(block); }
void operator delete(void* block, std::size_t) noexcept { AllocationLimit::deallocate(block); }
void operator delete(void* block, const std::nothrow_t&) noexcept {
  AllocationLimit::deallocate(block);
}

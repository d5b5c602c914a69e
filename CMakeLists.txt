cmake_minimum_required(VERSION 4.4)
project(crdsmith VERSION 0.1.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "crdsmith needs GCC 16. ./dev build installs it.")
endif()

option(CRDSMITH_BUILD_TESTS "Build the tests, the demo's cluster and the benchmarks" OFF)
option(CRDSMITH_WERROR "Treat warnings as errors" OFF)
set(CRDSMITH_UNITY target CACHE STRING "What forms one translation unit: target, directory or OFF")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Designated initializers leave out the members that keep their defaults.
# GCC misreports a pointer that TRY returns as dangling, and a moved std::variant as uninitialized.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-pointer;-Wno-maybe-uninitialized>"
                    $<$<BOOL:${CRDSMITH_WERROR}>:-Werror>)

# Under -fPIC, which conda sets, GCC otherwise inlines no function that another file can call.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)

# Inlining every small function into its callers, and collecting the compiler's garbage in a small
# heap, take over a third of the build time.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-inline-functions;--param=ggc-min-heapsize=1048576>")

include(cmake/BuildFunctions.cmake)
add_subdirectory(src)
add_subdirectory(packaging)

if(CRDSMITH_BUILD_TESTS)
  enable_testing()
  # clang warns of what RapidCheck's headers use.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  add_subdirectory(tests)
  add_subdirectory(tests/fuzz)
  add_subdirectory(bench)
endif()

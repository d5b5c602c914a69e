add_executable(crdsmith-bench main.cpp measure.cpp generate.cpp install.cpp migrate.cpp
  normalize.cpp resolve.cpp)
target_link_libraries(crdsmith-bench PRIVATE test_support)
target_compile_definitions(crdsmith-bench PRIVATE BUILD_DIR="${PROJECT_BINARY_DIR}")
target_precompile_headers(crdsmith-bench PRIVATE ${PROJECT_SOURCE_DIR}/src/pch.hpp)
add_dependencies(crdsmith-bench crdsmith)

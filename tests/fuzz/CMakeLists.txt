# Only the sanitize preset can link it. The dev preset lists it for clang-tidy.
crdsmith_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(crdsmith-fuzz EXCLUDE_FROM_ALL ${sources})
target_link_libraries(crdsmith-fuzz PRIVATE test_support)
target_link_options(crdsmith-fuzz PRIVATE -fsanitize=fuzzer)
crdsmith_unity_build(crdsmith-fuzz)

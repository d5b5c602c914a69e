crdsmith_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/(main|[a-z_]+_test)\\.cpp$")
add_library(soak STATIC ${sources})
target_link_libraries(soak PUBLIC test_support)
crdsmith_unity_build(soak)

add_executable(crdsmith-soak main.cpp)
target_link_libraries(crdsmith-soak PRIVATE soak)
add_dependencies(crdsmith-soak crdsmith)

crdsmith_test_executable(soak inspection_test.cpp)
target_link_libraries(soak-tests PRIVATE soak)
crdsmith_cluster_test(soak-checker COMMAND soak-tests --gtest_brief=1)

# --settle skips the 34 s that each stage waits for a conversion webhook.
crdsmith_cluster_test(soak COMMAND crdsmith-soak --schedules 8 --settle 5s)
set_tests_properties(soak PROPERTIES PROCESSORS 2)

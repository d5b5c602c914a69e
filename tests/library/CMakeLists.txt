crdsmith_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
crdsmith_test_executable(library ${sources})
target_link_libraries(library-tests PRIVATE crdsmith::crdsmith)
crdsmith_cluster_test(library COMMAND library-tests --gtest_brief=1)

# Only for its compile command, which the linter reads. The test below builds it as a user would.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/controller controller EXCLUDE_FROM_ALL)

add_test(NAME library-installed
  COMMAND with-cluster ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
          -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
          "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")

find_package(GTest CONFIG REQUIRED)
find_package(httplib CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

# Optimizing test code would take longer than it saves.
add_compile_options(-O0)

crdsmith_sources(support_sources support)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC crdsmith_core PRIVATE httplib::httplib anl)
crdsmith_unity_build(test_support)
# Only this file depends on the checkout's path, so a compiler cache serves every checkout.
set_source_files_properties(support/paths.cpp PROPERTIES
  COMPILE_DEFINITIONS "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

add_executable(with-cluster demo/with_cluster.cpp)
target_link_libraries(with-cluster PRIVATE test_support)

add_library(test_pch OBJECT ${PROJECT_SOURCE_DIR}/src/pch.cpp)
target_link_libraries(test_pch PUBLIC test_support GTest::gmock GTest::gtest_main rapidcheck)
target_precompile_headers(test_pch PRIVATE <pch.hpp> <gmock/gmock.h>)

# Defines the executable NAME-tests from the given sources.
function(crdsmith_test_executable name)
  add_executable(${name}-tests ${ARGN})
  target_link_libraries(${name}-tests PRIVATE test_pch)
  target_precompile_headers(${name}-tests REUSE_FROM test_pch)
  crdsmith_unity_build(${name}-tests)
endfunction()

function(crdsmith_tests directory)
  crdsmith_sources(sources ${directory})
  crdsmith_test_executable(${directory} ${sources})
  add_dependencies(${directory}-tests crdsmith)
endfunction()

add_custom_target(unit-tests)
foreach(component base value encoding input k8s schema fieldpath cel validation sampling compat
        rules conversion registry golang markers generators client rollout webhook operations cli)
  crdsmith_tests(${component})
  add_dependencies(unit-tests ${component}-tests)
  add_test(NAME unit-${component} COMMAND ${component}-tests --gtest_brief=1)
  set_tests_properties(unit-${component} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")
endforeach()

# ./dev test builds controller-gen from conformance/go.mod.
crdsmith_tests(conformance)
add_test(NAME conformance COMMAND conformance-tests --gtest_brief=1)

# ./dev test builds kube-apiserver from kubernetes/go.mod, and links the oldest supported release.
# Without CRDSMITH_APISERVER a test uses the packaged server, whose release is between those.
set(newest_server CRDSMITH_APISERVER=${PROJECT_BINARY_DIR}/kube-apiserver)
set(oldest_server CRDSMITH_APISERVER=${PROJECT_BINARY_DIR}/kube-apiserver-oldest)

function(crdsmith_cluster_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${newest_server})
endfunction()

# Each shard has a control plane of its own, and spends much of its time waiting for it.
function(crdsmith_e2e_shards name shard_count filter)
  foreach(shard RANGE 1 ${shard_count})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}-${index} COMMAND e2e-tests --gtest_brief=1 --gtest_filter=${filter})
    set_property(TEST ${name}-${index} PROPERTY ENVIRONMENT
      GTEST_TOTAL_SHARDS=${shard_count} GTEST_SHARD_INDEX=${index} ${ARGN})
  endforeach()
endfunction()

crdsmith_tests(e2e)
# These compare our offline validation results with the server's.
string(JOIN ":" verdict_tests CelCost.* CelLanguage.* CelLibraries.* Check.TheServerConfirmsEveryWitness
  CheckOracle.* CrdCheck.* Formats.* Releases.* VerdictTest.*)
# These cover each row of the table in src/k8s/release_changes.cpp.
string(JOIN ":" release_tests CelCost.* CelLibraries.ComputeTheSameCostAsTheServer CrdCheck.Refuses* Formats.*
  Releases.Return* Releases.Send* VerdictTest.*)
# These cover each row of the table of server behaviour in ARCHITECTURE.md.
string(JOIN ":" behaviour_tests Apply.* ConversionReview.* DataLoss.* GarbageCollector.* HeldCreate.*
  KeptPolicy.* Metadata.* Migrate.* Owners.* Preflight.*
  Reshape.* Reversal.* Serve.* TwoServers.* Upgrade.* Webhook.*)
crdsmith_e2e_shards(e2e 4 -${verdict_tests} ${newest_server})
crdsmith_e2e_shards(e2e-oldest 3 ${behaviour_tests} ${oldest_server})
crdsmith_e2e_shards(e2e-verdicts 2 ${verdict_tests} ${newest_server})
crdsmith_e2e_shards(e2e-verdicts-packaged 1 ${release_tests})
crdsmith_e2e_shards(e2e-verdicts-oldest 1 ${release_tests} ${oldest_server})

add_subdirectory(library)
add_subdirectory(soak)

add_test(NAME demo
  COMMAND with-cluster ${PROJECT_SOURCE_DIR}/examples/widgets/demo.sh $<TARGET_FILE:crdsmith>)
crdsmith_cluster_test(docs
  COMMAND with-cluster ${PROJECT_SOURCE_DIR}/tests/docs/run_examples.sh $<TARGET_FILE:crdsmith>)

add_test(NAME bundle COMMAND ${PROJECT_SOURCE_DIR}/packaging/test-routes bundle)

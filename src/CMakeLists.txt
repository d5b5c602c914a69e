find_package(Boost 1.83 CONFIG REQUIRED COMPONENTS json)
find_package(CLI11 2.6 CONFIG REQUIRED)
find_package(CURL 7.87 REQUIRED)
find_package(fmt 10 CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

# What every component is compiled with.
add_library(crdsmith_common INTERFACE)
target_include_directories(crdsmith_common INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(crdsmith_common INTERFACE CRDSMITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(crdsmith_common INTERFACE fmt::fmt Threads::Threads)

add_library(crdsmith_pch OBJECT pch.cpp)
target_link_libraries(crdsmith_pch PRIVATE crdsmith_common)
target_precompile_headers(crdsmith_pch PRIVATE pch.hpp)

# The layers, lowest first. Each directory declares its dependencies.
set(components base value encoding input k8s schema fieldpath cel validation sampling compat rules
  conversion registry golang markers generators client rollout http webhook operations)
add_library(crdsmith_core STATIC)
foreach(component IN LISTS components)
  add_subdirectory(${component})
  target_sources(crdsmith_core PRIVATE $<TARGET_OBJECTS:crdsmith_${component}>)
endforeach()
target_link_libraries(crdsmith_core
  PUBLIC fmt::fmt Threads::Threads $<BUILD_INTERFACE:crdsmith_common>
  PRIVATE Boost::json CURL::libcurl Iconv::Iconv OpenSSL::Crypto OpenSSL::SSL PkgConfig::yaml re2::re2)
target_include_directories(crdsmith_core INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

add_subdirectory(api)
add_subdirectory(cli)

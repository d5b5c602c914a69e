include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

crdsmith_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(crdsmith_api STATIC ${sources})
add_library(crdsmith::crdsmith ALIAS crdsmith_api)
set_target_properties(crdsmith_api PROPERTIES OUTPUT_NAME crdsmith EXPORT_NAME crdsmith)
set_target_properties(crdsmith_core PROPERTIES EXPORT_NAME internal)
target_compile_features(crdsmith_api PUBLIC cxx_std_23)
target_include_directories(crdsmith_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(crdsmith_api PRIVATE crdsmith_core)
target_precompile_headers(crdsmith_api REUSE_FROM crdsmith_pch)
crdsmith_unity_build(crdsmith_api)
include(${PROJECT_SOURCE_DIR}/cmake/crdsmithEmbed.cmake)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/crdsmith)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/crdsmith)

install(TARGETS crdsmith_api crdsmith_core EXPORT crdsmithTargets
  ARCHIVE COMPONENT library
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/crdsmith/ DESTINATION ${headers} COMPONENT library)

configure_file(${PROJECT_SOURCE_DIR}/cmake/crdsmithConfig.cmake.in crdsmithConfig.cmake @ONLY)
write_basic_package_version_file(crdsmithConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT crdsmithTargets NAMESPACE crdsmith:: DESTINATION ${package} COMPONENT library)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/cmake/ DESTINATION ${package} COMPONENT library
  FILES_MATCHING PATTERN crdsmith*.cmake)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/crdsmithConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/crdsmithConfigVersion.cmake
  DESTINATION ${package} COMPONENT library)

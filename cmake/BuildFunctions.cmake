# Sets `variable` to every .cpp file in or below the given directories.
function(crdsmith_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Compiles the sources of `target` together, as CRDSMITH_UNITY says, so that headers are parsed and
# templates instantiated once. File-local names must therefore be unique within a target.
function(crdsmith_unity_build target)
  if(NOT CRDSMITH_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(files ${target} SOURCES)
  foreach(file IN LISTS files)
    set(group all)
    if(CRDSMITH_UNITY STREQUAL "directory")
      cmake_path(ABSOLUTE_PATH file)
      cmake_path(GET file PARENT_PATH directory)
      cmake_path(GET directory FILENAME group)
    endif()
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# crdsmith_component([DEPENDS COMPONENT...] [LIBRARIES TARGET...])
#
# Defines the object library crdsmith_NAME from the current directory, src/NAME. Its include path
# contains only links to its own directory and to those that it depends on, so an include that
# violates the layering does not compile.
function(crdsmith_component)
  cmake_parse_arguments(PARSE_ARGV 0 component "" "" "DEPENDS;LIBRARIES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  set(target crdsmith_${name})
  crdsmith_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  add_library(${target} OBJECT ${sources})

  set(include_directory ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_directory})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_directory}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${include_directory})

  foreach(dependency IN LISTS component_DEPENDS)
    if(NOT TARGET crdsmith_${dependency})
      message(FATAL_ERROR "${name} depends on ${dependency}, which is not in a lower layer")
    endif()
    target_link_libraries(${target} PUBLIC crdsmith_${dependency})
  endforeach()
  target_link_libraries(${target} PUBLIC crdsmith_common PRIVATE ${component_LIBRARIES})
  target_precompile_headers(${target} REUSE_FROM crdsmith_pch)
  crdsmith_unity_build(${target})
endfunction()

# crdsmith_embed(TARGET NAME DIRECTORY)
#
# Compiles the .yaml, .yml and .json files in or below DIRECTORY into TARGET. The header NAME.hpp
# declares `std::span<const crdsmith::Source> NAME()`, which Definitions::parse takes.
# A build detects modified, added and removed files.
function(crdsmith_embed target name directory)
  if(ARGN OR NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "Write crdsmith_embed(TARGET NAME DIRECTORY), with a C++ identifier as NAME")
  endif()
  get_filename_component(directory "${directory}" ABSOLUTE)
  string(REGEX REPLACE "([[*?])" "[\\1]" literal_directory "${directory}")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS FOLLOW_SYMLINKS "${literal_directory}/*")
  list(FILTER files INCLUDE REGEX "\\.([Yy][Aa]?[Mm][Ll]|[Jj][Ss][Oo][Nn])$")
  if(NOT files)
    message(FATAL_ERROR "crdsmith_embed: ${directory} has no .yaml, .yml or .json file")
  endif()

  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded")
  file(CONFIGURE OUTPUT "${output}/${name}.hpp" @ONLY CONTENT [[
#pragma once

#include <crdsmith/definitions.hpp>

std::span<const crdsmith::Source> @name@();
]])
  # Rewritten only when it differs, which is how a removed file causes a rebuild.
  file(CONFIGURE OUTPUT "${output}/${name}.list" @ONLY CONTENT "@files@")

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/crdsmithEmbedScript.cmake")
  add_custom_command(OUTPUT "${output}/${name}.cpp"
    COMMAND "${CMAKE_COMMAND}" "-Dname=${name}" "-Ddirectory=${directory}" "-Doutput=${output}" -P "${script}"
    DEPENDS ${files} "${output}/${name}.list" "${script}"
    COMMENT "Embedding ${directory}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}/${name}.cpp")
  target_include_directories(${target} PRIVATE "${output}")
endfunction()

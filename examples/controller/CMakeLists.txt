cmake_minimum_required(VERSION 4.4)
project(storage_controller LANGUAGES CXX)

if(NOT TARGET crdsmith::crdsmith)  # It exists already in crdsmith's own build.
  find_package(crdsmith 0.1 REQUIRED)
endif()

add_executable(storage-controller main.cpp)
target_link_libraries(storage-controller PRIVATE crdsmith::crdsmith)
crdsmith_embed(storage-controller embedded_crds crds)

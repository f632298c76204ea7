cmake_minimum_required(VERSION 3.22)
project(uses_skel VERSION 2.0 LANGUAGES CXX)

if(SKEL_URL)
  include(fetch.cmake)
else()
  find_package(skel 0.1 REQUIRED)
endif()

add_executable(uses_skel uses_skel.cpp)
target_link_libraries(uses_skel PRIVATE skel::skel)

add_executable(uses_runtime uses_runtime.cpp)
target_link_libraries(uses_runtime PRIVATE skel::runtime)

add_executable(uses_skelcl uses_skelcl.cpp)
target_link_libraries(uses_skelcl PRIVATE skel::skelcl)
set_target_properties(uses_skelcl PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)

skel_add_library(doubling SOURCES doubling.cpp DEFINITIONS FACTOR=2)
add_executable(uses_skelc uses_skelc.cpp)
target_link_libraries(uses_skelc PRIVATE doubling)

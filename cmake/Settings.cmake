if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# These hold in skel's folders alone, whatever a parent project has chosen for its own.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_DEBUG_POSTFIX "")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(CMAKE_CXX_VISIBILITY_PRESET)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()
string(TOUPPER "CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE}" flags_of_type)
get_directory_property(inherited_options COMPILE_OPTIONS)
if("${CMAKE_CXX_FLAGS} ${${flags_of_type}} ${inherited_options}" MATCHES "-Ofast|-math")
  add_compile_options(-fno-fast-math)
endif()

# The headers' inline code may change with any minor version, as the CMake package also says.
set(skel_library_versions VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# What all of skel's own code is built with. Host arithmetic must match the devices', so nothing contracts.
add_library(skel_settings INTERFACE)
target_include_directories(skel_settings INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(skel_settings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off
  -fno-semantic-interposition $<$<BOOL:${SKEL_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_libraries(skel_settings INTERFACE fmt::fmt Threads::Threads)

# A stage of the compiler: skel_<name>, whose objects go into libskel.
function(skel_add_stage name)
  add_library(skel_${name} OBJECT ${ARGN})
  target_link_libraries(skel_${name} PRIVATE skel_settings)
endfunction()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(skel-info info.cpp)
add_executable(skel-sched sched.cpp sched_server.cpp)
foreach(program skel-info skel-sched)
  target_link_libraries(${program} PRIVATE skel::runtime skel_settings)
endforeach()

find_package(GTest REQUIRED)

foreach(folder support runtime math widen codegen api random aot lit install lint)
  add_subdirectory(${folder})
endforeach()

if(SKEL_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()

if(SKEL_BUILD_BENCHMARKS)
  # Every workload checks its values, so a small run is a test.
  add_test(NAME bench COMMAND python3 ${PROJECT_SOURCE_DIR}/bench/compare.py
    --program $<TARGET_FILE:skel-bench> --device cpu --shrink 1024 --odd)
endif()

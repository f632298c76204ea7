# Most of a file's compile time goes to the system's headers, so the libraries share two precompiled sets of them.
set(standard_headers algorithm array atomic bit chrono cmath condition_variable filesystem functional map memory mutex
  numeric optional ranges set span string thread unordered_map unordered_set variant vector fmt/format.h fmt/ranges.h)
set(llvm_headers llvm/Analysis/LoopInfo.h llvm/Analysis/TargetTransformInfo.h llvm/Analysis/ValueTracking.h
  llvm/IR/Dominators.h llvm/IR/IRBuilder.h llvm/IR/InstIterator.h llvm/IR/IntrinsicInst.h llvm/IR/Module.h
  llvm/Target/TargetMachine.h)

# A target of one empty file owns each set, so that no other target waits for more than that.
function(skel_add_header_set name)
  list(TRANSFORM ARGN REPLACE ".+" "<\\0>" OUTPUT_VARIABLE headers)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(${name} PRIVATE skel_settings)
  target_precompile_headers(${name} PRIVATE ${headers})
endfunction()
skel_add_header_set(skel_standard_headers ${standard_headers})
skel_add_header_set(skel_llvm_headers ${standard_headers} ${llvm_headers})
target_link_libraries(skel_llvm_headers PRIVATE skel_llvm)

get_directory_property(stages DIRECTORY compiler DEFINITION stages)
list(TRANSFORM stages PREPEND skel_)
foreach(target IN LISTS stages ITEMS skel_widen skel_runtime skelcl)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  if(skel_llvm IN_LIST libraries)
    target_precompile_headers(${target} REUSE_FROM skel_llvm_headers)
  else()
    target_precompile_headers(${target} REUSE_FROM skel_standard_headers)
  endif()
endforeach()
# A program is compiled with other flags than a library, and cannot share their sets.
target_precompile_headers(skelc PRIVATE $<TARGET_PROPERTY:skel_llvm_headers,PRECOMPILE_HEADERS>)

find_package(GTest REQUIRED)

foreach(folder support runtime math widen codegen api random aot lit)
  add_subdirectory(${folder})
endforeach()

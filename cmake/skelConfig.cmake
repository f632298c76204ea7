include(${CMAKE_CURRENT_LIST_DIR}/skelTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/skelcTargets.cmake OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/SkelAddLibrary.cmake)
